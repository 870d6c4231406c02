"""Real GNOME Keyring, on a private bus and in a scratch home."""

import contextlib
import subprocess
import sys

import pytest

from tests.bridge.stand_in import tokens
from tests.support.bridge import finish
from tests.support.needs import missing, program
from tests.support.services import wait_until

# It names no service folder, so the bus can start nothing, such as a password dialog.
BUS = """<busconfig>
  <listen>unix:tmpdir=/tmp</listen>
  <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"""


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(command, text=True, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def keychain(bridge, tmp_path):
    """Gives the bridge a keychain, and the test its default collection."""
    if sys.platform != "linux":
        missing("on other systems, keyring would choose the real keychain")
    import secretstorage
    from jeepney.io.blocking import open_dbus_connection

    desktop, config = tmp_path / "desktop", tmp_path / "bus.conf"
    desktop.mkdir(mode=0o700)
    config.write_text(BUS)
    start_bus = program("dbus-daemon"), f"--config-file={config}", "--print-address"
    start_keyring = program("gnome-keyring-daemon"), "--foreground", "--unlock", "--components=secrets"
    with running(*start_bus, stdout=subprocess.PIPE) as bus:
        address = bus.stdout.readline().strip()
        own = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"), str(desktop))
        own["DBUS_SESSION_BUS_ADDRESS"] = address
        with (
            running(*start_keyring, env=own, stdin=subprocess.PIPE) as daemon,
            open_dbus_connection(address) as link,
        ):
            daemon.stdin.write("password")
            daemon.stdin.close()
            wait_until(lambda: secretstorage.check_service_availability(link))
            bridge.env |= own
            del bridge.env["PYTHON_KEYRING_BACKEND"]
            yield secretstorage.Collection(link)


def held_in(keychain):
    return [item.get_secret().decode() for item in keychain.get_all_items()]


def test_a_sign_in_lives_and_is_renewed_in_the_keychain_alone(bridge, stand_in, keychain):
    stand_in.script["/token"] = [(200, tokens(1)[1] | {"expires_in": 0}), tokens(2)]
    assert "are in the system keychain" in bridge.installed("login", stand_in.url, "--device").err
    with contextlib.ExitStack() as stack:
        bridges = [stack.enter_context(bridge.process("whoami")) for _ in range(3)]
        assert [finish(process).code for process in bridges] == [0] * 3
    assert len(stand_in.seen["/token"]) == 2
    (secret,) = held_in(keychain)
    assert "refresh-2" in secret
    assert not [
        path for path in bridge.home.rglob("*") if path.is_file() and b"refresh-" in path.read_bytes()
    ]

    assert bridge.installed("logout").code == 0
    assert (held_in(keychain), bridge.secret_files()) == ([], [])
    assert stand_in.seen["/revocation"][0]["token"] == "refresh-2"


def test_a_locked_keychain_is_not_taken_for_an_empty_one(bridge, stand_in, keychain):
    bridge.installed("login", stand_in.url, "--device")
    keychain.lock()
    for command in ("whoami", "logout"):
        result = bridge.installed(command)
        assert result.code == 1
        assert "keychain cannot be used" in result.err
    result = bridge.installed("login", "--device")
    assert "could not be revoked" in result.err
    assert "No system keychain could be used" in result.err
    assert bridge.installed("whoami").code == 0


def test_a_sign_in_made_without_the_keychain_stays_in_its_file(bridge, stand_in, keychain):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(bridge.env, "PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
        bridge.installed("login", stand_in.url, "--device")
    bridge.change_stored(renew_at=0)
    stand_in.usual["/token"] = tokens(2)
    assert bridge.installed("whoami").code == 0
    assert (bridge.stored()["refresh"], held_in(keychain)) == ("refresh-2", [])


def test_two_homes_do_not_share_an_entry(bridge, stand_in, keychain, tmp_path):
    for home in ("one", "two"):
        bridge.env["TOLLBRIDGE_HOME"] = str(tmp_path / home)
        bridge.installed("login", stand_in.url, "--device")
    assert len(held_in(keychain)) == 2
