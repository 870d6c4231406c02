"""The wire and the meter against a real model server. The model is too small to show any skill."""

import os
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from tests.support.gateway import add_model, add_provider, cost
from tests.support.provider import Usage
from tests.support.small_model import LlamaServer


@pytest.fixture(scope="module")
def llama():
    server = LlamaServer()
    yield server
    server.close()


@pytest.mark.parametrize("format", ["chat", "responses", "messages"])
def test_the_bridge_is_charged_for_the_tokens_that_the_server_counts(llama, gateway, tmp_path, format):
    url = llama.url if format == "messages" else llama.url + "/v1"
    model = add_model(provider=add_provider(urls={format: url}), context=8192, max_output=200)
    account = gateway.account(models=[model])

    env = {
        "TOLLBRIDGE_URL": gateway.url,
        "TOLLBRIDGE_API_KEY": account.key,
        "TOLLBRIDGE_HOME": tmp_path / "home",
    }
    (tmp_path / "project").mkdir()
    done = subprocess.run(
        [Path(sys.executable).with_name("tollbridge"), "run", "What is the capital of France?"],
        env=os.environ | env,
        cwd=tmp_path / "project",
        input="",
        capture_output=True,
        text=True,
    )
    assert "Paris" in done.stdout, done.stderr

    [call] = account.calls()
    counted = llama.last_call()
    assert (call["status"], call["estimated"]) == ("ok", False)
    assert Usage(call["fresh_input"], call["cache_read"], call["cache_write"], call["output"]) == counted
    assert Decimal(call["credits"]) == cost(counted)
