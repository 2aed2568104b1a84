"""What the schema expects at a place, in words. No message here quotes a value."""

from difflib import get_close_matches
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from shared.settings.schema import Settings

Place = tuple[str | int, ...]
"""The keys that lead to a setting, such as ("targets", "shop-api", "mode")."""

_SCALARS: dict[object, str] = {
    bool: "true or false",
    int: "a whole number, such as 3",
    float: "a number, such as 2.5",
}
_BOUNDS = {"ge": "at least", "gt": "more than", "le": "at most"}


def type_at(place: Place) -> Any:
    """None if there is no such setting."""
    kind: Any = Settings
    for key in place:
        if is_section(kind):
            field = kind.model_fields.get(key)
            kind = field.annotation if field else None
        elif get_origin(kind) in (tuple, dict):
            kind = get_args(kind)[get_origin(kind) is dict]
        else:
            return None
        if get_origin(kind) in (Union, UnionType):
            kind = next(option for option in get_args(kind) if option is not NoneType)
    return kind


def is_section(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def is_compound(kind: Any) -> bool:
    return is_section(kind) or get_origin(kind) in (tuple, dict)


def form_of(kind: Any) -> str:
    if is_section(kind):
        return f"a table with the keys {', '.join(kind.model_fields)}"
    if get_origin(kind) is Literal:
        return f"one of {', '.join(get_args(kind))}"
    if get_origin(kind) is dict:
        return "a table"
    if get_origin(kind) is tuple:
        item = get_args(kind)[0]
        return 'a list, such as ["a", "b"]' if item is str else f"a list, each {form_of(item)}"
    return _SCALARS.get(kind, "text in quotes")


def complaint(place: Place, error: ErrorDetails) -> str:
    if error["type"] == "extra_forbidden":
        return unknown(place)
    if error["type"] == "missing":
        return f"is missing; it must be {form_of(type_at(place))}"
    for bound, limit in error.get("ctx", {}).items():
        if bound in _BOUNDS:
            return f"must be {_BOUNDS[bound]} {limit:g}"
    return f"must be {form_of(type_at(place))}"


def unknown(place: Place) -> str:
    """For a place that `type_at` does not know: the nearest one that it does."""
    while type_at(place[:-1]) is None:
        place = place[:-1]
    parent, key = type_at(place[:-1]), str(place[-1]).lower()
    if not is_section(parent):
        return f"is not a setting; {dotted(place[:-1])} must be {form_of(parent)}"
    beside = {name: dotted((*place[:-1], name)) for name in parent.model_fields}
    anywhere = {name.rpartition(".")[2]: name for name in setting_names()}
    flattened = {name.replace(".", "_"): name for name in setting_names()}
    known = flattened | anywhere | beside
    if near := get_close_matches(key, known, n=1, cutoff=0.7):
        return f"is not a setting; did you mean {known[near[0]]}?"
    return f"is not a setting; those here are {', '.join(beside)}"


def setting_names(place: Place = ()) -> list[str]:
    """Every setting, with NAME for a target's name."""
    if place == ("targets",):
        place = ("targets", "NAME")
    kind = type_at(place)
    if not is_section(kind):
        return [] if place == ("targets", "NAME", "name") else [dotted(place)]
    return [name for key in kind.model_fields for name in setting_names((*place, key))]


def dotted(place: Place) -> str:
    return ".".join(map(str, place))
