"""Messages that were refused or given up on go to the ledger, redacted and with their cause."""

import json
import logging
from typing import Any

from pydantic import BaseModel, ValidationError

from phases.collect.intake.requests import request_id, submit
from phases.collect.intake.sweeps import parse_sweep, take_sweep, without_base64
from shared.contracts.messages import Requested, Send
from shared.contracts.requests import Poisoned
from shared.faults import BadInput
from shared.hosting.delivery import MAX_DELIVERIES, parse_message
from shared.logs import log
from shared.queues import Queue
from shared.secrets.redact import redact
from shared.settings.schema import Settings
from shared.store.protocol import Store

_KIND = "poison"
_KEPT_CHARACTERS = 2_000
"""Of a cause, and of a body that could never be replayed."""
_NO_CAUSE = (
    f"none of {MAX_DELIVERIES} deliveries finished or could say why: the worker timed out, "
    "ran out of memory, or had wrong settings. The app's logs have the details"
)


def take_or_refuse(body: bytes, message_id: str, settings: Settings, store: Store) -> list[Send]:
    """A refused `sweeps` message skips the poison queue, which has no room for it and a cause."""
    try:
        return take_sweep(body, message_id, settings, store)
    except BadInput as refusal:
        return _record("sweeps", body, str(refusal), message_id, store)


def take_poison(queue: Queue, body: bytes, message_id: str, store: Store) -> list[Send]:
    """A message on `queue`'s poison queue: as the host moved it, or wrapped with its cause."""
    try:
        wrapped = Poisoned.decode(body)
    except ValidationError:
        return _record(queue, body, None, message_id, store)
    # Its own `queue` is not believed, or analyze could have a replay sent to publish.
    return _record(queue, wrapped.body.encode(), wrapped.cause, message_id, store)


def _record(
    queue: Queue, body: bytes, cause: str | None, message_id: str, store: Store
) -> list[Send]:
    try:
        message = parse_sweep(body) if queue == "sweeps" else parse_message(queue, body)
    except BadInput as refusal:
        text, cause = _redacted_text(body), cause or str(refusal)
    else:
        if isinstance(message, Requested) and message.request.startswith(f"{_KIND}-"):
            # Collect failed to note a poison message. Asking it to note that would never end.
            log("poison_not_recorded", level=logging.ERROR, request=message.request)
            return []
        text = _redacted_message(message)
    id = request_id(_KIND, f"{queue}/{message_id}")
    log("message_poisoned", level=logging.ERROR, queue=queue, request=id)
    cause = _storable(redact(cause or _NO_CAUSE))
    return [submit(store, Poisoned(queue=queue, body=text, cause=cause), id)]


def _redacted_message(message: BaseModel) -> str:
    """Value by value, so that it stays a message that can be replayed."""
    fields = message.model_dump(mode="json", exclude_none=True)
    return json.dumps(_redacted_values(fields), ensure_ascii=False, separators=(",", ":"))


def _redacted_text(body: bytes) -> str:
    decoded = without_base64(body)
    try:
        # Inside JSON, escapes such as \n glue a secret to its neighbour and hide it.
        text = json.dumps(_redacted_values(json.loads(decoded)), ensure_ascii=False)
    except (ValueError, RecursionError):
        text = (decoded if b'{"' in decoded else body).decode(errors="replace")
        text = text.replace("\\n", "\n").replace("\\t", "\t").replace('\\"', '"')
    return _storable(redact(text))


def _redacted_values(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _redacted_values(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_redacted_values(item) for item in value]
    return redact(value) if isinstance(value, str) else value


def _storable(text: str) -> str:
    return text[:_KEPT_CHARACTERS].encode(errors="replace").decode()
