"""Prometheus metrics. With several workers, `serve` gives them a folder in which to share counts."""

import os
from collections.abc import Iterator

from django.db import DatabaseError
from django.db.models import Count, Sum
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from billing.amounts import MILLION
from billing.models import Call
from billing.tickets import Outcome
from gateway.operations.models import Mail

SECONDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600)

registry = CollectorRegistry()
calls = Counter("tollbridge_calls", "Settled calls.", ["model", "route", "status"], registry=registry)
errors = Counter(
    "tollbridge_errors", "Requests that the relay answered with an error.", ["code"], registry=registry
)
route_failures = Counter(
    "tollbridge_route_failures", "Failed tries of a route.", ["route"], registry=registry
)
tokens = Counter("tollbridge_tokens", "Tokens metered.", ["model", "kind"], registry=registry)
credits = Counter(
    "tollbridge_credits", "Credits charged, and cost not covered.", ["model", "kind"], registry=registry
)
first_byte = Histogram(
    "tollbridge_first_byte_seconds",
    "Until a provider began its reply.",
    ["route"],
    buckets=SECONDS,
    registry=registry,
)


def count_call(model: str, outcome: Outcome, charged: int) -> None:
    calls.labels(model, outcome.route, outcome.status).inc()
    for kind in ("fresh_input", "cache_read", "cache_write", "output"):
        if count := getattr(outcome.tokens, kind):
            tokens.labels(model, kind).inc(count)
    for kind, amount in (("charged", charged), ("shortfall", outcome.cost - charged)):
        if amount:
            credits.labels(model, kind).inc(amount / MILLION)
    if outcome.first_byte_ms is not None:
        first_byte.labels(outcome.route).observe(outcome.first_byte_ms / 1000)


class DatabaseGauges(Collector):
    """These describe the whole service, so every gateway reports the same figures."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            open_calls = Call.objects.filter(status=Call.Status.OPEN).aggregate(
                n=Count("*"), held=Sum("hold", default=0)
            )
            waiting = Mail.objects.count()
        except DatabaseError:
            yield GaugeMetricFamily("tollbridge_database_up", "1 if the database answers.", 0)
            return
        yield GaugeMetricFamily("tollbridge_database_up", "1 if the database answers.", 1)
        yield GaugeMetricFamily("tollbridge_open_calls", "Calls that hold credits.", open_calls["n"])
        yield GaugeMetricFamily("tollbridge_held_credits", "Credits on hold.", open_calls["held"] / MILLION)
        yield GaugeMetricFamily("tollbridge_waiting_mail", "Messages not yet sent.", waiting)


def exposition() -> bytes:
    shared = "PROMETHEUS_MULTIPROC_DIR" in os.environ
    counts = MultiProcessCollector(None) if shared else registry  # type: ignore[no-untyped-call]
    return generate_latest(counts) + generate_latest(DatabaseGauges())
