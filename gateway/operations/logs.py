"""Logs are JSON lines, each with the id of the request that it belongs to. They never hold content."""

import logging
import re
import time
from contextvars import ContextVar
from uuid import uuid4

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
requests = logging.getLogger("tollbridge.requests")

GIVEN_ID = re.compile(r"[\w.:-]{8,100}", re.ASCII)


class RequestLog:
    """Starts a request's id, keeping one that a proxy or client gave, and ends with one line about it."""

    def __init__(self, given_id: str | None) -> None:
        self.id = given_id if given_id and GIVEN_ID.fullmatch(given_id) else uuid4().hex
        self.started = time.monotonic()
        request_id.set(self.id)

    def write(self, **facts: object) -> None:
        requests.info("request", extra=facts | {"ms": round((time.monotonic() - self.started) * 1000)})


def add_request(record: logging.LogRecord) -> bool:
    record.request_id = request_id.get()
    if record.name.startswith("django.") and hasattr(record, "request"):
        # Django names the path, and the paths of one-time links are secrets.
        del record.request
        if record.name == "django.request":
            record.msg, record.args = "A page failed", ()
    return True
