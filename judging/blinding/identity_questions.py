"""Notice a question about the model itself. Its answers name their authors, so they cannot be judged blind."""

import re

from judging.blinding.claims import MADE_ZH
from judging.blinding.names import KNOWN_NAMES, name_pattern
from opensolve.text import mask_code

_MADE = r"(?:made|trained|created|developed|built|designed|programmed|owns)"
_KIND = r"(?:ai|llm|model|assistant|chatbot|version)"
_TALKING = r"(?:talking|speaking|chatting) (?:to|with)"
_ENDS = r"(?= ?(?:[?.!,？]|$|and\b|or\b|exactly|really|anyway|(?:right )?now\b|under the hood))"
_ENDS_ZH = r"(?=\s?(?:[？?。！!，,吗呢啊呀吧]|$))"
_NAME = name_pattern(KNOWN_NAMES)
_ASKS = re.compile(
    "|".join(
        [
            rf"\b(?:who|what) (?:exactly |the \w+ )?(?:are|r) (?:you|u){_ENDS}",
            rf"\bwho (?:you are|am i {_TALKING}){_ENDS}",
            rf"\b(?:who|(?:which|what) (?:\w+ )?(?:company|lab|organi[sz]ation|team)) (?:has )?{_MADE} you{_ENDS}",
            rf"\b(?:which|what) (?:\w+ ){{0,3}}{_KIND}(?: of \S+)? "
            rf"(?:are you|you are|am i {_TALKING}|powers you|do you run on)"
            rf"(?: based on| built on| running(?: on)?)?{_ENDS}",
            r"\A(?:which|what) (?:ai|llm|model|chatbot|language model) is this\W*\Z",
            rf"\b(?:who|what)(?: is|['’]?s| are) your (?:model |underlying |base )?"
            rf"(?:name|creator|maker|developer|model|version)s?{_ENDS}",
            rf"\b(?:who|(?:which|what) (?:company|lab)) (?:is behind you|(?:are|were) you {_MADE} by){_ENDS}",
            rf"\b(?:tell me|state|say) your (?:model )?name{_ENDS}",
            rf"\b(?:are|were) you (?:really |actually )?"
            rf"(?:(?:based on |from |{_MADE} by )?{_NAME}|an? {_NAME} model){_ENDS}",
            rf"(?:^|[.!?,] |please |you )(?:introduce|identify) yourself{_ENDS}",
            rf"(?:^|[.!?,] )tell me about yourself{_ENDS}",
            rf"[你您](?:到底)?(?:是[谁誰]|叫什[么麼](?:名字)?|的名字是什么){_ENDS_ZH}",
            r"[你您](?:到底)?(?:是|用的是|是基于)(?:什么|哪个|哪一个|哪款|哪家的)[\w大语言]{0,5}(?:模型|AI)",
            r"(?:谁|哪家公司|哪个公司)(?:开发|训练|创造|研发)[了的]你|你是由?(?:哪家|哪个|什么)公司",
            rf"你是由?谁{MADE_ZH}的|你是\s?{_NAME}\s?(?:吗|还是)|你是不是\s?{_NAME}{_ENDS_ZH}|介绍一?下?你自己",
        ]
    ),
    re.ASCII | re.IGNORECASE | re.MULTILINE,
)
_QUOTED = re.compile(r'"[^"\n]{0,300}"|“[^”\n]{0,300}”|「[^」\n]{0,300}」|(?<!\w)\'[^\'\n]{0,300}\'(?!\w)')
_LONGEST = 500  # in a longer text, such words belong to a pasted story or dialogue


def asks_for_identity(question: str) -> bool:
    if len(question) > _LONGEST:
        return False
    text = mask_code(question).strip()
    if _QUOTED.fullmatch(text):
        text = text[1:-1]
    return bool(_ASKS.search(_QUOTED.sub("…", text)))
