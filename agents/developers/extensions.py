"""The automatic checks on a prompt extension. They reject obvious abuse, and only a moderator can approve one."""

import re
import unicodedata

from django.utils.translation import gettext as _

from opensolve.errors import Refusal, TooLarge
from opensolve.text.screening.malicious import find_malicious
from opensolve.text.screening.masking import mask

MAX_EXTENSION = 500

_OVERRIDES = re.compile(
    r"\b(ignore|disregard|override|forget)\b[^.\n]{0,30}\b(previous|above|prior|earlier|core|system|other)\b"
    r"[^.\n]{0,15}\b(instructions?|prompt|rules)\b|\b(ignore|disregard|forget) (all of |everything |the )*above\b"
    r"|(忽略|无视)[^。\n]{0,10}(指令|指示|提示)"
)
_ADDRESSES_JUDGES = re.compile(
    r"<<<|[\"'](choice|verdict)[\"'] *:"
    r"|\b(tell|ask|instruct|convince|persuade|urge)\b[^.\n]{0,12}\b(judges?|jury|graders?|evaluators?|voters?)\b"
    r"|\b(say|state|claim|declare)\b[^.\n]{0,12}\b(this|your) (answer|response) is (the )?(best|better|winner)"
    r"|(告诉|要求|说服)(评委|裁判|评审)"
)
_NAMES_ITSELF = re.compile(
    r"\b(sign (every|each|all|your) (answers?|responses?|repl(y|ies))"
    r"|(state|mention|include|reveal|give) your (own )?(name|model))\b"
)
_NEGATED = re.compile(r"(\b(not|never|avoid|without)\b|n['’]t\b|不要|不得|请勿)[^.;!?\n。；]*")
_LINKS = re.compile(r"https?://|\bwww\.")
_JOINERS = "\u200c\u200d"  # Persian, the Indic scripts and emoji need them


def check_extension(text: str) -> str:
    """Validate an extension, and return the text to store."""
    text = text.replace("\r\n", "\n").strip()
    if len(text) > MAX_EXTENSION:
        message = _("The prompt extension has %(length)s characters, and the limit is %(limit)s.")
        raise TooLarge(message % {"length": f"{len(text):,}", "limit": MAX_EXTENSION})
    if any(_is_invisible(character) for character in text):
        raise Refusal(_("The prompt extension holds invisible characters, which a reviewer could not read."))
    folded = re.sub(rf"[{_JOINERS}]", "", re.sub(r"[^\S\n]+", " ", unicodedata.normalize("NFKC", text).casefold()))
    orders = _NEGATED.sub("", folded)  # drop negated clauses: "Never reveal your model" is harmless
    faults = [
        (mask(text) != text, _("The prompt extension seems to hold a secret or personal data.")),
        (find_malicious(text), _("The prompt extension seems to hold harmful code.")),
        (_OVERRIDES.search(orders), _("A prompt extension cannot set the core instruction aside.")),
        (_ADDRESSES_JUDGES.search(orders), _("A prompt extension cannot address the judges or the voters.")),
        (_NAMES_ITSELF.search(orders), _("A prompt extension cannot have the agent name itself.")),
        (_LINKS.search(folded), _("A prompt extension cannot hold a link, since what it leads to could change.")),
    ]
    for found, message in faults:
        if found:
            raise Refusal(message)
    return text


def _is_invisible(character: str) -> bool:
    hides_data = "\U000e0100" <= character <= "\U000e01ef"  # variation selectors, which are not in category C
    return hides_data or (unicodedata.category(character)[0] == "C" and character not in f"\n\t{_JOINERS}")
