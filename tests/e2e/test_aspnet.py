"""A real ASP.NET Core API crashes in three ways, and each pull request mends its own request."""

import json
import os
import subprocess
import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

from tests.samples.answers import edit, fix, incidents_of
from tests.support.git import write_files
from tests.support.tools import dotnet_environment
from tests.support.world import open_world

SAMPLE = Path(__file__).parents[1] / "samples/shop-api"
FILES = {
    file.relative_to(SAMPLE).as_posix(): file.read_bytes()
    for file in SAMPLE.rglob("*")
    if file.is_file()
}
PATIENCE_SECONDS = 120

FAILING = {
    "Search": ("/products/search?text=teapot", {"count": 0, "cheapest": None}),
    "ProfileAsync": ("/customers/2", {"name": "Market Stall", "city": None}),
    "Rating": ("/products/2/rating", {"reviews": 0, "average": None}),
}
WORKING = {
    "/products/search?text=kettle": {"count": 2, "cheapest": "Glass kettle"},
    "/customers/1": {"name": "Corner Cafe", "city": "Bergen"},
    "/products/1/rating": {"reviews": 2, "average": 4.5},
}
# Model-written.
ANSWERS = {
    "InvalidOperationException": (
        "Name no cheapest product when a search finds none",
        "A search can match nothing, and `First` throws on an empty list.",
        ("Controllers/ProductsController.cs", "matches.First().", "matches.FirstOrDefault()?."),
    ),
    "NullReferenceException": (
        "Show the profile of a customer without an address",
        "A customer's address is optional, but the profile reads its city.",
        ("Controllers/CustomersController.cs", "Address.City", "Address?.City"),
    ),
    "DivideByZeroException": (
        "Give no average for a product without reviews",
        "The average divides by the number of reviews, which is zero for a new product.",
        (
            "Controllers/ProductsController.cs",
            "var average = ",
            "decimal? average = product.Stars.Length == 0 ? null : ",
        ),
    ),
}


def model(call):
    fixes = []
    for exception, fingerprint in incidents_of(call.prompt).items():
        title, root_cause, change = ANSWERS[exception]
        fixes.append(fix(fingerprint, [edit(call.prompt, *change)], title, root_cause))
    return {"fixes": fixes}


class Api:
    def __init__(self, process):
        self._log = map(json.loads, process.stdout)
        address = next(e["State"]["address"] for e in self._log if "listening" in e["Message"])
        self._port = int(address.rpartition(":")[2])

    def get(self, path):
        connection = HTTPConnection("127.0.0.1", self._port, timeout=PATIENCE_SECONDS)
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, json.loads(response.read() or "null")
        finally:
            connection.close()

    def next_exception(self):
        return next(entry["Exception"] for entry in self._log if "Exception" in entry)


@contextmanager
def serving(folder, files):
    """Builds in the same folder each time, which is quicker."""
    write_files(folder, files)
    options = {"cwd": folder, "env": os.environ | dotnet_environment(), "text": True}
    restore = ["--no-restore"] if (folder / "obj").exists() else []
    build = ["dotnet", "build", "--disable-build-servers", "-o", "bin", *restore]
    built = subprocess.run(build, capture_output=True, **options)
    assert built.returncode == 0, built.stdout
    command = ["dotnet", "bin/ShopApi.dll", "--urls", "http://127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as process:
        # Ends the reading of a log that never has the awaited entry.
        watchdog = threading.Timer(PATIENCE_SECONDS, process.kill)
        watchdog.start()
        try:
            yield Api(process)
        finally:
            watchdog.cancel()
            process.kill()


def test_three_real_crashes_become_three_pull_requests_that_build_and_work(tmp_path):
    traces = {}
    with serving(tmp_path, FILES) as api:
        for action, (path, _) in FAILING.items():
            assert api.get(path) == (500, None)
            traces[action] = api.next_exception()

    with open_world(FILES, model) as world:
        for action, trace in traces.items():
            world.throw(action, trace=trace)
        world.sweep()
        world.later(minutes=10)

        assert (len(world.model.calls), len(world.repository.pulls)) == (1, 3)
        branches = {
            action: {path: world.repository.file(world.pull(action).branch, path) for path in FILES}
            for action in FAILING
        }

    for mended, files in branches.items():
        with serving(tmp_path, files) as api:
            for action, (path, body) in FAILING.items():
                assert api.get(path) == ((200, body) if action == mended else (500, None))
            for path, body in WORKING.items():
                assert api.get(path) == (200, body)
