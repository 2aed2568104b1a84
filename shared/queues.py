"""The storage queues. Their names are shared with infra/, and their text is plain JSON."""

import json
import math
from typing import TYPE_CHECKING, Literal, Protocol, get_args

from pydantic import BaseModel

from shared.azure_identity import Credential
from shared.contracts.messages import Send
from shared.settings.schema import StorageSettings

if TYPE_CHECKING:
    from azure.storage.queue import QueueServiceClient

Queue = Literal["sweeps", "collect", "analyze", "publish"]
QUEUES: tuple[Queue, ...] = get_args(Queue)

_WEEK_SECONDS = 7 * 24 * 3600
"""The longest delay that storage allows, and how long a message then waits to be taken."""


def poison_queue(queue: Queue) -> str:
    """The Functions host fixes this name."""
    return f"{queue}-poison"


class Queues(Protocol):
    """Every method raises ServiceFault if the storage account fails."""

    def send(self, send: Send) -> None:
        """To the queue of the phase that takes the message."""

    def put(self, queue: str, message: BaseModel, delay_seconds: float = 0) -> None: ...

    def length(self, queue: str) -> int:
        """Roughly how many messages it holds, delayed ones included."""


class StorageQueues:
    def __init__(self, account: "QueueServiceClient") -> None:
        self._account = account

    def send(self, send: Send) -> None:
        self.put(send.phase, send.message, send.delay_seconds)

    def put(self, queue: str, message: BaseModel, delay_seconds: float = 0) -> None:
        from shared.storage_account import storage_faults

        # A message travels inside XML, which cannot hold every character; escaped ASCII is safe.
        text = json.dumps(message.model_dump(mode="json"))
        delay = min(max(math.ceil(delay_seconds), 0), _WEEK_SECONDS)
        with storage_faults(f"add to the queue {queue}"):
            self._account.get_queue_client(queue).send_message(
                text, visibility_timeout=delay or None, time_to_live=delay + _WEEK_SECONDS
            )

    def length(self, queue: str) -> int:
        from shared.storage_account import storage_faults

        with storage_faults(f"read the queue {queue}"):
            properties = self._account.get_queue_client(queue).get_queue_properties()
        return properties.approximate_message_count or 0


def connect_queues(storage: StorageSettings, credential: Credential) -> Queues:
    from azure.storage.queue import QueueServiceClient

    from shared.storage_account import open_account

    return StorageQueues(open_account(QueueServiceClient, "queue", storage, credential))
