"""Secrets that Azure failed to fetch arrive as the text of their Key Vault reference."""

from collections.abc import Iterator

from pydantic import SecretStr

from shared.settings.schema import Section

KEY_VAULT_ADVICE = (
    "put the secret in the vault, check that the app's identity may read it, "
    "and have the app fetch its references again (docs/deploy.md)"
)


def is_unresolved(secret: SecretStr) -> bool:
    return secret.get_secret_value().startswith("@Microsoft.KeyVault(")


def unresolved_secrets(section: Section, name: str) -> Iterator[str]:
    """The full names of such settings in the section called `name`."""
    for key, value in section:
        if isinstance(value, Section):
            yield from unresolved_secrets(value, f"{name}.{key}")
        elif isinstance(value, SecretStr) and is_unresolved(value):
            yield f"{name}.{key}"
