"""The few lines of a failed CI job that say why."""

import re

from shared.contracts.checks import Diagnostic
from shared.diagnostics.lines import plain_lines
from shared.diagnostics.paths import RepositoryPaths
from shared.diagnostics.read import placed, quote_end, read_diagnostics
from shared.repository.protocol import CiOutput

_STEP_FAILED = re.compile(r"(?:Process completed|The process .{1,300} failed) with exit code \d")


def job_diagnostics(output: CiOutput, paths: RepositoryPaths) -> list[Diagnostic]:
    """Not yet redacted. If nothing is recognised, the end of the step that failed."""
    lines = plain_lines(output.log)
    from_log = read_diagnostics(lines, paths)
    # Problem matchers turn the log's errors into annotations, so the same place comes twice.
    places = {(one.path, one.line) for one in from_log if one.path}
    annotations = [
        placed(one, paths) for one in output.annotations if not _STEP_FAILED.match(one.message)
    ]
    found = from_log + [one for one in annotations if (one.path, one.line) not in places]
    if from_log or any(one.path for one in found) or not output.log.strip():
        return found
    end = next((at for at, line in enumerate(lines) if _STEP_FAILED.match(line)), len(lines))
    return [*found, quote_end([line for line in lines[:end] if line[:3] != "##["], paths)]
