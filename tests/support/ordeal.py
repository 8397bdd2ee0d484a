"""Run rounds on a real site while its parts are crashed, and then audit it against the models' own record."""

import itertools
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

import httpx
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from tests.support.processes import Install
from tests.support.provider import Provider
from tests.support.services import Postgres, Redis, free_port
from tests.support.unreliable import Unreliable, receipt_in
from tests.support.waiting import until

ROUND_PATIENCE = 300


@dataclass
class Report:
    outcomes: Counter = field(default_factory=Counter)
    calls: Counter = field(default_factory=Counter)  # by fault
    crashes: list = field(default_factory=list)
    stored: int = 0
    repeated_after_kill: int = 0
    resumed_after: list = field(default_factory=list)  # seconds from each kill's restart to its last repeated call
    faults: list = field(default_factory=list)


class Process:
    def __init__(self, start):
        self._start, self._stack = start, ExitStack()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self._stack.close()

    def start(self):
        self._process = self._stack.enter_context(self._start())

    def crash(self):
        self._process.kill()
        self._process.wait()


class Ordeal:
    def __init__(self, folder, *, production, seed=0, down_seconds=3, slack_seconds=1):
        """The slack is the time that a request may take to reach its model, and a reply to be read and stored."""
        self.slack = slack_seconds
        self.folder, self.production, self.down_seconds = folder, production, down_seconds
        self.models, self.port = Unreliable(seed), free_port()
        self.kills = []  # when a process that makes calls was killed, and when it was started again
        self.reveals, self.report = {}, Report()
        self._numbers = itertools.count()

    def run(self, rounds, at_once):
        with self._site() as parts, ThreadPoolExecutor(at_once) as askers:
            asking, crashes = [], [None, *parts.items()]
            for place, crash in enumerate(crashes):  # each has its share of the rounds, so none meets an idle site
                until(lambda: sum(not each.done() for each in asking) <= at_once // 2, ROUND_PATIENCE)
                asking.extend(askers.submit(self._ask_and_watch) for _ in range(place, rounds, len(crashes)))
                if crash:
                    self._crash(*crash)
            for each in asking:
                each.result()
            until(lambda: self._send("GET", f"http://127.0.0.1:{self.port}/healthz").is_success)
        self._audit()
        return self.report

    @contextmanager
    def _site(self):
        """Yields the parts to crash, in order."""
        with ExitStack() as stack:
            install, parts = Install(self.folder, OPENSOLVE_QUESTIONS_PER_HOUR="100000"), {}
            if self.production:
                postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
                install.variables |= {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url}
            install.load(*self.models.entries(stack.enter_context(Provider())))
            if self.production:
                for _ in range(2):
                    worker = stack.enter_context(Process(lambda: install.running("worker", ready="is ready")))
                parts = {"a worker": worker, "Redis": redis, "PostgreSQL": postgres}
            headers = {"Authorization": f"Bearer {install.output('token', 'ada').strip()}"}
            self._api = httpx.Client(base_url=f"http://127.0.0.1:{self.port}/api/v1", headers=headers, timeout=60)
            stack.enter_context(self._api)
            yield parts | {"the site": stack.enter_context(Process(lambda: install.serving(self.port)))}

    def _crash(self, name, part):
        until(lambda: sum(call.ended is None and not call.fault for call in self.models.calls) >= 3)
        part.crash()
        crashed = time.monotonic()
        time.sleep(self.down_seconds)
        if name == ("a worker" if self.production else "the site"):
            self.kills.append((crashed, time.monotonic()))
        part.start()
        self.report.crashes.append(name)

    def _send(self, method, path, body=lambda: None):
        """As a program would: again and again, until the site is back."""

        def attempt():
            with suppress(httpx.TransportError):
                if not (response := self._api.request(method, path, json=body())).is_server_error:
                    return response
            time.sleep(0.5)
            return None

        return until(attempt, ROUND_PATIENCE)

    def _ask_and_watch(self):
        numbers = []  # a new one for each try, since a request whose reply was lost may have been taken

        def question():
            numbers.append(next(self._numbers))
            return {"text": f"Question {numbers[-1]}: why?"}

        id = self._send("POST", "/questions", question).raise_for_status().json()["id"]
        until(lambda: self._sees_the_end(id), ROUND_PATIENCE)
        self.reveals[numbers[-1]] = self._send("POST", f"/questions/{id}/reveal").raise_for_status().json()

    def _sees_the_end(self, id):
        """As a page does: it connects again only when its socket closes."""
        try:
            with connect(f"ws://127.0.0.1:{self.port}/q/{id}/live", proxy=None) as socket:
                while "data-ended" not in socket.recv(ROUND_PATIENCE):
                    pass
            return True
        except (OSError, WebSocketException):
            time.sleep(0.5)
            return False

    def _audit(self):
        report, reveals = self.report, self.reveals.values()
        report.outcomes.update(reveal["outcome"] for reveal in reveals)
        report.calls.update(call.fault or "good" for call in self.models.calls)
        texts = [answer["text"] for reveal in reveals for answer in reveal["ranking"]]
        texts += [ballot["reason"] for reveal in reveals for ballot in reveal["ballots"]]
        stored, report.stored = Counter(map(receipt_in, texts)), len(texts)
        resumed = dict.fromkeys(self.kills, 0)
        for work, calls in self.models.work.items():
            if work[0] not in self.reveals:
                continue
            good = [call for call in calls if not call.fault]
            for call in good[:-1] if good and good[-1] is calls[-1] else good:
                if kill := self._kill_during(call):
                    report.repeated_after_kill += 1
                    resumed[kill] = max(resumed[kill], calls[calls.index(call) + 1].began - kill[1])
                else:
                    report.faults.append(f"repeated: {work}")
            kept = [call for call in calls for _ in range(stored[call.receipt])]
            if kept != ([] if calls[-1].fault else calls[-1:]):
                report.faults.append(f"{'doubled or wrong' if kept else 'lost'}: {work}")
        report.resumed_after = list(resumed.values())
        causes = {failure["cause"] for reveal in reveals for failure in reveal["failures"]}
        unearned = causes - {"rate_limit", "unavailable", "broken_reply"}
        report.faults += [f"a failure that no model caused: {cause}" for cause in unearned]

    def _kill_during(self, call):
        during = (kill for kill in self.kills if call.began - self.slack <= kill[0] <= call.ended + self.slack)
        return next(during, None)
