"""Has Microsoft's worker library index function_app.py, and prints what it found.

Run by the Python of the `functions-worker` tool. The host's protobuf classes are not published
with the library, which takes them from its caller; plain namespaces do.
"""

import asyncio
import json
import sys
from types import SimpleNamespace

import azure_functions_runtime as worker

_ENUMS = {"in": 0, "out": 1, "inout": 2, "undefined": 0}


class Status(SimpleNamespace):
    Failure, Success = 0, 1


class Protos:
    StatusResult = Status
    BindingInfo = type("BindingInfo", (SimpleNamespace,), _ENUMS)

    def __getattr__(self, _):
        return SimpleNamespace


def request(**fields):
    properties = {"protos": Protos(), "host": "127.0.0.1"}
    return SimpleNamespace(request=SimpleNamespace(**fields), properties=properties)


async def index(folder):
    sys.path.insert(0, folder)
    start = SimpleNamespace(capabilities={}, function_app_directory=folder)
    started = await worker.worker_init_request(request(worker_init_request=start))
    assert started.result.status == Status.Success, started.result
    found = await worker.functions_metadata_request(request())
    functions = found.function_metadata_results
    return {one.name: [json.loads(raw) for raw in one.raw_bindings] for one in functions}


def refuse_the_network(event, _):
    if event in ("socket.connect", "socket.getaddrinfo", "subprocess.Popen"):
        raise SystemExit(f"start-up tried {event}")


if __name__ == "__main__":
    sys.addaudithook(refuse_the_network)
    print(json.dumps(asyncio.run(index(sys.argv[1]))))
