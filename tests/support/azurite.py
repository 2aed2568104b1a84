"""Azurite, started once for each test process. Every test gets a storage account of its own."""

import atexit
import base64
import os
import re
import subprocess
from dataclasses import dataclass
from functools import cache, cached_property
from typing import get_args

from azure.storage.blob import BlobServiceClient
from azure.storage.queue import QueueServiceClient

from shared.queues import QUEUES, poison_queue
from shared.settings.schema import StorageSettings
from shared.store.protocol import Container
from tests.support.tools import program, tool

KEY = base64.b64encode(b"a key for the emulator, no secret").decode()
ACCOUNTS = [f"account{number}" for number in range(500)]
_unused = iter(ACCOUNTS)


@dataclass
class Account:
    name: str
    blob_port: int
    queue_port: int

    @property
    def connection_string(self):
        return (
            f"DefaultEndpointsProtocol=http;AccountName={self.name};AccountKey={KEY};"
            f"BlobEndpoint=http://127.0.0.1:{self.blob_port}/{self.name};"
            f"QueueEndpoint=http://127.0.0.1:{self.queue_port}/{self.name}"
        )

    @property
    def storage(self):
        return StorageSettings(connection_string=self.connection_string)

    @cached_property
    def blobs(self):
        return BlobServiceClient.from_connection_string(self.connection_string, retry_total=0)

    @cached_property
    def queues(self):
        return QueueServiceClient.from_connection_string(self.connection_string, retry_total=0)


def empty_account():
    return Account(next(_unused), *_ports())


def data_account():
    """With the containers and queues of a deployment."""
    account = empty_account()
    for container in get_args(Container):
        account.blobs.create_container(container)
    for queue in (*QUEUES, *map(poison_queue, QUEUES)):
        account.queues.create_queue(queue)
    return account


@cache
def _ports():
    command = [program("node"), tool("azurite") / "node_modules/azurite/dist/src/azurite.js"]
    command += ["--silent", "--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck"]
    for service in ("blob", "queue", "table"):
        command += [f"--{service}Host", "127.0.0.1", f"--{service}Port", "0"]
    accounts = ";".join(f"{name}:{KEY}" for name in ACCOUNTS)
    environment = os.environ | {"AZURITE_ACCOUNTS": accounts}
    server = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
    atexit.register(server.kill)
    ports = {}
    for line in server.stdout:
        if found := re.search(r"(\w+) service is successfully listening at \S+:(\d+)", line):
            ports[found[1]] = int(found[2])
        if {"Blob", "Queue"} <= ports.keys():
            return ports["Blob"], ports["Queue"]
    raise RuntimeError(f"Azurite ended with status {server.wait()}")
