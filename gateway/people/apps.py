from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_save


def drop_spent_invitations(instance: Any, created: bool, raw: bool, **_: Any) -> None:
    """However someone joined a team, an invitation to it must not let them back in after a removal."""
    if created and not raw:
        instance.team.invitations.filter(email=instance.user.email).delete()


class PeopleConfig(AppConfig):
    name = "gateway.people"
    verbose_name = "Sign-up"

    def ready(self) -> None:
        post_save.connect(drop_spent_invitations, sender="accounts.Membership")
