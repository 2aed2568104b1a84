"""Stretches of a text that must not be shown."""

from collections.abc import Iterable
from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int
    kind: str = "secret"


def merge(spans: Iterable[Span]) -> list[Span]:
    """In order, with overlapping spans joined under the kind of the first."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end, span.kind != "secret")):
        if merged and span.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(span.end, merged[-1].end))
        else:
            merged.append(span)
    return merged


def between(text: str, spans: list[Span]) -> list[str]:
    """The pieces of `text` around merged `spans`: one more than there are spans."""
    starts = [0, *(span.end for span in spans)]
    ends = [*(span.start for span in spans), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def replace(text: str, spans: list[Span], replacements: Iterable[str]) -> str:
    first, *rest = between(text, spans)
    return first + "".join(new + piece for new, piece in zip(replacements, rest, strict=True))
