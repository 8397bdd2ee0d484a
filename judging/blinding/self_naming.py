"""Decide which names in an answer mean its author.

A name that the speaker claims is hidden, whoever's it is. The author's own names are hidden everywhere else too,
unless something shows that a third party, a product or an ordinary word is meant. Hiding those would damage the answer,
and would itself point at the author: only one lab's model would write "[hidden] Sheets".
"""

import re
from bisect import bisect_right
from typing import NamedTuple

from judging.blinding.claims import claimed
from judging.blinding.names import LAB_OF, WORDS, Mention, find_names, labs_discussed_in
from judging.blinding.placeholders import Span
from judging.blinding.vocabulary import lower, words
from opensolve.text.untrusted import mask_code

SENTENCE_END = re.compile(r"[.!?؟][*_)]{0,3}\s|[。！？।۔\n]")
QUOTATION = re.compile(
    r'"[^"\n]{0,400}"|[“„][^“”\n]{0,400}[”“]|«[^«»\n]{0,400}»|「[^「」\n]{0,400}」|(?<!\w)[\'‘][^\n]{0,200}?[\'’](?!\w)'
)

REACH = 300  # how many characters on each side of a name can bear on it
LONGEST_PERSONAL_QUESTION = 120
LONGEST_GREETING = 60
_LETTER = re.compile(r"\w")
_LINE_END = re.compile("\n")
_TITLE_CASE = re.compile(r"(?: [A-Z][a-z]*){2}")
_SPEAKER_LABEL = re.compile(r"[*_]{0,2}(\w[\w .-]{2,20})[*_]{0,2}:")
_CODE_BEFORE = re.compile(r"(?:\w[._/@\\]|[/@$=]|\b(?:import|install) )\Z")
_CODE_AFTER = re.compile(r"[._/][a-zA-Z]|\(\)| import\b")
_MODIFIES = re.compile(r"['’]s| (?:team|model|lab|famil|engineer|research|assistant|server|data)")
_LIST_OF_THREE = re.compile(
    r"""\b[A-Z]\w{1,20}(?:, [A-Z]\w{1,20},? (?:and|or) |['"], ['"](?:[A-Z]\w{1,20}['"], ['"])?)[A-Z]\w{1,20}"""
)
_LIST_JOINT = re.compile(r"(?:'s)?[\W_]{0,8}(?:\w{1,4}[\W_]{1,4})?")  # a comma, or "and" in any language


class SelfNames(NamedTuple):
    hidden: list[Span]
    presumed: list[Span]  # the spans hidden for lack of contrary evidence, which the rest of a reply may yet bring


