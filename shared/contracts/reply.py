"""The model's answer. Nothing in it is trusted."""

from typing import Literal

from shared.contracts.value import Value


class Edit(Value):
    region: str
    original: str | None = None
    """Text inside the region; None replaces the whole region."""
    replacement: str


class Fix(Value):
    incidents: tuple[str, ...] = ()
    """Fingerprints; empty for a task."""
    title: str
    root_cause: str = ""
    explanation: str = ""
    confidence: Literal["high", "medium", "low"]
    edits: tuple[Edit, ...]
    regression_test: str | None = None
    """The content of a new test file. Its path comes from the context."""


class Declined(Value):
    incident: str = ""
    """Empty for a task."""
    reason: str


class Wanted(Value):
    """Definitions that the model needs to see before it can answer."""

    incident: str = ""
    names: tuple[str, ...]


class Reply(Value):
    fixes: tuple[Fix, ...] = ()
    declined: tuple[Declined, ...] = ()
    wanted: tuple[Wanted, ...] = ()
