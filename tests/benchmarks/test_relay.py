"""The relay's CPU for each call, with the key check, hold and settlement on. Run with `make bench`."""

import asyncio
import json

import psutil
import pytest

from tests.support.cluster import Cluster
from tests.support.gateway import request_for
from tests.support.load import new_session
from tests.support.provider import FORMATS, Reply
from tests.support.wire import RENDERERS

AT_ONCE = 32
CODE = 'def total(rows):\n    return sum(row["price"] * row.count for row in rows)  # in cents\n'
TOOL = {"name": "read_file", "description": "Read a file. " * 20}


def turn(format):
    """200 KB: 80 messages and 12 tools."""
    text = CODE * 27
    if format == "gemini":
        fields = {"contents": [{"role": "user", "parts": [{"text": text}]}] * 80}
        fields["tools"] = [{"functionDeclarations": [TOOL] * 12}]
    else:
        fields = {"input" if format == "responses" else "messages": [{"role": "user", "content": text}] * 80}
        shapes = {"chat": {"type": "function", "function": TOOL}, "responses": TOOL | {"type": "function"}}
        fields["tools"] = [shapes.get(format, TOOL)] * 12
    return request_for(format, "chat", stream=True, **fields)


def rendered(format, chunks, pause):
    """Rendering ahead keeps the provider from being the slowest part."""
    request = {"model": "m", "stream_options": {"include_usage": True}}
    whole, events = RENDERERS[format](Reply("12345678" * (chunks or 10)), request)
    return Reply(raw=events if chunks else [json.dumps(whole).encode()], pause=pause)


WORK = {  # The request, the reply, how many calls, and how many at once.
    "small": (request_for("chat", prompt="word " * 200), rendered("chat", 0, 0), 6400, AT_ONCE),
    "small, one at a time": (request_for("chat", prompt="word " * 200), rendered("chat", 0, 0), 500, 1),
    **{f"turn, {format}": (turn(format), rendered(format, 300, 0.002), 320, AT_ONCE) for format in FORMATS},
    "crowd": (request_for("chat", stream=True), rendered("chat", 200, 0.05), 500, 500),
}


async def drive(url, key, request, calls, at_once):
    path, body = request[0], json.dumps(request[1]).encode()

    async def worker():
        for _ in range(calls // at_once):
            async with session.post(url + path, data=body, headers={"x-api-key": key}) as reply:
                assert reply.status == 200
                await reply.read()

    async with new_session() as session:
        await asyncio.gather(*(worker() for _ in range(at_once)))


def cpu_seconds(process):
    times = [each.cpu_times() for each in (process, *process.children())]
    return sum(t.user + t.system + t.children_user + t.children_system for t in times)


@pytest.mark.benchmark
@pytest.mark.timeout(900)
@pytest.mark.parametrize("kind", ["postgres", "sqlite"])
def test_cpu_for_each_call(kind, provider, tmp_path):
    with Cluster(kind, tmp_path, provider, gateways=1) as cluster:
        key, gateway = cluster.key(allowance=10**8), psutil.Process(cluster.gateways[0].process.pid)
        watched = [gateway, *([psutil.Process(cluster.postgres.process.pid)] if cluster.postgres else [])]
        print(f"\n{kind:<22}{'gateway ms':>12}{'MiB':>6}{'database ms':>13}")
        for name, (request, reply, calls, at_once) in WORK.items():
            provider.reset()
            provider.default = reply
            asyncio.run(drive(cluster.urls[0], key, request, min(at_once, AT_ONCE), min(at_once, AT_ONCE)))
            before = [cpu_seconds(process) for process in watched]
            asyncio.run(drive(cluster.urls[0], key, request, calls, at_once))
            ours, *theirs = (
                (cpu_seconds(p) - start) * 1000 / calls for p, start in zip(watched, before, strict=True)
            )
            database = "".join(f"{ms:>13.2f}" for ms in theirs)
            print(f"{name:<22}{ours:>12.2f}{gateway.memory_info().rss / 2**20:>6.0f}{database}")
        assert not cluster.run("Call.objects.exclude(status='ok', estimated=False).count()")
