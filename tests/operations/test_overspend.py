"""200 simultaneous calls on credits that can pay for 10."""

import contextlib
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
import redis

from tests.support.cluster import Cluster
from tests.support.gateway import Caller, Gateway, cap_of, cost
from tests.support.load import at_once
from tests.support.needs import ROOT
from tests.support.provider import Reply, Usage
from tests.support.services import wait_until

CALL = Usage(10, 0, 0, 200)  # 0.303 credits, of which the hold is a little more.
TEN = "3.3"


@pytest.fixture(scope="module", params=["postgres", "sqlite"])
def cluster(request, tmp_path_factory, provider_server):
    with Cluster(request.param, tmp_path_factory.mktemp("cluster"), provider_server) as cluster:
        yield cluster
        cluster.manage("ledger", "check")
        assert not cluster.problems()


def rush(provider, urls, keys, served=10):
    """No reply comes until `served` calls are at the provider together."""
    go, before = threading.Event(), len(provider.requests)
    provider.default = lambda request: Reply("Hi", usage=Usage(10, 0, 0, cap_of(request)), wait_for=go)
    with ThreadPoolExecutor(1) as pool:
        results = pool.submit(at_once, 200, urls, keys, cap=200)
        try:
            wait_until(lambda: len(provider.requests) - before >= served)
        finally:
            go.set()
    results = results.result()
    assert len(provider.requests) - before == sum(result.complete for result in results)
    return Counter("served" if result.complete else result.error for result in results)


def assert_ten_were_served(outcomes, cluster, key, spent="credits_spent"):
    assert outcomes["served"] == 10
    assert outcomes.keys() <= {"served", "credits_held", spent}
    caller = Caller(cluster.urls[-1], key)
    usage = caller.usage()
    assert (Decimal(usage["used"]), usage["held"]) == (10 * cost(CALL), "0")
    assert Decimal(usage["available"]) == Decimal(TEN) - 10 * cost(CALL)
    assert caller.call(cap=200).headers["tollbridge-error"] == spent


@pytest.mark.parametrize(
    "funds", [{"allowance": TEN}, {"allowance": "1.3", "credits": 2}], ids=["allowance", "both"]
)
def test_a_wallets_first_calls(cluster, provider, funds):
    key = cluster.key(**funds)
    assert_ten_were_served(rush(provider, cluster.urls, [key]), cluster, key)


def test_a_keys_cap(cluster, provider):
    key = cluster.key(key={"cap": 3_300_000})
    assert_ten_were_served(rush(provider, cluster.urls, [key]), cluster, key, "key_cap_reached")


def join_team(cluster, cap=None):
    key = cluster.key()
    cluster.run(f"Membership.objects.create(user=account.user, team=team, cap={cap}).pk")
    return key


def test_a_members_cap_across_their_keys(cluster, provider):
    cluster.run("team = Team.objects.create(name=unique('team'))\nset_plan(team, add_plan(['chat']))")
    keys = [join_team(cluster, 3_300_000), cluster.run("create_key(account.user, 'second')[1]")]
    assert_ten_were_served(rush(provider, cluster.urls, keys), cluster, keys[0], "member_cap_reached")


def test_a_teams_wallet_across_its_members(cluster, provider):
    cluster.run(
        f"team = Team.objects.create(name=unique('team'))\nset_plan(team, add_plan(['chat'], '{TEN}'))"
    )
    keys = [join_team(cluster) for _ in range(4)]
    assert_ten_were_served(rush(provider, cluster.urls, keys), cluster, keys[0])


# Makes a gateway's holds fall on either side of midnight by turns, as they do when clocks differ.
AROUND_MIDNIGHT = """
import datetime, itertools
import billing.periods

turns, label = itertools.count(), billing.periods.period_label
day = datetime.timedelta(days=1)
billing.periods.period_label = lambda length, now: label(length, now + day * (next(turns) % 2))
"""


def test_the_moment_a_period_turns(cluster, provider, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(AROUND_MIDNIGHT)
    env = cluster.env | {"PYTHONPATH": f"{tmp_path}:{ROOT}", "TOLLBRIDGE_ALERT_SECONDS": 3600}
    key = cluster.key(allowance="0.99", credits="1.32", period="day")
    with contextlib.ExitStack() as stack:
        urls = [
            stack.enter_context(Gateway(tmp_path / f"log{n}", **env)).url for n in range(len(cluster.urls))
        ]
        served = rush(provider, urls, [key], served=7)["served"]
        served += sum(Caller(urls[0], key).call(cap=200).is_success for _ in range(8))
    # Three from each day's allowance, and four from the credits that both days share.
    assert served == len(provider.requests) == 10
    days = cluster.run(
        "list(account.user.wallet.tallies.filter(holder='wallet').values('allowance_used', 'used'))"
    )
    assert [day["allowance_used"] <= 990_000 for day in days] == [True, True]
    assert sum(day["used"] for day in days) == 10 * 303_000


@pytest.mark.parametrize(
    "limits", [{"requests_per_minute": 10}, {"key": {"requests_per_minute": 10}, "requests_per_minute": 50}]
)
def test_requests_a_minute(cluster, provider, limits):
    key = cluster.key(**limits)
    assert rush(provider, cluster.urls, [key]) == {"served": 10, "rate_limited": 190}
    reply = Caller(cluster.urls[0], key).call()
    assert reply.status_code == 429
    assert 2 < int(reply.headers["retry-after"]) <= 60
    if cluster.redis:
        with redis.Redis.from_url(cluster.redis.url) as client:
            assert 10 in [client.zcard(name) for name in client.keys("tollbridge:rate:*")]


@pytest.mark.parametrize("limits", [{"concurrent_calls": 10}, {"key": {"concurrent_calls": 10}}])
def test_calls_at_once(cluster, provider, limits):
    key, go = cluster.key(**limits, requests_per_minute=62), threading.Event()
    provider.default = Reply("Hi", wait_for=go)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(at_once, 10, cluster.urls, [key], cap=200)
        wait_until(lambda: len(provider.requests) == 10)
        refused = at_once(50, cluster.urls, [key], cap=200)
        retry_after = Caller(cluster.urls[0], key).call().headers["retry-after"]
        go.set()
    assert ({result.error for result in refused}, retry_after) == ({"too_many_calls"}, "2")
    # The refused calls did not count toward the minute.
    assert all(result.complete for result in first.result() + at_once(10, cluster.urls, [key], cap=200))
