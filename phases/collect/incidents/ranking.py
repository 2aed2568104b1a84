"""Which incidents deserve a place in a batch first."""

from datetime import datetime, timedelta
from math import log2

from shared.contracts.events import Incident

_NOVELTY_HALF_LIFE = timedelta(days=1)
_NOVELTY_WEIGHT = 3


def rank(incident: Incident, *, now: datetime) -> float:
    """Higher is sooner. Twice the events or twice the users add a point; being new adds three."""
    novelty = 0.0
    if incident.first_seen is not None:
        age = max(now - incident.first_seen, timedelta())
        novelty = 0.5 ** (age / _NOVELTY_HALF_LIFE)
    return log2(1 + incident.count) + log2(1 + incident.users) + _NOVELTY_WEIGHT * novelty
