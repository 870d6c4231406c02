"""A stand-in sign-in provider on loopback. It speaks OpenID Connect, and GitHub's API under its own paths."""

import base64
import hashlib
import html
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

CLIENT_ID, CLIENT_SECRET = "gateway", "stand-in-secret"
PAGE = """<!doctype html><title>Stand-in provider</title><h1>Stand-in provider</h1>
<a href="{allow}">Allow</a> <a href="{deny}">Deny</a>"""


class IdentityProvider(ThreadingHTTPServer):
    """Whoever was last given to `sign_in_as` is the person at its consent page."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.codes, self.tokens, self.person, self.is_down = {}, {}, None, False
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def sign_in_as(self, email, verified=True, id=None, others=()):
        """`verified=None` leaves the claim out. `others` are more (address, verified) pairs, for GitHub."""
        self.person = {"id": id or secrets.token_hex(8), "emails": [(email, verified), *others]}
        return self.person["id"]

    def settings(self, *providers):
        env = {"TOLLBRIDGE_OIDC_NAME": "Acme ID"}
        for name in providers:
            env |= {
                f"TOLLBRIDGE_{name}_CLIENT_ID": CLIENT_ID,
                f"TOLLBRIDGE_{name}_CLIENT_SECRET": CLIENT_SECRET,
            }
            env[f"TOLLBRIDGE_{name}_URL"] = self.url
        return env


def claims(person):
    email, verified = person["emails"][0]
    verification = {} if verified is None else {"email_verified": verified}
    return {"sub": person["id"], "email": email, "name": "Test Person"} | verification


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        person = server.tokens.get(self.headers.get("authorization", "").partition(" ")[2])
        if server.is_down:
            self.reply({}, 503)
        elif url.path == "/.well-known/openid-configuration":
            paths = {"authorization_endpoint": "/authorize", "token_endpoint": "/token", "issuer": ""}
            paths |= {"userinfo_endpoint": "/userinfo", "jwks_uri": "/keys"}
            self.reply({name: server.url + path for name, path in paths.items()})
        elif url.path == "/keys":
            key = jwt.algorithms.ECAlgorithm.to_jwk(server.key.public_key(), as_dict=True)
            self.reply({"keys": [key | {"kid": "only", "alg": "ES256"}]})
        elif url.path.endswith("/authorize"):
            self.ask(dict(parse_qsl(url.query)))
        elif not person:
            self.reply({}, 401)
        elif url.path == "/userinfo":
            self.reply(claims(person))
        elif url.path == "/api/v3/user":
            self.reply({"id": person["id"], "login": "test-person", "email": person["emails"][0][0]})
        else:
            listed = enumerate(person["emails"])
            self.reply([{"email": email, "verified": ok, "primary": n == 0} for n, (email, ok) in listed])

    def ask(self, query):
        code = secrets.token_hex(8)
        self.server.codes[code] = (self.server.person, query)

        def link(**answer):
            return html.escape(f"{query['redirect_uri']}?{urlencode(answer | {'state': query['state']})}")

        self.reply(PAGE.format(allow=link(code=code), deny=link(error="access_denied")))

    def do_POST(self):
        server = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))
        person, asked = server.codes.pop(form["code"], (None, {}))
        proof = base64.urlsafe_b64encode(hashlib.sha256(form.get("code_verifier", "").encode()).digest())
        given = (form["client_id"], form["client_secret"], form["redirect_uri"], proof.decode().rstrip("="))
        if given != (CLIENT_ID, CLIENT_SECRET, asked.get("redirect_uri"), asked.get("code_challenge")):
            return self.reply({"error": "invalid_grant"}, 400)
        token = secrets.token_hex(8)
        server.tokens[token] = person
        identity = claims(person) | {"iss": server.url, "aud": CLIENT_ID, "exp": int(time.time()) + 300}
        signed = jwt.encode(identity, server.key, "ES256", {"kid": "only"})
        return self.reply({"access_token": token, "token_type": "Bearer", "id_token": signed})

    def reply(self, body, status=200):
        is_page = isinstance(body, str)
        self.send_response(status)
        self.send_header("content-type", "text/html" if is_page else "application/json")
        self.end_headers()
        self.wfile.write((body if is_page else json.dumps(body)).encode())

    def log_message(self, *_):
        pass
