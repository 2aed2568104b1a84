"""Lets one worker at a time open a fix's pull request.

GitHub refuses a second pull request only while the first is open. Without the lease, a slow worker
could open one again just after a person had closed the first.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Literal

from phases.publish.services import PublishServices
from shared.contracts.value import Value
from shared.faults import ServiceFault
from shared.store.keys import lease_key


class _Lease(Value):
    version: Literal[1] = 1
    until: datetime


@contextmanager
def lease(fix: str, services: PublishServices) -> Iterator[None]:
    """After a success it is left to expire, as the pull request then speaks for itself."""
    store, key, now = services.store, lease_key(fix), services.clock()
    own = _Lease(until=now + services.lease_time).encode()
    etag = store.write("leases", key, own)
    if not etag:
        held = store.read("leases", key)
        left = (_Lease.decode(held.data).until - now).total_seconds() if held else 0
        etag = store.write("leases", key, own, held.etag) if held and left <= 0 else None
        if not etag:
            cause = "another worker is opening the pull request"
            raise ServiceFault(cause, retry_after_seconds=max(left, 0))
    try:
        yield
    except Exception:
        store.write("leases", key, _Lease(until=now).encode(), etag)
        raise
