"""`celery -A gateway.celery worker` runs the recurring jobs, and `... beat` schedules them."""

import os
from typing import Any

import django
from celery import Celery, signals
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

os.environ["DJANGO_SETTINGS_MODULE"] = "gateway.settings"
django.setup()

from gateway.operations.jobs import JOBS  # noqa: E402  (needs the models loaded)

if not settings.REDIS_URL:
    raise ImproperlyConfigured("Celery needs REDIS_URL. Without it, `serve` runs the same jobs by itself.")

app = Celery("tollbridge", broker=settings.REDIS_URL)
app.conf.update(
    task_ignore_result=True,
    broker_connection_max_retries=None,
    beat_sync_every=1,  # Its health check looks at the age of the file.
    beat_schedule_filename=str(settings.DATA_DIR / "beat-schedule"),
)
for job, seconds in JOBS.items():
    # A run that is still queued when the next is due is dropped, so an outage leaves no backlog.
    task = app.task(job, name=job.__name__)
    app.add_periodic_task(seconds, task.s(), name=job.__name__, expires=max(seconds, 10))


@signals.setup_logging.connect  # type: ignore[untyped-decorator]
def keep_our_logging(**_: Any) -> None:
    """Celery replaces Django's logging unless something listens here."""


@signals.beat_init.connect  # type: ignore[untyped-decorator]
def catch_up(**_: Any) -> None:
    """Beat waits a whole interval first, so frequent restarts would starve the rarer jobs."""
    for job in JOBS:
        app.send_task(job.__name__)
