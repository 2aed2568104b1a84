"""A build's output as plain lines, whether it came from a terminal or from a CI log."""

import re

from shared import input_limits
from shared.secrets.redact import redact_private_keys

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b]*+(?:\x07|\x1b\\))")
_CI_PREFIX = re.compile(
    r"\ufeff?(?:\[?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d++)?Z\]? ?)?(?:##\[(?:error|warning)\])?"
)


def plain_lines(output: str) -> list[str]:
    """The end of the output, without colours, timestamps, runners' prefixes and private keys."""
    text = _ESCAPES.sub("", output[-input_limits.CI_LOG_BYTES :])
    lines = (
        _CI_PREFIX.sub("", line[: input_limits.LOG_LINE_CHARACTERS], count=1).rstrip()
        for line in text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    )
    return redact_private_keys("\n".join(lines)).split("\n")