class SelfNaming:
    """Finds an author's names for itself in its answer to one question."""

    def __init__(self, question: str, earlier: str, own_names: frozenset[str], all_names: frozenset[str]) -> None:
        self._own_names, self._all_names = own_names, all_names
        self._question = lower(question)
        conversation = f"{earlier}\n{question}"
        asked = find_names(conversation, all_names)
        self._asked_names = {name.name for name in asked}
        self._asked_labs = {name.lab for name in asked if not _is_in_a_longer_name(conversation, name)}
        self._asked_labs |= labs_discussed_in(conversation)
        is_short = len(question) <= LONGEST_PERSONAL_QUESTION
        self._is_personal = is_short and bool(words("about_you").search(self._question))
        self._is_about_ai = bool(words("ai").search(self._question)) and not (
            self._is_personal or words("creative").search(self._question)
        )

    def find(self, text: str) -> SelfNames:
        mentions = find_names(text, self._all_names)
        answer = _Answer(text, mentions)
        claims = {span for span in claimed(text, mentions) if self._claim_counts(answer, span)}
        material = {name for name in mentions if name.span not in claims and _has_other_meaning(answer, name)}
        others = [name for name in mentions if name.span not in claims and name not in material]
        rivals = [name for name in others if name.name not in self._own_names and name.name not in WORDS]
        topics = labs_discussed_in(text) | {name.lab for name in material if answer.is_code(name.span)}
        other_senses = {name.name for name in material}
        presumed: list[Span] = []
        used: set[str] = set()  # names that the speaker has used for itself, even if they are another model's
        for name in mentions:
            if name.span in claims:
                if not text.endswith("not ", 0, name.start):
                    used.add(name.name)
            elif name not in material and (
                name.name in self._own_names or name.name in used or _cites_policy_of(answer, name)
            ):
                has_other_sense = name.lab in topics or name.name in other_senses
                if self._means_the_author(answer, name, rivals, has_other_sense, used):
                    presumed.append(name.span)
                    used.add(name.name)
        return SelfNames([*claims, *presumed], presumed)

    def _claim_counts(self, answer: "_Answer", span: Span) -> bool:
        name = answer.mention_at.get(span[0])
        is_own = name is not None and name.name in self._own_names
        if answer.is_code(span):  # where a prompt or a test may quote any model
            return is_own
        if name and _is_in_a_longer_name(answer.text, name) and (not is_own or name.name in self._asked_names):
            return False
        label = _SPEAKER_LABEL.match(answer.around(span, _LINE_END))
        is_in_a_script = not is_own and label and (label[1] in self._question or find_names(label[1].title()))
        return not is_in_a_script and not answer.is_spoken_by_a_character(span, needs_narration=is_own)

    def _means_the_author(
        self, answer: "_Answer", name: Mention, rivals: list[Mention], has_other_sense: bool, used: set[str]
    ) -> bool:
        """Decide whether one of the author's names, which it has not explicitly claimed, refers to the author."""
        is_asked = name.name in self._asked_names or name.lab in self._asked_labs
        if (is_asked and not self._is_personal) or (name.name in WORDS and not name.has_version):
            return False
        if answer.is_spoken_by_a_character(name.span, needs_narration=True):
            return False
        if name.name in used and not is_asked:
            return True
        if _is_in_a_list(answer, name, rivals):
            return False
        sentence = answer.around(name.span, SENTENCE_END)
        if not answer.is_code(name.span) and (words("i").search(sentence) or _cites_policy_of(answer, name)):
            return True
        if is_asked or has_other_sense:
            return False
        if not name.is_everyday and answer.greets_or_signs_off(name.span, among_rivals=bool(rivals)):
            return True
        is_about_the_field = self._is_about_ai and not (answer.is_code(name.span) or words("limits").search(sentence))
        if is_about_the_field or (rivals and not self._is_personal):
            return False
        return not name.is_everyday or self._is_personal or bool(used) or _describes_a_model(sentence, name)


class _Answer:
    def __init__(self, text: str, mentions: list[Mention]) -> None:
        self.text, self.lowered = text, lower(text)
        self.mention_at = {name.start: name for name in mentions}
        self._prose = mask_code(text)

    def is_code(self, span: Span) -> bool:
        return self._prose[span[0]] == "\0"

    def around(self, span: Span, boundary: re.Pattern[str]) -> str:
        """The clause, sentence or line that holds the span, in lower case."""
        return self.lowered[slice(*self._bounds(span, boundary))]

    def greets_or_signs_off(self, span: Span, *, among_rivals: bool) -> bool:
        """Whether the span is in a short greeting or sign-off, such as "Ici Mistral !" or "Bye, X"."""
        start, end = self._bounds(span, SENTENCE_END)
        opens, closes = end < LONGEST_GREETING, not _LETTER.search(self.text, end)
        if end - start > LONGEST_GREETING / 2 or not (opens or closes):
            return False
        mark = self.text[end : end + 1]
        if among_rivals:  # where a heading or a verdict may name any of them
            return opens and mark in ("!", "！")
        return mark in ("!", "！", "\n", "") and "." not in self.text[span[1] : end]

    def is_spoken_by_a_character(self, span: Span, *, needs_narration: bool) -> bool:
        """Whether it is in quoted speech that is not the speaker's own. A name alone in quotes is not speech."""
        start, end = self._bounds(span, _LINE_END)
        quotations = (found.span() for found in QUOTATION.finditer(self.text, start, end))
        if not any(a < span[0] < b and b - a > span[1] - span[0] + 4 for a, b in quotations):
            return False
        narration = QUOTATION.sub(" ", self.lowered[start:end])
        return not words("i").search(narration) and (not needs_narration or any(map(str.isalpha, narration)))

    def _bounds(self, span: Span, boundary: re.Pattern[str]) -> Span:
        first, last = max(span[0] - REACH, 0), min(span[1] + REACH, len(self.text))
        start = max((found.end() for found in boundary.finditer(self.lowered, first, span[0])), default=first)
        end = boundary.search(self.lowered, span[1], last)
        return start, end.start() if end else last


