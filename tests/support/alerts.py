"""Alert payloads in the common schema, model-written from Azure Monitor's documentation."""

GROUP = "/subscriptions/5b1c0e52-7f3a-4c1d-9d55-2a6f0c8e4b17/resourceGroups/rg-shop"
COMPONENT = f"{GROUP}/providers/Microsoft.Insights/components/shop-ai"


def alert(service, context, scope, *, condition="Fired", rule="shop-errors", properties=None):
    essentials = {
        "alertId": "/subscriptions/5b1c0e52/providers/Microsoft.AlertsManagement/alerts/1",
        "alertRule": rule,
        "severity": "Sev2",
        "signalType": "Metric" if service == "Platform" else "Log",
        "monitorCondition": condition,
        "monitoringService": service,
        "alertTargetIDs": [scope.lower()],
        "firedDateTime": "2026-03-02T09:20:11.4410273Z",
    }
    data = {"essentials": essentials, "alertContext": context, "customProperties": properties}
    return {"schemaId": "azureMonitorCommonAlertSchema", "data": data}


def criteria(dimensions, **more):
    listed = [{"name": name, "value": value} for name, value in (dimensions or {}).items()]
    criterion = {"operator": "GreaterThan", "threshold": "0", "dimensions": listed, **more}
    return {"properties": None, "condition": {"windowSize": "PT5M", "allOf": [criterion]}}


def log_alert(scope=COMPONENT, dimensions=None, link=None, **essentials):
    context = criteria(dimensions, searchQuery="exceptions", linkToSearchResultsAPI=link)
    return alert("Log Alerts V2", context, scope, **essentials)


def metric_alert(scope=COMPONENT, dimensions=None, **essentials):
    context = criteria(dimensions, metricName="exceptions/server")
    return alert("Platform", context, scope, **essentials)


def smart_alert(scope=COMPONENT, **essentials):
    context = {"SmartDetectorId": "FailureAnomaliesDetector", "DetectedFailureRate": "42%"}
    return alert("SmartDetector", context, scope, **essentials)
