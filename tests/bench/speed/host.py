"""Takes messages off the queues and hands them to the apps, as many at once as host.json says."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from tests.bench.speed.network import LATENCY
from tests.support.pump import QUEUE_OPTIONS, span

BATCH, THRESHOLD = QUEUE_OPTIONS["batchSize"], QUEUE_OPTIONS["newBatchThreshold"]
SLOWEST_POLL = span(QUEUE_OPTIONS["maxPollingInterval"]).total_seconds() + LATENCY


@dataclass(frozen=True)
class Invocation:
    queue: str
    text: str
    start: float
    end: float


class Host:
    """An idle queue's new message is noticed after `poll_seconds`; a busy queue's at once."""

    def __init__(self, account, apps):
        self.invocations = []
        self.poll_seconds = 0.0
        self._account, self._apps = account, apps
        self._changed = threading.Condition()
        self._running = dict.fromkeys(apps, 0)
        self._noticed_at = dict.fromkeys(apps)
        self._failures = []
        self._pool = ThreadPoolExecutor(len(apps) * (BATCH + THRESHOLD))

    def notice(self, exchange):
        """Told of each request by the network."""
        for queue in self._apps:
            if exchange.request.startswith(f"POST /{self._account.name}/{queue}/messages"):
                with self._changed:
                    if self._noticed_at[queue] is None:
                        self._noticed_at[queue] = time.monotonic() + self.poll_seconds
                    self._changed.notify()

    def run(self, *queues):
        """Until these queues are idle. Then all are emptied, of delayed messages too."""
        with self._changed:
            while any(self._running[queue] or self._noticed_at[queue] for queue in queues):
                if not sum(map(self._take, queues)):
                    self._changed.wait(0.005 if self.poll_seconds else 0.1)
            self._noticed_at = dict.fromkeys(self._apps)
        for queue in self._apps:
            self._account.queues.get_queue_client(queue).clear_messages()
        if self._failures:
            raise self._failures[0]

    def _take(self, queue):
        due = self._noticed_at[queue]
        if due is None or due > time.monotonic() or self._running[queue] > THRESHOLD:
            return False
        client = self._account.queues.get_queue_client(queue)
        pages = client.receive_messages(messages_per_page=BATCH, visibility_timeout=3600).by_page()
        messages = list(next(pages, ()))
        if len(messages) < BATCH:
            self._noticed_at[queue] = None
        for message in messages:
            self._running[queue] += 1
            self._pool.submit(self._invoke, queue, message.content)
        return True

    def _invoke(self, queue, text):
        start = time.monotonic()
        try:
            self._apps[queue].deliver(queue, text)
        except Exception as error:
            self._failures.append(error)
        with self._changed:
            self.invocations.append(Invocation(queue, text, start, time.monotonic()))
            self._running[queue] -= 1
            self._changed.notify()
