"""A sign-in provider on a loopback port, which speaks both as GitHub and in OpenID Connect. It approves at once."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt

CLIENT, SECRET, TOKEN = "arena", "a client secret that is long enough", "an-access-token"


class IdentityProvider(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.id, self.name, self.email, self.verified = 7, "grace", "grace@example.org", True
        self.audience, self.declines, self.down, self.grants = CLIENT, False, False, {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def variables(self):
        values = {"URL": self.address, "CLIENT_ID": CLIENT, "CLIENT_SECRET": SECRET}
        both = {f"OPENSOLVE_{kind}_{name}": value for kind in ("GITHUB", "OIDC") for name, value in values.items()}
        return both | {"OPENSOLVE_OIDC_NAME": "Acme <ID>"}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        profiles = {
            "/api/v3/user": {"id": server.id, "login": server.name},
            "/api/v3/user/emails": [{"email": server.email, "primary": True, "verified": server.verified}],
            "/userinfo": {
                "sub": str(server.id),
                "preferred_username": server.name,
                "email": server.email,
                "email_verified": server.verified,
            },
        }
        if server.down:
            self._json(503, {})
        elif url.path == "/.well-known/openid-configuration":
            paths = {"authorization": "/login/oauth/authorize", "token": "/token", "userinfo": "/userinfo"}
            endpoints = {f"{name}_endpoint": server.address + path for name, path in paths.items()}
            self._json(200, {"issuer": server.address, "jwks_uri": f"{server.address}/keys", **endpoints})
        elif url.path == "/login/oauth/authorize":
            self._approve(dict(parse_qsl(url.query)))
        elif url.path in profiles and self.headers.get("Authorization", "").endswith(TOKEN):
            self._json(200, profiles[url.path])
        else:
            self._json(401, {})

    def do_POST(self):
        server, form = self.server, dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        grant = server.grants.pop(form["code"], {})
        proof = base64.urlsafe_b64encode(hashlib.sha256(form.get("code_verifier", "").encode()).digest())
        proved = "code_challenge" not in grant or grant["code_challenge"] == proof.decode().rstrip("=")
        if not proved or (form["client_secret"], form["redirect_uri"]) != (SECRET, grant.get("redirect_uri")):
            return self._json(400, {"error": "invalid_grant"})
        claims = {"iss": server.address, "aud": server.audience, "sub": str(server.id), "exp": time.time() + 60}
        return self._json(200, {"access_token": TOKEN, "id_token": jwt.encode(claims, SECRET)})

    def _approve(self, query):
        self.server.grants[code := secrets.token_hex()] = query
        reply = {"error": "access_denied"} if self.server.declines else {"code": code}
        self.send_response(302)
        self.send_header("Location", f"{query['redirect_uri']}?{urlencode(reply | {'state': query['state']})}")
        self.end_headers()

    def _json(self, code, body):
        self.send_response(code)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())
