import json

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.gateway import Caller, Gateway, http
from tests.support.load import at_once
from tests.support.provider import Reply
from tests.support.services import wait_until


@pytest.mark.parametrize("workers", ["1", "2"])
def test_metrics_need_the_token_and_add_up_across_workers(live_db, provider, tmp_path, workers):
    provider.default = Reply("Hi", pause=0.01)
    with Gateway(
        tmp_path / "log", "--workers", workers, TOLLBRIDGE_METRICS_TOKEN="for-the-monitor"
    ) as gateway:
        account = gateway.account(admin=True)
        at_once(30, [gateway.url], [account.key])
        account.call(model="other")
        assert account.request("GET", "/metrics").status_code == 401

        def total(name, **labels):
            text = Caller(gateway.url, "for-the-monitor").request("GET", "/metrics").text
            samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
            return sum(
                s.value
                for s in samples
                if s.name == f"tollbridge_{name}" and s.labels.items() >= labels.items()
            )

        assert total("calls_total", model="chat", status="ok") == total("first_byte_seconds_count") == 30
        assert total("tokens_total", kind="output") == 600
        assert total("credits_total", kind="charged") == pytest.approx(1.8)
        assert (
            wait_until(lambda: total("errors_total", code="model_not_in_plan")) == total("database_up") == 1
        )


def test_metrics_are_off_without_a_token_and_probes_take_any_host(gateway):
    assert http.get(gateway.url + "/metrics", headers={"authorization": "Bearer"}).status_code == 401
    ready = http.get(gateway.url + "/readyz", headers={"host": "gateway-7:8000"})
    assert ready.json() == {"database": "ok", "redis": "unused"}


def test_each_request_has_a_log_line_with_its_id_and_no_secret(gateway, account, provider):
    def line_of(reply):
        id = reply.headers["x-request-id"]
        return json.loads(
            wait_until(lambda: [s for s in gateway.log.read_text().splitlines() if id in s])[-1]
        )

    provider.script(Reply("Hi", headers={"x-request-id": "theirs"}), Reply(status=401))
    reply = account.call(headers={"x-forwarded-for": "127.0.0.9"})
    facts = {"route": "/v1/chat/completions", "status": 200, "user": account.user.pk, "address": "127.0.0.9"}
    assert line_of(reply).items() >= (facts | {"call": reply.headers["tollbridge-call"]}).items()
    assert reply.headers["tollbridge-provider-request-id"] == "theirs"

    assert line_of(account.call(headers={"x-request-id": "from-the-proxy"}))["error"] == "provider_auth"
    assert gateway.log.read_text().count('"request_id":"from-the-proxy"') == 2  # The cause has it too.

    assert line_of(http.get(gateway.url + "/setup/one-time-secret"))["route"] == "/setup/<str:token>"
    line_of(http.get(gateway.url + "/v1/models", params={"key": account.key}))
    assert "one-time-secret" not in gateway.log.read_text()
    assert account.key not in gateway.log.read_text()
