"""What the fleet needs before it starts: its packages, its settings, Redis and PostgreSQL."""

from importlib.util import find_spec

from ....warehouse.errors import InputError
from .settings import FleetSettings, load_settings


def checked_settings() -> FleetSettings:
    """The settings, once the extra `fleet` is known to be installed."""
    if not all(map(find_spec, ("dagster_celery", "dagster_postgres", "redis"))):
        raise InputError("The extra `fleet` is not installed. In a clone, run: pip install '.[fleet]'")
    return load_settings()


def require(settings: FleetSettings) -> None:
    """Raise `KernelhouseError` unless both services can be used."""
    from .broker import Broker
    from .mailbox import Mailbox

    Broker(settings).require()
    Mailbox(settings).require()
