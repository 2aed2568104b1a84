"""Answers from files instead of calls."""

from collections import deque
from collections.abc import Iterable
from pathlib import Path

from charset_normalizer import from_bytes

from phases.analyze.model.protocol import Question
from shared.contracts.analysis import SavedReply, Usage
from shared.faults import BadInput, ServiceFault
from shared.input_limits import MB, REPLY_BYTES

MODEL_NAME = "reply file"


class ReplyFiles:
    """Gives its files in order, at no cost."""

    def __init__(self, paths: Iterable[Path | str]) -> None:
        self._texts = deque(read_reply_file(Path(path)) for path in paths)

    @property
    def unused(self) -> tuple[str, ...]:
        return tuple(self._texts)

    def answer(self, question: Question) -> SavedReply:
        if not self._texts:
            raise ServiceFault(
                "every reply file has been used: give one more --reply for this round",
                needs_person=True,
            )
        return SavedReply(
            attempt=question.attempt,
            model=MODEL_NAME,
            stop="complete",
            text=self._texts.popleft(),
            usage=Usage(),
        )


def read_reply_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(REPLY_BYTES + 1)
    except OSError as error:
        raise BadInput(f"the reply file {path} cannot be read: {error.strerror}") from error
    if len(data) > REPLY_BYTES:
        raise BadInput(f"the reply file {path} is over the limit of {REPLY_BYTES // MB} MB")
    # A guessed code page would put wrong characters into source code.
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16"], threshold=float("inf")).best()
    if text is None:
        raise BadInput(f"the reply file {path} is neither UTF-8 nor UTF-16: save it as UTF-8")
    return str(text)
