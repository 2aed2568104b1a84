"""The work in flight and the spending: the part of the ledger that every change rewrites.

Unlike records, these are changed in place, inside a transaction that owns its copy.
"""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel

from shared.contracts.requests import Poisoned


class Queued(BaseModel):
    rank: float
    min_count: int


class TargetAgenda(BaseModel):
    cursor: datetime | None = None
    """Every row ingested up to this time has been counted."""
    claimed_until: datetime | None = None
    swept_at: datetime | None = None
    sweep_due: datetime | None = None
    """The one sweep that stands for all alerts that came too soon."""
    queue: dict[str, Queued] = {}
    """Incidents to look at next, by ledger key."""
    held_back: tuple[str, str] | None = None
    """The code and the reason why the queue is not moving."""
    faults: dict[Literal["telemetry", "repository"], str] = {}


class RepositoryAgenda(BaseModel):
    synced_at: datetime | None = None
    """Our pull requests up to this time are in the ledger."""
    live: list[str] = []
    """Fixes that are being analyzed, proposed, being published or open."""
    new_fixes: dict[date, list[str]] = {}


class Reservation(BaseModel):
    day: date
    usd: float


class Batch(BaseModel):
    target: str
    round: int
    first_round: int = 0
    """The round at which its fixes' count of repairs began."""
    fixes: list[str]
    started_at: datetime
    worst_case_usd: float
    attempt: int = 0
    """0 until the round's first attempt has been sent."""
    start_by: datetime | None = None
    """Set while an attempt is under way."""
    reservations: dict[int, Reservation] = {}
    """The round's attempts that are charged at their worst case."""
    due: datetime


class Pause(BaseModel):
    cause: str
    until: datetime
    needs_person: bool = False


class Poison(BaseModel):
    at: datetime
    message: Poisoned


class Agenda(BaseModel):
    targets: dict[str, TargetAgenda] = {}
    repositories: dict[str, RepositoryAgenda] = {}
    batches: dict[str, Batch] = {}
    due: dict[str, datetime] = {}
    """When each fix must next be looked at."""
    spent_usd: dict[date, float] = {}
    """Reservations included."""
    model_pause: Pause | None = None
    poison: dict[str, Poison] = {}
    handled: dict[str, datetime] = {}
    """Requests that were carried out, so that a second delivery does nothing."""

    def target(self, name: str) -> TargetAgenda:
        return self.targets.setdefault(name, TargetAgenda())

    def repository(self, name: str) -> RepositoryAgenda:
        return self.repositories.setdefault(name, RepositoryAgenda())
