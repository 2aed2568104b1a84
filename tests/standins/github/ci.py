"""The CI results that a test sets for a commit."""

import itertools
from dataclasses import dataclass, field, replace

UNFINISHED = ("queued", "in_progress", "waiting", "requested", "pending")
_ids = itertools.count(7001)


@dataclass(frozen=True)
class Job:
    name: str
    state: str = "success"
    """One of GitHub's conclusions, or the status of an unfinished job."""
    log: str | None = ""
    """None: the log has expired."""
    annotations: tuple = ()
    """(path, line, message) of each failure."""
    id: int = 0


@dataclass(frozen=True)
class Run:
    commit: str
    workflow: str
    event: str
    state: str
    jobs: tuple
    from_fork: bool
    id: int = field(default_factory=lambda: next(_ids))


def progress(state):
    if state in UNFINISHED:
        return {"status": state, "conclusion": None}
    return {"status": "completed", "conclusion": state}


def _overall(jobs):
    states = {job.state for job in jobs}
    if states & set(UNFINISHED):
        return "in_progress"
    worst_first = ("failure", "timed_out", "cancelled", "action_required", "success", "skipped")
    return next((state for state in worst_first if state in states), "queued")


class Ci:
    def __init__(self):
        self.runs = []
        self.checks = []
        self.statuses = {}

    def run(self, commit, *jobs, workflow="CI", event="pull_request", state=None, from_fork=False):
        """A run of an Actions workflow. Its state follows from the jobs unless it is given."""
        jobs = tuple(replace(job, id=next(_ids)) for job in jobs)
        self.runs.append(Run(commit, workflow, event, state or _overall(jobs), jobs, from_fork))

    def check(self, commit, job, app="Other CI"):
        """A check run of another App. The job's log is its summary."""
        job = replace(job, id=next(_ids))
        self.checks = [c for c in self.checks if (c.commit, c.jobs[0].name) != (commit, job.name)]
        self.checks.append(Run(commit, app, "", job.state, (job,), False))

    def status(self, commit, context, state, description=None):
        status = {"id": next(_ids), "context": context, "state": state, "description": description}
        self.statuses.setdefault(commit, {})[context] = status

    def find(self, job_id):
        runs = self.runs + self.checks
        return next(((r, j) for r in runs for j in r.jobs if j.id == int(job_id)), (None, None))
