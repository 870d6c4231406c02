"""Signing in and staying signed in when the gateway or the machine misbehaves."""

import signal
import socket
import stat
import threading
from unittest import mock

import httpx
import pytest

from tests.bridge.stand_in import METADATA, StandIn, tokens
from tests.support.bridge import PATIENCE, finish, has_ended
from tests.support.gateway import http
from tests.support.services import wait_until
from tollbridge.account import browser, browser_flow, device_flow

PENDING = 400, {"error": "authorization_pending"}
DOWN = 503, {"error": "temporarily_unavailable"}


@pytest.fixture
def signed_in(bridge, stand_in):
    assert bridge("login", stand_in.url, "--device").code == 0
    stand_in.seen.clear()
    return bridge


@pytest.fixture
def waits(monkeypatch):
    """The device flow's pauses, which pass at once."""
    waits = []
    monkeypatch.setattr(device_flow, "sleep", mock.AsyncMock(side_effect=waits.append))
    monkeypatch.setattr(device_flow, "time", lambda: sum(waits))
    return waits


@pytest.mark.parametrize(
    ("environment", "reason"),
    [
        ({"SSH_CONNECTION": "x", "DISPLAY": ":0"}, "SSH"),
        ({"WSL_DISTRO_NAME": "x", "BROWSER": "wslview"}, "WSL"),
        ({"REMOTE_CONTAINERS": "true", "BROWSER": "helper"}, "remote editor"),
        ({"container": "podman", "DISPLAY": ":0"}, "container"),
        ({}, "no display"),
        ({"WAYLAND_DISPLAY": "wayland-0"}, None),
        ({"container": "podman", "BROWSER": "chosen"}, None),
    ],
)
def test_where_a_browser_cannot_be_used(monkeypatch, environment, reason):
    monkeypatch.setattr(browser, "CONTAINER_FILES", ())
    monkeypatch.setattr("platform.system", lambda: "Linux")
    with mock.patch.dict("os.environ", environment, clear=True):
        found = browser.why_no_browser()
    assert reason in found if reason else found is None


def test_a_browser_that_fails_to_open_gives_way_to_a_code(bridge, stand_in):
    result = bridge("login", stand_in.url)
    assert result.code == 0
    assert "could not be opened" in result.err
    assert "BCDF-GHJK" in result.err


def test_a_browser_that_never_answers_is_given_up(bridge, stand_in, monkeypatch):
    bridge.env["BROWSER"] = "true"
    monkeypatch.setattr(browser_flow, "WAIT_MINUTES", 0.001)
    assert "did not answer" in bridge("login", stand_in.url).err


def test_the_callback_outlasts_stray_requests_and_shows_an_error_as_text(bridge, stand_in):
    opened = bridge.catch_browser()
    with bridge.process("login", stand_in.url) as process:
        asked = httpx.URL(opened()).params
        uri = httpx.URL(asked["redirect_uri"])
        address = (uri.host, uri.port)
        with socket.create_connection(address), socket.create_connection(address) as garbled:
            garbled.sendall(b"\x16\x03\r\n\r\n")
            assert http.get(uri.join("/favicon.ico")).status_code == 404
            for fields in ({"code": "c"}, {"error": "e", "state": "\u00e9"}, {"state": asked["state"]}):
                assert http.get(uri, params=fields).status_code == 400
            fields = {"error": "odd", "error_description": "<b>\x1b[2J", "state": asked["state"]}
            page = http.get(uri, params=fields, headers={"cookie": "a=" + "b" * 100_000})
            result = finish(process)
    assert "&lt;b&gt;" in page.text
    assert (result.code, result.out, stand_in.seen["/token"]) == (1, "", [])
    assert result.err.endswith("(odd). <b>\\x1b[2J\n")


def test_ctrl_c_ends_the_wait_and_leaves_the_browser_open(bridge, stand_in, tmp_path):
    note, release = tmp_path / "pid", tmp_path / "release"
    note.touch()
    bridge.env["BROWSER"] = f"sh -c 'echo $$ > {note}; until [ -e {release} ]; do sleep 0.1; done' %s"
    try:
        with bridge.process("login", stand_in.url) as process:
            pid = int(wait_until(note.read_text))
            process.send_signal(signal.SIGINT)
            result = finish(process)
        assert (result.code, has_ended(pid)) == (130, False)
        assert "Traceback" not in result.err
    finally:
        release.touch()


