"""Ways for a fake model to behave."""

import json
import re
from functools import cache

from tests.support.provider import Status


def shown(request):
    """The two answers in a judge's prompt, in their displayed order."""
    code = re.search(r"<<<BEGIN QUESTION (\w+)>>>", request.text)[1]
    return [
        re.search(rf"<<<BEGIN ANSWER {letter} {code}>>>\n(.*)\n<<<END ANSWER {letter} {code}>>>", request.text, re.S)[1]
        for letter in "AB"
    ]


def verdict(choice, reason="It is more accurate.", confidence=0.9):
    return json.dumps({"reason": reason, "choice": choice, "confidence": confidence})


def prefers(measure):
    """A judge that picks the answer for which `measure` is higher."""

    def judge(request):
        first, second = map(measure, shown(request))
        return verdict("A" if first > second else "B" if second > first else "tie")

    return judge


def merit(answer):
    """Fake answers state their own merit, as in "Merit 3."."""
    found = re.search(r"Merit (\d+)", answer)
    return int(found[1]) if found else 0


fair = prefers(merit)


def fails(code, message="No.", **headers):
    def fail(request):
        raise Status(code, message, {name.replace("_", "-"): value for name, value in headers.items()})

    return fail


def hangs(request):
    request.closing.wait()
    return ""


def drips(request):
    while not request.closing.wait(0.05):
        yield "x"


def held(gate, before, after):
    """Streams `before`, and then `after` once the gate is set."""

    def reply(request):
        yield before
        while not (gate.wait(0.01) or request.closing.is_set()):
            pass
        yield after

    return reply


def in_turn(*behaviours):
    """One behaviour or text for each request. The last serves all the rest."""

    def reply(request):
        behaviour = behaviours[min(request.number, len(behaviours)) - 1]
        return behaviour(request) if callable(behaviour) else behaviour

    return reply


def examinee(request):
    """Knows the right answer to every exam pair, and judges rounds fairly."""
    right = _exam_answers()
    first, second = shown(request)
    return verdict("A") if (first, second) in right else verdict("B") if (second, first) in right else fair(request)


@cache
def _exam_answers():
    from judging.exams.pairs import built_in_pairs  # which needs Django, as the rest of this file does not

    return {(pair.right, pair.wrong) for pair in built_in_pairs()}
