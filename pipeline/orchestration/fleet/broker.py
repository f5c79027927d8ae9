"""Redis: each pool's queue, and the heartbeats by which the coordinator knows who is alive."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from redis import Redis, RedisError

from ....warehouse.errors import KernelhouseError
from .settings import PREFIX, FleetSettings

BEAT_S = 1
_BEAT_LASTS_S = 3 * BEAT_S
_TIMEOUT_S = 10


def queue_of(pool: str) -> str:
    return f"pool.{pool}"


def celery_arguments(settings: FleetSettings) -> dict[str, Any]:
    url = settings.redis_url.get_secret_value()
    options = {
        "task_default_queue": "coordinator",
        # A busy worker leaves the next step in the queue, for an idle one.
        "worker_disable_prefetch": True,
        "worker_prefetch_multiplier": 1,
        "redis_socket_timeout": _TIMEOUT_S,
        "redis_socket_connect_timeout": _TIMEOUT_S,
    }
    return {"broker": url, "backend": url, "config_source": options}


class Broker:
    def __init__(self, settings: FleetSettings) -> None:
        self._redis = Redis.from_url(
            settings.redis_url.get_secret_value(),
            socket_timeout=_TIMEOUT_S,
            socket_connect_timeout=_TIMEOUT_S,
        )

    def require(self) -> None:
        try:
            self._redis.ping()
        except RedisError as error:
            raise KernelhouseError(
                f"Redis cannot be used: {error}\nStart it, or correct {PREFIX}REDIS_URL."
            ) from None

    def beat(self, names: Iterable[str]) -> None:
        """Send a heartbeat for each of these queues and tasks."""
        with suppress(RedisError):  # The coordinator notices the missed beat.
            for name in names:
                self._redis.set(f"alive.{name}", 1, ex=_BEAT_LASTS_S)

    def is_served(self, name: str) -> bool:
        return bool(self._redis.exists(f"alive.{name}"))

    def waiting(self, queue: str, task_id: str) -> bytes | None:
        """The task's message, unless a worker has taken it. At priority 0, a queue is one Redis list."""
        return next((item for item in self._redis.lrange(queue, 0, -1) if task_id.encode() in item), None)

    def withdraw(self, queue: str, task_id: str) -> bool:
        """Take a task out of its queue. Celery's `revoke` reaches only the workers that are up."""
        message = self.waiting(queue, task_id)
        return bool(message and self._redis.lrem(queue, 1, message))
