"""Find the names that a speaker claims as its own or its maker's, whoever it really is.

A name is claimed when nothing but linking words stands between it and the speaker: "I am | a model | made | by | X".
Any other word breaks the link, as in "I am a fan of X" or "I was built by X, while Y was not".
"""

import re
from collections.abc import Iterator

from judging.blinding.names import Mention
from judging.blinding.placeholders import Span
from judging.blinding.vocabulary import lower, words

LONGEST_CLAIM = 30  # in words
_KINDS = ("ai", "model", "made", "article", "links")
_DESCRIBED = {"article": ("ai", "model"), "ai": ("made",), "model": ("made",)}
_SPACE = re.compile(r"[\s*_`\"“”„«»「」『』\[\]]{0,8}")
_PAUSE = re.compile(r"[,:(（，、：،—–-]")
_FULL_STOP = re.compile(
    r"[*_`\"”»」 ]{0,5}(?:$|[^\w\s'*`\"“„«「『\[,:(（，、：،—–\u0900-\u0963\u0980-\u09ff-])", re.MULTILINE
)
_PROPER_NAME = re.compile(r"[A-Z][\w-]{1,30}(?: [A-Z0-9][\w-]{1,30}){0,3}")
_ADJECTIVES = re.compile(r"[\w' -]{1,40}")
_MAKER_IN_CHINESE = re.compile(r"(?<=由)[^\W\x00-\x7f]{2,12}?(?=独立|自主|开发|研发|训练|開發|研發|訓練)")
_NAMES_IN_A_ROW = re.compile("§+(?: §+)*")
_DASH = re.compile(r"[ *_]{0,3}[—–~-][—–-]?(?<!^-)[ *_]{0,3}")
_EMAIL = re.compile(r" <[\w.§-]{1,40}@")
_CLOSING_WORDS = re.compile(r"[^§,，]{2,30}[,，][*_ ]{0,4}")
_END_OF_SIGNATURE = re.compile(r"(?!.*\n[—–~])[*_\]]{0,3}(?: ?[,(<]|[^\w\n]{0,4}(?:\Z|\n))")


def claimed(text: str, mentions: list[Mention]) -> set[Span]:
    lowered = lower(text)
    names = {mention.start: mention for mention in mentions if not mention.is_plain_word}
    spans = set(_claimed_without_links(lowered, mentions))
    for speaker in words("i_am").finditer(lowered):
        spans.update(_linked_names(text, lowered, speaker.end(), names)[0])
    for maker in words("my_maker").finditer(lowered):
        spans.update(_linked_names(text, lowered, maker.end(), names, after=("made",))[0])
    for role in words("as").finditer(lowered):  # "As X, I think", but not "As X grew"
        linked, end = _linked_names(text, lowered, role.end(), names)
        if words("i", "i_think").match(lowered, end) and "\n" not in text[role.end() : end]:
            spans.update(linked)
    return spans


def _claimed_without_links(lowered: str, mentions: list[Mention]) -> Iterator[Span]:
    """Claims such as "X made me" and "X here!". A signature also claims the rest of its line, such as a URL."""
    letters = list(lowered.replace("§", " "))
    for name in mentions:
        letters[name.start : name.end] = "§" * (name.end - name.start)
    masked = "".join(letters)
    rows = {row.start(): row.end() for row in _NAMES_IN_A_ROW.finditer(masked)}
    claimed_up_to = 0
    for name in mentions:
        if name.start >= claimed_up_to and name.start in rows and not name.is_plain_word:
            end = rows[name.start]
            before, after = masked[max(name.start - 200, 0) : name.start], masked[end : end + 100]
            rest = after.partition("\n")[0]
            opens_a_clause = not before.rstrip("*_ ")[-1:].isalnum()
            if (_is_signed(before) and _END_OF_SIGNATURE.match(after)) or _EMAIL.match(after):
                claimed_up_to = end + len(rest)
            elif words("made_me", *(["here"] if opens_a_clause else [])).match(rest.lstrip("*_ ")):
                claimed_up_to = end
        if name.start < claimed_up_to:
            yield name.span


def _is_signed(before: str) -> bool:
    """Whether a signature comes next: after a dash (but not in a list), "Written by", or "Best wishes,"."""
    *_, above, line = f"\n{before}".split("\n")
    if _DASH.fullmatch(line):
        return not _DASH.match(above)
    opening = re.sub(r"[\W_]+", " ", line).strip()
    return bool(words("signed").fullmatch(opening) or (not line.strip("*_ ") and _CLOSING_WORDS.fullmatch(above)))


def _linked_names(
    text: str, lowered: str, position: int, names: dict[int, Mention], after: tuple[str, ...] = ()
) -> tuple[list[Span], int]:
    """The names that linking words lead to from here, and where those words end."""
    linked: list[Span] = []
    waiting: list[Span] = []  # held until a pause, since "I am Google certified" claims nothing
    unlisted: list[Span] = []  # names that we do not know, which count once the speaker has called itself an AI
    kinds = list(after)
    end = position
    for kind, start, end in _linking_words(text, lowered, position, names):
        if kinds[-1:] == ["unlisted"] and kind == "links" and "ai" not in kinds:
            break  # a person: "I am Sarah from X"
        is_maker = "made" in kinds[-3:] and "pause" not in kinds[-2:]
        if kind == "name":
            (linked if is_maker else waiting).append((start, end))
        elif kind == "unlisted" and (is_maker or kinds in ([], ["pause"]) or text[start - 1] == "由"):
            unlisted.append((start, end))
        elif kind in ("pause", "made"):
            linked += waiting
            waiting = []
        kinds.append(kind)
    return linked + (unlisted if "ai" in kinds[:-1] else []), _skip_space(text, end)


def _linking_words(text: str, lowered: str, position: int, names: dict[int, Mention]) -> Iterator[tuple[str, int, int]]:
    """Yield each word's kind, start and end, until the sentence ends or a word is not a linking word."""
    kind = ""
    for _ in range(LONGEST_CLAIM):
        start = _skip_space(text, position)
        if kind and (_FULL_STOP.match(text, position) or _ends_the_phrase(lowered, start)):
            yield "pause", position, position
            return
        if not (word := _word_at(text, lowered, start, names, kind)):
            return
        kind, position = word
        yield kind, start, position


def _ends_the_phrase(lowered: str, start: int) -> bool:
    ending = words("ends", "i", "i_think").match(lowered, start)
    link = words(*_KINDS).match(lowered, start)
    return ending is not None and (link is None or link.end() < ending.end())


def _word_at(text: str, lowered: str, start: int, names: dict[int, Mention], previous: str) -> tuple[str, int] | None:
    if start in names:
        return "name", names[start].end
    if pause := _PAUSE.match(text, start):
        return "pause", pause.end()
    found = [(kind, word.end()) for kind in _KINDS if (word := words(kind).match(lowered, start))]
    if found:
        return max(found, key=lambda word: word[1])
    # Words of any kind may describe the model: "a very friendly | assistant", "a model | of great size | made by".
    if previous in _DESCRIBED and (adjectives := _ADJECTIVES.match(text, start)):
        noun = words(*_DESCRIBED[previous]).search(lowered, start, adjectives.end())
        end = noun.start() if noun else start
        if end > start and not words("breaks", "i", "i_think").search(lowered, start, end):
            return "links", next((place for place in range(start, end) if place in names), end)
    if proper := _PROPER_NAME.match(text, start) or _MAKER_IN_CHINESE.match(text, start):
        return "unlisted", next((place - 1 for place in range(start + 2, proper.end()) if place in names), proper.end())
    return None


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position
