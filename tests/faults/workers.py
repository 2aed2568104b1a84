"""Workers that move one step at a time, in the order that a seed decides.

A step is one call to an outside service. Each worker is a thread, but only one ever runs, so a
schedule replays exactly.
"""

import threading
from concurrent.futures import Future

from shared.faults import ServiceFault

_current = threading.local()


class Killed(BaseException):
    """The process is gone: no handler in the product may see this."""


class Worker:
    def __init__(self, delivery, work, started_at):
        self.delivery, self.started_at = delivery, started_at
        self.done, self.error, self.next_step = False, None, None
        self._go, self._stopped = threading.Semaphore(0), threading.Semaphore(0)
        self._fate = None
        threading.Thread(target=self._live, args=(work,), daemon=True).start()
        self._stopped.acquire()

    def advance(self, fate):
        """Take the next step, with one of the fates that `step` knows."""
        self._fate = fate
        self._go.release()
        self._stopped.acquire()

    def wait_for_turn(self, name):
        self.next_step = name
        self._stopped.release()
        self._go.acquire()
        return self._fate

    def _live(self, work):
        _current.worker = self
        try:
            work()
        except (Killed, Exception) as error:
            self.error = error
        self.done = True
        self._stopped.release()


def current_worker():
    return getattr(_current, "worker", None)


def step(name, call):
    worker = current_worker()
    fate = worker.wait_for_turn(name) if worker else None
    if fate == "die before":
        raise Killed
    if fate == "fail":
        raise ServiceFault(f"{name}: 503")
    if fate == "limit":
        raise ServiceFault(f"{name}: 429", retry_after_seconds=90)
    result = call()
    if fate == "die after":
        raise Killed
    if fate == "lose answer":
        raise ServiceFault(f"{name}: timed out")
    # An SDK that repeats a conditional write after a lost answer loses against itself.
    return call() if fate == "repeat" else result


class Stepped:
    """Makes each method of a service a step."""

    def __init__(self, service, label):
        self._service, self._label = service, label

    def __getattr__(self, name):
        method = getattr(self._service, name)
        return lambda *args, **named: step(f"{self._label}.{name}", lambda: method(*args, **named))


class InOrder:
    """In place of a thread pool, whose calls would escape the schedule."""

    def __init__(self, _workers):
        self.map = map

    def submit(self, call):
        future = Future()
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)
        return future

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass
