"""Giving a poison message another try."""

import uuid

from phases.collect.intake.sweeps import take_sweep
from shared.contracts.messages import Send
from shared.contracts.requests import Poisoned
from shared.faults import BadInput
from shared.hosting.delivery import parse_message
from shared.settings.schema import Settings
from shared.store.protocol import Store


def replay(poisoned: Poisoned, settings: Settings, store: Store) -> list[Send]:
    """Raises BadInput if the message is still invalid."""
    body = poisoned.body.encode()
    match poisoned.queue:
        case "sweeps":
            return take_sweep(body, uuid.uuid4().hex, settings, store)
        case "collect" | "analyze" | "publish" as phase:
            return [Send(parse_message(phase, body))]
    raise BadInput(f"there is no queue {poisoned.queue!r}")
