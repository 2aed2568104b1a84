"""Telemetry from Application Insights."""

import logging
import re
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any

from phases.collect.incidents.compact import safe_version
from phases.collect.incidents.tally import Events, tally
from phases.collect.telemetry import kql
from phases.collect.telemetry.protocol import Reading, Window
from phases.collect.telemetry.rows import COMPONENT, Row, read_row, standard_row
from phases.collect.telemetry.times import TimeReader
from shared.faults import BadInput, ServiceFault
from shared.logs import log
from shared.settings.schema import Target

if TYPE_CHECKING:
    from azure.core.credentials import TokenCredential
    from azure.core.exceptions import AzureError

_SERVER_SECONDS = 120
_WORKSPACE = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)


def scope_of(target: Target) -> kql.Scope:
    """A workspace knows only the `App*` tables, and a resource is asked in the classic names."""
    if target.workspace and not _WORKSPACE.fullmatch(target.workspace):
        raise BadInput(
            f"the workspace {target.workspace!r} is not a GUID: "
            "use the Workspace ID from the Log Analytics workspace's overview"
        )
    if target.resource and not COMPONENT.fullmatch(target.resource):
        raise BadInput(
            f"the resource {target.resource!r} is not of the form /subscriptions/ID"
            "/resourceGroups/GROUP/providers/Microsoft.Insights/components/NAME"
        )
    if target.workspace:
        return kql.Scope(kql.WORKSPACE, target.service, target.resource)
    if target.resource:
        return kql.Scope(kql.CLASSIC, target.service)
    raise BadInput(f"the target {target.name!r} names neither a workspace nor a resource")


class InsightsTelemetry:
    def __init__(self, target: Target, credential: "TokenCredential", **client_options: Any):
        from azure.monitor.query import LogsQueryClient

        self._target = target
        self._scope = scope_of(target)
        options = {"retry_total": 2, "read_timeout": _SERVER_SECONDS + 10, **client_options}
        self._client = LogsQueryClient(credential, **options)

    def read(self, window: Window) -> Reading:
        rows, partial = self._ask(kql.exceptions_query(self._scope, window), window)
        return Reading(tally(self._events(rows)), partial or len(rows) >= kql.MOST_ROWS)

    def versions(self, window: Window) -> dict[str, datetime]:
        rows, partial = self._ask(kql.versions_query(self._scope, window), window)
        if partial:
            # A version that is missing would pass for one that was never deployed.
            raise ServiceFault("Application Insights gave only part of the list of versions")
        latest_first = sorted(rows, key=lambda row: row["FirstSeen"], reverse=True)
        return {safe_version(row["Version"]): row["FirstSeen"] for row in latest_first}

    def _events(self, rows: list[dict[str, Any]]) -> Iterator[Events]:
        times = TimeReader()
        for raw in rows:
            row: Row = standard_row(raw)
            try:
                yield read_row(row, "", times)
            except BadInput as refusal:
                # Whoever can cause one exception must not be able to stop the sweep with it.
                log("row.refused", level=logging.WARNING, target=self._target.name, why=refusal)
                yield read_row({**row, "details": None, "message": ""}, "", times)

    def _ask(self, query: str, window: Window) -> tuple[list[dict[str, Any]], bool]:
        from azure.core.exceptions import AzureError
        from azure.monitor.query import LogsQueryPartialResult

        ask = (
            self._client.query_workspace if self._target.workspace else self._client.query_resource
        )
        try:
            result = ask(
                self._target.workspace or self._target.resource or "",
                query,
                timespan=kql.event_times(window),
                server_timeout=_SERVER_SECONDS,
            )
        except AzureError as error:
            raise _fault(error, self._target) from error
        partial = isinstance(result, LogsQueryPartialResult)
        tables = (
            result.partial_data if isinstance(result, LogsQueryPartialResult) else result.tables
        )
        rows = [dict(zip(t.columns, row, strict=True)) for t in tables[:1] for row in t.rows]
        return rows, partial


def _fault(error: "AzureError", target: Target) -> ServiceFault:
    from azure.core.exceptions import ClientAuthenticationError

    place = f"the workspace {target.workspace}" if target.workspace else str(target.resource)
    response = getattr(error, "response", None)
    status = getattr(response, "status_code", None)
    if status == 403:
        role = "Log Analytics Reader" if target.workspace else "Monitoring Reader"
        return ServiceFault(f"this identity needs the role {role} on {place}", needs_person=True)
    # The client wraps a credential's refusal in an error of its own.
    if status == 401 or isinstance(error.__context__, ClientAuthenticationError):
        cause = "Azure did not accept the login: run `az login`, or check the managed identity"
        return ServiceFault(cause, needs_person=True)
    if status == 404:
        return ServiceFault(f"Azure cannot find {place}: check the target", needs_person=True)
    if response is None:
        return ServiceFault(f"Application Insights could not be reached ({type(error).__name__})")
    code = str(getattr(getattr(error, "error", None), "code", None) or "no code")[:80]
    wait = response.headers.get("Retry-After", "")
    return ServiceFault(
        f"Application Insights answered {status} ({code}) for {place}",
        retry_after_seconds=float(wait) if wait.isdecimal() else None,
        needs_person=status == 400,
    )
