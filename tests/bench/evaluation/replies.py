"""Answers the product's calls from a folder, and leaves there each prompt that has no answer."""

from dataclasses import dataclass, field
from pathlib import Path

from tests.standins.messages import Answer, Status


@dataclass
class ReplyFolder:
    """The responder of a Messages API stand-in, for one case."""

    alias: str
    replies: Path
    prompts: Path
    round: int = 0
    awaited: Path | None = None
    changed: list[str] = field(default_factory=list)
    """Replies that were written for another prompt than the one that the product sends now."""

    def __call__(self, call):
        stem = f"{self.alias}-{self.round}"
        reply, saved = self.replies / f"{stem}.json", self.prompts / f"{stem}.txt"
        prompt = f"{call.system}\n\n{call.prompt}\n"
        if not reply.exists():
            self.prompts.mkdir(parents=True, exist_ok=True)
            saved.write_text(prompt, encoding="utf-8")
            self.awaited = reply
            return Status(400, "no reply has been written for this prompt")
        if saved.exists() and saved.read_text(encoding="utf-8") != prompt:
            self.changed.append(reply.name)
        self.round += 1
        return Answer(reply.read_text(encoding="utf-8-sig"), thinking="")
