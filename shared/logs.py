"""One JSON line per event. Fields are ids, counts and codes: never source, messages or secrets."""

import logging

import orjson

logger = logging.getLogger("tracemend")
# Without it, Python prints warnings among the command's own output. A host adds its own handler.
logger.addHandler(logging.NullHandler())


def log(event: str, *, level: int = logging.INFO, **fields: object) -> None:
    line = orjson.dumps({"event": event, **fields}, default=str).decode()
    logger.log(level, "%s", line, extra={"tracemend": {"event": event, **fields}})
