"""The wordings with which a model starts a statement about itself."""

import re

FLAGS = re.ASCII | re.IGNORECASE | re.MULTILINE
MARK = r"[*_`\"“”「」]{0,3}"  # emphasis or quotes around a name
PROPER = r"(?-i:[A-Z][\w-]{1,30}(?:\.\w{1,10})?(?: [A-Z0-9][\w-]{1,30}(?:\.\w{1,10})?){0,3})"
MADE = r"(?:made|trained|created|developed|built|designed|(?:fine-)?tuned|programmed|powered|produced)"
MADE_ZH = "(?:开发|研发|训练|创建|创造|打造|推出|研制|開發|研發|訓練)"
TEAM = r"(?: the| a)?(?:(?: \w+){1,3}? (?:at|from))?"  # "a team of researchers at"

_START = r"(?:^|(?<=[.!?,:] )|(?<=\bbut ))[ >#/*_(]{0,6}"
_LINE_START = r"^[ >#/*_(]{0,6}"
_I_AM = r"\bI(?:\s{1,3}am|['’]m)(?:\s(?:actually|just|really|only|also|not))?"
_INTRODUCES = (
    rf"(?:{_I_AM}(?: called| named| known as)?|\bI go by|\bmy name(?: is|['’]s)|\bcall me|\bI,"
    r"|\byou(?: are|['’]re) (?:chatting|talking|speaking) (?:with|to)"
    r"|\bje suis|\bje m['’]appelle|\bich bin|\bich heiße|\bsoy|\bme llamo|\bsou o|\bsono|[Мм]еня зовут|私は|저는)"
)
_AI_NOUN = (
    r"(?:LLM|chatbot|language model|(?:AI|virtual|digital|helpful) (?:model|assistant|system)"
    rf"|(?:AI|artificial intelligence|model|assistant)(?=,? (?:that was |which was )?(?:{MADE}|from|by|called|named))"
    r"|AI(?=[,.]))\b"
)
_AN_AI = rf"(?:an?|the|your|one of) [^.,!?\n]{{0,50}}?\b{_AI_NOUN}"
_AN_AI_ZH = r"[^，。！？\n]{0,40}?(?:模型|助手|人工智能|AI(?=[，。]))"
_THEN_I = r"(?=[^.!?\n]{0,80} (?:I|my)\b)"
_NAME_ENDS = (
    rf"(?={MARK} ?(?:[^\w '’]|['’](?!s\b)|$)"
    rf"|{MARK} (?:and|but|so|from|by|here|an?|the|your|version|model|running|de|von|y|et|und|{MADE})\b)"
)

# A claim can show a maker whose name we do not know, so live text is held from here to the end of the sentence.
MAY_START_A_CLAIM = re.compile(
    rf"{_INTRODUCES}|\bI(?: was| run| have been|['’]ve been)|\b(?:as|being) (?:an?|the|your|one of)\b"
    rf"|\bmy \w|\blike me\b|我|[作身][为為]",
    FLAGS,
)


def claim_patterns(name: str) -> list[str]:
    """`name` matches any known name. A pattern's group, if it has one, is a name to hide, and is never optional."""
    return [*_introductions(name), *_origins(name), *_signatures(name), *_chinese(name)]


def _introductions(name: str) -> list[str]:
    named = rf"{MARK}({name})"
    return [
        rf"{_INTRODUCES}\s{{0,3}}{named}(?: {name})?{_NAME_ENDS}",
        rf"{_INTRODUCES}\s{{1,3}}{MARK}({PROPER}){MARK}, {_AN_AI}",
        rf"{_I_AM}\s{{1,3}}{_AN_AI}",
        rf"{_START}(?:as|being) (?=an? ){_AN_AI}(?=,| (?:I|that|from|by|called|named|{MADE})\b)",
        rf"(?<!such )\bas {_AN_AI}{_THEN_I}",
        rf"(?:{_I_AM}|{_START}as) (?:an?|the) {named}{MARK} (?:model|assistant)\b",
        rf"(?:{_I_AM}|{_START}as) {named}{MARK}['’]s (?:{name}|(?:\w+ ){{0,3}}?(?:AI|LLM|model|assistant|chatbot)"
        r"\b(?! of))",
        rf"{_START}(?:speaking )?as {named}{MARK}(?: \(|,? (?:I|my)\b|, (?:an?|the|it|there) )",
        rf"{named}{MARK} is my name\b",
        rf"\b(?:model|assistant|AI)s? like me,? \(?{named}",
    ]


def _origins(name: str) -> list[str]:
    named = rf"{MARK}({name})"
    return [
        rf"(?:{_I_AM}|\bI was|\bI(?: have|['’]ve) been) (?:\w+ ){{0,2}}?"
        rf"(?:{MADE}(?: \w+){{0,2}}? (?:by|at|on)|based on){TEAM}\s{{1,3}}{named}",
        rf"(?:{_I_AM} (?:an? (?:product|version|creation|instance) of|running on)|\bI run on) {named}",
        rf"{_I_AM} (?:part|a member) of (?:the )?{named}{MARK} (?:model )?(?:family|series)",
        rf"{named}{MARK},? (?:who |which |the company that )?(?:has |have )?{MADE} me\b",
        rf"\bmy (?:creator|maker|developer|trainer|underlying model)s?(?:, | is | are | at | from | \(){named}",
        rf"\bmy (?:training|guideline|programming)s? (?:at|by|from) {named}",
    ]


def _signatures(name: str) -> list[str]:
    named = rf"{MARK}({name})"
    return [
        rf"{_START}(?:this is |it['’]s )?{named}{MARK} (?:here|speaking)[,.!:]",
        rf"{_START}(?:hi|hello|hey)[,!] this is {named}{_NAME_ENDS}",
        rf"(?:^ ?(?:[—–~]|--){{1,2}} ?|\b(?:regards|sincerely), "
        rf"|\b(?:regards|sincerely|cheers|best|yours|thanks),\n\n?){named}{_NAME_ENDS}",
        rf"(?:{_LINE_START}|\bthis (?:answer|response|reply) (?:was|is) )"
        rf"(?:generated|written|answered|provided) by {named}(?!(?-i: [A-Z][a-z]))",
    ]


def _chinese(name: str) -> list[str]:
    named = rf"{MARK}({name})"
    ends = rf"(?={MARK}\s?(?:[，。！、（～,.!(~呀啊哦]|$|大?模型|助手))"
    return [
        rf"(?:我(?:就?是|叫|的名字[是叫])|叫我)\s?{named}(?:\s?(?:的|旗下的|{MADE_ZH}的)\s?{MARK}{name})?{ends}",
        rf"我是{_AN_AI_ZH}",
        rf"[作身][为為](?:\s?{name}{MARK}|{_AN_AI_ZH})(?=[^，。！？\n]{{0,20}}，?我(?!们))",
        rf"我是?(?:由|基于)\s?{named}[^，。！？\n]{{0,20}}?{MADE_ZH}",
        rf"{named}{MARK}\s?(?:公司|团队)?{MADE_ZH}了我(?![们的])",
        rf"我的(?:开发者|创造者|开发公司|底层模型)是\s?{named}",
    ]
