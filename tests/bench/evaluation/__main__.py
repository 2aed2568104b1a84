"""Scores a model on runnable crashes. See docs/benchmarks/evaluation.md."""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path

from tests.bench.evaluation.case import all_cases
from tests.bench.evaluation.report import UNFINISHED, line_of, summary
from tests.bench.evaluation.trial import try_case, try_with_replies, validate

MODEL_VARIABLES = ("ANTHROPIC_", "TRACEMEND_ANALYZE_")


def read_arguments():
    parser = argparse.ArgumentParser("python -m tests.bench.evaluation", description=__doc__)
    add = parser.add_argument
    add("--replies", type=Path, metavar="FOLDER", help="answer from here instead of with a key")
    add("--prompts", type=Path, metavar="FOLDER", help="where prompts without a reply are written")
    add("--verify", choices=("build", "tests"), default="build")
    add("--only", nargs="+", default=["*"], metavar="PATTERN", help="cases, such as 'java-*'")
    add("--jobs", type=int, default=2, help="cases that run at once")
    add("--validate", action="store_true", help="check the cases themselves; ask no model")
    arguments = parser.parse_args()
    if bool(arguments.replies) != bool(arguments.prompts):
        parser.error("--replies and --prompts go together")
    if not (arguments.validate or arguments.replies or os.environ.get("ANTHROPIC_API_KEY")):
        parser.error("set ANTHROPIC_API_KEY, or give --replies and --prompts")
    arguments.cases = [
        case for case in all_cases() if any(fnmatch(case.name, one) for one in arguments.only)
    ]
    if not arguments.cases:
        parser.error("--only matches no case")
    return arguments


def try_one(case, arguments):
    if arguments.replies:
        return try_with_replies(case, arguments.replies, arguments.prompts, arguments.verify)
    model = {name: value for name, value in os.environ.items() if name.startswith(MODEL_VARIABLES)}
    return try_case(case, model, arguments.verify)


def main():
    arguments = read_arguments()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        if arguments.validate:
            list(pool.map(validate, arguments.cases))
            print(f"{len(arguments.cases)} cases crash, and each reference fix passes its test.")
            return 0
        trials = []
        for trial in pool.map(lambda case: try_one(case, arguments), arguments.cases):
            print(line_of(trial), flush=True)
            trials.append(trial)
    print(f"\nAnswers: {'a folder of replies' if arguments.replies else 'calls with a key'}")
    note = " (estimated from the texts' lengths, without thinking)" if arguments.replies else ""
    print("\n".join(summary(trials, note)))
    return int(any(trial.verdict in UNFINISHED for trial in trials))


if __name__ == "__main__":
    raise SystemExit(main())
