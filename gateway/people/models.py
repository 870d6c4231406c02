"""The two ways in. They name plans, so they cannot live in `accounts`."""

from django.core.exceptions import ValidationError
from django.core.validators import validate_domain_name
from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from accounts.models import Team, User
from billing.models import Plan

EVERYONE = "*"
PLAN_OR_TEAM = "Choose a plan or a team, but not both: a team's members share its plan."


class Offer(models.Model):
    """What a newcomer gets: a plan of their own, or a place in a team."""

    plan = models.ForeignKey(Plan, models.CASCADE, null=True, blank=True, related_name="+")
    team = models.ForeignKey(Team, models.CASCADE, null=True, blank=True, related_name="%(class)ss")

    class Meta:
        abstract = True
        constraints = [
            models.CheckConstraint(
                condition=Q(plan=None) ^ Q(team=None),
                name="%(class)s_gives_plan_or_team",
                violation_error_message=PLAN_OR_TEAM,
            )
        ]

    @property
    def gives(self) -> str:
        return f"the team {self.team}" if self.team else f"the {self.plan} plan"


class Invitations(models.QuerySet["Invitation"]):
    def live(self) -> "Invitations":
        """An owner's invitations last only while they own the team, so a removed owner leaves no way in."""
        by_owner = Q(owner__is_active=True, owner__membership__is_owner=True)
        backed = Q(owner=None) | by_owner & Q(owner__membership__team=F("team"))
        return self.filter(backed, expires_at__gt=timezone.now()).select_related("plan", "team", "owner")


class Invitation(Offer):
    """Deleted when it is used."""

    email = models.EmailField(db_index=True)
    makes_owner = models.BooleanField(default=False)
    owner = models.ForeignKey(
        User, models.CASCADE, null=True, related_name="+", help_text="Who sent it, unless the operator did."
    )
    digest = models.CharField(max_length=64, unique=True, editable=False)
    expires_at = models.DateTimeField("expires")

    objects = Invitations.as_manager()

    def __str__(self) -> str:
        return f"{self.email} to {self.gives}"


def domain_name(text: str) -> str:
    return text.strip().removeprefix("*@").removeprefix("@").removesuffix(".").lower() or text


class Domain(Offer):
    """Opens sign-up to the verified addresses of one domain, or of all."""

    name = models.CharField(
        "domain",
        max_length=253,
        unique=True,
        help_text="Such as example.com, without its subdomains. A lone * opens sign-up to everyone.",
    )

    def __str__(self) -> str:
        return "everyone" if self.name == EVERYONE else self.name

    def clean(self) -> None:
        self.name = domain_name(self.name)
        if self.name and self.name != EVERYONE:
            try:
                validate_domain_name(self.name)
            except ValidationError:
                raise ValidationError({"name": f"{self.name} is not a domain like example.com."}) from None
