"""Models that often fail, and keep their own record of every call, against which the site's can be checked."""

import random
import re
import threading
import time
from collections import defaultdict
from dataclasses import dataclass

from tests.support.behaviours import merit, shown, verdict
from tests.support.provider import Ending, Status

FAULTS = ("429", "500", "cut", "junk")
AGENTS, JUDGES = ("alpha", "bravo", "charlie", "delta"), ("juliet", "kilo", "lima")


@dataclass
class Served:
    receipt: str  # which its reply quotes
    fault: str | None
    began: float
    ended: float | None = None


def receipt_in(text):
    return re.search(r"Receipt (\d+)", text)[1]


class Unreliable:
    def __init__(self, seed, share=0.12, seconds=1.0):
        self.share, self.seconds = share, seconds
        self.work = defaultdict(list)  # for each answer and ballot, its calls in order
        self._random, self._lock, self._count = random.Random(seed), threading.Lock(), 0

    def entries(self, provider):
        prices = {"input_price": 0.1, "output_price": 0.1}
        return [
            *(provider.entry(name, self._answer, ["answer"], **prices) for name in AGENTS),
            *(provider.entry(name, self._judge, ["judge"], **prices) for name in JUDGES),
        ]

    @property
    def calls(self):
        with self._lock:
            return [call for calls in self.work.values() for call in calls]

    def _answer(self, request):
        question = re.search(r"Question (\d+)", request.text)
        if not question:
            return "ready"  # a health check
        worth = AGENTS.index(request.body["model"].removesuffix("-id"))
        call = self._take(request, int(question[1]))
        return self._stream(call, f"Receipt {call.receipt}. Merit {worth}. " + "It follows from this. " * 10)

    def _judge(self, request):
        first, second = shown(request)
        question = int(re.search(r"Question (\d+)", request.text)[1])
        call = self._take(request, question, receipt_in(first), receipt_in(second))
        return self._stream(call, verdict("A" if merit(first) > merit(second) else "B", f"Receipt {call.receipt}."))

    def _take(self, request, question, *answers):
        with self._lock:
            self._count += 1
            fault = self._random.choice(FAULTS) if self._random.random() < self.share else None
            call = Served(str(self._count), fault, time.monotonic())
            self.work[question, request.body["model"], *answers].append(call)
        if fault in ("429", "500"):
            call.ended = call.began
            raise Status(int(fault), headers={"Retry-After": "1"} if fault == "429" else {})
        return call

    def _stream(self, call, text):
        try:
            if call.fault == "junk":
                yield b"data: <html>\xff\n\n"
            for start in range(0, len(text), size := len(text) // 4 + 1):
                time.sleep(self.seconds / 4)
                yield text[start : start + size]
            if call.fault == "cut":
                yield Ending(None)
        finally:
            call.ended = time.monotonic()
