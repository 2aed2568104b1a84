"""Secrets that can be told by the name they are given: `Password=…;`, `"apiKey": "…"`."""

import re
from collections.abc import Iterator
from string import ascii_lowercase, ascii_uppercase

from shared.secrets.spans import Span
from shared.secrets.tokens import PLACEHOLDER

_VALUE_CHARACTERS = 4096
_LOOK_BACK_CHARACTERS = 200

_ASSIGNMENT = re.compile(
    r"(?P<word>pass(?:word|wd|phrase)?|pwd|secret|token|key|sig(?:nature)?|code|cookie"
    r"|credentials?|authorization|session_?id)"
    r"""(?:\\?["']\]?)?(?::[ ]?(?:str|string)(?=[ ]?=))?(?:[ ]\{[ a-z;]{1,30}\})?"""
    r"(?P<sign>[ \t]{0,40}(?:[!=]==?|=>|:=|=|:|%3d)[ \t]{0,40}|(?<=[\"'])(?:,[ ]?|[ ]value=)|>"
    r"|[ ]?(?:\|\||\?\?)[ ]?|\((?=[\"'])|[ ](?=\S))"
)
_NAME_START = re.compile(r"[\w.-]{0,60}\Z", re.ASCII)
_KEY_OWNER = re.compile(
    r"(?:api|access|account|secret|private|shared|signing|encryption|master|subscription|license"
    r"|functions?|instrumentation|client|app|auth|jwt|storage|hmac|aes|admin)[_.-]?\Z"
)
_LONG_KEY = re.compile(r"\A.(?=[A-Za-z+/]*+\d)[A-Za-z0-9+/]{32,}+=*+.\Z")
_OPTION = re.compile(r"--[a-z-]*+\Z")
_SETTER = re.compile(r"(?:set|with)[a-z_]{0,12}\Z")
_NOT_A_CREDENTIAL = re.compile(r"(?:publickey|cancellation|continuation|unexpected|page)[_ ]?\Z")
_QUOTED = re.compile(
    rf"""[@bru]?(?:\\"(?P<escaped>[^"\\\r\n]{{1,{_VALUE_CHARACTERS}}}+)\\"|"""
    rf"""(?P<quote>["'`])(?P<plain>(?:(?!(?P=quote))[^\\\r\n]|\\[^\r\n])"""
    rf"""{{1,{_VALUE_CHARACTERS}}}+)(?P=quote))"""
)
_WORD = re.compile(r"""[^\s"'`;&,<>\\)}]++""")
_TO_SEMICOLON = re.compile(r"""\{[^}\r\n]{1,200}+\}|[^"'`;\\\r\n]{1,200}+(?=;)|[^\s"'`;\\]++""")
_LEADS_A_LIST = re.compile(r"""[^\s"'`;]{1,200}+;[A-Za-z][A-Za-z ]{1,30}+=""")
_TO_LINE_END = re.compile(r"""[^"'`\\\r\n]++""")
# Already hidden, a parameter of a query, or the line and column that end a frame.
_NO_VALUE = re.compile(r"\[redacted|\[Hidden|\*\*\*|[@:]\w++\Z|\?\Z|\d++:\d++\Z")
_SCHEME = re.compile(r"[A-Za-z]{3,20} ")
_EXPRESSION = re.compile(
    r"[A-Za-z_$][\w$.?]*+[(\[]|[(\[{*!]|(?:[A-Za-z_$]++[?!]?\.)++[A-Za-z_]\w*+\Z"
    r"|(?i:none|null|nil|undefined|true|false|await|new|\.\.\.)\Z"
)
_SECRET_WORD = re.compile(r"pass|pw|secret|token|key|credential|auth|cookie|sig", re.IGNORECASE)
_WORDS_ONLY = re.compile(r"[^\d]*+\Z")
_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)

_PASSWORDS = frozenset({"password", "passwd", "passphrase", "pwd", "secret"})
_ONLY_IN_QUERIES = frozenset({"code", "sig", "key"})


def find_named(text: str, *, in_source: bool) -> Iterator[Span]:
    """In source, an unquoted value is nearly always code; in a message it is nearly always data."""
    # str.lower can change the length of other text, and positions must hold in both.
    lowered = text.lower() if text.isascii() else text.translate(_LOWER)
    position = 0
    while match := _ASSIGNMENT.search(lowered, position):
        position = match.end()
        before = lowered[max(0, match.start() - _LOOK_BACK_CHARACTERS) : match.start()]
        quoted = _QUOTED.match(text, position)
        if not _names_a_secret(match, before, quoted):
            continue
        if quoted:
            span = _quoted_value(quoted, match, before)
        else:
            span, position = _bare_value(text, match, before, in_source=in_source)
        if span:
            position = span.end
            yield span


