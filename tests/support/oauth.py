"""An OAuth client, and the person who approves it, over real HTTP."""

import secrets
from urllib.parse import parse_qsl, urlsplit

from authlib.oauth2.rfc7636 import create_s256_code_challenge

from tests.support.gateway import Caller, http
from tests.support.session import session_for

REDIRECT = "http://127.0.0.1:49152/callback"


def redirected(reply):
    return dict(parse_qsl(urlsplit(reply.headers["location"]).query))


class SignIn:
    def __init__(self, account):
        self.url, self.browser = account.url, session_for(account.url, account.user)
        self.verifier = secrets.token_urlsafe(40)

    def parameters(self, **changes):
        parameters = {
            "client_id": "tollbridge",
            "response_type": "code",
            "redirect_uri": REDIRECT,
            "state": "the state",
            "code_challenge": create_s256_code_challenge(self.verifier),
            "code_challenge_method": "S256",
        }
        return {name: value for name, value in (parameters | changes).items() if value is not None}

    def authorize(self, answer="allow", **changes):
        return self.browser.post(
            "/oauth/authorize", params=self.parameters(**changes), data={"answer": answer}
        )

    def post(self, path, **fields):
        return http.post(self.url + path, data={"client_id": "tollbridge"} | fields)

    def exchange(self, code, **changes):
        fields = {"code": code, "redirect_uri": REDIRECT, "code_verifier": self.verifier} | changes
        return self.post("/oauth/token", grant_type="authorization_code", **fields)

    def tokens(self, **changes):
        return self.exchange(redirected(self.authorize(**changes))["code"]).raise_for_status().json()

    def refresh(self, tokens):
        return self.post("/oauth/token", grant_type="refresh_token", refresh_token=tokens["refresh_token"])

    def caller(self, tokens):
        return Caller(self.url, tokens["access_token"])

    def works(self, tokens):
        statuses = {
            self.caller(tokens).request("GET", path).status_code for path in ("/v1/models", "/api/v1/me")
        }
        assert statuses in ({200}, {401})
        return statuses == {200}

    def start_device(self, **fields):
        return self.post("/oauth/device", **fields).raise_for_status().json()

    def enter(self, user_code, **answer):
        return self.browser.post("/device", data={"user_code": user_code} | answer)

    def poll(self, started):
        grant = "urn:ietf:params:oauth:grant-type:device_code"
        return self.post("/oauth/token", grant_type=grant, device_code=started["device_code"])
