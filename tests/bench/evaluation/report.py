"""The figures of a set of trials."""

from collections import Counter

from tests.bench.evaluation.case import CAUSES

FIXED = ("fixed at the first try", "fixed after repair")
VERDICTS = (*FIXED, "wrongly published", "declined", "not published")
UNFINISHED = ("awaiting a reply", "error")


def line_of(trial):
    detail = " ".join(trial.detail.split())[:160]
    return f"{trial.case.name:22} {trial.case.cause:7} {trial.verdict:23} {trial.calls} {detail}"


def rates(trials):
    """(what, how many, out of, target) for each target."""
    proposed = [trial.builds for trial in trials if trial.builds]
    fixable = [trial for trial in trials if trial.case.fixable]
    return [
        ("proposed fixes that apply and build", sum(b[-1] for b in proposed), len(proposed), 0.95),
        ("the same at the first try", sum(b[0] for b in proposed), len(proposed), 0.90),
        ("fixable crashes that are fixed", _fixed(fixable), len(fixable), 0.85),
    ]


def summary(trials, cost_note=""):
    counts = Counter((trial.verdict, trial.case.fixable) for trial in trials)
    unfinished = [verdict for verdict in UNFINISHED if any(t.verdict == verdict for t in trials)]
    yield f"{'':24}{'fixable':>8}{'to decline':>12}"
    for verdict in (*VERDICTS, *unfinished):
        yield f"{verdict:24}{counts[verdict, True]:8}{counts[verdict, False]:12}"
    yield f"calls: {sum(trial.calls for trial in trials)}"
    yield f"cost: ${sum(trial.cost_usd for trial in trials):.4f}{cost_note}"
    if changed := [name for trial in trials for name in trial.changed_prompts]:
        yield f"written for a prompt that has changed since: {' '.join(changed)}"
    if unfinished:
        yield "No rates are given until every case has ended."
        return
    for cause, words in CAUSES.items():
        if group := [t for t in trials if t.case.cause == cause and t.case.fixable]:
            yield f"fixed, with the cause {words}: {_fixed(group)} of {len(group)}"
    for what, count, total, target in rates(trials):
        if total:
            met = "met" if count / total >= target else "missed"
            yield f"{what}: {count} of {total}, {count / total:.0%} (target {target:.0%}, {met})"


def _fixed(trials):
    return sum(trial.verdict in FIXED for trial in trials)
