"""Where events come from. Every method raises ServiceFault if the service fails."""

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from shared.contracts.events import Incident


@dataclass(frozen=True)
class Window:
    """From `start`, which is excluded, up to and including `end`."""

    start: datetime
    end: datetime
    by_ingestion: bool = True
    """The times are those at which rows arrived, not those at which the events happened."""


@dataclass(frozen=True)
class Reading:
    incidents: tuple[Incident, ...]
    """Merged by fingerprint and redacted."""
    partial: bool = False


class Telemetry(Protocol):
    """The events of one target."""

    def read(self, window: Window) -> Reading:
        """One query. A file gives all its events, whatever the window."""

    def versions(self, window: Window) -> dict[str, datetime]:
        """The application versions that ran in the window, and when each was first seen in it."""
