"""The times in an export, however a portal's locale or a spreadsheet has spelled them."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from dateutil import parser

_NUMERIC = re.compile(
    r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)"
    r"(?:,? (\d\d?)[:.](\d\d)(?:[:.](\d\d)(?:[.,](\d++))?)? ?([AP]M)?)?"
)
_NUMBER = re.compile(r"\d{5,13}+(?:[.,]\d++)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_NO_DATE = datetime(1, 1, 1)  # noqa: DTZ001


@dataclass
class TimeReader:
    """A time that cannot be read with certainty is left out, and remembered for a note."""

    day_first: bool | None = None
    orders_seen: set[bool] = field(default_factory=set)
    ambiguous: str = ""
    assumed_month_first: bool = False
    unreadable: str = ""
    assumed_local: bool = False

    def read(self, value: object, *, local: bool = False) -> datetime | None:
        text = " ".join(str(value or "")[:100].split())
        if not text:
            return None
        try:
            moment = self._parse(text)
            if moment and not moment.tzinfo:
                self.assumed_local |= local
                moment = moment.astimezone() if local else moment.replace(tzinfo=UTC)
            if moment and not 2000 <= moment.year < 2200:
                raise ValueError(text)
            return moment.astimezone(UTC) if moment else None
        except (ValueError, ArithmeticError):
            self.unreadable = self.unreadable or text
            return None

    def settled(self) -> "TimeReader | None":
        """A reader for a second pass, if a date such as 25/12 has shown how others were meant."""
        if len(self.orders_seen) != 1:
            return None
        (day_first,) = self.orders_seen
        misread = self.ambiguous or (self.assumed_month_first and day_first)
        return TimeReader(day_first) if misread else None

    def notes(self) -> list[str]:
        mend = "Such times are left out; the query from `tracemend query` exports them as ISO 8601."
        notes = []
        if self.ambiguous:
            notes.append(f"{self.ambiguous!r} may have the day or the month first. {mend}")
        if self.unreadable:
            notes.append(f"{self.unreadable!r} is not a date and time. {mend}")
        if self.assumed_local:
            notes.append("The export's local times are read in this machine's time zone.")
        return notes

    def _parse(self, text: str) -> datetime | None:
        if found := _NUMERIC.fullmatch(text.upper().removesuffix(" UTC")):
            return self._numeric(found)
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        if _NUMBER.fullmatch(text):
            return _from_number(float(text.replace(",", ".")))
        if re.match(r"\d\d?[/.-]\d\d?[/.-]", text):
            raise ValueError(text)  # The library would guess the order.
        return parser.parse(text, default=_NO_DATE)

    def _numeric(self, found: re.Match[str]) -> datetime | None:
        first, second, year, hour, minute, seconds = (
            int(found[n] or 0) for n in (1, 3, 4, 5, 6, 7)
        )
        day_first = self.day_first
        if max(first, second) > 12:
            day_first = first > 12
            self.orders_seen.add(day_first)
        elif day_first is None and (found[2] == "." or first == second):
            day_first = True
        elif day_first is None and found[9] and "0" not in (found[1][0], found[3][0]):
            # The portal's own spelling. Most day-first locales pad their numbers.
            day_first, self.assumed_month_first = False, True
        if day_first is None:
            self.ambiguous = self.ambiguous or found[0]
            return None
        day, month = (first, second) if day_first else (second, first)
        if found[9]:
            hour = hour % 12 + 12 * (found[9] == "PM")
        micro = int((found[8] or "").ljust(6, "0")[:6])
        year += 2000 * (year < 100)
        return datetime(year, month, day, hour, minute, seconds, micro)  # noqa: DTZ001


def _from_number(number: float) -> datetime:
    """A spreadsheet's days, or Unix seconds or milliseconds: their sizes are far apart."""
    if number < 1e6:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86400))
    return datetime.fromtimestamp(number if number < 1e11 else number / 1000, UTC)