def _names_a_secret(name: re.Match[str], before: str, quoted: re.Match[str] | None) -> bool:
    word, sign, owner = name["word"], name["sign"], before[-20:]
    if sign == " " and not (_OPTION.search(owner) or (quoted and word == "password")):
        return False
    if sign == "(" and not _SETTER.search(owner):
        return False
    if word == "key" and (_KEY_OWNER.search(owner) or (quoted and _LONG_KEY.search(quoted[0]))):
        return True
    if word in _ONLY_IN_QUERIES:
        return owner.endswith(("?", "&", "&amp;", "%26"))
    if word == "pass":
        return not owner[-1:].isalpha()
    return not _NOT_A_CREDENTIAL.search(owner)


def _is_opaque(value: str, shortest: int) -> bool:
    """Unlike a word, a number or a name."""
    if len(value) < shortest or " " in value:
        return False
    capitals = sum(character.isupper() for character in value)
    has_digit = any(character.isdigit() for character in value)
    return has_digit or (len(value) >= 16 and 0.3 < capitals / len(value) < 0.7)


def _inside_string(before: str) -> bool:
    line = before.rpartition("\n")[2]
    return any(line.count(quote) % 2 for quote in "\"'`")


def _quoted_value(quoted: re.Match[str], name: re.Match[str], before: str) -> Span | None:
    group = "plain" if quoted["plain"] else "escaped"
    start, end = quoted.span(group)
    value = quoted[group]
    # In `"password=" + password + ";"` the quote ends a string instead of starting one.
    quote = quoted["quote"]
    if quote and (before.rpartition("\n")[2] + name[0]).count(quote) % 2 and value[0] in " +,);.%":
        return None
    if PLACEHOLDER.search(value) or value.startswith(("[redacted", "http://", "https://", "/")):
        return None
    if name["word"] == "authorization" and (scheme := _SCHEME.match(value)):
        start, value = start + scheme.end(), value[scheme.end() :]
    if name["word"] in _PASSWORDS and "," not in name["sign"]:
        is_label = _WORDS_ONLY.match(value) and name["word"] in value.lower()
        is_secret = len(value.strip("*. ")) >= 3 and not (is_label and _is_label(value))
    else:
        is_secret = _is_opaque(value.replace("; ", ";"), 8)
    return Span(start, end) if is_secret else None


def _is_label(value: str) -> bool:
    """`"Wrong password"` and `"db.password"` name a secret; `"supersecret"` is one."""
    return value.lower() in _PASSWORDS or any(separator in value for separator in " ._:")


def _bare_value(
    text: str, name: re.Match[str], before: str, *, in_source: bool
) -> tuple[Span | None, int]:
    """The secret, if there is one, and how far the text has been read."""
    word, sign, start = name["word"], name["sign"], name.end()
    name_start = _NAME_START.search(before[-60:])
    lead = before[: len(before) - len(name_start[0])] if name_start else before
    is_pair = sign in ("=", "%3d")
    in_list = is_pair and lead.rstrip(" ").endswith((";", "?", "&", '"', "'"))
    if word == "authorization" and (scheme := _SCHEME.match(text, start)):
        start = scheme.end()
    if word == "cookie" and not in_source:
        shape = _TO_LINE_END
    elif is_pair and (lead.rstrip(" ").endswith(";") or _LEADS_A_LIST.match(text, start)):
        shape = _TO_SEMICOLON
    else:
        shape = _WORD
    found = shape.match(text, start)
    if not found or "," in sign or (sign == ">" and not text.startswith("</", found.end())):
        return None, name.end()
    value = found[0]
    is_braced = shape is _TO_SEMICOLON and not in_source and value.startswith("{")
    if (PLACEHOLDER.search(value) and not is_braced) or _NO_VALUE.match(value):
        return None, found.end()
    follower = text[found.end() : found.end() + 1]
    if word == "cookie":
        is_secret = not in_source and "=" in value and sign.strip() == ":"
    elif in_list and (not in_source or _inside_string(before) or lead.endswith(";")):
        is_secret = word in _PASSWORDS or _is_opaque(value, 8) or len(value) >= 16
    elif _is_code(value, follower):
        # A value such as `a?token=…` can hold a name of its own.
        return None, found.end() if len(value) > _LOOK_BACK_CHARACTERS else name.end()
    elif in_source:
        is_setting = not lead.rpartition("\n")[2].strip() and follower in "\r\n" and sign[0] != " "
        is_data = sign == ">" or _inside_string(before) or (is_setting and not value.isdigit())
        is_secret = is_data and _is_opaque(value, 6)
    elif word in _PASSWORDS:
        is_secret = is_pair or sign == ">" or _is_opaque(value, 4)
    else:
        is_secret = _is_opaque(value, 8) or (is_pair and len(value) >= 16)
    return (Span(*found.span()) if is_secret else None), found.end()


def _is_code(value: str, follower: str) -> bool:
    """Such as `form["password"]`, `self.token`, or the argument in `login(password=password)`."""
    is_argument = follower in (",", ")") and value.replace("_", "").isalpha()
    return bool(_EXPRESSION.match(value) or (is_argument and _SECRET_WORD.search(value)))
