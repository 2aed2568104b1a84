"""Opening the deployment's store."""

from shared.azure_identity import Credential
from shared.settings.schema import StorageSettings
from shared.store.protocol import Store


def connect_store(storage: StorageSettings, credential: Credential) -> Store:
    from azure.storage.blob import BlobServiceClient

    from shared.storage_account import open_account
    from shared.store.blob import BlobStore

    return BlobStore(open_account(BlobServiceClient, "blob", storage, credential))
