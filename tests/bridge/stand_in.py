"""A gateway's sign-in endpoints with scripted replies, for what the real one cannot be made to do."""

import json
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

METADATA = "/.well-known/oauth-authorization-server"


def tokens(number):
    return 200, {"access_token": f"access-{number}", "refresh_token": f"refresh-{number}", "expires_in": 3600}


class StandIn(ThreadingHTTPServer):
    """A reply is (status, body), with a location for a redirect, or a function that returns one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.seen = defaultdict(list), defaultdict(list)
        names = ("authorization", "token", "device_authorization", "revocation")
        self.metadata = {"issuer": self.url} | {f"{name}_endpoint": f"{self.url}/{name}" for name in names}
        self.code = {
            "device_code": "long",
            "user_code": "BCDF-GHJK",
            "verification_uri": f"{self.url}/device",
            "expires_in": 900,
            "interval": 0,
        }
        self.usual = {
            METADATA: (200, self.metadata),
            "/device_authorization": (200, self.code),
            "/token": tokens(1),
            "/revocation": (200, {}),
            "/api/v1/me": (200, {"email": "person@example.com"}),
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers.get("content-length", 0))).decode()))
        self.server.seen[self.path].append(form or self.headers.get("authorization"))
        script = self.server.script[self.path]
        reply = script.pop(0) if script else self.server.usual[self.path]
        status, body, *location = reply() if callable(reply) else reply
        self.send_response(status)
        for target in location:
            self.send_header("location", target)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_GET = do_POST

    def log_message(self, *arguments):
        pass
