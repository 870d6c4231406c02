"""Real providers' streams, which are not ours to commit, pass through unchanged and are metered."""

import csv
import random
from itertools import pairwise

import pytest

from tests.support.needs import ROOT
from tests.support.provider import Reply

STREAMS = ROOT.parent / "shared" / "streams"
FORMAT_OF = {"anthropic": "messages", "gemini": "gemini", "openai-responses": "responses"}
COUNTS = ("fresh_input", "cache_read", "cache_write", "output")
# This stream reports the same running total twice (359 + 35 = its `total_tokens`, 394), and
# expected.tsv adds the two reports together. Charging that would bill the call twice.
CORRECTIONS = {"openai-compatible/groq-parallel-tool-calls.sse": {"fresh_input": "359", "output": "35"}}


def recordings():
    if not STREAMS.exists():
        return [
            pytest.param(None, marks=pytest.mark.skip(reason="the recordings are not beside this checkout"))
        ]
    rows = csv.DictReader((STREAMS / "expected.tsv").read_text().splitlines(), delimiter="\t")
    return [pytest.param(row | CORRECTIONS.get(row["file"], {}), id=row["file"]) for row in rows]


@pytest.mark.parametrize("row", recordings())
def test_a_recording_split_at_arbitrary_bytes(account, provider, row):
    data = (STREAMS / row["file"]).read_bytes()
    chance = random.Random(row["file"])
    for pieces in (1, 7, 60):
        cuts = [0, *sorted(chance.sample(range(1, len(data)), pieces - 1)), len(data)]
        provider.script(Reply(raw=[data[a:b] for a, b in pairwise(cuts)], pause=0.001))
        assert account.call(FORMAT_OF.get(row["file"].split("/")[0], "chat"), stream=True).content == data

        call = account.calls()[0]
        assert call["status"] == row["ends"]
        assert call["estimated"] == (row["output"] == "unknown")
        if call["estimated"]:
            assert call["output"] > 0
        else:
            assert [str(call[name]) for name in COUNTS] == [row[name] for name in COUNTS]
