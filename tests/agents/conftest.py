import ipaddress

import pytest

from tests.support.developers import Hook


@pytest.fixture
def loopback_allowed(settings):
    settings.ALLOWED_NETWORKS = (ipaddress.ip_network("127.0.0.1"),)


@pytest.fixture
def hook():
    with Hook() as server:
        yield server
