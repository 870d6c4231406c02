"""Sums each day's calls, so that reports need not read them one by one."""

from datetime import UTC, date, datetime, time, timedelta

from django.db import transaction
from django.db.models import Count, Max, Q, Sum
from django.utils import timezone

from billing.models import Call, DailyUsage

GROUPS = ("wallet_id", "user_id", "model", "route")
SUMS = ("fresh_input", "cache_read", "cache_write", "output", "credits", "shortfall", "provider_cost")
DAY = timedelta(days=1)


def roll_up() -> None:
    """From the day before the last one summed, whose calls may have been settled since."""
    last = DailyUsage.objects.aggregate(last=Max("day"))["last"]
    start = _midnight(last - DAY if last else date(2000, 1, 1))
    times = Call.objects.order_by("started_at").values_list("started_at", flat=True)
    while first := times.filter(started_at__gte=start, started_at__lte=timezone.now()).first():
        day = first.astimezone(UTC).date()
        _sum_day(day)
        start = _midnight(day + DAY)


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def _sum_day(day: date) -> None:
    calls = Call.objects.filter(started_at__gte=_midnight(day), started_at__lt=_midnight(day + DAY))
    failed = Q(status__in=[Call.Status.ERROR, Call.Status.REFUSED, Call.Status.LOST])
    groups = calls.exclude(status=Call.Status.OPEN).values_list(*GROUPS)
    totals = groups.annotate(
        n=Count("*"), failed=Count("pk", failed), **{f"all_{name}": Sum(name) for name in SUMS}
    )
    rows = [
        DailyUsage(day=day, **dict(zip((*GROUPS, "calls", "failures", *SUMS), total, strict=True)))
        for total in totals
    ]
    with transaction.atomic():
        DailyUsage.objects.filter(day=day).delete()  # A lost call that settles late changes its group.
        DailyUsage.objects.bulk_create(rows, batch_size=500, ignore_conflicts=True)
