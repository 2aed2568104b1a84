"""Rows of a JSON export, read one at a time: a list of objects, or tables with columns and rows."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

from phases.collect.telemetry.rows import TOO_DEEP, PlacedRow
from shared import input_limits
from shared.faults import BadInput
from shared.input_limits import ROW_CHARACTERS

_CHUNK = 256 * input_limits.KB
_NOT_SPACE = re.compile(r"\S")


class _Reader:
    """Walks the outer containers itself, and leaves each value inside them to the library."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._text = ""
        self._at = 0
        self._lines_dropped = 0
        self._decoder = json.JSONDecoder(strict=False)

    def _read_more(self) -> bool:
        more = self._stream.read(max(_CHUNK, len(self._text) - self._at))
        if more:
            self._lines_dropped += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def refusal(self, cause: str, at: int | None = None) -> BadInput:
        line = self._lines_dropped + self._text.count("\n", 0, self._at if at is None else at) + 1
        return BadInput(f"line {line}: {cause}")

    def peek(self) -> str:
        while True:
            if found := _NOT_SPACE.search(self._text, self._at):
                self._at = found.start()
                return found[0]
            self._at = len(self._text)
            if not self._read_more():
                return ""

    def skip(self, character: str) -> bool:
        found = self.peek() == character
        self._at += found
        return found

    def value(self) -> object:
        self.peek()
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._at)
                # A number that touches the end of the chunk may go on in the next.
                if end < len(self._text) - 2 or not self._read_more():
                    self._at = end
                    return value
            except json.JSONDecodeError as error:
                if len(self._text) - self._at > ROW_CHARACTERS:
                    cause = f"a row is broken or longer than {ROW_CHARACTERS:,} characters"
                    raise self.refusal(cause) from None
                if not self._read_more():
                    cause = f"the JSON is broken or cut off ({error.msg})"
                    raise self.refusal(cause, error.pos) from None
            except RecursionError:
                raise self.refusal(TOO_DEEP) from None
            except ValueError:
                raise self.refusal("a number is too long") from None

    def items(self, opening: str, closing: str) -> Iterator[None]:
        """Stops before each item, which the caller reads."""
        if not self.skip(opening):
            raise self.refusal(f"the JSON should have {opening} here")
        while not self.skip(closing):
            yield
            if not self.skip(",") and self.peek() != closing:
                raise self.refusal(f"the JSON is broken or cut off (expecting , or {closing})")

    def members(self) -> Iterator[str]:
        for _ in self.items("{", "}"):
            key = self.value()
            if not isinstance(key, str) or not self.skip(":"):
                raise self.refusal("the JSON is broken or cut off (expecting a key)")
            yield key


def json_rows(stream: TextIO) -> Iterator[PlacedRow]:
    for number, row in enumerate(_documents(_Reader(stream)), 1):
        if not isinstance(row, dict):
            raise BadInput(f"row {number}: a row should be a JSON object")
        yield f"row {number}", row


def _documents(reader: _Reader) -> Iterator[object]:
    while (opening := reader.peek()) not in ("", "`"):
        if opening == "[":
            yield from _list(reader)
        else:
            yield from _object(reader)


def _list(reader: _Reader) -> Iterator[object]:
    """Rows, or the `details` of one row that someone has copied out of its cell."""
    values = (reader.value() for _ in reader.items("[", "]"))
    for value in values:
        if isinstance(value, dict) and ("outerId" in value or "parsedStack" in value):
            yield {"details": [value, *islice(values, input_limits.CHAINED_EXCEPTIONS)]}
        else:
            yield value


def _object(reader: _Reader) -> Iterator[object]:
    """A query's whole answer, or a single row."""
    fields: dict[str, object] = {}
    has_tables = False
    for key in reader.members():
        if key.lower() == "tables" and reader.peek() == "[":
            has_tables = True
            for _ in reader.items("[", "]"):
                yield from _table(reader)
        else:
            fields[key] = reader.value()
    if has_tables and fields.get("error"):
        raise BadInput("the service marked this result as partial: export a shorter period")
    if not has_tables:
        yield fields


def _table(reader: _Reader) -> Iterator[object]:
    names: list[str] = []
    waiting: list[object] = []
    for key in reader.members():
        if key.lower() == "rows":
            rows = (reader.value() for _ in reader.items("[", "]"))
            if names:
                yield from (_named(names, row, reader) for row in rows)
            else:
                waiting.extend(rows)
        elif isinstance(value := reader.value(), list) and key.lower() == "columns":
            names = [_column_name(column) for column in value]
    yield from (_named(names, row, reader) for row in waiting)


def _column_name(column: object) -> str:
    name = column.get("name") if isinstance(column, dict) else column
    return name if isinstance(name, str) else ""


def _named(names: list[str], row: object, reader: _Reader) -> dict[str, object]:
    if not isinstance(row, list) or len(row) != len(names):
        raise reader.refusal(f"a row should be a list of {len(names)} values, one for each column")
    return dict(zip(names, row, strict=True))
