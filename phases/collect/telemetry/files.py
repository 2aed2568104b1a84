"""Telemetry from a file."""

from datetime import datetime

from phases.collect.incidents.tally import Events, tally
from phases.collect.stacks.scan import find_traces
from phases.collect.telemetry.protocol import Reading, Window
from shared.faults import BadInput


class FileTelemetry:
    def __init__(self, data: bytes, service: str | None, name: str) -> None:
        traces = find_traces(data.decode(errors="replace").split("\n"))
        self._incidents = tally(Events(service or "", trace) for trace in traces)
        if not self._incidents:
            raise BadInput(f"{name}: no stack trace was found")

    def read(self, window: Window) -> Reading:
        return Reading(self._incidents)

    def versions(self, window: Window) -> dict[str, datetime]:
        return {}
