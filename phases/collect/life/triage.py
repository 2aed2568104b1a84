"""Compares waiting incidents with the code, and settles for free all that can be."""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta

from phases.collect.life.lifecycle import DIAGNOSED, Event
from phases.collect.life.links import fingerprint_link, repository_of, site_digest, site_link
from phases.collect.life.moves import attach, binding_fix, move_incident
from phases.collect.life.transaction import Transaction
from phases.collect.resolve.codebase import Codebase
from phases.collect.resolve.locate import locate
from phases.collect.resolve.located import Located
from shared.contracts.context import Skipped
from shared.contracts.events import Incident
from shared.faults import BadInput, ServiceFault
from shared.ledger.records import IncidentRecord, State, incident_key
from shared.logs import log
from shared.settings.schema import CollectSettings, Target


def is_quiet(record: IncidentRecord, settings: CollectSettings, now: datetime) -> bool:
    return now - record.active_at > timedelta(hours=settings.quiet_hours)


def quiet_reason(settings: CollectSettings) -> str:
    return f"it had not occurred for {settings.quiet_hours:g} hours when its turn came"


def locate_each(codebase: Codebase, incidents: Sequence[Incident]) -> list[Located | Skipped]:
    """Strangers write part of every trace, so one that trips us up must not block the rest."""
    try:
        return locate(codebase, incidents)
    except (ServiceFault, BadInput):
        raise
    except Exception as error:
        if len(incidents) > 1:
            return [found for one in incidents for found in locate_each(codebase, [one])]
        fingerprint, kind = incidents[0].fingerprint, type(error).__name__
        log("locate_failed", level=logging.ERROR, fingerprint=fingerprint, error=kind)
        reason = f"tracemend failed on its trace with {kind}; please report this"
        return [Skipped(fingerprint=fingerprint, reason_code="internal_error", reason=reason)]


def links_of(repository: str, located: Located) -> list[str]:
    digest = site_digest(located.site, located.incident.exception_type)
    return [
        fingerprint_link(repository, located.incident.fingerprint),
        site_link(repository, digest),
    ]


def triage(
    ledger: Transaction, target: Target, found: Sequence[Located | Skipped]
) -> list[Located]:
    """Gives the incidents that only a model call can settle. They stay in the queue."""
    repository = repository_of(target)
    queue = ledger.agenda.target(target.name).queue
    keys = [incident_key(_fingerprint(item), target.name) for item in found]
    links = [link for f in found if isinstance(f, Located) for link in links_of(repository, f)]
    ledger.preload(incidents=keys, links=links)
    unsettled = []
    for key, item in zip(keys, found, strict=True):
        record = ledger.incident(key)
        if record is None or key not in queue:
            continue
        record = record.but(located_at=ledger.now)
        if isinstance(item, Skipped):
            del queue[key]
            move_incident(ledger, record, Event.SKIPPED, item.reason_code, item.reason)
        elif _needs_call(ledger, repository, record, item):
            unsettled.append(item)
    return unsettled


def _needs_call(
    ledger: Transaction, repository: str, record: IncidentRecord, located: Located
) -> bool:
    unchanged = record.site is not None and record.site.code_hash == located.site.code_hash
    if record.state in DIAGNOSED and unchanged:
        del ledger.agenda.target(record.target).queue[record.key]
        ledger.put_incident(record)
        return False
    record = record.but(site=located.site)
    if record.state in DIAGNOSED:
        reason = "the failing code has changed since the last attempt"
        record = move_incident(ledger, record, Event.CODE_CHANGED, "code_changed", reason)
    elif record.state is State.SKIPPED:
        reason = "it waits for the next batch"
        record = move_incident(ledger, record, Event.QUALIFIED, "queued", reason)
    if fix := binding_fix(ledger, links_of(repository, located)):
        attach(ledger, record, fix)
        return False
    ledger.put_incident(record)
    return True


def _fingerprint(item: Located | Skipped) -> str:
    return item.fingerprint if isinstance(item, Skipped) else item.incident.fingerprint
