from shared.repository.github.probe import Probe
from shared.repository.github.repository import GitHubRepository

__all__ = ["GitHubRepository", "Probe"]
