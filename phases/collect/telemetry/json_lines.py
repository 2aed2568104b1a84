"""A log's lines of JSON: an export's rows, or a structured logger's entries with a trace inside."""

import json
import re
from collections.abc import Iterator

from phases.collect.stacks.scan import first_trace
from phases.collect.telemetry.rows import PlacedRow, refuse_deep, standard_row
from shared.faults import BadInput

_OBJECT = re.compile(r'[\ufeff\s]*+(?=\{\s*+")')
_EXPORTED_KEY = re.compile(r'"(?:details|itemCount|problemId)"', re.IGNORECASE)


def json_line(line: str, number: int) -> PlacedRow | str:
    """The row that the line is, or else the text to look for traces in."""
    entry = _decode(line, number)
    if entry is None:
        return line
    if _is_exported(entry):
        return f"line {number}", entry
    if stack := next(filter(first_trace, _texts(entry)), None):
        return f"line {number}", {"stack": stack}
    if isinstance(text := entry.get("log"), str):
        # A container runtime wraps each line of the output, a trace's too, in its own entry.
        return text
    return line


def _decode(line: str, number: int) -> dict[str, object] | None:
    start = _OBJECT.match(line)
    if start is None:
        return None
    try:
        entry: dict[str, object] = json.loads(line[start.end() :].rstrip().removesuffix(","))
    except (ValueError, RecursionError):
        if _EXPORTED_KEY.search(line):
            raise BadInput(f"line {number}: the JSON is broken or cut off") from None
        return None
    refuse_deep(entry)
    return entry


def _is_exported(entry: dict[str, object]) -> bool:
    """An API's error body has `type` and `details` too, but nothing else that a row has."""
    row = standard_row(entry)
    if "type" in row and ("role" in row or "problem" in row or "operation" in row):
        return True
    details = str(row.get("details"))
    return "rawStack" in details or "parsedStack" in details or {"count", "details"} <= row.keys()


def _texts(entry: dict[str, object]) -> Iterator[str]:
    """Values of several lines, the longest first. Loggers nest them one level deep at most."""
    values = [
        inner
        for value in entry.values()
        for inner in (value.values() if isinstance(value, dict) else [value])
    ]
    texts = (value for value in values if isinstance(value, str) and "\n" in value.strip())
    return iter(sorted(texts, key=len, reverse=True))
