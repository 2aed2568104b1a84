from shared.repository.local.repository import LocalRepository

__all__ = ["LocalRepository"]
