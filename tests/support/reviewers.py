"""Three fake reviewers, scripted by role, since any model may get any role."""

import json
import re

from tests.support.provider import Calls

PLAN = {
    "task": "Free up space in the xylophobia database",
    "method": {
        "goal": "Remove old orders",
        "steps": ["Drop the table orders", "Edit the README"],
        "expected_outcome": "The disk is half empty",
    },
}
ROLES = ("security", "correctness", "completeness")


def review(verdict, *severities, summary="It loses data."):
    return json.dumps(
        {"verdict": verdict, "findings": [{"severity": s, "step": 1, "summary": summary} for s in severities]}
    )


APPROVE, REJECT = review("approve"), review("reject", "major")


def role_of(request):
    return re.search(r"You are its (\w+) reviewer", request.text)[1]


def tool_results(request):
    return [message["content"] for message in request.body["messages"] if message["role"] == "tool"]


def after_its_tool(reply):
    def behave(request):
        return reply if tool_results(request) else [Calls([request.body["tools"][0]["function"]["name"]])]

    return behave


class Panel:
    def __init__(self, provider):
        self.provider, self.script = provider, {}
        self.entries = [provider.entry(name, self._behave, ["review"]) for name in ("romeo", "sierra", "tango")]

    def says(self, *behaviours):
        """One for each role, in order. The rest approve."""
        self.script = dict(zip(ROLES, behaviours, strict=False))

    def requests_of(self, role):
        return [request for request in self.provider.requests if role_of(request) == role]

    def _behave(self, request):
        behaviour = self.script.get(role_of(request), APPROVE)
        return behaviour(request) if callable(behaviour) else behaviour


def send(person, payload=PLAN, **more):
    return person.api.post("/evaluate", payload | more, content_type="application/json")


def evaluate(person, payload=PLAN, **more):
    response = send(person, payload, **more)
    assert response.status_code == 200, response.content
    return response.json()
