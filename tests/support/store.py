"""A store in memory, held to the same contract tests as the real ones."""

import itertools
import threading

from shared.store.protocol import Blob


class MemoryStore:
    def __init__(self):
        self.blobs = {}
        self._etags = itertools.count()
        self._lock = threading.Lock()

    def read(self, container, key):
        return self.blobs.get((container, key))

    def write(self, container, key, data, etag=None):
        with self._lock:
            present = self.blobs.get((container, key))
            if (present.etag if present else None) != etag:
                return None
            self.blobs[container, key] = Blob(data, str(next(self._etags)))
            return self.blobs[container, key].etag

    def keys(self, container, prefix=""):
        return iter(sorted(k for c, k in self.blobs if c == container and k.startswith(prefix)))
