"""Replays real commits as model edits. docs/benchmarks/edits.md has the method and the results."""

import argparse
import random
from collections import Counter

from shared.languages import language_of
from tests.bench.edits import appliers
from tests.bench.edits.cases import SLIPS, cases_of
from tests.bench.edits.history import changes, git
from tests.bench.edits.tokens import print_tokens

VERDICTS = ("correct", "refused", "wrong in white space only", "wrong in code")


def verdict(case, result):
    if result is None:
        return "refused"
    if result == case.expected:
        return "correct"
    same = case.expected is not None and b"".join(result.split()) == b"".join(case.expected.split())
    # In Python the depth of a line is code.
    if same and case.region.path.endswith(".py"):
        same = _filled_lines(result) == _filled_lines(case.expected)
    return VERDICTS[2] if same else VERDICTS[3]


def _filled_lines(source):
    return [line.rstrip() for line in source.splitlines() if line.strip()]


def print_table(title, groups, cases, verdicts):
    print(f"\n| {title} | Edits | {' | '.join(verdicts)} |\n|{' --- |' * (len(verdicts) + 2)}")
    for name, belongs in groups.items():
        members = [index for index, case in enumerate(cases) if belongs(case)]
        counts = [Counter(column[index] for index in members) for column in verdicts.values()]
        cells = [" / ".join(str(count[each]) for each in VERDICTS) for count in counts]
        print(f"| {name} | {len(members)} | {' | '.join(cells)} |")


def print_notes(outcomes, verdicts):
    """A wrong result is silent unless the applier told the reviewer that it had guessed."""
    told = [bool(getattr(outcome, "notes", ())) for outcome in outcomes]
    counts = Counter(zip(verdicts, told, strict=True))
    print("\n| tracemend | With a note | Silent |\n| --- | --- | --- |")
    for name in (VERDICTS[0], *VERDICTS[2:]):
        print(f"| {name} | {counts[name, True]} | {counts[name, False]} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", metavar="LANGUAGE=FOLDER")
    parser.add_argument("--changes", type=int, default=100, help="for each clone")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--aider", help="the Python of an environment that has aider-chat")
    arguments = parser.parse_args()
    cases, chance = [], random.Random(arguments.seed)
    clones = [clone.split("=", 1) for clone in arguments.clones]
    for language, folder in clones:
        found = changes(folder, language, arguments.changes, arguments.seed)
        print(language, git(folder, "rev-parse", "--short", "HEAD").decode().strip(), len(found))
        cases += [case for change in found for case in cases_of(change, chance)]
    outcomes = list(map(appliers.outcome, cases))
    results = {"tracemend": appliers.tracemend(outcomes), "Plain": appliers.plain(cases)}
    if arguments.aider:
        results["Aider"] = appliers.aider(cases, arguments.aider)
    verdicts = {name: list(map(verdict, cases, each)) for name, each in results.items()}
    print("\nCells are:", " / ".join(VERDICTS))
    totals = {"to apply": lambda case: case.expected, "to refuse": lambda case: not case.expected}
    print_table("All", totals, cases, verdicts)
    slips = {name: lambda case, name=name: case.slip == name for name in SLIPS}
    print_table("Slip", slips, cases, verdicts)
    languages = {
        name: lambda case, name=name: case.expected and language_of(case.region.path).name == name
        for name, _ in clones
    }
    print_table("Language", languages, cases, verdicts)
    print_notes(outcomes, verdicts["tracemend"])
    print_tokens(cases)
    for case, outcome, found in zip(cases, outcomes, verdicts["tracemend"], strict=True):
        if found != ("correct" if case.expected else "refused"):
            reason = getattr(outcome, "reason", "") or " ".join(outcome.notes)
            print(f"{found}: {case.slip}: {case.origin} {reason}")


if __name__ == "__main__":
    main()