def test_polling_slows_down_when_told_to_and_outlasts_an_outage(bridge, stand_in, waits):
    stand_in.code["interval"] = 5
    stand_in.script["/token"] = [PENDING, (400, {"error": "slow_down"}), PENDING, DOWN]
    assert bridge("login", stand_in.url, "--device").code == 0
    assert waits == [5, 5, 10, 10, 15]


@pytest.mark.parametrize(("reply", "told"), [(PENDING, "The code expired"), (DOWN, "answered 503")])
def test_polling_ends_with_the_codes_life(bridge, stand_in, waits, reply, told):
    stand_in.code |= {"interval": 5, "expires_in": 12}
    stand_in.usual["/token"] = reply
    assert told in bridge("login", stand_in.url, "--device").err
    assert sum(waits) == 12


@pytest.mark.parametrize(
    ("url", "told"),
    [
        ("http://gateway.example", "unencrypted"),
        ("ftp://127.0.0.1", "must start with"),
        ("", "must start with"),
        ("127.0.0.1:port", "not a valid URL"),
        ("127.0.0.1:99999", "out of range"),
    ],
)
def test_a_bad_address_is_explained(bridge, url, told):
    result = bridge("login", url)
    assert result.code == 1
    assert told in result.err


@pytest.mark.parametrize("form", [" http://{}/keys/ ", "{}"])
def test_an_address_may_be_a_page_or_a_bare_host(bridge, stand_in, form):
    result = bridge("login", form.format(stand_in.url.removeprefix("http://")), "--device")
    assert result.out == f"Signed in to {stand_in.url} as person@example.com.\n"


@pytest.mark.parametrize(
    ("reply", "told"), [((404, {}), "offers no sign-in"), ((200, []), "did not answer as")]
)
def test_a_server_that_is_no_gateway_is_explained(bridge, stand_in, reply, told):
    stand_in.usual[METADATA] = reply
    assert told in bridge("login", stand_in.url).err


@pytest.mark.parametrize("way", ["metadata", "refresh redirect", "call redirect", "variable"])
def test_credentials_never_reach_another_origin(signed_in, stand_in, way):
    signed_in.change_stored(renew_at=0, expires_at=0)
    with StandIn() as other:
        if way == "metadata":
            stand_in.metadata["token_endpoint"] = f"{other.url}/token"
        elif way == "variable":
            signed_in.env["TOLLBRIDGE_URL"] = other.url
        else:
            path = "/token" if way == "refresh redirect" else "/api/v1/me"
            stand_in.usual[path] = 307, {}, other.url + path
        result = signed_in("whoami")
    assert (result.code, other.seen) == (1, {})
    assert other.url in result.err
    assert signed_in.stored()


def test_each_gateway_has_its_own_sign_in(signed_in, stand_in):
    with StandIn() as other:
        signed_in.env["TOLLBRIDGE_URL"] = stand_in.url
        assert "names another gateway" in signed_in("login", other.url, "--api-key", stdin=b"key").err
        assert signed_in("whoami").code == 0
        del signed_in.env["TOLLBRIDGE_URL"]
        assert other.url in signed_in("whoami").out
        assert f"still signed in to {stand_in.url}" in signed_in("logout").err
    assert other.seen == {"/api/v1/me": ["Bearer key"] * 2}
    assert stand_in.seen == {"/api/v1/me": ["Bearer access-1"]}
    assert signed_in("logout", stand_in.url).code == 0
    assert signed_in.secret_files() == []


