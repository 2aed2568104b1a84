"""The two ways in which work can stop. Outcomes, such as a declined fix, are values instead."""

from shared.contracts.messages import Fault


class BadInput(Exception):
    """The user's input or settings are wrong; the message says how to mend them."""


class ServiceFault(Exception):
    """An outside service failed. The message holds no secret."""

    def __init__(
        self, cause: str, *, retry_after_seconds: float | None = None, needs_person: bool = False
    ) -> None:
        super().__init__(cause)
        self.fault = Fault(
            cause=cause, retry_after_seconds=retry_after_seconds, needs_person=needs_person
        )
