"""Who tracemend is in Azure."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from azure.core.credentials import TokenCredential

Credential = Callable[[], "TokenCredential"]
"""Called only by code that needs Azure, so that local runs never load its SDK."""


@cache
def azure_credential() -> "TokenCredential":
    """An app's managed identity (named by AZURE_CLIENT_ID), or the operator's login."""
    from azure.identity import DefaultAzureCredential

    return DefaultAzureCredential()
