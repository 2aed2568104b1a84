"""Folds events into incidents, one at a time, so that an export is never held whole."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from phases.collect.incidents import compact
from phases.collect.incidents.fingerprint import fingerprint
from shared.contracts.events import Incident, Trace

NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Events:
    """One event, or several with one stack that sampling or a query has already added up."""

    service: str
    trace: Trace
    count: int = 1
    version: str = ""
    operation: str = ""
    resource: str = ""
    first_seen: datetime | None = None
    last_seen: datetime | None = None
    user: str = ""
    users: int = 0
    messages: tuple[str, ...] = ()


@dataclass
class _Tally:
    latest: Events
    first_seen: datetime | None = None
    users: int = 0
    user_ids: set[str] = field(default_factory=set)
    versions: Counter[str] = field(default_factory=Counter)
    messages: list[str] = field(default_factory=list)

    def add(self, events: Events) -> None:
        if (events.last_seen or NEVER) >= (self.latest.last_seen or NEVER):
            self.latest = events
        self.first_seen = min(filter(None, (self.first_seen, events.first_seen)), default=None)
        self.users = max(self.users, events.users)
        if events.user:
            self.user_ids.add(events.user)
        self.versions[events.version] += events.count
        # Choosing by spelling makes the choice the same in whatever order the rows come.
        offered = (events.trace.chain[0].message, *events.messages)
        known = {*self.messages, *(text[: compact.REDACTED_CHARACTERS] for text in offered if text)}
        self.messages = sorted(known)[: compact.MOST_MESSAGES]


def tally(all_events: Iterable[Events]) -> tuple[Incident, ...]:
    """The most frequent first."""
    tallies: dict[str, _Tally] = {}
    for events in all_events:
        key = fingerprint(events.service, events.trace)
        if key not in tallies:
            tallies[key] = _Tally(events)
        tallies[key].add(events)
    incidents = [_incident(*tallies.popitem()) for _ in range(len(tallies))]
    return tuple(sorted(incidents, key=lambda incident: (-incident.count, incident.fingerprint)))


def _incident(key: str, counted: _Tally) -> Incident:
    latest = counted.latest
    trace = compact.compact_trace(latest.trace)
    version = compact.safe_version(latest.version)
    versions: Counter[str] = Counter()
    for name, count in compact.few_versions(counted.versions, latest.version).items():
        versions[compact.safe_version(name)] += count
    messages = (compact.safe_text(text, compact.MESSAGE_CHARACTERS) for text in counted.messages)
    return Incident(
        fingerprint=key,
        service=compact.safe_text(latest.service),
        exception_type=trace.chain[0].type,
        trace=trace,
        app_version=version,
        count=counted.versions.total(),
        users=max(counted.users, len(counted.user_ids)),
        first_seen=counted.first_seen,
        last_seen=latest.last_seen,
        operation=compact.safe_text(latest.operation),
        resource=latest.resource,
        messages=compact.few_messages([trace.chain[0].message, *messages]),
        versions=dict(versions),
    )
