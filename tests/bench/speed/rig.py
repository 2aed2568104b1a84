"""A deployment to measure: the stand-ins in this process, and the three apps in theirs."""

import math
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta

from function_app import PHASES
from shared.clock import system_clock
from shared.settings.schema import (
    CollectSettings,
    GitHubSettings,
    Limits,
    PublishSettings,
    Settings,
)
from shared.store.connect import connect_store
from tests.bench.speed.apps import AppProcess
from tests.bench.speed.host import Host
from tests.bench.speed.network import Network
from tests.bench.speed.service import BUGS, mend, service_files
from tests.standins.github import GitHubStandIn
from tests.standins.logs import RESOURCE, TOKEN, LogsStandIn
from tests.standins.messages import MessagesApi
from tests.support.alerts import log_alert
from tests.support.azurite import data_account
from tests.support.git import make_repository
from tests.support.pump import no_credential
from tests.support.world import shop_target

VERSION = "v1.4.0"


def covered(spans):
    """The time that lies in at least one of these (start, end) pairs."""
    total = reached = 0
    for since, until in sorted(spans):
        total += max(until - max(since, reached), 0)
        reached = max(reached, until)
    return total


@dataclass(frozen=True)
class Run:
    start: float
    exchanges: list
    invocations: list
    calls: list
    cpu_seconds: float

    @property
    def seconds(self):
        return max(invocation.end for invocation in self.invocations) - self.start

    @property
    def lateness(self):
        """How long a stand-in kept the one running invocation waiting beyond its 50 ms.

        From the first publish on, several run at once, and lateness is left in as ours.
        """
        alone_until = min(
            (one.start for one in self.invocations if one.queue == "publish"), default=math.inf
        )
        counted = (e for e in self.exchanges if e.end <= alone_until and e.service != "model")
        return covered((e.end - e.overrun, e.end) for e in counted)

    def of(self, service):
        return [exchange for exchange in self.exchanges if exchange.service == service]


class Rig:
    def __init__(self, stack):
        self._stack = stack
        self.network = network = Network()
        self.github = stack.enter_context(GitHubStandIn())
        self.logs = stack.enter_context(LogsStandIn())
        self.model = stack.enter_context(MessagesApi(network.distant("model", mend)))
        self.logs.answer = network.distant("logs", self.logs.answer)
        self.github.answer = network.distant(
            "github", self.github.answer, lambda one: (f"{one.method} {one.path}", one.write)
        )
        self.account = data_account()
        self.store = connect_store(self.account.storage, no_credential)
        self.distant_account = replace(
            self.account,
            blob_port=stack.enter_context(network.relay("storage", self.account.blob_port)),
            queue_port=stack.enter_context(network.relay("queue", self.account.queue_port)),
        )

    def start_apps(self, names, *, baselines=(), spacing=None):
        """Each name is a target with a repository of its own."""
        spaced = {} if spacing is None else {"seconds_between_writes": spacing}
        self.settings = Settings(
            targets=tuple(shop_target(name, repository=f"github:acme/{name}") for name in names),
            limits=Limits(usd_per_day=1000, usd_per_month=1000),
            storage=self.distant_account.storage,
            github=GitHubSettings(api_url=self.github.url, **spaced),
            collect=CollectSettings(
                github=self.github.credential(write=False), sweep_gap_seconds=0
            ),
            analyze=self.model.settings(),
            publish=PublishSettings(github=self.github.credential(write=True)),
        )
        self.apps = {}
        for phase in PHASES:
            settings = self.settings.model_copy(update={"phase": phase})
            process = self._stack.enter_context(AppProcess())
            self.apps[phase] = process.App(
                phase, settings, TOKEN, self.logs.client_options, baselines
            )
        self.host = Host(self.account, self.apps)
        self.network.answered = self.host.notice

    def break_service(self, name):
        """Its repository, one commit ahead of the deployed version, and its ten incidents."""
        with tempfile.TemporaryDirectory() as folder:
            make_repository(folder, service_files(name))
            repository = self.github.host(f"acme/{name}", folder)
        repository.tag(VERSION, repository.tip("main"))
        repository.push("main", {"README.md": "A service.\n"})
        at = system_clock() - timedelta(minutes=2)
        for bug in BUGS:
            self.logs.add_exception(bug.trace(), at=at, role=name, version=VERSION, count=5)
        return repository

    def alert(self, name, queues=PHASES):
        """All that follows an alert for this target, as far as these queues lead."""
        self.network.exchanges, self.host.invocations, self.model.calls = [], [], []
        cpu, start = self._cpu_seconds(), time.monotonic()
        assert self.apps["collect"].alert(log_alert(RESOURCE, properties={"target": name})) == 202
        self.host.run(*queues)
        exchanges = sorted(self.network.exchanges, key=lambda exchange: exchange.start)
        cpu = self._cpu_seconds() - cpu
        return Run(start, exchanges, self.host.invocations, self.model.calls, cpu)

    def _cpu_seconds(self):
        return sum(app.cpu_seconds() for app in self.apps.values())


@contextmanager
def open_rig():
    with ExitStack() as stack:
        yield Rig(stack)
