import json

import pytest

from phases.collect.intake.alerts import concerned, parse_alert
from shared.faults import BadInput
from shared.settings.schema import Target
from tests.support.alerts import COMPONENT, GROUP, alert, log_alert, metric_alert, smart_alert

ONE, TWO = "11111111-aaaa-4aaa-8aaa-111111111111", "22222222-bbbb-4bbb-8bbb-222222222222"
WORKSPACE = f"{GROUP}/providers/Microsoft.OperationalInsights/workspaces/logs"
TEST_GROUP = "/subscriptions/1/resourceGroups/test-RG/providers"
TARGETS = [
    Target(name="api", repository=".", workspace=ONE, resource=COMPONENT, service="Shop-Api"),
    Target(name="web", repository=".", workspace=ONE, resource=COMPONENT, service="web"),
    Target(name="next", repository=".", workspace=ONE, resource=f"{COMPONENT}-2"),
    Target(name="jobs", repository=".", workspace=TWO, service="jobs"),
    Target(name="by-hand", repository="."),
]


@pytest.mark.parametrize(
    ("payload", "expected"),
    [
        (log_alert(dimensions={"cloud_RoleName": "shop-api"}), "api"),
        (metric_alert(dimensions={"cloud/roleName": "web"}), "web"),
        (metric_alert(dimensions={"cloud/roleName": "unknown"}), ""),
        (smart_alert(), "api web jobs"),
        (smart_alert(f"{COMPONENT}-2"), "next jobs"),
        (log_alert(GROUP), "api web next jobs"),
        (log_alert(WORKSPACE), "api web next jobs"),
        (log_alert(WORKSPACE, link=f"https://example.com/v1/workspaces/{TWO}/query"), "jobs"),
        (alert("Log Analytics", {"WorkspaceId": ONE.upper()}, WORKSPACE), "api web next"),
        (log_alert(WORKSPACE, {"_ResourceId": COMPONENT, "AppRoleName": "web"}), "web"),
        (metric_alert(f"{GROUP}/providers/Microsoft.Storage/storageAccounts/a"), ""),
        (log_alert(properties={"target": "next"}), "next"),
        (log_alert(properties={"target": "unknown"}), ""),
        (log_alert(condition="Resolved"), ""),
        (log_alert(rule="test-checkout-errors"), "api web jobs"),
        (
            log_alert(
                f"{TEST_GROUP}/Microsoft.OperationalInsights/workspaces/test-logAnalyticsWorkspace",
                rule="test-logAlertRule-v2",
            ),
            "",
        ),
        (
            smart_alert(
                f"{TEST_GROUP}/microsoft.insights/components/test-applicationInsights",
                rule="test-SmartAlertRule",
            ),
            "",
        ),
    ],
)
def test_an_alert_concerns_the_targets_that_it_does_not_rule_out(payload, expected):
    assert concerned(parse_alert(json.dumps(payload).encode()), TARGETS) == expected.split()


def test_a_budget_alert_with_its_nulls_concerns_nothing():
    payload = alert("CostAlerts", None, "", rule=None)
    payload["data"]["essentials"]["alertTargetIDs"] = None
    assert concerned(parse_alert(json.dumps(payload).encode()), TARGETS) == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"schemaId": "AzureMonitorMetricAlert", "data": {}}', "turn that on in the action"),
        (b"[]", "common alert schema"),
        (b"", "not JSON"),
        pytest.param(b"[" * 500_000, "not JSON", id="deep"),
        pytest.param(b" " * 2_000_000, "over the limit", id="huge"),
    ],
)
def test_anything_else_is_refused_with_its_cause(body, cause):
    with pytest.raises(BadInput, match=cause):
        parse_alert(body)
