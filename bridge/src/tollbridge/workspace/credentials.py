"""Recognising credentials: by their shape in any text, and among the values of a secret file."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

Span = tuple[int, int]

# Each starts with a literal, which the regex engine finds far faster than one of many alternatives.
_SHAPES = [
    re.compile(prefix + rest, re.ASCII)
    for prefix, rest in (
        ("tb", r"[kar]_[0-9a-f]{48}"),  # the gateway's own
        ("sk-", r"[\w-]{20,}"),  # OpenAI, Anthropic, OpenRouter, DeepSeek
        ("sk_", r"(?:live|test)_\w{16,}"),  # Stripe
        ("rk_", r"(?:live|test)_\w{16,}"),
        ("whsec_", r"[\w+/=]{24,}"),
        ("gh", r"[pousr]_[A-Za-z0-9]{30,}"),
        ("github_pat_", r"\w{30,}"),
        ("glpat-", r"[\w-]{20,}"),
        ("AKIA", r"[A-Z0-9]{16}\b"),
        ("ASIA", r"[A-Z0-9]{16}\b"),
        ("AIza", r"[\w-]{35,}"),
        ("GOCSPX-", r"[\w-]{20,}"),
        ("ya29", r"\.[\w.-]{30,}"),
        ("xox", r"[abeprs]-[\w-]{20,}"),
        ("xapp-", r"\d-[\w-]{20,}"),
        ("https://hooks", r"\.slack\.com/services/[\w/]{30,}"),
        ("npm_", r"[A-Za-z0-9]{36,}"),
        ("pypi-", r"AgE[\w-]{40,}"),
        ("hf_", r"[A-Za-z0-9]{30,}"),
        ("gsk_", r"[A-Za-z0-9]{40,}"),
        ("xai-", r"[A-Za-z0-9]{40,}"),
        ("SG", r"\.[\w-]{20,30}\.[\w-]{40,}"),
        ("dop_v1_", r"[a-f0-9]{64}"),
        ("shpat_", r"[a-f0-9]{32}"),
        ("AGE-SECRET-KEY-", r"[A-Z0-9]{50,}"),
        ("eyJ", r"[\w-]{8,}(?P<jwt>\.eyJ[\w-]{8,}\.[\w-]{16,})?"),  # optional, so a near miss is passed once
    )
]
_URL_PASSWORD = re.compile(r"://[^\s/:@\"']{0,200}:([^\s/@\"']{1,500})@")
_AFTER_LABEL = [
    re.compile(r"(?:secret_access_key|SECRET_ACCESS_KEY|ecretAccessKey)[\"' :=]{1,8}([A-Za-z0-9/+]{40})"),
    re.compile(r"AccountKey=([A-Za-z0-9/+]{40,}=*)"),
    re.compile(r"Bearer ([\w.~+/-]{24,}=*)", re.ASCII),
]
# To its END line or, in output that was cut, as far as it could still be a key.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"((?:(?!-----(?:END|BEGIN) ).){0,20000})(-----END)?",
    re.DOTALL,
)
_KEY_LINE = re.compile(r"(?:\\[rn])|([A-Za-z0-9+/]{16,}=*|[A-Za-z0-9+/]{2,15}=+)")

_SETTING = re.compile(
    r"""(?<![\w.-])([\w.-]{1,100})["']?[ \t]*[=:](?!//)[ \t]*"""
    r"""(?:"((?:[^"\\]|\\.){0,20000})"|'([^']{0,20000})'|([^\s{\[](?:(?!, ?")[^\r\n])*))"""
)
# In .netrc, and inside a connection string.
_PASSWORD = re.compile(r"(?i)\b(password|pwd)(?:[ \t]+|=)([^\s=:;&\"'][^\s;&\"']*)")
_SECRET_NAME = re.compile(r"(?i)secret|token|pass|pwd|key|credential|auth|salt|private|signature|cookie|pin$")
# `TOKEN_URL` and `AUTH_PROVIDER` are about a secret without being one.
_ABOUT_A_SECRET = re.compile(
    r"(?i)(?:url|uri|host|port|path|file|dir|name|user|email|domain|type|provider|method|algorithm|header"
    r"|prefix|enabled|ttl|expiry|expires_in|length|region|issuer|audience|author|label|title|hint|description)$"
)
_PLACEHOLDER = re.compile(
    r"(?i)true|false|yes|no|on|off|null|none|\d{1,3}|pass(?:word)?|secret|postgres|root|admin|test|guest|example"
    r"|change[-_]?(?:me|it)|x+|\*+|\.+|your[-_ ].*|<.*>|\[.*\]|[$%]?\{.*\}|\$\(.*\)|(?-i:\$[A-Z_]+)|%s"
)
_LOCATION = re.compile(r"[a-z][\w+]*://|[.~]{0,2}/|[A-Za-z]:\\")


