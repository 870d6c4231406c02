import subprocess
import sys
from pathlib import Path

from tests.support.oauth import SignIn
from tests.support.provider import Reply


def test_schemathesis_finds_no_server_error(gateway, account, provider, tmp_path):
    provider.script(Reply("Hi"))
    account.call()
    token = SignIn(account).tokens()["access_token"]  # Unlike a key, this may create and change keys.
    options = "--checks not_a_server_error,response_schema_conformance --max-examples 25 --seed 1 --no-color"
    command = [Path(sys.executable).with_name("schemathesis"), "run", gateway.url + "/api/v1/schema"]
    command += ["--header", f"Authorization: Bearer {token}", *options.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert " passed" in done.stdout
