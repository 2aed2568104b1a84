"""A span of a file that can be shown and replaced."""

from typing import Literal

from shared.contracts.value import Value

RegionKind = Literal[
    "function",
    "method",
    "constructor",
    "property",
    "field",
    "class",
    "try",
    "imports",
    "statement",
    "section",
    "marked",
    "block",
    "file",
]


class Region(Value):
    """Lines are 1-based with both ends included; bytes are 0-based with the end excluded.

    A region that has its lines to itself starts with its indentation and stops before its last
    line end. An empty one is a place where text can be inserted.
    """

    id: str
    path: str
    name: str
    """Dotted through the enclosing classes and functions, without the namespace."""
    kind: RegionKind
    signature: str = ""
    parent: str | None = None
    """The region that directly encloses this one; never a section or a marked region."""
    first_line: int
    last_line: int
    start_byte: int
    end_byte: int
    editable: bool = True
    text: str

    def covers(self, line: int) -> bool:
        return self.first_line <= line <= self.last_line
