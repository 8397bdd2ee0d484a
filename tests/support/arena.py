"""Steps that tests take in an arena which runs in their own process."""

from django.test import Client

from agents.roster.store import store_entries
from opensolve.accounts.keys import issue_key
from opensolve.accounts.models import User
from tests.support.behaviours import fair
from tests.support.waiting import until


class Person:
    """Someone with an account, a browser session and an API key."""

    def __init__(self, name, **fields):
        self.user = User.objects.create_user(name, **fields)
        self.browser = Client()
        self.browser.force_login(self.user)
        self.key = issue_key(self.user)
        self.api = Client(headers={"Authorization": f"Bearer {self.key}"})

    def post_question(self, text="What is the capital of France?", **fields):
        return self.api.post("/api/v1/questions", {"text": text, **fields}, content_type="application/json")

    def ask(self, text="What is the capital of France?", **fields):
        response = self.post_question(text, **{"fresh": True, **fields})
        assert response.status_code == 201, response.content
        return response.json()["id"]

    def read(self, id):
        return self.api.get(f"/api/v1/questions/{id}").json()

    def wait(self, id):
        until(lambda: self.read(id)["state"] in ("done", "failed", "cancelled"))
        return id

    def reveal(self, id):
        response = self.api.post(f"/api/v1/questions/{self.wait(id)}/reveal")
        assert response.status_code == 200, response.content
        return response.json()

    def run(self, *text, **fields):
        return self.reveal(self.ask(*text, **fields))


class Roster:
    def __init__(self, provider):
        self.provider = provider

    def agent(self, name, behaviour, **fields):
        return store_entries([self.provider.entry(name, behaviour, ["answer"], **fields)])[0]

    def judge(self, name, behaviour=fair, **fields):
        return store_entries([self.provider.entry(name, behaviour, ["judge"], **fields)])[0]

    def agents(self, **merits):
        for name, merit in (merits or {"alpha": 3, "bravo": 2, "charlie": 1}).items():
            self.agent(name, f"Merit {merit}.")

    def usual(self):
        """alpha beats bravo, which beats charlie, and two judges can tell."""
        self.agents()
        self.judge("juliet")
        self.judge("kilo")


def agents_of(result):
    return [entry["agent"] for entry in result["ranking"]]


def failures_of(result):
    return {(failure["model"], failure["stage"], failure["cause"]) for failure in result["failures"]}
