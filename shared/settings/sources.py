"""Where settings come from. Each source gives values by place, and says where it found them."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shared.faults import BadInput
from shared.input_limits import SETTINGS_BYTES
from shared.settings.forms import Place, form_of, is_compound, type_at, unknown

PREFIX = "TRACEMEND_"
USUAL_VARIABLES: dict[Place, str] = {
    ("analyze", "api_key"): "ANTHROPIC_API_KEY",
    ("analyze", "base_url"): "ANTHROPIC_BASE_URL",
    ("github", "api_url"): "GITHUB_API_URL",
    ("collect", "github", "token"): "GITHUB_TOKEN",
    ("publish", "github", "token"): "GITHUB_TOKEN",
}


@dataclass(frozen=True)
class Given:
    place: Place
    value: Any
    origin: str
    """A file's or a variable's name."""


def from_file(file: Path) -> Iterator[Given]:
    try:
        with file.open("rb") as opened:
            data = opened.read(SETTINGS_BYTES + 1)
        if len(data) > SETTINGS_BYTES:
            raise BadInput(f"{file} is over the limit of {SETTINGS_BYTES:,} bytes")
        tables = tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise BadInput(f"{file} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInput(f"{file} is not UTF-8 text: save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(
            f"{file} is not valid TOML: {error}. Use plain spaces, not no-break ones, and put text "
            """in "straight quotes", or in 'single quotes' if it has backslashes"""
        ) from None
    for key, value in tables.items():
        yield _given((key,), value, str(file))


def from_environment(environment: Mapping[str, str]) -> Iterator[Given]:
    """Sorted, so that a variable for one key follows the variable for its whole table."""
    for name, text in sorted(environment.items()):
        if not name.startswith(PREFIX) or not text.strip():
            continue
        place = tuple(name.removeprefix(PREFIX).lower().split("__"))
        kind = type_at(place)
        if kind is None:
            raise BadInput(
                f"{name} {unknown(place)} (In a variable, two underscores stand for each dot, "
                f"as in {PREFIX}LIMITS__USD_PER_DAY.)"
            )
        yield _given(place, _json(name, text, kind) if is_compound(kind) else text.strip(), name)


def _json(name: str, text: str, kind: Any) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{name} is not JSON ({error}); it must be {form_of(kind)}") from None


def _given(place: Place, value: Any, origin: str) -> Given:
    return Given(place, _by_name(value, origin) if place == ("targets",) else value, origin)


def _by_name(targets: Any, origin: str) -> dict[str, Any]:
    """Targets are tables under their names, or a list of tables that each have a `name`."""
    tables = list(targets.values()) if isinstance(targets, dict) else targets
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise BadInput(
            f"targets (in {origin}) must hold one table for each target: [targets.NAME] in TOML, "
            'or {"NAME": {"repository": "github:OWNER/NAME"}} in JSON'
        )
    if isinstance(targets, dict):
        return targets
    named = {str(table["name"]): table for table in tables if "name" in table}
    if len(named) < len(tables):
        raise BadInput(f"targets (in {origin}) must each have a name, and no two the same")
    return named


def same_key(one: str | int, other: str | int) -> bool:
    """A variable's name cannot spell the hyphen or the case of a key such as `Shop-Api`."""
    return re.sub(r"\W", "_", str(one).lower()) == re.sub(r"\W", "_", str(other).lower())
