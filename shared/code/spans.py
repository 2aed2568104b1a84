"""A region before it has an id and a place among the others."""

from dataclasses import dataclass

from shared.contracts.region import RegionKind


@dataclass(frozen=True)
class Span:
    kind: RegionKind
    name: str
    start: int
    end: int
    signature: str = ""
    own_id: str | None = None
    """The id that a user wrote in the file."""
