"""A Celery worker that serves one pool. It has no home."""

import logging
import socket
import threading
import time

from celery.worker import state
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task
from filelock import FileLock, Timeout

from ....warehouse.errors import InputError
from . import definitions  # noqa: F401  # A broken install fails now, not at the first step.
from .broker import BEAT_S, Broker, celery_arguments, queue_of
from .settings import PREFIX, FleetSettings

log = logging.getLogger(__name__)


def serve(settings: FleetSettings, pool: str) -> int:
    """Take the pool's steps, one at a time, until stopped. Returns the exit status."""
    folder, queue = settings.folder.expanduser(), queue_of(pool)
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / "worker.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another worker uses {folder}, and two on a machine disturb each other's timings. "
            f"Stop it, or give this one its own {PREFIX}FOLDER."
        ) from None

    app = make_app(celery_arguments(settings))
    create_task(app)
    # Steps run in a child process, so a busy solver cannot delay the heartbeat.
    worker = app.Worker(
        hostname=f"{pool}@{socket.gethostname()}",
        queues=[queue],
        pool="prefork",
        concurrency=1,
        max_tasks_per_child=1,  # No step inherits what a cancelled one left behind.
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    logging.getLogger("kernelhouse").handlers.clear()  # Celery's handler takes over, and adds the time.
    threading.Thread(target=_beat, args=(Broker(settings), queue), daemon=True).start()
    log.info("Serving the pool %s. Ctrl-C stops it.", pool)
    worker.start()
    return worker.exitcode or 0


def _beat(broker: Broker, queue: str) -> None:
    while True:
        broker.beat([queue, *state.requests])
        time.sleep(BEAT_S)
