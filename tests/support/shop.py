"""A Python service with as many bugs as a test wants, and a scripted model that mends them."""

import re
import traceback

BUGGY = "return sum(prices) / len(prices)"
MENDED = "return sum(prices) / len(prices) if prices else 0.0"
_INCIDENT = re.compile(
    r"^# Incident (\w+) .*?^stack, .*?^ (\w+) [^\n\[]+\[([^\]]+)\]", re.MULTILINE | re.DOTALL
)


def path_of(bug):
    return f"shop/{bug}.py"


def source_of(bug, line=BUGGY):
    return f'def {bug}(order):\n    prices = order["prices"]\n    {line}\n'


def shop_files(bugs):
    return {"shop/__init__.py": "", **{path_of(bug): source_of(bug) for bug in bugs}}


def crash(bug, source=None, order=None):
    """The traceback that the function really gives, as deployed in a container."""
    module = {}
    exec(compile(source or source_of(bug), f"/app/{path_of(bug)}", "exec"), module)
    try:
        module[bug]({"prices": []} if order is None else order)
    except Exception as error:
        return "".join(traceback.format_exception(type(error), error, error.__traceback__.tb_next))
    raise AssertionError(f"{bug} did not crash")


def asked_about(prompt):
    """(fingerprint, function, region) for each incident in a prompt."""
    return _INCIDENT.findall(prompt)


def fix(fingerprint, region, replacement=MENDED, **fields):
    return {
        "incidents": [fingerprint],
        "title": "Average an empty order to zero",
        "root_cause": "An order can have no prices, and the average divides by their number.",
        "explanation": "An empty order now averages to zero.",
        "confidence": "high",
        "edits": [{"region": region, "original": BUGGY, "replacement": replacement}],
        **fields,
    }


class Mender:
    """Answers every incident of a prompt with the right fix, unless told otherwise.

    `plans[bug]` lists the answers for a function, one for each time that it is asked about: a
    replacement line, "decline", "silent", or the fields to change in the right fix.
    """

    def __init__(self, **plans):
        self.plans = {bug: list(plan) for bug, plan in plans.items()}
        self.asked = []
        """The functions of each prompt."""

    def __call__(self, call):
        return self.reply(call.prompt)

    def reply(self, prompt):
        reply = {"fixes": [], "declined": []}
        incidents = asked_about(prompt)
        self.asked.append(sorted(bug for _, bug, _ in incidents))
        for fingerprint, bug, region in incidents:
            plan = self.plans[bug].pop(0) if self.plans.get(bug) else {}
            if plan == "decline":
                reply["declined"].append({"incident": fingerprint, "reason": "bad configuration"})
            elif isinstance(plan, dict):
                reply["fixes"].append(fix(fingerprint, region, **plan))
            elif plan != "silent":
                reply["fixes"].append(fix(fingerprint, region, plan))
        return reply
