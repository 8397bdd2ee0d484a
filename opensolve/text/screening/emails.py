"""Tell people's email addresses from placeholders, logins and code."""

import re
from collections.abc import Iterator

LETTERS = "A-Za-z0-9À-ÖØ-öø-ɏ"  # not \w, which would take in the Chinese on both sides
_DOMAIN = re.compile(r"@((?:[A-Za-z0-9-]{1,63}\.){1,6}[A-Za-z]{2,24})(?![A-Za-z0-9])")
_NAME_BACKWARDS = re.compile(rf"[{LETTERS}_.%+-]{{0,63}}[{LETTERS}](?!\\)(?:'[OoDd](?![{LETTERS}](?!\\)))?")
# The domains that RFC 2606 and RFC 6761 reserve. Any other may be somebody's.
_RESERVED = re.compile(r"(?:^|\.)example\.(?:com|net|org)$|\.(?:example|test|invalid|localhost)$")
# The logins of code hosts and of service accounts, and the names of SSH's algorithms.
_MACHINE = re.compile(
    r"(?:git|hg)@(?:(?:.*\.)?(?:git\w*|ssh|bitbucket|codeberg|heroku|sr)\..+|hf\.co)|.+\.gserviceaccount\.com"
    r"|.+-.+@(?:openssh\.com|libssh\.org)"
)
# Versions, scaled images, file names, systemd units and matrix products.
_CODE = re.compile(
    r"^(?:v?\d+\.(?:\d|x\b)|\dx\.|(?:self|this|np|torch)\.)(?!(?:.*\.)?(?:com|org|net)$)"
    r"|\.(?:png|jpe?g|gif|svg|webp|avif|bmp|tiff?|ico|pdf|[jt]sx?|json|s?css|html?|xml|csv|txt|log|tgz|gz|ya?ml|conf"
    r"|service|socket|timer|shape|reshape|transpose|weights?|data|values)$"
)
_IN_URL = re.compile(r"://(?:[A-Za-z0-9_.%+-]*:[!-.0-?A-~]*)?\Z")
_REMOTE_PATH_OR_CALL = re.compile(r":[~/]|\(\)")
_REPOSITORY = re.compile(r"[:/]\w")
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
        if before[start:] == "git" and _REPOSITORY.match(text, domain.end()):
            continue
        if _is_real(before[start:].lower(), domain[1].lower()) and not _is_login(before[:start]):
            yield domain.start() - name.end(), domain.end()
            done = domain.end()


def _is_real(name: str, domain: str) -> bool:
    return not (_RESERVED.search(domain) or _MACHINE.fullmatch(f"{name}@{domain}") or _CODE.search(domain))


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
