"""Tokens, Apps and what each may do."""

import itertools
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

READER = {"contents": "read", "pull_requests": "read", "actions": "read", "statuses": "read"}
WRITER = {"contents": "write", "pull_requests": "write"}
TOKEN_OWNER = "token-owner"


class Refusal(Exception):
    def __init__(self, status, message, *details, headers=None):
        super().__init__(message)
        self.status = status
        self.headers = headers or {}
        self.body = {"message": message, "documentation_url": ""}
        if details:
            self.body["errors"] = [{"code": "custom", "message": text} for text in details]


def covers(permissions, name, level):
    return permissions.get(name) in (("read", "write") if level == "read" else ("write",))


@dataclass(frozen=True)
class Grant:
    login: str
    permissions: dict
    repositories: tuple | None = None
    """None: all."""
    expires: datetime | None = None

    def sees(self, repository):
        return self.repositories is None or repository.name.split("/")[1] in self.repositories

    def require(self, name, level="read"):
        if name != "metadata" and not covers(self.permissions, name, level):
            who = "integration" if self.login.endswith("[bot]") else "personal access token"
            headers = {"X-Accepted-GitHub-Permissions": f"{name}={level}"}
            raise Refusal(403, f"Resource not accessible by {who}", headers=headers)


@cache
def app_key():
    """All Apps share one, as making a key is slow."""
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def app_key_text():
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
    return app_key().private_bytes(pem, form, serialization.NoEncryption()).decode()


class Access:
    def __init__(self, clock):
        self.clock = clock
        self.grants = {}
        self.apps = {}
        self._numbers = itertools.count(1001)

    def new_token(self, permissions):
        assert "checks" not in permissions, "a fine-grained token cannot have Checks"
        token = f"dummy-token-{next(self._numbers)}"
        self.grants[token] = Grant(TOKEN_OWNER, permissions)
        return token

    def new_app(self, permissions, repositories):
        app_id = str(next(self._numbers))
        self.apps[app_id] = Grant(
            f"app-{app_id}[bot]", {"metadata": "read", **permissions}, repositories
        )
        return app_id

    def grant_of(self, token):
        grant = self.grants.get(token)
        if grant is None or (grant.expires and grant.expires <= self.clock()):
            raise Refusal(401, "Bad credentials")
        return grant

    def app_of(self, token):
        try:
            claims = jwt.decode(
                token, app_key().public_key(), ["RS256"], {"require": ["exp", "iat"]}
            )
        except jwt.InvalidTokenError:
            raise Refusal(401, "A JSON web token could not be decoded") from None
        if claims["iss"] not in self.apps:
            raise Refusal(404, "Integration not found")
        return claims["iss"]

    def installation_token(self, app_id, asked):
        app = self.apps[app_id]
        permissions = asked.get("permissions", app.permissions)
        if not all(covers(app.permissions, name, level) for name, level in permissions.items()):
            raise Refusal(422, "The permissions requested are not granted to this installation.")
        token = f"dummy-installation-token-{next(self._numbers)}"
        repositories = tuple(asked.get("repositories", ())) or app.repositories
        expires = self.clock() + timedelta(hours=1)
        self.grants[token] = Grant(app.login, permissions, repositories, expires)
        return {"token": token, "expires_at": expires.isoformat(), "permissions": permissions}
