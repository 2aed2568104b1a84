import os

import pytest
from hypothesis import HealthCheck, settings

# Done at import, so that fixtures of every scope and their child processes see it too.
for name in list(os.environ):
    if name.startswith(("ANTHROPIC_", "GITHUB_", "AZURE_", "TRACEMEND_")):
        del os.environ[name]
os.environ.update(
    ANTHROPIC_OPEN_TELEMETRY="false",
    DOTNET_CLI_TELEMETRY_OPTOUT="1",
    GIT_CONFIG_GLOBAL=os.devnull,
    GIT_CONFIG_NOSYSTEM="1",
)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_real_azure_identity(monkeypatch):
    """These two would call a metadata address, some of it from child processes."""
    from azure.identity import DefaultAzureCredential, ManagedIdentityCredential

    def refuse(*_, **__):
        pytest.fail("a real Azure credential was asked for a token: inject a fake")

    for credential in (DefaultAzureCredential, ManagedIdentityCredential):
        monkeypatch.setattr(credential, "get_token", refuse)
        monkeypatch.setattr(credential, "get_token_info", refuse)
