"""Telemetry from a file: pasted traces, a log, or an export as CSV, JSON or JSON Lines."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import groupby
from typing import TextIO

from charset_normalizer import from_bytes

from phases.collect.incidents.compact import safe_text, safe_version
from phases.collect.incidents.tally import Events, tally
from phases.collect.stacks.scan import find_traces
from phases.collect.telemetry.csv_rows import csv_rows, find_header
from phases.collect.telemetry.json_lines import json_line
from phases.collect.telemetry.json_rows import json_rows
from phases.collect.telemetry.protocol import Reading, Window
from phases.collect.telemetry.rows import (
    ROW_CHARACTERS,
    PlacedRow,
    Row,
    read_row,
    standard_row,
    text_in,
)
from phases.collect.telemetry.times import TimeReader
from shared import input_limits
from shared.contracts.events import Incident
from shared.faults import BadInput

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
_SAMPLE_BYTES = input_limits.MB
_JSON_DOCUMENT = re.compile(r'\s*+(?:\[\s*+[\[{\]]|\{\s*+"tables"|\{ *+\n\s*+")', re.IGNORECASE)
_NO_STACKS = (
    "the export has no `details` column, which holds the stacks: "
    "export the result of the query that `tracemend query` prints"
)


class FileTelemetry:
    """`service` picks an export's rows by role, and names the service of events that have none."""

    def __init__(self, data: bytes, service: str | None, name: str) -> None:
        try:
            export = _Export(data, service, TimeReader())
            incidents = export.incidents()
            if export.times.ambiguous and len(export.times.orders_seen) == 1:
                # A date such as 25/12 has settled how those before it are meant.
                export = _Export(data, service, TimeReader(*export.times.orders_seen))
                incidents = export.incidents()
        except BadInput as refusal:
            raise BadInput(f"{name}: {refusal}") from None
        self._reading = Reading(incidents)
        self._versions = export.versions
        self.notes = tuple(f"{name}: {note}" for note in export.times.notes())
        """What the user should be told about how the file was read."""

    def read(self, window: Window) -> Reading:
        return self._reading

    def versions(self, window: Window) -> dict[str, datetime]:
        """Like `read`, this answers for the whole file."""
        return {safe_version(version): first for version, first in self._versions.items()}


class _Export:
    """One pass over the file."""

    def __init__(self, data: bytes, service: str | None, times: TimeReader) -> None:
        self._stream = _open(data)
        self._service = service or ""
        self._other_roles: set[str] = set()
        self._has_rows = self._has_stacks = False
        self.times = times
        self.versions: dict[str, datetime] = {}

    def incidents(self) -> tuple[Incident, ...]:
        start = self._stream.read(1000)
        if not start.strip():
            raise BadInput("the file is empty")
        if "\0" in start:
            raise BadInput("this is not a text file: unpack it, or save the workbook as CSV")
        if _JSON_DOCUMENT.match(start):
            self._stream.seek(0)
            return self._checked(tally(self._events(json_rows(self._stream))))
        if header := find_header(self._lines()):
            return self._checked(tally(self._events(csv_rows(self._lines(), header))))
        incidents = self._checked(tally(self._log_events()))
        if not incidents:
            raise BadInput(
                "no stack trace of .NET, Python, Java or Node was found, and no export's header: "
                "paste the exception together with its frames"
            )
        return incidents

    def _lines(self) -> Iterator[str]:
        self._stream.seek(0)
        for number, line in enumerate(iter(lambda: self._stream.readline(ROW_CHARACTERS), ""), 1):
            if len(line) == ROW_CHARACTERS:
                raise BadInput(f"line {number} is longer than {ROW_CHARACTERS:,} characters")
            yield line

    def _checked(self, incidents: tuple[Incident, ...]) -> tuple[Incident, ...]:
        if self._has_rows and not self._has_stacks:
            raise BadInput(_NO_STACKS)
        if self._other_roles and not incidents:
            roles = safe_text(", ".join(sorted(self._other_roles)))
            raise BadInput(f"no row has the role {self._service!r}; its roles are {roles}")
        if self._has_rows and not incidents:
            raise BadInput("no row has an exception's type or details")
        return incidents

    def _log_events(self) -> Iterator[Events]:
        lines = enumerate(self._lines(), 1)
        records = (json_line(line, number) for number, line in lines)
        for is_text, run in groupby(records, lambda record: isinstance(record, str)):
            if is_text:
                for trace in find_traces(map(str, run)):
                    self._has_stacks = True
                    yield Events(self._service, trace)
            else:
                yield from self._events(row for row in run if not isinstance(row, str))

    def _events(self, rows: Iterable[PlacedRow]) -> Iterator[Events]:
        return filter(None, (self._row_events(place, raw) for place, raw in rows))

    def _row_events(self, place: str, raw: Mapping[str, object]) -> Events | None:
        self._has_rows = True
        try:
            row = standard_row(raw)
            self._has_stacks |= "details" in row or "stack" in row
            events = read_row(row, self._service, self.times) if self._is_wanted(row) else None
        except BadInput as refusal:
            raise BadInput(f"{place}: {refusal}") from None
        if events and events.version and events.first_seen:
            known = self.versions.get(events.version, events.first_seen)
            self.versions[events.version] = min(known, events.first_seen)
        return events

    def _is_wanted(self, row: Row) -> bool:
        role = text_in(row, "role")
        if role and self._service and role.casefold() != self._service.casefold():
            self._other_roles.add(role)
            return False
        # A footer or a total is no event.
        return any(row.get(column) for column in ("details", "stack", "type"))


def _open(data: bytes) -> TextIO:
    if len(data) > input_limits.EXPORT_BYTES:
        most = input_limits.EXPORT_BYTES // input_limits.MB
        raise BadInput(f"the file is larger than {most} MB: export the result of `tracemend query`")
    # The start only, since a decoded copy of a large export would not fit.
    sample = data if len(data) <= _SAMPLE_BYTES else data[: _ascii_offset(data)]
    found = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    encoding = getattr(found.best(), "encoding", "utf_8").replace("utf_8", "utf_8_sig")
    return io.TextIOWrapper(io.BytesIO(data), encoding=encoding, errors="replace")


def _ascii_offset(data: bytes) -> int:
    """A place to cut that is inside no character."""
    return next((at for at in range(_SAMPLE_BYTES, 0, -2) if data[at] < 0x80), 0)
