"""An SMTP server on a loopback port: plain, with STARTTLS, or with implicit TLS."""

import base64
import email
import email.policy
import re
import ssl
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from socketserver import BaseRequestHandler, ThreadingTCPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


class MailServer(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, scheme="smtp", certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.scheme, self.port = scheme, self.server_address[1]
        self.messages, self.logins, self.down = [], [], False
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if certificate:
            self.tls.load_cert_chain(certificate)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def variables(self, site, login=""):
        url = f"{self.scheme}://{login}127.0.0.1:{self.port}"
        return {"OPENSOLVE_EMAIL_URL": url, "OPENSOLVE_EMAIL_FROM": "Arena <arena@example.org>", "OPENSOLVE_URL": site}

    @property
    def text(self):
        return self.messages[-1].get_content()

    @property
    def link(self):
        return re.search(r"http\S+", self.text)[0]


class _Handler(BaseRequestHandler):
    def handle(self):
        with suppress(OSError):
            self._listen(encrypted=self.server.scheme == "smtps")
            self._say("421 Closed for repairs" if self.server.down else "220 Hello")
            while line := self.lines.readline().decode():
                self._obey(*line.split())
        self.request.close()

    def _obey(self, verb, *arguments):
        match verb.upper():
            case "EHLO":
                self._say("250-Hello\r\n250-STARTTLS\r\n250 AUTH PLAIN")
            case "STARTTLS":
                self._say("220 Go on")
                self._listen(encrypted=True)
            case "AUTH":
                _, name, password = base64.b64decode(arguments[1]).decode().split("\0")
                self.server.logins.append((name, password, isinstance(self.request, ssl.SSLSocket)))
                self._say("235 Welcome")
            case "DATA":
                self._say("354 Go on")
                data = b"".join(iter(self.lines.readline, b".\r\n"))
                self.server.messages.append(email.message_from_bytes(data, policy=email.policy.default))
                self._say("250 Taken")
            case other:
                self._say("221 Bye" if other == "QUIT" else "250 Yes")

    def _listen(self, encrypted):
        if encrypted:
            self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        self.lines = self.request.makefile("rb")

    def _say(self, reply):
        self.request.sendall(f"{reply}\r\n".encode())


def write_certificate(path):
    """A key and its self-signed certificate for 127.0.0.1, in one file."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=Test")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(secret + certificate.public_bytes(pem))
    return path
