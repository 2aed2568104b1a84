"""Exception rows as Application Insights stores them, and the files that people make of them."""

import csv
import io
import json
import re
from datetime import UTC, datetime

NOON = datetime(2026, 3, 2, 12, 0, tzinfo=UTC)

CLASSIC_NAMES = {
    "TimeGenerated": "timestamp",
    "ExceptionType": "type",
    "OuterMessage": "outerMessage",
    "InnermostType": "innermostType",
    "InnermostMessage": "innermostMessage",
    "Details": "details",
    "ItemCount": "itemCount",
    "OperationName": "operation_Name",
    "AppRoleName": "cloud_RoleName",
    "AppVersion": "application_Version",
    "UserId": "user_Id",
    "UserAuthenticatedId": "user_AuthenticatedId",
}


def raw_details(trace):
    """What an OpenTelemetry exporter makes of a trace: one entry, for the outermost exception."""
    error = r"([\w.$+]+)(?:: (.*))?$"
    in_python = re.findall(rf"^  File .*\n(?:    .*\n)*{error}", trace, re.MULTILINE)
    elsewhere = re.findall(rf"^(?:Unhandled exception\. )?{error}", trace, re.MULTILINE)
    kind, message = [*in_python[::-1], *elsewhere, ("", "")][0]
    return [{"id": "1", "outerId": "0", "type": kind, "message": message, "rawStack": trace}]


def functions_details(exception, stack):
    """What the Functions host makes of an out-of-process worker's exception."""
    host = [
        {
            "level": 0,
            "method": "Microsoft.Azure.WebJobs.Script.Description.WorkerFunctionInvoker"
            "+<InvokeCore>d__9.MoveNext",
            "assembly": "Microsoft.Azure.WebJobs.Script, Version=4.0.0.0",
            "fileName": "/src/azure-functions-host/src/WorkerFunctionInvoker.cs",
            "line": 101,
        }
    ]
    return [
        {
            "id": "1",
            "outerId": "0",
            "type": "Microsoft.Azure.WebJobs.Host.FunctionInvocationException",
            "message": "Exception while executing function: Functions.order",
            "parsedStack": host,
        },
        {
            "id": "2",
            "outerId": "1",
            "type": "Microsoft.Azure.WebJobs.Script.Workers.Rpc.RpcException",
            "message": f"Result: Failure\nException: {exception}\nStack: {stack}",
            "parsedStack": host,
        },
    ]


def exception_row(trace, *, at=NOON, role="shop-api", version="", count=1, user="", operation=""):
    """`trace` is a trace's text, or the entries of `details`."""
    details = raw_details(trace) if isinstance(trace, str) else trace
    inner = details[-1] if len(details) > 1 else {}
    return {
        "TimeGenerated": at,
        "ExceptionType": details[0].get("type", ""),
        "OuterMessage": details[0].get("message", ""),
        "InnermostType": inner.get("type", ""),
        "InnermostMessage": inner.get("message", ""),
        "Details": json.dumps(details, separators=(",", ":")),
        "ItemCount": count,
        "OperationName": operation,
        "AppRoleName": role,
        "AppVersion": version,
        "UserId": user,
        "UserAuthenticatedId": "",
    }


def classic(rows):
    return [{CLASSIC_NAMES[name]: value for name, value in row.items()} for row in rows]


def iso(moment):
    return f"{moment:%Y-%m-%dT%H:%M:%S.%f}0Z"


def portal_time(t):
    clock = f"{t.hour % 12 or 12}:{t:%M:%S}.{t.microsecond // 1000:03} {t:%p}"
    return f"{t.month}/{t.day}/{t.year}, {clock}"


def portal_csv(rows, *, delimiter=",", spell=portal_time):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter)
    writer.writerow(
        f"{name} [UTC]" if isinstance(value, datetime) else name for name, value in rows[0].items()
    )
    for row in rows:
        writer.writerow(spell(v) if isinstance(v, datetime) else v for v in row.values())
    return text.getvalue().encode("utf-8-sig")


def log_analytics_json(rows):
    """`az monitor log-analytics query` passes every value through str()."""
    fixed = {"TableName": "PrimaryResult", "Type": "AppExceptions", "SeverityLevel": "None"}
    spelled = [
        {name: iso(v) if isinstance(v, datetime) else str(v) for name, v in row.items()} | fixed
        for row in rows
    ]
    return json.dumps(spelled, indent=2, sort_keys=True).encode()


def app_insights_json(rows):
    columns = [{"name": name, "type": "string"} for name in rows[0]]
    table = {"columns": columns, "name": "PrimaryResult", "rows": [[*r.values()] for r in rows]}
    return json.dumps({"tables": [table]}, indent=2, default=iso).encode()


def json_lines(rows):
    """Here `details` is JSON itself, not text."""
    decoded = (
        {name: json.loads(v) if name.lower() == "details" else v for name, v in row.items()}
        for row in rows
    )
    return "".join(json.dumps(row, default=iso) + "\n" for row in decoded).encode()
