"""What an orchestrator and a monitor ask."""

from django.conf import settings
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST

from accounts.callers import presented_token
from gateway.operations.metrics import exposition


def healthz(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


def readyz(request: HttpRequest) -> JsonResponse:
    """Ready means that calls can be charged, which takes the database but not Redis."""
    database = _database()
    return JsonResponse({"database": database, "redis": _redis()}, status=200 if database == "ok" else 503)


def _database() -> str:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return "down"
    return "ok"


def _redis() -> str:
    if not settings.REDIS_URL:
        return "unused"
    from redis import Redis, RedisError

    try:
        with Redis.from_url(settings.REDIS_URL, socket_timeout=1, socket_connect_timeout=1) as client:
            client.ping()
    except RedisError:
        return "down"
    return "ok"


def metrics(request: HttpRequest) -> HttpResponse:
    token = settings.METRICS_TOKEN
    if not (token and constant_time_compare(presented_token(request.headers), token)):
        message = "Set TOLLBRIDGE_METRICS_TOKEN on the gateway, and send it as a bearer token.\n"
        return HttpResponse(message, "text/plain", status=401, headers={"www-authenticate": "Bearer"})
    return HttpResponse(exposition(), CONTENT_TYPE_LATEST)
