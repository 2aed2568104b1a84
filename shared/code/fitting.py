"""Fits a replacement into the place of a match, keeping every byte that it does not change."""

import re
from collections import Counter, defaultdict, deque
from dataclasses import dataclass

from shared.code.indenting import readings
from shared.code.matching import Match, indent_of
from shared.code.outcome import Refusal, Splice
from shared.code.source import Source
from shared.code.trees import in_string, string_at
from shared.contracts.region import Region

_LONG_STRING = re.compile(rb"`|\"\"\"|'''|@\$?\"|\\\n")


@dataclass(frozen=True)
class Placement:
    splice: Splice
    note: str = ""


def fit(
    source: Source, region: Region, match: Match, quote: bytes, replacement: bytes
) -> list[Placement]:
    """One placement for each way to read the indentation, the likeliest first."""
    if not replacement.strip():
        return [Placement(_deletion(source, region, match, quote, replacement))]
    quoted, written = _Lines.of(quote), _Lines.of(replacement)
    start, end = _extent(source, region, match, quote)
    placements = []
    for reading in readings(source, region, match, quoted.lines, written.lines):
        lines = _with_edges(source, (start, end), match, written.lines, reading.lines)
        lines = _with_strings_intact(source, (start, end), written.lines, lines)
        above, below = _added_blank_lines(quoted, written)
        if start == source.line_start(source.line_at(start)):
            lines = [b""] * above + lines
        if source.ends_line(end):
            lines += [b""] * below
        text = _with_line_ends(source, start, end, lines, trims=_trims(quoted, written))
        line = source.line_at(start)
        note = f"{source.path}:{line}: the edit changes how deeply this line is nested."
        splice = Splice(source.path, region.id, start, end, text)
        placements.append(Placement(splice, note if reading.moves and source.is_python else ""))
    return placements


def insertion(source: Source, region: Region, replacement: bytes) -> Splice:
    """Into a region without text: a new file, or the place for a file's first imports."""
    at = region.start_byte
    lines = _Lines.of(replacement).lines
    newline = source.newline(region.first_line)
    if lines and region.kind == "imports":
        margin = indent_of(lines[0])
        lines = [line.removeprefix(margin) for line in lines]
    if at > source.start and source.data[at - 1 : at] != b"\n":
        text = b"".join(newline + line for line in lines)
    else:
        text = b"".join(line + newline for line in lines)
    return Splice(source.path, region.id, at, at, text)


@dataclass(frozen=True)
class _Lines:
    lines: list[bytes]
    above: int
    below: int
    """How many blank lines were cut from each end. A last line end is not a blank line."""

    @classmethod
    def of(cls, text: bytes) -> "_Lines":
        lines = text.split(b"\n")
        filled = [index for index, line in enumerate(lines) if line.strip()]
        if not filled:
            return cls([], 0, 0)
        return cls(
            lines[filled[0] : filled[-1] + 1], filled[0], max(len(lines) - filled[-1] - 2, 0)
        )


def _added_blank_lines(quoted: _Lines, written: _Lines) -> tuple[int, int]:
    if not quoted.lines:
        return 0, 0
    return max(written.above - quoted.above, 0), max(written.below - quoted.below, 0)


def _trims(quoted: _Lines, written: _Lines) -> bool:
    """Whether the model saw trailing white space and took it off on purpose."""
    trailing = {line.rstrip() for line in quoted.lines if line != line.rstrip()}
    return not trailing.isdisjoint(written.lines)


def _extent(source: Source, region: Region, match: Match, quote: bytes) -> tuple[int, int]:
    """The match with its indentation and trailing blanks, or in mid-line with those it quotes."""
    start, end = match.start, match.end
    lead, trail = indent_of(quote), quote[len(quote.rstrip(b" \t")) :]
    if source.starts_line(start):
        start = source.line_start(source.line_at(start))
    elif source.data.endswith(lead, 0, start):
        start -= len(lead)
    if source.ends_line(end):
        end = max(source.line_end(source.line_at(end)), end)
    elif source.data.startswith(trail, end):
        end += len(trail)
    return max(start, region.start_byte), min(end, region.end_byte)


def _deletion(
    source: Source, region: Region, match: Match, quote: bytes, replacement: bytes
) -> Splice:
    start, end = _extent(source, region, match, quote)
    first, last = source.line_at(start), source.line_at(end)
    kept = b""
    if not (source.starts_line(start) and source.ends_line(end)):
        start = match.start if source.starts_line(start) else start
        kept = b"" if b"\n" in replacement else replacement
    elif end < source.line_start(last + 1) <= region.end_byte:
        end = source.line_start(last + 1)
    elif first > region.first_line:
        start = source.line_end(first - 1)
    return Splice(source.path, region.id, start, end, kept)