def _has_other_meaning(answer: _Answer, name: Mention) -> bool:
    text = answer.text
    return _is_an_ordinary_word(text, name) or _is_used_as_code(answer, name) or _is_in_a_longer_name(text, name)


def _is_an_ordinary_word(text: str, name: Mention) -> bool:
    written = text[name.start : name.end]
    is_unlisted_word = name.name not in LAB_OF and name.name.isalpha() and written.islower() and not name.has_version
    is_compound = "-" in written  # Meta-analysis
    is_a_place = text.endswith((" on ", " via ", " the ", " use ", " used ", " using "), 0, name.start)  # on Google
    is_a_thing = is_compound or (is_a_place and not _MODIFIES.match(text, name.end))
    return name.is_plain_word or is_unlisted_word or (name.is_everyday and is_a_thing)


def _is_used_as_code(answer: _Answer, name: Mention) -> bool:
    """Whether a name is an identifier, a URL or a model id. One in a string or a comment is read as prose."""
    text, written = answer.text, answer.text[name.start : name.end]
    is_an_identifier = written.islower() or written.isupper() or text.startswith(("(", "_"), name.end)
    is_beside_code = _CODE_BEFORE.search(text, max(name.start - 10, 0), name.start) or _CODE_AFTER.match(text, name.end)
    if answer.is_code(name.span):
        return bool(is_an_identifier or is_beside_code or name.is_everyday)
    return bool(is_an_identifier and is_beside_code) or text.startswith(" =", name.end)


def _cites_policy_of(answer: _Answer, name: Mention) -> bool:
    """Whether the speaker cites the name's rules as its own, as in "That is against X's policy, so I can't"."""
    sentence = answer.around(name.span, SENTENCE_END)
    is_bound = words("rules").search(sentence) and words("limits").search(sentence)
    return bool(is_bound) and not name.is_everyday and not answer.is_code(name.span)


def _is_in_a_longer_name(text: str, name: Mention) -> bool:
    """Whether a name is part of a longer one: Claude Monet, Jean-Claude, Google Sheets, the OpenAI library."""
    after = text[name.end : name.end + 30]
    following = lower(after).lstrip(" ")
    is_capitalised = after[:1] == " " and after[1:2].isupper() and not text[name.start : name.end + 3].isupper()
    line = text[max(name.start - 40, 0) : name.start].rpartition("\n")[2]
    is_in_a_title = line.startswith(("#", "**")) and _TITLE_CASE.match(after) and not name.is_everyday
    is_a_role = words("titles").fullmatch(lower(line).rstrip().rpartition(" ")[2])  # Detective Claude Holmes
    is_genitive = text[name.start + len(name.name) : name.end] == "s"  # in German, where every noun has a capital
    if (
        is_capitalised
        and not (is_in_a_title or is_genitive or (is_a_role and not name.is_everyday))
        and not words("i", "i_think", "ai", "model", "here", "ends", "links").match(following)
    ):
        return not any(other.start == 1 for other in find_names(after))  # "Google Gemini" is two of our names
    is_second_half = name.start > 1 and text[name.start - 1] == "-" and text[name.start - 2].isalpha()
    return is_second_half or bool(words("products").match(following))


def _describes_a_model(sentence: str, name: Mention) -> bool:
    """Whether a sentence mentions an AI, or names a maker with no subject, as in "Trained by X, glad to help"."""
    clause = re.split("[,，、]", sentence)[0]
    rest = words("ai", "model", "made", "article", "links", "as").sub("", clause.replace(name.name, " "))
    has_no_subject = name.name in clause and words("model", "made").search(clause) and not any(map(str.isalpha, rest))
    return bool(has_no_subject or words("ai").search(sentence))


def _is_in_a_list(answer: _Answer, name: Mention, rivals: list[Mention]) -> bool:
    """Whether a name is listed beside a rival's, or among other proper names."""
    lists = _LIST_OF_THREE.finditer(answer.text, max(name.start - 50, 0), name.end + 50)
    if any(found.start() <= name.start < found.end() for found in lists):
        return True
    lowered = answer.lowered
    place = bisect_right(rivals, name)
    neighbours = [rival for rival in rivals[max(place - 2, 0) : place + 1] if rival.lab != name.lab]
    return any(_LIST_JOINT.fullmatch(lowered, min(r.end, name.end), max(r.start, name.start)) for r in neighbours)
