"""Replays real commits as model edits. docs/benchmarks/edits.md has the method and the results."""

import argparse
import random
import statistics
from collections import Counter

from shared.code.markers import marked_view
from shared.contracts.reply import Edit
from shared.languages import language_of
from shared.pricing import estimate_tokens
from tests.bench.edits import appliers
from tests.bench.edits.cases import SLIPS, cases_of
from tests.bench.edits.history import changes, git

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


def print_tokens(cases):
    pairs = []
    for case in cases:
        if case.slip == "none" and case.before.count(b"\n") >= 500:
            edit = Edit(region=case.region.id, original=case.original, replacement=case.replacement)
            used = estimate_tokens(marked_view(case.region) + edit.encode().decode())
            pairs.append((used, estimate_tokens((case.before + case.expected).decode())))
    savings = [1 - used / whole for used, whole in pairs]
    used, whole = map(sum, zip(*pairs, strict=True))
    print(
        f"\nFiles of 500 lines or more: {len(pairs)} edits, {used} tokens against {whole}:"
        f" {1 - used / whole:.1%} fewer; median {statistics.median(savings):.1%};"
        f" {sum(saving >= 0.9 for saving in savings)} edits save 90% or more"
    )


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
    results = {"tracemend": appliers.tracemend(cases), "Plain": appliers.plain(cases)}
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
    print_tokens(cases)
    for case, found in zip(cases, verdicts["tracemend"], strict=True):
        if found != ("correct" if case.expected else "refused"):
            reason = getattr(appliers.outcome(case), "reason", "")
            print(f"{found}: {case.slip}: {case.origin} {reason}")


if __name__ == "__main__":
    main()
