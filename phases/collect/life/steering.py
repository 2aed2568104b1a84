"""What a person can tell tracemend to do with an incident."""

from phases.collect.life.lifecycle import LIVE, Event, transition
from phases.collect.life.moves import incidents_of, move_fix, move_incident
from phases.collect.life.orders import release, release_repair
from phases.collect.life.transaction import Transaction
from phases.collect.life.work import Work
from shared.contracts.context import Feedback
from shared.contracts.requests import Steer
from shared.ledger.records import FixRecord, IncidentRecord, State
from shared.ledger.snapshot import Snapshot
from shared.secrets.redact import redact

COMMENTS_KEPT = 10
COMMENT_CHARACTERS = 2000


def fix_of(ledger: Snapshot, record: IncidentRecord) -> FixRecord | None:
    return ledger.fix(record.fix) if record.fix else None


def proposal_of(fix: FixRecord | None) -> str | None:
    """Names the saved answer that waits for approval, so that only what was read is approved."""
    if fix and fix.state is State.PROPOSED:
        return f"{fix.id}/{fix.chosen}"
    if fix and fix.proposed_repair is not None:
        return f"{fix.id}/{fix.proposed_repair}"
    return None


def objection(steer: Steer, record: IncidentRecord, fix: FixRecord | None) -> str | None:
    """Why the command cannot be carried out."""
    if steer.action == "approve":
        if record.state is State.IGNORED or proposal_of(fix) is None:
            return f"it is {record.state}, and no fix for it waits for approval"
        if proposal_of(fix) != steer.proposal:
            return "its proposed fix has been replaced by another"
    if steer.action == "retry" and transition(record.state, Event.RETRIED) is None:
        advice = "close its pull request first" if record.state is State.OPEN else "wait for that"
        return f"it is {record.state}; {advice}"
    return None


def reviewers_comments(work: Work, fix: FixRecord | None) -> tuple[str, ...] | None:
    """None if the pull request has been reopened, which rules out a second."""
    target = work.settings.target(fix.target) if fix else None
    if fix is None or target is None or fix.pull is None:
        return ()
    status = work.services.repository(target).pull_status(fix.pull.branch, fix.base)
    if status is None:
        return ()
    if status.pull.state == "open" and fix.state not in LIVE:
        return None
    return tuple(redact(text)[:COMMENT_CHARACTERS] for text in status.comments[-COMMENTS_KEPT:])


def steer_incident(ledger: Transaction, steer: Steer, comments: tuple[str, ...] | None) -> None:
    record = ledger.incident(steer.subject)
    if record is None:
        return
    fix = fix_of(ledger, record)
    if objection(steer, record, fix):
        return
    if steer.action == "ignore":
        _ignore(ledger, record, fix, steer.note)
    elif steer.action == "approve" and fix:
        _approve(ledger, fix)
    elif comments is not None:
        _retry(ledger, record, fix, Feedback(comments=comments, hint=redact(steer.note)))
    elif fix:
        ledger.agenda.due[fix.id] = ledger.now


def _approve(ledger: Transaction, fix: FixRecord) -> None:
    if fix.proposed_repair is None:
        release(ledger, fix.but(approved=True))
    else:
        release_repair(ledger, fix, fix.proposed_repair, approved=True)


def _ignore(ledger: Transaction, record: IncidentRecord, fix: FixRecord | None, why: str) -> None:
    reason = redact(why) or "a person chose to ignore it"
    move_incident(ledger, record, Event.IGNORED, "ignored", reason)
    if fix is None or fix.state is not State.PROPOSED:
        return
    if all(other.state is State.IGNORED for other in incidents_of(ledger, fix)):
        move_fix(ledger, fix, Event.DROPPED, "ignored", reason)


def _retry(
    ledger: Transaction, record: IncidentRecord, fix: FixRecord | None, feedback: Feedback
) -> None:
    """A fix that is still under way stays, and the incident will be attached to it again."""
    records = [record]
    if fix and transition(fix.state, Event.RETRIED) and fix.state is not State.DORMANT:
        others = (other for other in incidents_of(ledger, fix) if other.key != record.key)
        records += [other for other in others if other.state is not State.IGNORED]
        move_fix(ledger, fix.but(order=None), Event.RETRIED, "retried", "a person asked again")
    earlier = fix.chosen_round if fix else None
    if earlier and earlier.checked:
        feedback = feedback.but(earlier=earlier.checked.fix, diagnostics=earlier.diagnostics)
    retry = feedback if feedback != Feedback() else None
    for one in records:
        fresh = one.but(retry=retry, active_at=ledger.now, waits_for=None, located_at=None)
        move_incident(ledger, fresh, Event.RETRIED, "retried", "a person asked again")
