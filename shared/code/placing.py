"""Finds the bytes that one edit means."""

from collections.abc import Collection

from shared.code import slips
from shared.code.encoding import encoded
from shared.code.fitting import Placement, fit, insertion
from shared.code.matching import Match, explain_absence, find
from shared.code.outcome import Refusal
from shared.code.placeholders import failing_statement
from shared.code.source import Source
from shared.contracts.region import Region
from shared.contracts.reply import Edit


def place(
    source: Source, region: Region, edit: Edit, failing_lines: Collection[int]
) -> list[Placement]:
    """The ways to read the edit, the likeliest first. Raises Refusal if there is none."""
    own = source.data[region.start_byte : region.end_byte]
    replacement = slips.without_wrapping(encoded(edit.replacement, source, own), own)
    note, numbered = "", False
    if edit.original is None or not (own.strip() or edit.original.strip()):
        start = region.end_byte - len(own.lstrip())
        match, quote = Match(start, start + len(own.strip())), b""
    else:
        written = encoded(edit.original, source, own)
        matches, quote, numbered = _search(source, region, written, own)
        if matches:
            match = _settle(source, matches, failing_lines, written if numbered else b"")
        elif slips.is_placeholder(edit.original):
            bare = slips.without_numbers(replacement)
            match, quote = (
                failing_statement(source, region, failing_lines, edit.original, bare),
                b"",
            )
            note = (
                f"{source.path}:{source.line_at(match.start)}: the model did not quote the code"
                " that it meant, so the statement at the failing line was replaced."
            )
        else:
            raise _absence(source, region, edit.original, quote)
    line = min(source.line_at(match.start), region.last_line)
    if (numbered and slips.first_number(replacement)) or slips.is_numbered(
        replacement, region, line
    ):
        replacement = slips.without_wrapping(slips.without_numbers(replacement), own)
    _refuse_elision(source, match, replacement)
    if not own.strip():
        return [Placement(insertion(source, region, replacement))]
    placements = fit(source, region, match, quote, replacement)
    return [Placement(each.splice, note or each.note) for each in placements]


def _search(
    source: Source, region: Region, written: bytes, own: bytes
) -> tuple[list[Match], bytes, bool]:
    """The quote is tried as written first, since code can look like a slip."""
    unwrapped = slips.without_wrapping(written, own)
    bare = slips.without_wrapping(slips.without_numbers(unwrapped), own)
    for quote in dict.fromkeys((written, unwrapped, bare)):
        if matches := find(source, region, quote):
            return matches, quote, quote not in (written, unwrapped)
    return [], bare, False


def _settle(
    source: Source, matches: list[Match], failing_lines: Collection[int], numbered_quote: bytes
) -> Match:
    if len(matches) == 1:
        return matches[0]
    failing = [
        match
        for match in matches
        for line in failing_lines
        if source.line_at(match.start) <= line <= source.line_at(match.end - 1)
    ]
    starts = [source.line_at(match.start) for match in matches]
    copied = slips.first_number(slips.without_wrapping(numbered_quote, b""))
    if len(set(failing)) == 1:
        line = source.line_at(failing[0].start)
        # Copied numbers never choose an occurrence, but they can show that another was meant.
        if copied == line or copied not in starts:
            return failing[0]
    listed = ", ".join(map(str, starts[:10]))
    reason = f"`original` occurs {len(matches)} times (lines {listed}); quote a line next to it too"
    raise Refusal("ambiguous", reason, starts[0])


def _absence(source: Source, region: Region, original: str, quote: bytes) -> Refusal:
    if not quote.strip():
        return Refusal("not_found", "`original` is empty; quote code, or give null for all of it")
    if gap := slips.elision(region.text, original):
        return Refusal("elision", f"`original` skips code at `{gap[:80]}`; quote it in full")
    return explain_absence(source, region, quote)


def _refuse_elision(source: Source, match: Match, replacement: bytes) -> None:
    old = source.text(match.start, match.end)
    if gap := slips.elision(old, replacement.decode(source.encoding, errors="replace")):
        reason = f"the replacement leaves code out at `{gap[:80]}`; write it in full"
        raise Refusal("elision", reason, source.line_at(match.start))
