"""Makes telemetry fit to store: redacted, and small enough for a ledger of many incidents."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from shared.contracts.events import StackFrame, Trace
from shared.secrets.redact import redact

MOST_FRAMES = 60
MOST_EXCEPTIONS = 8
MOST_MESSAGES = 3
MOST_VERSIONS = 20
MESSAGE_CHARACTERS = 500
NAME_CHARACTERS = 300
REDACTED_CHARACTERS = 8000
"""Far more is redacted than is kept, so that no secret escapes by being cut in two."""

_THROW_SITE_FRAMES = 3
_VERSION = re.compile(r"v?\d{1,10}(?:\.\d{1,10}){0,3}(?:\+[\da-f]{7,40})?|[\da-f]{7,40}")


def safe_text(text: str, most: int = NAME_CHARACTERS) -> str:
    text = redact(text[:REDACTED_CHARACTERS].encode(errors="replace").decode())
    return text if len(text) <= most else text[: most - 1] + "…"


_safe_name = lru_cache(maxsize=4096)(safe_text)


def safe_version(version: str) -> str:
    """Alone, `1.0.0.0` looks like an address and a commit like a key."""
    return version if _VERSION.fullmatch(version) else safe_text(version, 100)


def few_messages(messages: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, messages)))[:MOST_MESSAGES]


def few_versions(versions: Mapping[str, int], latest: str) -> dict[str, int]:
    """The latest version and the most frequent others."""
    ranked = sorted(versions, key=lambda name: (name != latest, -versions[name], name))
    return {name: versions[name] for name in sorted(ranked[:MOST_VERSIONS])}


def compact_trace(trace: Trace) -> Trace:
    chain = trace.chain
    if len(chain) > MOST_EXCEPTIONS:
        chain = (*chain[: MOST_EXCEPTIONS - 1], chain[-1])
    # Recursion repeats frames, and the first of each says all there is to say.
    distinct = [
        (depth, frame)
        for depth, thrown in enumerate(chain)
        for frame in dict.fromkeys(thrown.frames)
    ]
    by_worth = sorted(
        range(len(distinct)),
        key=lambda index: index >= _THROW_SITE_FRAMES and distinct[index][1].library,
    )
    kept = [distinct[index] for index in sorted(by_worth[:MOST_FRAMES])]
    compacted = (
        thrown.but(
            type=_safe_name(thrown.type),
            message=safe_text(thrown.message, MESSAGE_CHARACTERS),
            frames=tuple(_safe_frame(frame) for at, frame in kept if at == depth),
        )
        for depth, thrown in enumerate(chain)
    )
    return trace.but(chain=tuple(compacted))


@lru_cache(maxsize=4096)
def _safe_frame(frame: StackFrame) -> StackFrame:
    return frame.but(
        function=_safe_name(frame.function),
        owner=_safe_name(frame.owner),
        local=_safe_name(frame.local),
        parameters=frame.parameters and tuple(map(_safe_name, frame.parameters[:30])),
        file=frame.file and _safe_name(frame.file, 500),
        source=_safe_name(frame.source),
    )
