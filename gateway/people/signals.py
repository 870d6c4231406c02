from typing import Any

from allauth.account.internal.flows.login import record_authentication
from allauth.mfa.models import Authenticator
from allauth.mfa.signals import authenticator_added
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.http import HttpRequest

from accounts.models import Membership


@receiver(post_save, sender=Membership)
def drop_spent_invitations(instance: Membership, created: bool, raw: bool, **_: Any) -> None:
    """However someone joined a team, an invitation to it must not let them back in after a removal."""
    if created and not raw:
        instance.team.invitations.filter(email=instance.user.email).delete()


@receiver(authenticator_added)
def count_the_first_code(request: HttpRequest, authenticator: Any, **_: Any) -> None:
    """Turning codes on took one, so the recovery codes on the next page need no second."""
    if authenticator.type == Authenticator.Type.TOTP:
        record_authentication(request, request.user, "mfa", reauthenticated=True)
