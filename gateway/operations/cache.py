"""Redis as the cache, with the database standing in while it is down, so that sign-in limits hold."""

import logging
from collections.abc import Callable
from typing import Any

from django.core.cache import caches
from django.core.cache.backends.base import BaseCache
from redis import RedisError

log = logging.getLogger(__name__)


def _either(method: str) -> Callable[..., Any]:
    def call(self: BaseCache, *args: Any, **kwargs: Any) -> Any:
        try:
            return getattr(caches["redis"], method)(*args, **kwargs)
        except RedisError as error:
            log.warning("Using the database as the cache, since Redis failed: %s", error)
            return getattr(caches["database"], method)(*args, **kwargs)

    return call


class RedisElseDatabase(BaseCache):
    def __init__(self, location: str, params: dict[str, Any]) -> None:
        super().__init__(params)

    add, get, set, touch, delete, incr, clear = map(_either, "add get set touch delete incr clear".split())
