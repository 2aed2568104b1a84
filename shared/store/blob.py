"""The store in Azure: Blob Storage, with ETags."""

import uuid
from collections.abc import Iterator
from typing import Any

from azure.core import MatchConditions
from azure.core.exceptions import HttpResponseError
from azure.storage.blob import BlobClient, BlobServiceClient

from shared.faults import ServiceFault
from shared.input_limits import ANALYSIS_BYTES
from shared.storage_account import error_code, storage_faults
from shared.store.protocol import Blob, Container

_LOST = {"BlobAlreadyExists", "ConditionNotMet", "BlobNotFound"}


class BlobStore:
    def __init__(self, account: BlobServiceClient) -> None:
        self._account = account

    def read(self, container: Container, key: str) -> Blob | None:
        with storage_faults(f"read the container {container}"):
            try:
                download = self._account.get_blob_client(container, key).download_blob()
            except HttpResponseError as error:
                if error_code(error) == "BlobNotFound":
                    return None
                raise
            # Analyze is not trusted, and must not be able to fill a reader's memory.
            data = download.read(ANALYSIS_BYTES + 1) if container == "fixes" else download.readall()
            return Blob(data, download.properties.etag)

    def write(
        self, container: Container, key: str, data: bytes, etag: str | None = None
    ) -> str | None:
        blob = self._account.get_blob_client(container, key)
        mark = {"write": uuid.uuid4().hex}
        retries: list[object] = []
        condition: dict[str, Any] = {"overwrite": False}
        if etag is not None:
            condition = {
                "overwrite": True,
                "etag": etag,
                "match_condition": MatchConditions.IfNotModified,
            }
        with storage_faults(f"write to the container {container}"):
            try:
                written = blob.upload_blob(
                    data,
                    metadata=mark,
                    retry_hook=lambda **retry: retries.append(retry),
                    **condition,
                )
            except HttpResponseError as error:
                if error_code(error) not in _LOST:
                    raise
                return _etag_of_first_try(blob, mark) if retries else None
        return str(written["etag"])

    def keys(self, container: Container, prefix: str = "") -> Iterator[str]:
        client = self._account.get_container_client(container)
        with storage_faults(f"list the container {container}"):
            yield from client.list_blob_names(name_starts_with=prefix or None)


def _etag_of_first_try(blob: BlobClient, mark: dict[str, str]) -> str:
    """When an answer is lost, the SDK's retry can collide with its own first try.

    Calling that a lost race would make the caller apply its change twice.
    """
    properties = blob.get_blob_properties()
    if properties.metadata == mark:
        return properties.etag
    raise ServiceFault("storage dropped a connection, and whether the write landed is unknown")
