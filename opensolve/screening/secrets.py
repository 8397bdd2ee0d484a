"""Recognise credentials, while letting placeholders and ordinary code pass."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

SECRET = "[secret]"  # what a reader sees in place of one

_KEYS = {
    "a provider API key": r"sk-[\w-]{32,300}|gsk_\w{40,80}|xai-\w{40,120}|hf_[A-Za-z]{34}\b|pplx-\w{48}",
    "a Google API key": r"AIza[\w-]{35}",
    "an AWS access key": r"(?:AKIA|ASIA)[A-Z2-7]{16}\b",
    "a GitHub token": r"gh[pousr]_\w{36}|github_pat_\w{50,100}",
    "a Slack token": r"xox[abprs]-\d[\w-]{20,100}",
    "a Stripe key": r"[sr]k_live_\w{24,120}",
    "an OpenSolve key": r"os[ka]_[\w-]{43}",
    "a Google OAuth secret": r"GOCSPX-[\w-]{28}|ya29\.(?:c\.)?[\w-]{50}",
    "a GitLab token": r"glpat-[\w-]{20}",
    "a cloud access key": r"do[opr]_v1_[0-9a-f]{64}|LTAI[A-Za-z0-9]{12,20}\b|AKID[A-Za-z0-9]{32}\b",
}
_WORD_START = r"(?:(?<![\w-])|(?<=\\[nt])|(?<=%20))"  # also after an escape, as in a pasted log
_IS = r"""(?:[\s"'`*\\:=>,(\]：是为]|is\b){1,20}"""
# These have no prefix of their own. Only what comes before a value may decide, or a stream would show it first.
_NAMED = {
    "an AWS secret key": (
        rf"(?:(?i:secret[ _.-]?(?:access[ _.-]?)?key|aws[ _.-]?secret)|AKIA[A-Z2-7]{{16}}){_IS}"
        r"(?![0-9a-f]{40})([A-Za-z0-9+/]{40})(?![\w+/=])"
    ),
    "an Azure key": rf"(?i:account_?key|shared_?access_?key|storage_key){_IS}([A-Za-z0-9+/]{{43,86}}={{1,2}})",
    "a cloud access key": rf"(?i:access[ _-]?key[ _-]?secret){_IS}([A-Za-z0-9]{{30}})\b",
}
_PATTERNS = [
    *((kind, re.compile(rf"{_WORD_START}({key})[\w-]*", re.ASCII)) for kind, key in _KEYS.items()),
    *((kind, re.compile(pattern, re.ASCII)) for kind, pattern in _NAMED.items()),
]
# Most texts hold no word as long as a key, and one pass finds the few places that do.
_LONG_WORD = re.compile(r"[\w+/-]{16}[\w+/=.-]*", re.ASCII)
_NAME_REACH = 60

_ARMOUR = r"[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_GAP = r"""(?:[\s"',>#+]|\\[rn]){1,40}+"""
_PRIVATE_KEY = re.compile(
    rf"-----BEGIN {_ARMOUR}(?:(?!-----END).){{0,200}}?[A-Za-z0-9+/]{{40}}"
    rf"(?:(?:(?!-----).)*+(?P<end>-----END {_ARMOUR})"
    # Without its last line, a key runs for as long as the lines look like a body.
    rf"""|[\w+/=]*+(?:{_GAP}(?:[\w+/=]{{20,}}+|[\w+/=]++(?=[\r\n"'\\]|\Z)))*+)""",
    re.DOTALL | re.ASCII,
)
_STARTED_KEY = re.compile(
    rf"-----BEGIN (?:[A-Z ]{{0,40}}-{{0,4}}|{_ARMOUR}(?: ?[\w+/]*+|[\r\n\\\"'](?:(?!-----END).){{0,240}}+))\Z",
    re.DOTALL | re.ASCII,
)

_USER = r"://[^\s:/@]{0,100}:"
_IN_PASSWORD = r"[!-.0-?A-~]"  # printable ASCII, less / and @
_URL_PASSWORD = re.compile(rf"{_USER}(?!\d{{1,5}}[?#])({_IN_PASSWORD}{{8,100}})@([\w.-]{{1,100}})", re.ASCII)
_STARTED_PASSWORD = re.compile(rf"{_USER}({_IN_PASSWORD}{{0,100}})(?:@[\w.-]{{0,100}})?\Z", re.ASCII)
# Tutorials and compose files are full of passwords for hosts that nobody else can reach.
_STAND_IN_HOST = re.compile(r"^[^.]*\.?$|^127\.|(?:^|\.)example\.\w+$|^host\.docker\.internal$")
_WORDS = re.compile(r"(?:(?:[A-Z]?[a-z]{1,15}\d{0,2}|[A-Z]{1,15}|\d{1,4})(?:[-_]|$)){2,}")
_PLACEHOLDER = re.compile(r"example|your|placeholder|redacted|changeme|abcdefg|1234567|x{6}|\*{3}|\.{3}", re.IGNORECASE)
_STAND_IN_PASSWORD = re.compile(r"^[$%]|[<{\[]|passw|secret|^\D+$|^\d+$", re.IGNORECASE)
_EMULATOR_KEY = "Eby8vdM02xNOcqFl"  # how the key published with Azure's storage emulator starts

KINDS = ("a private key", *(_KEYS | _NAMED), "a password in a URL")


def find_secret(text: str) -> str | None:
    """Name the kind of the first secret in the text, without repeating it."""
    return next((kind for kind, _ in _secrets(text)), None)


def secret_spans(text: str) -> list[Span]:
    """The (start, end) of every secret, in order and not overlapping."""
    spans: list[Span] = []
    for start, end in sorted(span for _, span in _secrets(text)):
        if spans and start < spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def unfinished_secret_start(partial: str) -> int:
    """Where a private key or a URL's password that may not be over yet starts, or else the text's length."""
    starts = [key.start() for key in _PRIVATE_KEY.finditer(partial) if not key["end"]]
    near_end = max(len(partial) - 400, 0)
    if key := _STARTED_KEY.search(partial, near_end):
        starts.append(key.start())
    if password := _STARTED_PASSWORD.search(partial, near_end):
        starts.append(password.start(1))
    return min(starts, default=len(partial))


def _secrets(text: str) -> Iterator[tuple[str, Span]]:
    for key in _PRIVATE_KEY.finditer(text):
        yield "a private key", key.span()
    for start, end in _around_long_words(text):
        for kind, pattern in _PATTERNS:
            for key in pattern.finditer(text, start, end):
                if _looks_real(key[1]) and not key[1].startswith(_EMULATOR_KEY):
                    yield kind, (key.start(1), key.end())
    for url in _URL_PASSWORD.finditer(text):
        password, host = url.groups()
        if _looks_real(password) and not _STAND_IN_PASSWORD.search(password) and not _STAND_IN_HOST.search(host):
            yield "a password in a URL", url.span(1)


def _around_long_words(text: str) -> Iterator[Span]:
    start = end = 0
    for word in _LONG_WORD.finditer(text):
        if word.start() - _NAME_REACH > end:
            yield start, end
            start = word.start() - _NAME_REACH
        end = word.end()
    yield start, end


def _looks_real(value: str) -> bool:
    return not _WORDS.fullmatch(value) and not _PLACEHOLDER.search(value) and len(set(value)) >= 7
