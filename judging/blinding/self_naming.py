"""Hide the names in a model's statements about itself, and leave every other mention alone."""

import re
from collections.abc import Iterator

from judging.blinding.names import name_pattern

HIDDEN = "[hidden]"
Span = tuple[int, int]

_FLAGS = re.ASCII | re.IGNORECASE | re.MULTILINE
_MARK = r"[*_`\"“”「」]{0,3}"  # emphasis or quotes around a name
_START = r"(?:^|(?<=[.!?,:] ))[ >#/*_(]{0,6}"
_I_AM = r"\bI(?:\s+am|['’]m)(?:\s+(?:actually|just|really|only|also))?"
_PROPER = r"(?-i:[A-Z][\w-]{1,30}(?:\.\w{1,10})?(?: [A-Z0-9][\w-]{1,30}(?:\.\w{1,10})?){0,3})"
_MADE = r"(?:made|trained|created|developed|built|designed|(?:fine-)?tuned|programmed|powered|produced)"
_MADE_ZH = "(?:开发|研发|训练|创建|创造|打造|推出|研制)"
_NAME_ENDS = rf"(?={_MARK} ?(?:[^\w ]|$)|{_MARK} (?:and|but|so|from|by|here|an?|the|your|version|model|de|von|y|et|und|{_MADE})\b)"
_INTRODUCES = (
    rf"(?:{_I_AM}(?: called| named| known as)?|\bI go by|\bmy name(?: is|['’]s)|\bcall me|\bI,"
    r"|\byou(?: are|['’]re) (?:chatting|talking|speaking) (?:with|to)"
    r"|\bje suis|\bje m['’]appelle|\bich bin|\bich heiße|\bsoy|\bme llamo|\bsou o|\bsono|[Мм]еня зовут|私は|저는)"
)
_AI_NOUN = (
    r"(?:LLM|chatbot|language model|(?:AI|virtual|digital|helpful) (?:model|assistant|system)"
    rf"|(?:AI|artificial intelligence|model|assistant)(?=,? (?:that was |which was )?(?:{_MADE}|from|by|called|named))"
    r"|AI(?=[,.]))\b"
)
_AN_AI = rf"(?:an?|the|your|one of) [^.,!?\n]{{0,50}}?\b{_AI_NOUN}"
_CLAUSE_END = re.compile(
    r"[.!?](?:\s|$)|[;:。！？；\n]|,? (?:but|so|and) I\b|, (?:I|but|so|and)\b|，(?:我|但|可以|很高兴)|$", re.ASCII
)
_MAKER = re.compile(
    rf"(?:{_MADE}(?: \w+){{0,2}}? (?:by|at)(?: the)?(?: \w+ at)?|called|named)\s+{_MARK}({_PROPER})"
    rf"|由\s?([^，。！？\n]{{2,24}}?)\s?(?:独立|自主)?{_MADE_ZH}",
    _FLAGS,
)
_PART_OF_LONGER_NAME = re.compile(r" [A-Z][a-z]")  # Google Sheets, Claude Monet


class SelfNaming:
    def __init__(self, names: frozenset[str]) -> None:
        name = name_pattern(names)
        named = rf"{_MARK}({name})"
        self.name = re.compile(name, _FLAGS)
        # Each starts a statement about oneself. Its group, if it has one, is a name.
        claims = [
            rf"{_INTRODUCES}\s*{named}{_NAME_ENDS}",
            rf"{_INTRODUCES}\s+{_MARK}({_PROPER}){_MARK}, {_AN_AI}",
            rf"(?:{_I_AM}|{_START}(?:as|being))\s+{_AN_AI}",
            rf"(?:{_I_AM}|{_START}as)\s+(?:an?|the|a version of) {named}{_MARK}(?: (?:model|assistant)|[,.] |\.$)",
            rf"(?<!such )\bas {_AN_AI}(?=[^.!?\n]{{0,80}}, I\b)",
            rf"{_START}(?:speaking )?as {named}{_MARK}(?:,| \(|['’]s (?:AI|model|assistant))",
            rf"(?:{_I_AM}|\bI was|\bI(?: have|['’]ve) been) (?:\w+ ){{0,2}}?(?:{_MADE}|based)"
            rf"(?: \w+){{0,2}}? (?:by|at|on)(?: the)?(?: \w+ at)?\s+{named}",
            rf"{named}{_MARK},? (?:who |which |the company that )?{_MADE} me\b",
            rf"\bmy (?:creator|maker|developer|trainer|underlying model|model|training)s?"
            rf"(?:,| is| are| at| by| from) {named}",
            rf"{_START}(?:this is |it['’]s )?{named}{_MARK} (?:here|speaking)[,.!:]",
            rf"{_START}(?:hi|hello|hey)[,!] this is {named}{_NAME_ENDS}",
            rf"(?:^ ?(?:[—–~]|--){{1,2}} ?|\b(?:regards|sincerely|cheers|best|yours|thanks),\s{{1,3}}){named}{_NAME_ENDS}",
            rf"(?:^[ >#/*_(]{{0,6}}|\bthis (?:answer|response|reply) (?:was|is) )"
            rf"(?:generated|written|answered|provided) by {named}",
            rf"(?:我(?:就?是|叫|的名字[是叫])|[作身]为)\s?{named}(?={_MARK}\s?(?:[，。！、（,.!(]|$|大?模型|助手))",
            r"(?:我是|[作身]为)[^，。！？\n]{0,40}?(?:模型|助手|人工智能|AI(?=[，。]))",
            rf"我是?由\s?{named}[^，。！？\n]{{0,20}}?{_MADE_ZH}",
            rf"我的(?:开发者|创造者|开发公司|底层模型)是\s?{named}",
        ]
        self._claims = [re.compile(claim, _FLAGS) for claim in claims]

    def spans(self, text: str, question: str) -> list[Span]:
        """Where the names to hide are. Once claimed, a name stays hidden, unless the question is about it."""
        claimed = sorted(self.claimed(text))
        since: dict[str, int] = {}
        for start, end in claimed:
            since.setdefault(text[start:end].lower(), start)
        asked = question.lower()
        since = {name: start for name, start in since.items() if name not in asked}
        if not since:
            return claimed
        later = self._standalone_names(text, 0, len(text))
        return claimed + [(start, end) for start, end in later if since.get(text[start:end].lower(), end) < start]

    def claimed(self, text: str) -> Iterator[Span]:
        for pattern in self._claims:
            for claim in pattern.finditer(text):
                if pattern.groups:
                    yield claim.span(1)
                clause_end = _CLAUSE_END.search(text, claim.end(), claim.end() + 200)
                end = clause_end.start() if clause_end else claim.end()
                yield from self._standalone_names(text, claim.start(), end)
                for maker in _MAKER.finditer(text, claim.start(), end):
                    yield maker.span(maker.lastindex or 0)

    def _standalone_names(self, text: str, start: int, end: int) -> Iterator[Span]:
        for name in self.name.finditer(text, start, end):
            if not _PART_OF_LONGER_NAME.match(text, name.end()) or self.name.match(text, name.end() + 1):
                yield name.span()


def hide(text: str, spans: list[Span]) -> str:
    pieces, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], HIDDEN]
        position = max(position, end)
    return "".join(pieces) + text[position:]
