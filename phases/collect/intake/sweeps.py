"""Messages that other systems put on the `sweeps` queue."""

import base64
import binascii
import json
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from phases.collect.intake.requests import request_id, submit
from shared.contracts.messages import Send, Sweep
from shared.contracts.requests import ManualSweep
from shared.faults import BadInput
from shared.input_limits import MESSAGE_BYTES, SWEEP_HOURS
from shared.secrets.redact import redact
from shared.settings.schema import Settings
from shared.store.protocol import Store


class SweepMessage(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    version: Literal[1] = Field(default=1, description="1")
    target: str | None = Field(default=None, description="a configured target's name")
    hours: float | None = Field(
        default=None,
        gt=0,
        le=SWEEP_HOURS,
        description=f"a number above 0 and up to {SWEEP_HOURS}, without quotes",
    )
    min_count: int | None = Field(
        default=None,
        ge=1,
        le=10**9,
        description="a whole number from 1 to a billion, without quotes",
    )
    trace: str | None = Field(default=None, pattern=r"\S", description="a stack trace as text")


def take_sweep(body: bytes, message_id: str, settings: Settings, store: Store) -> list[Send]:
    """Raises BadInput with the cause of a refusal."""
    message = parse_sweep(body)
    if message.target is not None and not settings.target(message.target):
        names = ", ".join(target.name for target in settings.targets) or "none"
        raise BadInput(f"the target {message.target!r} is not configured (configured: {names})")
    if message.hours is None and message.min_count is None and message.trace is None:
        return [Send(Sweep(target=message.target))]
    asked = ManualSweep(
        target=message.target,
        hours=message.hours,
        min_count=message.min_count,
        trace=message.trace and redact(message.trace),
    )
    return [submit(store, asked, request_id("sweep", message_id))]


def parse_sweep(body: bytes) -> SweepMessage:
    if len(body) > MESSAGE_BYTES:
        raise BadInput(f"the message is over the limit of {MESSAGE_BYTES:,} bytes")
    try:
        fields = json.loads(without_base64(body), object_pairs_hook=_once_each, parse_float=_number)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"the message is neither JSON nor JSON in base64: {error}") from None
    if not isinstance(fields, dict):
        raise BadInput('the message must be a JSON object, such as {} or {"target": "shop-api"}')
    try:
        message = SweepMessage.model_validate(fields)
    except ValidationError as error:
        places = (details["loc"] or ("",) for details in error.errors())
        raise BadInput("; ".join(_complaint(str(place[0])) for place in places)) from None
    if message.trace is not None and message.target is None:
        raise BadInput("trace needs a target, which says in which repository to look")
    return message


def without_base64(body: bytes) -> bytes:
    """Base64 has no braces, so no plain message can be taken for it."""
    try:
        return base64.b64decode(b"".join(body.split()), validate=True)
    except binascii.Error:
        return body


def _number(text: str) -> float:
    """Some senders write every number with a point, as in 3.0."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise BadInput("the message gives a field twice")
    return fields


def _complaint(name: str) -> str:
    if field := SweepMessage.model_fields.get(name):
        return f"{name} must be {field.description}"
    return f"unknown field {name!r} (known: {', '.join(SweepMessage.model_fields)})"
