"""Recognise credentials, while letting placeholders and ordinary code pass."""

import re

_KEYS = {
    "a provider API key": r"sk-[\w-]{32,300}|gsk_\w{40,80}|xai-\w{40,120}|hf_[A-Za-z]{34}\b",
    "a Google API key": r"AIza[\w-]{35}",
    "an AWS access key": r"(?:AKIA|ASIA)[A-Z2-7]{16}\b",
    "a GitHub token": r"gh[pousr]_\w{36}|github_pat_\w{50,100}",
    "a Slack token": r"xox[abprs]-\d[\w-]{20,100}",
    "a Stripe key": r"[sr]k_live_\w{24,120}",
    "an OpenSolve key": r"osk_[\w-]{43}",
}
_WORD_START = r"(?:(?<![\w-])|(?<=\\[nt])|(?<=%20))"  # also after an escape, as in a pasted log
_PATTERNS = {kind: re.compile(rf"{_WORD_START}(?:{pattern})", re.ASCII) for kind, pattern in _KEYS.items()}
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----.{0,200}?[A-Za-z0-9+/]{40}", re.DOTALL)
_URL_PASSWORD = re.compile(r"://[^\s:/@]{0,100}:(?!\d{1,5}[?#])([^\s/@]{8,100})@([\w.-]{1,100})")
# Tutorials and compose files are full of passwords for hosts that nobody else can reach.
_STAND_IN_HOST = re.compile(r"^[^.]*\.?$|^127\.|(?:^|\.)example\.\w+$|^host\.docker\.internal$")
_WORDS = re.compile(r"(?:(?:[A-Z]?[a-z]{1,15}\d{0,2}|[A-Z]{1,15}|\d{1,4})(?:[-_]|$)){2,}")
_PLACEHOLDER = re.compile(r"example|your|placeholder|redacted|changeme|abcdefg|1234567|x{6}|\*{3}|\.{3}", re.IGNORECASE)
_STAND_IN_PASSWORD = re.compile(r"^[$%]|[<{\[]|passw|secret|^\D+$|^\d+$", re.IGNORECASE)


def find_secret(text: str) -> str | None:
    """Name the kind of the first secret in the text, without repeating it."""
    if _PRIVATE_KEY.search(text):
        return "a private key"
    for kind, pattern in _PATTERNS.items():
        if any(_looks_real(key) for key in pattern.findall(text)):
            return kind
    for password, host in _URL_PASSWORD.findall(text):
        if _looks_real(password) and not _STAND_IN_PASSWORD.search(password) and not _STAND_IN_HOST.search(host):
            return "a password in a URL"
    return None


def _looks_real(value: str) -> bool:
    return not _WORDS.fullmatch(value) and not _PLACEHOLDER.search(value) and len(set(value)) >= 7
