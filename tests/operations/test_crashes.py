"""Processes die and services restart, under load."""

import asyncio
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.cluster import Cluster
from tests.support.gateway import Caller, code_of, http
from tests.support.load import at_once, new_session, stream
from tests.support.provider import Reply
from tests.support.services import wait_until

LEASE = 8
COST = 60_000  # Of the scripted provider's usual reply, in millionths.


@pytest.fixture(scope="module", params=["postgres", "sqlite"])
def cluster(request, tmp_path_factory, provider_server):
    env = {"TOLLBRIDGE_LEASE_SECONDS": LEASE, "TOLLBRIDGE_LOG_REQUESTS": "false"}
    with Cluster(request.param, tmp_path_factory.mktemp("cluster"), provider_server, **env) as cluster:
        yield cluster


needs_services = pytest.mark.parametrize("cluster", ["postgres"], indirect=True)


class Load:
    """Keeps calls running until the block ends."""

    def __init__(self, urls, keys):
        self.results, self.stopping = [], False
        self.thread = threading.Thread(target=asyncio.run, args=[self._run(urls, keys)])

    async def _run(self, urls, keys):
        async def keep_calling(url, key):
            for _ in range(5000):
                if not self.stopping:
                    self.results.append(result := await stream(session, url, key, cap=100))
                    await asyncio.sleep(0 if result.complete else 0.1)

        async with new_session() as session:
            await asyncio.gather(*(keep_calling(url, key) for url in urls for key in keys * 4))

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *error):
        self.stopping = True
        self.thread.join()

    def goes_on(self, calls=40):
        seen = len(self.results)
        wait_until(lambda: sum(result.complete for result in self.results[seen:]) >= calls, 60)


def test_every_complete_reply_is_charged_once(cluster, provider):
    provider.default = Reply("A reply in several pieces, so that crashes fall inside it", pause=0.01)
    keys = [cluster.key(allowance=10, credits=5000, requests_per_minute=100_000), cluster.key()]
    victim = cluster.gateways[0]
    with Load(cluster.urls, keys) as load:
        load.goes_on()
        victim.process.kill()
        victim.process.wait()
        victim.start()
        load.goes_on()
        if cluster.postgres:
            cluster.redis.stop()
            load.goes_on()
            cluster.redis.start()
            for how in (signal.SIGINT, signal.SIGQUIT):  # A clean stop, then one that needs recovery.
                cluster.postgres.stop(how)
                cluster.postgres.start()
                load.goes_on()
    wait_until(lambda: not cluster.run("Call.objects.filter(status='open').count()"), 60)

    charges = cluster.run(
        "[(str(e.call_id), -e.allowance - e.credits) for e in Entry.objects.filter(kind='charge')]"
    )
    assert len(dict(charges)) == len(charges)
    assert {dict(charges).get(result.call) for result in load.results if result.complete} == {COST}
    assert set(cluster.run("list(Call.objects.filter(status='lost').values_list('credits', flat=True))")) == {
        0
    }
    assert {result.status for result in load.results} <= {200, 503, None}
    assert [Caller(victim.url, key).usage()["held"] for key in keys] == ["0", "0"]
    assert not cluster.problems()
    cluster.manage("ledger", "check")

    cluster.run("Wallet.objects.filter(user=account.user).update(credits=1)")
    tampered = cluster.manage("ledger", "check", check=False)
    cluster.run("Wallet.objects.filter(user=account.user).update(credits=0)")
    assert (tampered.returncode, "credits is 0.000001" in tampered.stderr) == (1, True)


def test_a_call_outlives_many_leases(cluster, provider):
    caller, go = Caller(cluster.urls[0], cluster.key()), threading.Event()
    provider.script(Reply("Slow", wait_for=go, wait_after=1))
    lease = "Call.objects.get(user=account.user).lease_until.timestamp()"
    with caller.stream() as reply:
        first = cluster.run(lease)
        wait_until(lambda: cluster.run(lease) > first + LEASE)
        assert caller.calls()[0]["status"] == "open"
        go.set()
        assert reply.read().endswith(b"[DONE]\n\n")


@needs_services
def test_without_redis_calls_are_charged_and_limits_hold(cluster, provider):
    key = cluster.key(requests_per_minute=5)
    provider.default = Reply("Hi")
    assert all(result.complete for result in at_once(2, cluster.urls, [key]))
    cluster.redis.stop()
    try:
        assert sorted(result.status for result in at_once(6, cluster.urls, [key])) == [200] * 3 + [429] * 3
        assert Caller(cluster.urls[0], key).usage()["used"] == "0.3"
        assert http.get(cluster.urls[0] + "/readyz").raise_for_status().json() == {
            "database": "ok",
            "redis": "down",
        }
        assert cluster.run("from django.core.cache import cache\ncache.set('a', 1)\ncache.get('a')") == 1
    finally:
        cluster.redis.start()


@needs_services
def test_without_the_database_nothing_is_forwarded_and_no_reply_ends(cluster, provider):
    caller, go = Caller(cluster.urls[0], cluster.key()), threading.Event()
    provider.script(Reply("Under way", wait_for=go, wait_after=1))
    with caller.stream() as under_way, ThreadPoolExecutor(1) as pool:
        cluster.postgres.stop()
        try:
            go.set()
            rest = pool.submit(under_way.read)
            refused = caller.call()
            assert (refused.status_code, code_of(refused)) == (503, "database_unavailable")
            assert int(refused.headers["retry-after"])
            assert len(provider.requests) == 1
            statuses = [
                caller.request("GET", path).status_code for path in ("/healthz", "/readyz", "/api/v1/usage")
            ]
            assert statuses == [200, 503, 503]
            assert not rest.done()
        finally:
            cluster.postgres.start()
        assert rest.result().endswith(b"[DONE]\n\n")
    assert [(call["status"], call["credits"]) for call in caller.calls()] == [("ok", "0.06")]


@needs_services
def test_a_live_call_keeps_its_hold_through_an_outage_longer_than_its_lease(cluster, provider):
    caller, go = Caller(cluster.urls[0], cluster.key()), threading.Event()
    provider.script(Reply("Slow", wait_for=go, wait_after=1))
    with caller.stream() as reply:
        cluster.postgres.stop()
        time.sleep(LEASE + 1)
        cluster.postgres.start()
        wait_until(lambda: all(http.get(url + "/readyz").is_success for url in cluster.urls))
        cluster.run("from billing.ledger import release_lost\nrelease_lost()")
        time.sleep(LEASE)
        assert caller.calls()[0]["status"] == "open"
        go.set()
        assert reply.read().endswith(b"[DONE]\n\n")
