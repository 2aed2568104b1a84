"""The identity of a bug. It is a stored format: a change gives open incidents a second life."""

import hashlib
import re
from collections import Counter
from functools import lru_cache

from phases.collect.stacks.drafts import short_type
from phases.collect.stacks.libraries import Origin, origin
from shared.contracts.events import Runtime, StackFrame, Trace

_TOP_FRAMES = 3
_TOP_LIBRARY_FRAMES = 8
_TOP_VENDORS = 3
_OVERFLOWS = ("RecursionError", "StackOverflowError", "StackOverflowException", "RangeError")

# Frameworks prescribe these file names, so only the folder tells two such files apart.
_CONVENTIONAL_FILES = (
    *("index", "route", "routes", "router", "controller", "resolvers", "page"),
    *("views", "viewsets", "models", "serializers", "forms", "admin", "signals", "crud"),
)
_DEPLOYMENT_FOLDER = re.compile(
    r"|app|src|dist|build|lib|out|code|srv|www|wwwroot|workspace|task|current|s|\D*+\d\D*+\d(?s:.*)"
)
# A bundler's hash in a script's name. It has both letters and digits, unlike a date or a word.
_CONTENT_HASH = re.compile(
    r"[.-](?=\d*+[A-Za-z])(?=[A-Za-z]*+\d)(?:[\da-f]{8,}+|[\dA-Z]{8})(?=(?:\.\w++)?\.[cm]?js$)"
)
# Only numbers that the runtime's own tools make up: a person's `step_1` is not `step_2`.
_GENERATED_NUMBER = {
    "dotnet": re.compile(r"(?<=^lambda_method)\d++$"),
    "java": re.compile(r"(?:(?<=Accessor)|(?<=\.Proxy))\d++$"),
    "node": re.compile(r"(?<=^_callee)\d++|\$\d++$"),
}
# `com.acme` of a Java package, `Acme` of a .NET namespace.
_VENDOR = re.compile(r"[a-z]{2,3}\.[a-z]\w*+|[^. ]*+")
# V8 quotes the code in these messages. A name with a digit may be a computed key, so an id.
_QUOTED_CODE = re.compile(
    r"Cannot (?:read|set|destructure) propert(?:y|ies of \w++ \(\w++) '([A-Za-z_$]++)'"
    r"|([A-Za-z_$.]++) is not (?:a function|a constructor|defined|iterable)"
)


def fingerprint(service: str, trace: Trace) -> str:
    parts = [service.casefold(), _root_type(trace), *_telling_frames(trace), *_quoted_code(trace)]
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:12]


def _root_type(trace: Trace) -> str:
    root = trace.chain[0]
    if trace.runtime == "node":
        # A cause without frames may be no more than a quotation in a message.
        root = next((thrown for thrown in trace.chain if thrown.frames), root)
    return short_type(root.type)


def _telling_frames(trace: Trace) -> list[str]:
    if trace.runtime is None:
        return []
    frames = [_identify(trace.runtime, frame) for frame in trace.frames]
    if _root_type(trace) in _OVERFLOWS:
        # The stack runs out at any point of the cycle.
        frames = sorted(frame for frame, times in Counter(frames).items() if times > 2) or frames
    distinct = list(dict.fromkeys(frames))

    def top(most_foreign: Origin, count: int) -> list[str]:
        return [name for name, whose in distinct if whose <= most_foreign][:count]

    # An installed package may be the application or a library that it calls: both views count.
    telling = top(Origin.INSTALLED, _TOP_FRAMES) + top(Origin.OWN, _TOP_FRAMES)
    if trace.runtime in ("dotnet", "java"):
        telling += _first_of_each_vendor(top(Origin.OWN, len(distinct)))
    return (
        list(dict.fromkeys(telling))
        or top(Origin.LIBRARY, _TOP_LIBRARY_FRAMES)
        or top(Origin.RUNTIME, _TOP_LIBRARY_FRAMES)
    )


def _first_of_each_vendor(names: list[str]) -> list[str]:
    """No folder marks an unknown library here, so the top frames may all be one's."""
    firsts: dict[str, str] = {}
    for name in names:
        firsts.setdefault(_VENDOR.findall(name)[0], name)
    return list(firsts.values())[:_TOP_VENDORS]


def _quoted_code(trace: Trace) -> list[str]:
    """All that tells a file's anonymous functions apart, once lines are left out."""
    root = trace.chain[0]
    if trace.runtime != "node" or not root.frames or root.frames[0].function:
        return []
    found = _QUOTED_CODE.match(root.message)
    # A compiler renames what holds an import, but not its members.
    return [(found[1] or found[2]).rpartition(".")[2]] if found else []


def _identify(runtime: Runtime, frame: StackFrame) -> tuple[str, Origin]:
    return _identity(runtime, frame.owner, frame.function, frame.local, frame.file, frame.library)


@lru_cache(maxsize=8192)
def _identity(
    runtime: Runtime, owner: str, function: str, local: str, file: str | None, library: bool
) -> tuple[str, Origin]:
    whose = origin(runtime, owner, file)
    if library and whose is Origin.OWN:
        whose = Origin.RUNTIME  # A proxy or bridge, generated in the application's package.
    # .NET and Java always name the type, but not the file. V8 names the receiver, which varies.
    place = owner if runtime in ("dotnet", "java") else _module(file or "")
    names = [place, function, local]
    if runtime == "node" or (whose is Origin.RUNTIME and runtime in _GENERATED_NUMBER):
        names = [_GENERATED_NUMBER[runtime].sub("", name) for name in names]
    return " ".join(names).rstrip(), whose


def _module(file: str) -> str:
    *_, folder, name = ["", *file.partition("?")[0].replace("\\", "/").split("/")]
    stem = _CONTENT_HASH.sub("", name).rpartition(".")[0] or name
    conventional = stem in _CONVENTIONAL_FILES and not _DEPLOYMENT_FOLDER.fullmatch(folder)
    return f"{folder}/{stem}" if conventional or stem == "__init__" else stem
