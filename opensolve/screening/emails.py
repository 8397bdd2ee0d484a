"""Tell people's email addresses from placeholders, logins and code."""

import re
from collections.abc import Iterator

LETTERS = "A-Za-z0-9À-ÖØ-öø-ɏ"  # not \w, which would take in the Chinese on both sides
_DOMAIN = re.compile(r"@((?:[A-Za-z0-9-]{1,63}\.){1,6}[A-Za-z]{2,24})(?![A-Za-z0-9])")
_NAME_BACKWARDS = re.compile(rf"[{LETTERS}_.%+-]{{0,63}}[{LETTERS}](?!\\)(?:'[OoDd](?![{LETTERS}](?!\\)))?")
_STAND_IN_NAME = re.compile(
    r"git|no-?reply|do-?not-?reply|(?:your|my)[._-]?(?:e?mail|name|user(?:name)?|address|account)\w*|you|user(?:name)?\d?"
    r"|name|e?mail|example|test|foo|someone|somebody|sender|recipient|x{3,}|(?:john|jane)[._]?doe|first(?:name)?\.last\w*"
)
_STAND_IN_DOMAIN = re.compile(
    r"(?:^|\.)(?:example\w*|(?:your|my)?-?(?:domain|company|website|site|server|host(?:name)?)|test|foo|bar|x{3,})\."
    r"|\.(?:example|test|invalid|local|localhost|localdomain|internal|lan)$|\.gserviceaccount\.com$|^openssh\.com$"
)
# Versions, scaled images, file names, systemd units and matrix products.
_CODE = re.compile(
    r"^(?:v?\d+\.(?:\d|x\b)|\dx\.|(?:self|this|np|torch)\.)|\.(?:png|jpe?g|gif|svg|webp|ico|pdf|[jt]sx?|json|css|html?"
    r"|txt|ya?ml|conf|service|socket|timer|shape|weights?|data|values)$"
)
_IN_URL = re.compile(r"://(?:[A-Za-z0-9_.%+-]*:[!-.0-?A-~]*)?\Z")
_REMOTE_PATH_OR_CALL = re.compile(r":[~/]|\(\)")
_LOGINS = {"ssh", "scp", "sftp", "rsync", "mosh", "autossh", "sshfs", "ssh-copy-id"}
_COMMAND_WORD = re.compile(r"[!#-&(-_a-~]+")  # printable ASCII, less quotes
_PATH = re.compile(r"[/~*]|\.\w|^\.$")
_REACH = 160


def email_spans(text: str) -> Iterator[tuple[int, int]]:
    done = 0
    for domain in _DOMAIN.finditer(text):
        before = text[max(done, domain.start() - _REACH) : domain.start()]
        name = _NAME_BACKWARDS.match(before[::-1])
        if not name or _REMOTE_PATH_OR_CALL.match(text, domain.end()):
            continue
        start = len(before) - name.end()
        if _is_real(before[start:].lower(), domain[1].lower()) and not _is_login(before[:start]):
            yield domain.start() - name.end(), domain.end()
            done = domain.end()


def _is_real(name: str, domain: str) -> bool:
    return not (_STAND_IN_NAME.fullmatch(name) or _STAND_IN_DOMAIN.search(domain) or _CODE.search(domain))


def _is_login(before: str) -> bool:
    """Is this a URL's user, or do only options, their values and paths lie between it and a command like ssh?"""
    if _IN_URL.search(before):
        return True
    words = _COMMAND_WORD.findall(before.rpartition("\n")[2])
    for index in reversed(range(len(words))):
        if words[index] in _LOGINS:
            return before[before.rfind(words[index]) :].isascii()
        if not (words[index][0] == "-" or _PATH.search(words[index]) or (index and words[index - 1][0] == "-")):
            break
    return False
