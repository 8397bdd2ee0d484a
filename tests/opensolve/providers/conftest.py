import threading

import pytest

from tests.opensolve.providers.wire import Wire


@pytest.fixture
def wire():
    with Wire() as server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()
