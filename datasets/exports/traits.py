"""What is worked out from a question's text: its language, and its side of the split."""

import hashlib
import re
import unicodedata
from functools import cache
from typing import Any

from scipy.special import softmax

from opensolve.text.screening.personal import PLACEHOLDER
from opensolve.text.untrusted import mask_code

UNDETERMINED = "und"
SURE = 0.8
TEST_PERCENT = 10


def language_of(text: str) -> str:
    """An ISO 639-1 code. Code and placeholders, which are always in English, are not read."""
    prose = PLACEHOLDER.sub("", mask_code(text[:4000])).replace("\0", "")
    model = _identifier()
    # The model's own `classify` multiplies all its features, absent ones too, which took a quarter of an export's time.
    counts = model.instance2fv(prose[:1000].lower())
    chances = softmax(counts[counts > 0] @ model.nb_ptc[counts > 0] + model.nb_pc)
    return str(model.nb_classes[chances.argmax()]) if chances.max() >= SURE else UNDETERMINED


def languages() -> list[str]:
    return [*_identifier().nb_classes, UNDETERMINED]


def split_of(text: str) -> str:
    """Choose a text's split. It is the same on every site, and ignores case, spacing and punctuation."""
    plain = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", PLACEHOLDER.sub("", text)).casefold())
    return "test" if int.from_bytes(hashlib.sha256(plain.encode()).digest()) % 100 < TEST_PERCENT else "train"


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_pickled_model(MODEL_FILE)
