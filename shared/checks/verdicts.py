"""Turns what a check found into its result."""

from collections.abc import Iterable, Sequence

from shared.contracts.checks import Check, Diagnostic

MOST_REPORTED = 10


def verdict(
    name: str, problems: Iterable[Diagnostic], *, reach: str = "", unseen: Sequence[str] = ()
) -> Check:
    """Failed if there is a problem, else not run if something could not be seen, else passed."""
    diagnostics = tuple(dict.fromkeys(problems))
    if diagnostics:
        first = diagnostics[0]
        place = ":".join(str(part) for part in (first.path, first.line) if part)
        more = f" (and {len(diagnostics) - 1} more)" if len(diagnostics) > 1 else ""
        detail = f"{place}: {first.message}{more}" if place else f"{first.message}{more}"
        return Check(
            name=name, result="failed", detail=detail, diagnostics=diagnostics[:MOST_REPORTED]
        )
    if unseen:
        return Check(
            name=name,
            result="not_run",
            detail="; ".join(list(dict.fromkeys(unseen))[:MOST_REPORTED]),
        )
    return Check(name=name, result="passed", detail=reach)


def shown(code: bytes | None) -> str:
    """The start of some code, on one line, to quote in a message."""
    text = " ".join((code or b"")[:400].decode(errors="replace").split())
    return f"`{text[:80]}`"
