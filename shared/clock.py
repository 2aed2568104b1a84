"""Time is passed in, so that a test can walk through a month."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

Clock = Callable[[], datetime]

WORKER_LIFETIME = timedelta(minutes=16)
"""Past `functionTimeout` in host.json: a worker that began this long ago is surely dead."""


def system_clock() -> datetime:
    return datetime.now(UTC)
