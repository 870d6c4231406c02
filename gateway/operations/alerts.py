"""Tells a wallet's owners when its allowance is 80% used, and when it is used up."""

from django.conf import settings
from django.core.mail import send_mass_mail
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from accounts.models import User
from billing.amounts import to_credits
from billing.books import WHOLE_WALLET
from billing.models import Tally
from billing.periods import LABELS, period_end, period_label
from gateway.operations.models import Alert

NEARLY = Q(allowance__gt=0, allowance_used__gte=F("allowance") - F("allowance") / 5)
# The last credits are too few for any call, so a wallet is also spent once a call is turned away.
LEVELS = {100: NEARLY & (Q(allowance_used=F("allowance")) | Q(turned_away=True)), 80: NEARLY}


def send_alerts() -> None:
    periods = [period_label(length, timezone.now()) for length in LABELS]
    tallies = Tally.objects.filter(holder=WHOLE_WALLET, period__in=periods, wallet__plan__isnull=False)
    for percent, reached in LEVELS.items():
        told = Alert.objects.filter(
            wallet=OuterRef("wallet"), period=OuterRef("period"), percent__gte=percent
        )
        for tally in tallies.filter(reached, ~Exists(told)).select_related("wallet__plan"):
            with transaction.atomic():
                _, new = Alert.objects.get_or_create(
                    wallet=tally.wallet, period=tally.period, percent=percent
                )
                if new and settings.MAIL_CONFIGURED:
                    _tell(tally, percent)


def _tell(tally: Tally, percent: int) -> None:
    wallet = tally.wallet
    assert wallet.plan
    owners = Q(membership__team=wallet.team, membership__is_owner=True) if wallet.team else Q(wallet=wallet)
    whose = "Your team's" if wallet.team else "Your"
    subject = f"{whose} Tollbridge allowance is {'used up' if percent == 100 else f'{percent}% used'}"
    after = (
        f"calls use your {to_credits(wallet.credits)} other credits"
        if wallet.credits
        else "calls are refused"
    )
    body = (
        f"{to_credits(tally.allowance_used)} of {to_credits(tally.allowance)} credits are used.\n"
        f"Once the allowance is spent, {after}.\n"
        f"It resets on {period_end(wallet.plan.period, timezone.now()):%Y-%m-%d} at 00:00 UTC.\n\n"
        f"{settings.PUBLIC_URL}\n"
    )
    send_mass_mail(
        (subject, body, None, [user.email]) for user in User.objects.filter(owners, is_active=True)
    )
