"""A link to an incident's events in the Azure portal."""

import json
from datetime import UTC, timedelta
from urllib.parse import quote

from shared.contracts.events import Incident
from shared.settings.schema import Target

LOGS_BLADE = "https://portal.azure.com/#blade/Microsoft_Azure_Monitoring_Logs/LogsBlade"
NAME_CHARACTERS = 160


def portal_link(target: Target, incident: Incident) -> str | None:
    """The portal needs a resource's id; a workspace's GUID is not enough."""
    if not (component := target.resource or incident.resource):
        return None
    resource, query = quote(component, safe=""), quote(events_query(incident), safe="")
    return (
        f"{LOGS_BLADE}/resourceId/{resource}/source/LogsBlade.AnalyticsShareLinkToQuery"
        f"/query/{query}"
    )


def events_query(incident: Incident) -> str:
    """In the classic schema, which is the one that an Application Insights resource offers."""
    lines = ["exceptions"]
    if incident.first_seen:
        since = incident.first_seen.astimezone(UTC) - timedelta(minutes=1)
        lines.append(f"where timestamp >= datetime({since:%Y-%m-%dT%H:%M:%SZ})")
    if incident.service:
        lines.append(f"where cloud_RoleName startswith {_literal(incident.service)}")
    # The root cause may be an inner exception, or lie inside the message of a host's wrapper.
    own = (f.function for f in incident.trace.frames if f.function and not f.library)
    for word in filter(None, (incident.exception_type.rpartition(".")[2], next(own, ""))):
        lines.append(f"where strcat(type, tostring(details)) contains {_literal(word)}")
    lines.append("order by timestamp desc")
    return "\n| ".join(lines)


def _literal(text: str) -> str:
    """JSON's escapes for a quote and a backslash are KQL's too."""
    printable = "".join(filter(str.isprintable, text))
    return json.dumps(printable[:NAME_CHARACTERS], ensure_ascii=False)
