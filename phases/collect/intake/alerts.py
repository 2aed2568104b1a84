"""Azure Monitor alerts, in the common schema. An alert only says where to look now."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from shared.faults import BadInput
from shared.input_limits import ALERT_BYTES
from shared.settings.schema import Target

_ROLE_DIMENSIONS = {"cloud/rolename", "cloud_rolename", "approlename"}
_COMPONENT = "/providers/microsoft.insights/components/"
_WORKSPACE = "/providers/microsoft.operationalinsights/workspaces/"
_QUERIED_WORKSPACE = re.compile(r"/v1/workspaces/([0-9a-f-]{36})/")


class _Essentials(BaseModel):
    rule: str | None = Field(default=None, alias="alertRule")
    condition: Literal["Fired", "Resolved"] = Field(alias="monitorCondition")
    scopes: list[str] | None = Field(default=None, alias="alertTargetIDs")


class _Dimension(BaseModel):
    name: str
    value: Any = None


class _Criterion(BaseModel):
    dimensions: list[_Dimension] | None = None
    results: str | None = Field(default=None, alias="linkToSearchResultsAPI")


class _Condition(BaseModel):
    criteria: list[_Criterion] | None = Field(default=None, alias="allOf")


class _Context(BaseModel):
    condition: _Condition | None = None
    properties: dict[str, Any] | None = None
    workspace: str | None = Field(default=None, alias="WorkspaceId")


class _Data(BaseModel):
    essentials: _Essentials
    context: _Context | None = Field(default=None, alias="alertContext")
    properties: dict[str, Any] | None = Field(default=None, alias="customProperties")


class _Payload(BaseModel):
    schema_id: Literal["azureMonitorCommonAlertSchema"] = Field(alias="schemaId")
    data: _Data


@dataclass(frozen=True)
class Alert:
    """Ids and roles are in lower case, as Azure is not consistent. An empty set says nothing."""

    live: bool
    """Neither resolved nor the portal's test."""
    target: str | None
    """The rule's custom property of that name."""
    scopes: frozenset[str]
    workspaces: frozenset[str]
    roles: frozenset[str]


def parse_alert(body: bytes) -> Alert:
    data = _validated(body)
    context = data.context or _Context()
    criteria = (context.condition and context.condition.criteria) or []
    dimensions = [
        (dimension.name.lower(), str(dimension.value).lower())
        for criterion in criteria
        for dimension in criterion.dimensions or ()
        if dimension.value
    ]
    scopes = frozenset(scope.lower() for scope in data.essentials.scopes or ())
    links = " ".join(criterion.results or "" for criterion in criteria).lower()
    workspaces = {*_QUERIED_WORKSPACE.findall(links), (context.workspace or "").lower()}
    named = ((context.properties or {}) | (data.properties or {})).get("target")
    return Alert(
        live=data.essentials.condition == "Fired" and not _is_test(data.essentials.rule, scopes),
        target=str(named) if named else None,
        scopes=frozenset(value for name, value in dimensions if name == "_resourceid") or scopes,
        workspaces=frozenset(workspaces - {""}),
        roles=frozenset(value for name, value in dimensions if name in _ROLE_DIMENSIONS),
    )


def concerned(alert: Alert, targets: Sequence[Target]) -> list[str]:
    """A target stays in unless the alert rules it out: a needless sweep costs only one query."""
    if not alert.live:
        return []
    if alert.target:
        return [target.name for target in targets if target.name == alert.target]
    return [
        target.name
        for target in targets
        if (target.workspace or target.resource)
        and any(_covers(scope, alert, target) for scope in alert.scopes)
        and (not alert.roles or not target.service or target.service.lower() in alert.roles)
    ]


def _covers(scope: str, alert: Alert, target: Target) -> bool:
    if _WORKSPACE in scope:
        # The scope names the workspace, and a target knows only its GUID.
        known = alert.workspaces and target.workspace
        return not known or (target.workspace or "").lower() in alert.workspaces
    if target.resource:
        return f"{target.resource.lower()}/".startswith(f"{scope}/")
    return _COMPONENT in scope or "/providers/" not in scope


def _is_test(rule: str | None, scopes: frozenset[str]) -> bool:
    """The portal's samples carry no flag, but name their rule, group and resource `test-...`."""
    return (rule or "").startswith("test-") and all(
        "/resourcegroups/test-rg/" in scope and scope.rpartition("/")[2].startswith("test-")
        for scope in scopes
    )


def _validated(body: bytes) -> _Data:
    if len(body) > ALERT_BYTES:
        raise BadInput(f"the alert is over the limit of {ALERT_BYTES:,} bytes")
    try:
        return _Payload.model_validate(json.loads(body)).data
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"])) or "the body"
        raise BadInput(
            f"{where} does not follow the common alert schema: turn that on in the action group"
        ) from None
    except (ValueError, RecursionError):
        raise BadInput("the alert is not JSON") from None
