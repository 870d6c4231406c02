import asyncio

import psutil
import pytest

from tests.support.cluster import Cluster
from tests.support.gateway import request_for
from tests.support.load import new_session, stream
from tests.support.provider import Reply
from tests.support.services import wait_until
from tests.support.wire import sse

ROUNDS, CALLS, AT_ONCE = 5, 4000, 40
END = [sse({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 20}}), b"data: [DONE]\n\n"]
SHORT = Reply(raw=[sse({"choices": [{"delta": {"content": "Hi"}}]}), b"".join(END)])
# 30 MB, far more than sockets buffer: a gateway that read ahead of its client would have to keep it.
LONG = Reply(raw=[sse({"choices": [{"delta": {"content": "x" * 30_000}}]})] * 1000 + END)


async def one_round(urls, key, measure):
    """Ordinary calls go on beside readers who stall, of whom half then finish and half leave."""
    async with new_session() as session:
        path, body = request_for("chat", stream=True, prompt="long")
        stalled = [await session.post(url + path, json=body, headers={"x-api-key": key}) for url in urls * 4]

        async def worker(url):
            return [(await stream(session, url, key, cap=50)).complete for _ in range(CALLS // AT_ONCE)]

        done = await asyncio.gather(*(worker(urls[n % len(urls)]) for n in range(AT_ONCE)))
        assert all(map(all, done))
        during = measure()
        for reply in stalled[: len(stalled) // 2]:
            assert (await reply.read()).endswith(END[-1])
    return during


@pytest.mark.soak
@pytest.mark.timeout(900)
@pytest.mark.parametrize("kind", ["postgres", "sqlite"])
def test_sockets_and_memory_stay_flat(kind, provider, tmp_path):
    provider.default = lambda request: LONG if b"long" in request.raw else SHORT
    with Cluster(kind, tmp_path, provider) as cluster:
        key = cluster.key(allowance=10**6, requests_per_minute=10**6 if cluster.redis else 0)
        processes = [psutil.Process(gateway.process.pid) for gateway in cluster.gateways]

        def measure():
            return max(p.memory_info().rss for p in processes) / 2**20, max(p.num_fds() for p in processes)

        idle = measure()
        memory, files = zip(
            *(asyncio.run(one_round(cluster.urls, key, measure)) for _ in range(ROUNDS)), strict=True
        )
        print(f"{kind}: idle {idle}, then MiB {[round(mib, 1) for mib in memory]} and descriptors {files}")
        assert memory[0] - idle[0] < 60  # The stalled replies alone are 120 MB.
        assert memory[-1] - memory[1] < 5
        assert max(files) < idle[1] + 2 * AT_ONCE + 50
        wait_until(lambda: measure()[1] < idle[1] + 30, 60)  # Unused connections close.
        wait_until(lambda: not cluster.run("Call.objects.filter(status='open').count()"))
        assert cluster.run("Entry.objects.count()") == ROUNDS * (CALLS + 4 * len(cluster.urls))
        cluster.manage("ledger", "check")
        assert not cluster.problems()