def _with_edges(
    source: Source, extent: tuple[int, int], match: Match, written: list[bytes], lines: list[bytes]
) -> list[bytes]:
    """In mid-line, white space at the edges is the model's own, not indentation."""
    start, end = extent
    lines = list(lines)
    if start != source.line_start(source.line_at(start)):
        lines[0] = written[0] if start < match.start else written[0].lstrip()
    if end == match.end and not source.ends_line(end) and source.data[end : end + 1].isspace():
        lines[-1] = lines[-1].rstrip()
    return lines


def _with_strings_intact(
    source: Source, extent: tuple[int, int], written: list[bytes], lines: list[bytes]
) -> list[bytes]:
    """Indentation inside a literal is its content, so it is shifted only on evidence."""
    start, end = extent
    text = b"\n".join(lines)
    if lines == written or not (_LONG_STRING.search(text) or in_string(source, start)):
        return lines
    after = Source(source.path, source.data[:start] + text + source.data[end:])
    first = source.line_at(start)
    moved = [i for i, line in enumerate(lines) if line != written[i] and line.strip()]
    inside = [i for i in moved if _is_content(after, after.line_start(first + i))]
    old = {line.rstrip() for line in source.data[start:end].split(b"\n")}
    shifted = {i for i in inside if lines[i].rstrip() in old}
    as_written = {i for i in inside if written[i].rstrip() in old} - shifted
    if len(shifted) > len(as_written):
        keep = as_written
    elif as_written or len(inside) == len(moved):
        keep = set(inside) - shifted
    elif inside:
        reason = (
            "the replacement is indented unlike the file and holds a string of several lines,"
            " whose content a shift would change; indent it as the file is"
        )
        raise Refusal("indentation", reason, first + inside[0])
    else:
        return lines
    return [written[i] if i in keep else line for i, line in enumerate(lines)]


def _is_content(source: Source, offset: int) -> bool:
    """Docstrings, Java's text blocks and C#'s raw strings lose their margin, so they may shift."""
    string = string_at(source, offset)
    if string is None:
        return False
    if source.is_python:
        line = source.line_at(string[0])
        return not (source.starts_line(string[0]) and source.line(line - 1).rstrip().endswith(b":"))
    return not source.data[string[0] : string[0] + 8].lstrip(b"$").startswith(b'"""')


def _with_line_ends(
    source: Source, start: int, end: int, lines: list[bytes], *, trims: bool
) -> bytes:
    """A line that stays keeps its trailing blanks and ending; a new one takes its neighbour's."""
    first = source.line_at(start)
    pieces = source.data[start:end].split(b"\n")
    old = [(piece.removesuffix(b"\r"), source.newline(first + i)) for i, piece in enumerate(pieces)]

    def key(line: bytes) -> bytes:
        return line if trims else line.rstrip()

    origins = _origins([key(text) for text, _ in old], [key(line) for line in lines])
    claimed = set(origins)
    result: list[bytes] = []
    at = previous = -1
    for line, origin in zip(lines, origins, strict=True):
        if origin is not None:
            at = origin
        elif at + 1 < len(old) and at + 1 not in claimed:
            at += 1
        # Blank lines are all alike, so one among new lines is not taken for an old one.
        stays = origin is not None and bool(line.strip() or origin == previous + 1)
        result += [old[at][0] if stays else line, old[max(at, 0)][1]]
        previous = -2 if origin is None else origin
    if not source.ends_line(end):
        result[-2] = lines[-1]
    return b"".join(result[:-1])


def _origins(old: list[bytes], new: list[bytes]) -> list[int | None]:
    """For each new line, the equal old line that it continues. Unlike a diff, this is linear."""
    most = min(len(old), len(new))
    head = next((i for i in range(most) if old[i] != new[i]), most)
    tail = next((i for i in range(most - head) if old[-1 - i] != new[-1 - i]), most - head)
    places: dict[bytes, deque[int]] = defaultdict(deque)
    for index in range(head, len(old) - tail):
        places[old[index]].append(index)
    counts = Counter(new)
    middle: list[int | None] = []
    reached = 0
    for line in new[head : len(new) - tail]:
        waiting = places[line]
        while len(waiting) > 1 and waiting[0] < reached:
            waiting.popleft()
        middle.append(waiting.popleft() if waiting else None)
        if counts[line] == 1:
            reached = middle[-1] or reached
    return [*range(head), *middle, *range(len(old) - tail, len(old))]
