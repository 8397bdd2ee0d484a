import threading

from websockets.sync.client import connect

from tests.support.behaviours import fair, held


def fragments_to_the_end(socket):
    fragments = ""
    while 'data-state="done"' not in fragments:
        fragments += socket.recv(60)
    return fragments


def test_each_socket_of_a_live_round_gets_its_own_language(install, provider):
    finish = threading.Event()
    install.load(
        provider.entry("alpha", held(finish, "Nearly there. ", "Merit 2."), ["answer"]),
        provider.entry("bravo", "Merit 1.", ["answer"]),
        provider.entry("juliet", fair, ["judge"]),
    )
    with install.serving() as site, install.api(site) as api:
        id = api.post("/questions", json={"text": "Why?"}).json()["id"]
        address = f"{site.address.replace('http', 'ws')}/q/{id}/live"
        with connect(f"{address}?language=zh-hans") as chinese, connect(f"{address}?language=en") as english:
            # A socket renders the first state itself. The rest is pushed by the worker.
            assert "评审团盲评" in chinese.recv(60)
            assert "Blind jury" in english.recv(60)
            finish.set()
            in_chinese, in_english = fragments_to_the_end(chinese), fragments_to_the_end(english)
    assert "可以揭晓" in in_chinese and "Blind jury" not in in_chinese
    assert "Ready to reveal" in in_english and "评审团" not in in_english
