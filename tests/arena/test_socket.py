"""Pushes are lost, and overtake each other. A viewer must still be left with the right page."""

import asyncio
import threading

import pytest
from asgiref.testing import ApplicationCommunicator

from arena.models import Round
from arena.pages import pushes
from opensolve.asgi import application
from opensolve.web.live import publish
from tests.support.behaviours import held
from tests.support.waiting import PATIENCE_SECONDS


def frames_until(last, id, once_connected):
    """What a visitor's socket is sent after its first state, up to the frame that holds `last`."""

    async def watch():
        scope = {"type": "websocket", "path": f"/q/{id}/live", "query_string": b"", "headers": []}
        socket, frames = ApplicationCommunicator(application, scope), []
        await socket.send_input({"type": "websocket.connect"})
        while not frames or not any(last in frame for frame in frames[1:]):
            if text := (await socket.receive_output(PATIENCE_SECONDS)).get("text"):
                frames.append(text)
                if len(frames) == 1:
                    once_connected()
        await socket.send_input({"type": "websocket.disconnect", "code": 1000})
        await socket.wait(PATIENCE_SECONDS)
        return frames[1:]

    return asyncio.run(watch())


@pytest.mark.parametrize("lost", [False, True])
def test_the_finished_cards_arrive_even_if_their_push_is_lost(roster, ada, monkeypatch, lost):
    def unreliable(group, message):
        if not (lost and 'id="cards"' in message["html"]):
            publish(group, message)

    gate = threading.Event()
    monkeypatch.setattr(pushes, "publish", unreliable)
    roster.agent("alpha", held(gate, "Merit ", "2."))
    roster.agent("bravo", held(gate, "Merit ", "1."))
    roster.judge("juliet")
    frames = frames_until('data-state="done"', ada.ask(), gate.set)
    assert [frame.count('class="card answered"') for frame in frames if 'id="cards"' in frame][-1] == 2


def test_cards_that_were_overtaken_by_a_newer_one_are_read_afresh(roster, ada):
    def push():
        for html, ahead in ("newer", 1), ("older", 0):
            audience = {"own": [False], "languages": ["en"]}
            publish(round.group, {"type": "fragment", "html": html, "cards_as_of": round.revision + ahead, **audience})
        publish(round.group, {"type": "fragment", "html": "last", **audience})

    roster.usual()
    id = ada.wait(ada.ask())
    round = Round.objects.get()
    frames = [frame for frame in frames_until("last", id, push) if frame == "older" or 'id="cards"' in frame]
    assert "older" not in frames and frames[-1].count('class="card answered"') == 3
