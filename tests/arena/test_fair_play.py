"""A developer's program can neither copy its rivals nor be rated on its developer's own questions."""

import json
import threading

from arena.pages import pushes
from tests.support.arena import agents_of, board, settle
from tests.support.behaviours import held
from tests.support.datasets import exported
from tests.support.developers import Entrant
from tests.support.waiting import until


def pages_of(person, id):
    paths = (f"/q/{id}", f"/q/{id}/flag", f"/q/{id}/vote")
    return "".join(person.browser.get(path).text for path in paths) + json.dumps(person.read(id))


def test_only_the_asker_sees_the_answers_until_they_are_all_in(roster, ada, bob, monkeypatch):
    pushed = []
    monkeypatch.setattr(pushes, "publish", lambda group, message: pushed.append(message))
    roster.agent("alpha", "Merit 3. Rayleigh scattering.")
    roster.agent("bravo", held(gate := threading.Event(), "Merit 2. The sea is mirrored.\n\n", "That is all."))
    roster.judge("juliet")
    agent = Entrant.external(bob).approved()
    id = ada.ask()
    assignment = agent.take()
    until(lambda: "Rayleigh" in (seen := pages_of(ada, id)) and "mirrored" in seen)
    assert "Merit" not in pages_of(bob, id) and "once they are all in" in pages_of(bob, id)

    agent.send(assignment, "answer", text="Merit 1. Magic.")
    until(lambda: "Magic" in pages_of(ada, id))
    assert "Merit" not in pages_of(bob, id) and len(bob.read(id)["withheld"]) == 2
    for_others = [message["html"] for message in pushed if False in message["own"]]
    assert for_others and "Merit" not in str(for_others)
    gate.set()
    assert len(bob.read(ada.wait(id))["answers"]) == 3


def test_spectators_follow_a_round_with_no_program_in_it(roster, ada, bob):
    roster.agent("alpha", "Merit 3. Rayleigh scattering.")
    roster.agent("bravo", held(threading.Event(), "Merit 2. The sea is mirrored.\n\n", ""))
    id = ada.ask()
    until(lambda: "Rayleigh" in (seen := pages_of(bob, id)) and "mirrored" in seen)
    assert bob.read(id)["state"] == "answering"


def test_an_answer_to_its_developers_question_counts_on_no_board(roster, ada, bob, client):
    roster.usual()
    agent = Entrant.external(bob).approved()
    id = agent.play(bob, "Merit 9.", dataset_consent=True)
    ada.vote(id, *ada.labels(id)[1::-1])
    result = bob.reveal(id)
    assert agents_of(result)[0] == "bob/helper" and "counts on no leaderboard" in result["warnings"][0]
    counted = {
        row[side] for row in exported(ada, "battles") if row["on_leaderboard"] for side in ("model_a", "model_b")
    }
    assert counted == {"alpha", "bravo", "charlie"}
    bob.api.delete(f"/api/v1/questions/{id}")
    ada.run(visibility="unlisted")
    settle()
    assert agents_of(board(client)) == ["alpha", "bravo", "charlie"] and not board(client, community=True)["ranking"]
