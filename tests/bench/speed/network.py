"""Makes every stand-in look like a server that needs no time and is 50 ms away.

An answer is held until 50 ms after its request arrived, so a stand-in works inside that time.
Whatever it takes beyond that is recorded as its overrun.
"""

import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

LATENCY = 0.05


@dataclass(frozen=True)
class Exchange:
    service: str
    request: str
    start: float
    end: float
    overrun: float
    write: bool = False


class Network:
    def __init__(self):
        self.exchanges = []
        self.answered = lambda exchange: None

    def hold(self, service, request, start, write=False):
        spare = start + LATENCY - time.monotonic()
        time.sleep(max(spare, 0))
        exchange = Exchange(service, request, start, time.monotonic(), max(-spare, 0), write)
        self.exchanges.append(exchange)
        self.answered(exchange)

    def distant(self, service, answer, describe=lambda *_: ("POST", False)):
        """Wraps the function with which a stand-in answers."""

        def held(*request):
            start = time.monotonic()
            result = answer(*request)
            text, write = describe(*request)
            self.hold(service, text, start, write)
            return result

        return held

    @contextmanager
    def relay(self, service, port):
        """Gives a port that leads to the plain HTTP server on this one."""
        with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Relay, False) as server:
            server.daemon_threads, server.request_queue_size = True, 128
            server.network, server.service, server.port = self, service, port
            server.server_bind()
            server.server_activate()
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            yield server.server_address[1]
            server.shutdown()


class _Relay(socketserver.BaseRequestHandler):
    """HTTP/1.1 takes turns, so the first bytes after an answer begin a request."""

    def handle(self):
        self.asked = None
        with socket.create_connection(("127.0.0.1", self.server.port)) as self.upstream:
            for end in (self.request, self.upstream):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._carry_requests, daemon=True).start()
            with suppress(OSError):
                self._carry_answers()

    def _carry_requests(self):
        with suppress(OSError):
            while data := self.request.recv(1 << 20):
                if self.asked is None:
                    line = data.partition(b" HTTP/")[0][:200].decode(errors="replace")
                    self.asked = line, time.monotonic()
                self.upstream.sendall(data)
            self.upstream.shutdown(socket.SHUT_WR)

    def _carry_answers(self):
        while data := self.upstream.recv(1 << 20):
            if self.asked:
                self.server.network.hold(self.server.service, *self.asked)
                self.asked = None
            self.request.sendall(data)
