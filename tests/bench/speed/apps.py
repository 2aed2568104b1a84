"""The product's side: each function app in a process of its own, with no stand-in in it."""

import json
import logging
import time
from dataclasses import replace
from multiprocessing import get_context
from multiprocessing.managers import BaseManager

import azure.functions as func
from azure.core.credentials import AccessToken

from function_app import build_app
from shared.hosting.runtime import Runtime
from tests.bench.speed.memory import peak_megabytes


class FixedToken:
    def __init__(self, token):
        self._token = token

    def get_token(self, *scopes, **options):
        return AccessToken(self._token, int(time.time()) + 3600)


class FileByFile:
    """The baseline's repository: one request for each file."""

    def __init__(self, repository):
        self._repository = repository

    def read(self, files):
        return {key: data for file in files for key, data in self._repository.read([file]).items()}

    def __getattr__(self, name):
        return getattr(self._repository, name)


class BenchRuntime(Runtime):
    """As deployed, but for the address of the logs, which is no setting."""

    def __init__(self, settings, token, logs_options, baselines):
        super().__init__(lambda: settings, lambda: FixedToken(token))
        self._logs_options, self._baselines = logs_options, baselines

    def services(self, phase, connect):
        def connect_collect(*arguments):
            services = connect(*arguments)
            return replace(
                services,
                telemetry=self._telemetry,
                repository=lambda target: self._as_chosen(target, services.repository(target)),
            )

        return super().services(phase, connect_collect if phase == "collect" else connect)

    def _telemetry(self, target):
        from phases.collect.telemetry.insights import InsightsTelemetry

        return InsightsTelemetry(target, self.credential(), **self._logs_options)

    def _as_chosen(self, target, repository):
        return FileByFile(repository) if target.name in self._baselines else repository


class App:
    def __init__(self, phase, *runtime):
        # The Functions library warns of each app that has no HTTP trigger.
        logging.getLogger().setLevel(logging.ERROR)
        indexed = build_app(phase, BenchRuntime(*runtime)).get_functions()
        self._functions = {one.get_function_name(): one.get_user_function() for one in indexed}

    def alert(self, payload):
        request = func.HttpRequest("POST", "/api/alert", body=json.dumps(payload).encode())
        return self._functions["alert"](request).status_code

    def deliver(self, queue, text):
        self._functions[queue](func.QueueMessage(id="message", body=text.encode()))

    def cpu_seconds(self):
        return time.process_time()

    def peak_megabytes(self):
        return peak_megabytes()


class AppProcess(BaseManager):
    """Calls from several threads run at once, as in the Functions worker."""

    def __init__(self):
        super().__init__(ctx=get_context("spawn"))


AppProcess.register("App", App)
