"""Every connection to Redis over TLS checks the server's certificate."""

import shutil
import subprocess
import sys

import pytest

from tests.support.needs import need
from tests.support.processes import Install
from tests.support.services import free_port
from tests.support.waiting import until

pytestmark = pytest.mark.slow

CONNECT = """
import asyncio
from opensolve.cli import set_up_django; set_up_django()
import redis
from channels.layers import get_channel_layer
from django.conf import settings
from opensolve.jobs.broker import app

for connect in (
    lambda: app.connection_for_write().ensure_connection(max_retries=0),
    lambda: asyncio.run(get_channel_layer().group_send("group", {"type": "news"})),
    lambda: redis.Redis.from_url(settings.REDIS_URL).ping(),
):
    try:
        connect()
        print("connected")
    except Exception as error:
        print("refused" if "CERTIFICATE_VERIFY_FAILED" in str(error) else repr(error))
"""


@pytest.fixture
def port(tmp_path):
    """Of a Redis whose certificate, which it signed itself, names only 127.0.0.1."""
    server, port = need(shutil.which("redis-server"), "needs redis-server"), free_port()
    make = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=redis"
    subprocess.run(
        ["openssl", *make.split(), "-addext", "subjectAltName=IP:127.0.0.1"],
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    options = f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no --logfile log"
    files = "--tls-cert-file cert.pem --tls-key-file key.pem"
    with subprocess.Popen([server, *options.split(), *files.split(), "--save", ""], cwd=tmp_path) as process:
        try:
            until(lambda: (tmp_path / "log").exists() and "Ready to accept" in (tmp_path / "log").read_text())
            yield port
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("host", "query", "trusted", "outcome"),
    [
        ("127.0.0.1", "", "", "refused"),
        ("localhost", "", "cert.pem", "refused"),
        ("127.0.0.1", "", "cert.pem", "connected"),
        ("127.0.0.1", "?ssl_ca_certs=cert.pem", "", "connected"),
        ("localhost", "?ssl_ca_certs=cert.pem", "", "refused"),
    ],
)
def test_only_a_trusted_certificate_for_the_right_host_is_accepted(tmp_path, port, host, query, trusted, outcome):
    variables = {"DATABASE_URL": "postgresql://127.0.0.1:1/unused", "REDIS_URL": f"rediss://{host}:{port}/0{query}"}
    install = Install(tmp_path, sys.executable, **variables, **({"SSL_CERT_FILE": trusted} if trusted else {}))
    assert install.output("-c", CONNECT).split() == [outcome] * 3