@pytest.mark.parametrize("reply", [DOWN, (429, {}), (403, "A proxy's page"), (200, {})])
def test_a_refresh_that_fails_for_another_reason_keeps_the_sign_in(signed_in, stand_in, reply):
    stand_in.script["/token"] = [reply, reply, tokens(2)]
    signed_in.change_stored(renew_at=0)
    assert signed_in("whoami").code == 0
    signed_in.change_stored(expires_at=0)
    assert signed_in("whoami").code == 1
    assert signed_in("whoami").code == 0
    assert stand_in.seen["/api/v1/me"] == ["Bearer access-1", "Bearer access-2"]


def test_a_rejected_token_is_renewed_once(signed_in, stand_in):
    stand_in.usual |= {"/api/v1/me": (401, {}), "/token": tokens(2)}
    assert signed_in("whoami").code == 1
    assert stand_in.seen["/api/v1/me"] == ["Bearer access-1", "Bearer access-2"]


def test_ctrl_c_in_a_refresh_still_stores_the_new_token(signed_in, stand_in):
    interrupted = threading.Event()
    stand_in.usual["/token"] = lambda: interrupted.wait(PATIENCE) and tokens(2)
    signed_in.change_stored(renew_at=0)
    with signed_in.process("whoami") as process:
        wait_until(lambda: stand_in.seen["/token"])
        process.send_signal(signal.SIGINT)
        interrupted.set()
        assert finish(process).code == 130
    assert signed_in.stored()["refresh"] == "refresh-2"


def test_a_killed_bridge_does_not_keep_the_lock(signed_in, stand_in):
    killed = threading.Event()
    stand_in.script[METADATA] = [lambda: killed.wait(PATIENCE) and DOWN]
    signed_in.change_stored(renew_at=0)
    with signed_in.process("whoami"):
        wait_until(lambda: stand_in.seen[METADATA])
    assert signed_in("whoami").code == 0
    killed.set()


def test_a_revocation_that_fails_is_reported(signed_in, stand_in):
    stand_in.usual["/revocation"] = DOWN
    login, logout = signed_in("login", "--device"), signed_in("logout")
    assert (login.code, logout.code, signed_in.secret_files()) == (0, 1, [])
    assert all(f"Revoke it at {stand_in.url}/devices/" in result.err for result in (login, logout))


@pytest.mark.parametrize("backend", ["fail.Keyring", "null.Keyring", "missing.Keyring"])
def test_with_no_keychain_only_the_owner_can_read_the_file(bridge, stand_in, backend):
    bridge.env["PYTHON_KEYRING_BACKEND"] = f"keyring.backends.{backend}"
    result = bridge.installed("login", stand_in.url, "--device")
    (path,) = bridge.secret_files()
    assert f"No system keychain could be used, so the credentials are in {path}" in result.err
    assert [stat.S_IMODE(item.stat().st_mode) for item in (path, path.parent)] == [0o600, 0o700]
    assert bridge.stored()["refresh"] == "refresh-1"


def test_the_agent_cannot_read_the_file_unasked(signed_in):
    event = signed_in.call("read_file", path=str(signed_in.secret_files()[0]))
    assert event["error"]
    assert "refresh-1" not in event["text"]


def test_logging_in_mends_a_damaged_file(signed_in):
    signed_in.secret_files()[0].write_bytes(b'{"name": "\xff')
    assert "Run `tollbridge login`" in signed_in("whoami").err
    assert (signed_in("login", "--device").code, signed_in("whoami").code) == (0, 0)


@pytest.mark.parametrize(
    ("typed", "told"),
    [(b" \n", "No API key"), (b"a\nb", "cannot be part"), (b"\xff", "not UTF-8"), (b"k" * 5000, "more than")],
    ids=["empty", "two lines", "binary", "long"],
)
def test_what_cannot_be_a_key_is_not_sent(signed_in, stand_in, typed, told):
    assert told in signed_in("login", "--api-key", stdin=typed).err
    assert (stand_in.seen, signed_in.stored()["access"]) == ({}, "access-1")


def test_a_typed_key_is_not_shown(bridge, stand_in):
    with bridge.terminal("login", stand_in.url, "--api-key") as terminal:
        terminal.read_until("(hidden): ")
        terminal.type("walrus\n")
        assert "walrus" not in terminal.read_until("only you can read")
    assert bridge.stored()["access"] == "walrus"
