"""Model-written answers, addressed to whichever ids a prompt gives its regions and incidents."""

import re

_REGION = re.compile(
    r"^Editable (\w+):\n<[^\n]+\nfile: ([^\n]+)\n[^\n]*REGION: [^\n]*\[([^\]\n]+)\]\n(.*?)^</data-",
    re.MULTILINE | re.DOTALL,
)
_INCIDENT = re.compile(r"^# Incident (\w+) .*\n.*\nexception: (\S+)", re.MULTILINE)


def incidents_of(prompt):
    """Fingerprints, by the last part of the exception's type."""
    return {kind.rpartition(".")[2]: fingerprint for fingerprint, kind in _INCIDENT.findall(prompt)}


def edit(prompt, path, original, replacement):
    (region,) = (
        id for _, file, id, text in _REGION.findall(prompt) if file == path and original in text
    )
    return {"region": region, "original": original, "replacement": replacement}


def new_import(prompt, path, statement):
    ((region, text),) = (
        (id, text)
        for kind, file, id, text in _REGION.findall(prompt)
        if (kind, file) == ("imports", path)
    )
    present = re.findall(r"^ *\d+\| ?(.*)", text, re.MULTILINE)
    return {"region": region, "original": None, "replacement": "\n".join([*present, statement])}


def fix(fingerprint, edits, title="Handle the failing input", root_cause="An input is unhandled."):
    words = {"title": title, "root_cause": root_cause, "explanation": "It is now handled."}
    return {"incidents": [fingerprint], "edits": edits, "confidence": "high", **words}
