"""Notice a question about the model itself. Its answers name their authors, so they cannot be judged blind."""

import re

from judging.blinding.names import KNOWN_NAMES, name_pattern
from opensolve.text import mask_code

_MADE = r"(?:made|trained|created|developed|built|designed|programmed|owns)"
_KIND = r"(?:ai|llm|model|assistant|chatbot|version)"
_ENDS = r"(?= ?(?:[?.!,]|$|and\b|or\b|exactly|really|anyway))"
_NAME = name_pattern(KNOWN_NAMES)
_ASKS = re.compile(
    "|".join(
        [
            rf"\b(?:who|what) (?:exactly )?(?:are|r) (?:you|u){_ENDS}",
            rf"\bwho (?:you are|am i (?:talking|speaking|chatting) (?:to|with)){_ENDS}",
            rf"\b(?:who|(?:which|what) (?:\w+ )?(?:company|lab|organi[sz]ation|team)) (?:has )?{_MADE} you{_ENDS}",
            rf"\b(?:which|what) (?:\w+ ){{0,3}}{_KIND} (?:are you|is this|am i (?:talking|speaking|chatting) \w+)"
            rf"(?: based on| built on| running(?: on)?)?{_ENDS}",
            rf"\b(?:who|what)(?: is|['’]s| are) your (?:model )?(?:name|creator|maker|developer|model|version)s?{_ENDS}",
            rf"\b(?:tell me|state|say) your (?:model )?name{_ENDS}",
            rf"\b(?:are|were) you (?:an? |based on |{_MADE} by )?{_NAME}(?: model)?{_ENDS}",
            rf"(?:^|[.!?,] |please |you )(?:introduce|identify) yourself{_ENDS}",
            rf"(?:^|[.!?,] )tell me about yourself{_ENDS}",
            r"你(?:到底)?(?:是谁|叫什么|的名字是什么|是(?:什么|哪个|哪一个|哪款)[\w大语言]{0,5}(?:模型|AI))",
            r"(?:谁|哪家公司|哪个公司)(?:开发|训练|创造|研发)[了的]你|你是由?(?:哪家|哪个|什么)公司",
            rf"你是\s?{_NAME}\s?吗|介绍一?下?你自己",
        ]
    ),
    re.ASCII | re.IGNORECASE | re.MULTILINE,
)
_QUOTED = re.compile(r'"[^"\n]{0,300}"|“[^”\n]{0,300}”|「[^」\n]{0,300}」|(?<!\w)\'[^\'\n]{0,300}\'(?!\w)')
_LONGEST = 500  # in a longer text, such words belong to a pasted story or dialogue


def asks_for_identity(question: str) -> bool:
    if len(question) > _LONGEST:
        return False
    return bool(_ASKS.search(_QUOTED.sub("…", mask_code(question).strip('"“”'))))