def credential_spans(text: str) -> Iterator[Span]:
    """Where `text` has something shaped like a credential. No span crosses the end of a line."""
    for shape in _SHAPES:
        for match in shape.finditer(text):
            is_whole = "jwt" not in shape.groupindex or match["jwt"]
            if is_whole and _starts_a_word(text, match.start()) and not _reads_as_words(match[0]):
                yield match.span()
    for match in _URL_PASSWORD.finditer(text):
        if not _PLACEHOLDER.fullmatch(match[1]):
            yield match.span(1)
    for pattern in _AFTER_LABEL:
        yield from (match.span(1) for match in pattern.finditer(text) if not _reads_as_words(match[1]))
    for key in _PRIVATE_KEY.finditer(text):
        for line in _KEY_LINE.finditer(text, *key.span(1)):
            if line[1] and (len(line[1]) >= 60 or (key[2] and _is_key_tail(line[1]))):
                yield line.span(1)


def secret_values(text: str) -> Iterator[tuple[str, str]]:
    """The secrets in a secret file, as (value, name).

    A name comes with a value that could also be an ordinary word: it is a secret only after that name.
    """
    yield from ((text[start:end], "") for start, end in credential_spans(text) if end - start >= 12)
    for match in _URL_PASSWORD.finditer(text):
        yield from _judge("password", match[1])
        yield from _judge("password", unquote(match[1]))
    for match in _PASSWORD.finditer(text):
        yield from _judge(match[1], match[2])
    for match in _SETTING.finditer(text):
        value = match[2] or match[3] or re.split(r"\s#", match[4] or "")[0].rstrip(", \t")
        for line in re.split(r"[\r\n]+|\\n", value):
            yield from _judge(match[1], line.strip())
    for line in map(str.strip, text.splitlines()):
        if line.count(":") >= 4 and re.fullmatch(r"[^\s:=]+:[\d*]+:[^:]+:[^:]+:.+", line):  # .pgpass
            yield from _judge("password", line.split(":", 4)[4])
        elif len(line) >= 16 and re.fullmatch(r"[\w+/.-]+={0,2}", line) and not _reads_as_words(line):
            yield line, ""


def _judge(name: str, value: str) -> Iterator[tuple[str, str]]:
    if not value or value.startswith("-----") or _PLACEHOLDER.fullmatch(value):
        return
    if _LOCATION.match(value) and (" " not in value) and not re.search(r"[+=]$", value):
        # An address is ordinary, but a webhook's or a DSN's has a key in it.
        pieces = re.findall(r"[\w-]{16,}", value)
        yield from ((piece, "") for piece in pieces if not _reads_as_words(piece))
    elif _SECRET_NAME.search(name) and not _ABOUT_A_SECRET.search(name):
        ordinary = len(value) < 6 or (len(value) < 12 and (value.isalpha() or value.isdigit()))
        yield value, name if ordinary else ""
    elif len(value) >= 12 and not _reads_as_words(value):
        yield value, ""
    elif len(value) >= 16:
        yield value, name


def _reads_as_words(value: str) -> bool:
    """True of `eu-west-1`, `gpt-4o-2024-08-06` and `MyAppName`; false of what a generator makes."""
    pieces = re.findall(r"[^\W_]+", value)
    return all(len(piece) <= 3 or _is_word(piece) for piece in pieces)


def _is_word(piece: str) -> bool:
    if piece.isdigit():
        return len(piece) <= 10
    word = piece.rstrip("0123456789")
    if len(piece) - len(word) > 4 or not word.isalpha():
        return False
    humps = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^A-Z]+", word)
    return max(map(len, humps)) < 16 and len(word) >= 3 * len(humps)


def _is_key_tail(line: str) -> bool:
    return line.endswith("=") or not _is_word(line)


def _starts_a_word(text: str, index: int) -> bool:
    before = text[max(0, index - 2) : index]
    return not before[-1:].isalnum() or before in ("\\n", "\\t", "\\r")
