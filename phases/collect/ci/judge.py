"""What the states of a commit's CI jobs add up to."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from phases.collect.ci.jobs import counts, label, matches, proves
from shared.contracts.checks import CiOutcome
from shared.repository.protocol import CiJob
from shared.settings.schema import CollectSettings

_NAMED_JOBS = 5


class Judgement(NamedTuple):
    outcome: CiOutcome
    detail: str


def judge(
    jobs: Sequence[CiJob],
    *,
    red_on_base: Sequence[CiJob],
    patterns: Sequence[str],
    waited: timedelta,
    settings: CollectSettings,
) -> Judgement:
    """`red_on_base` are those of `jobs` that failed without the fix too."""
    counted = [job for job in jobs if counts(job, patterns)]
    if failed := [job for job in _in_state(counted, "failed") if job not in red_on_base]:
        return Judgement("red", f"Failed: {_names(failed)}.")

    unseen = [p for p in patterns if not any(matches(job, p) for job in counted)]
    # A job appears only when those that it needs are done, and they may be ones that do not count.
    if unfinished := _unfinished(jobs if unseen else counted, waited, settings):
        return unfinished
    # An experimental job may fail for months, and must not keep every fix a draft.
    if failed := [job for job in _in_state(counted, "failed") if patterns or not job.tolerated]:
        return Judgement("red_on_base", f"Already failing on the base branch: {_names(failed)}.")
    if cancelled := _in_state(counted, "cancelled"):
        return Judgement("cancelled", f"Cancelled: {_names(cancelled)}.")

    passed = _in_state(counted, "passed")
    missing = [p for p in patterns if not any(matches(job, p) for job in passed)]
    if not missing and any(proves(job, patterns) for job in passed):
        return Judgement("green", f"Passed: {_names(passed)}.")
    if waited < timedelta(minutes=settings.ci_start_minutes):
        return Judgement("not_started", "No CI job that counts has run yet.")
    return Judgement("never_ran", _why_nothing_ran(jobs, counted, missing, settings))


def _unfinished(
    jobs: Sequence[CiJob], waited: timedelta, settings: CollectSettings
) -> Judgement | None:
    pending, held = _in_state(jobs, "pending"), _in_state(jobs, "awaiting_approval")
    if not pending and not held:
        return None
    if waited >= timedelta(hours=settings.ci_finish_hours):
        state = "pending" if pending else "waiting for approval"
        since = f"{settings.ci_finish_hours:g} hours"
        return Judgement("never_ran", f"Still {state} after {since}: {_names(pending or held)}.")
    if pending:
        return Judgement("running", f"Running: {_names(pending)}.")
    return Judgement("awaiting_approval", f"Waiting for a person's approval: {_names(held)}.")


def _why_nothing_ran(
    jobs: Sequence[CiJob],
    counted: Sequence[CiJob],
    missing: Sequence[str],
    settings: CollectSettings,
) -> str:
    within = f"within {settings.ci_start_minutes:g} minutes"
    skipped = _in_state(counted, "skipped")
    if not jobs:
        return f"No CI job started {within}."
    if missing:
        skipped = [job for job in skipped if any(matches(job, p) for p in missing)]
    if skipped:
        return f"Skipped, as some workflows are for drafts: {_names(skipped)}."
    if missing:
        return f"No CI job that matches {', '.join(missing)} started {within}."
    return f"No CI job that builds or tests started {within}, only {_names(jobs)}."


def _in_state(jobs: Sequence[CiJob], state: str) -> list[CiJob]:
    return [job for job in jobs if job.state == state]


def _names(jobs: Sequence[CiJob]) -> str:
    names = list(dict.fromkeys(map(label, jobs)))
    more = len(names) - _NAMED_JOBS
    return ", ".join(names[:_NAMED_JOBS]) + (f" and {more} more" if more > 0 else "")
