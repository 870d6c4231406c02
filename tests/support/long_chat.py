"""A scripted model that works for hundreds of steps, signs each one, and checks all that it is sent."""

import base64
import re
from itertools import pairwise

from tests.support.provider import Reply, ToolCall, Usage
from tests.support.requests import assert_valid, extends

WINDOW = 8000
TASK = "Read the notes again and again, and never touch the walrus."


def is_for_summary(request):
    return b"Write the summary." in request.raw


def signature(step):
    return base64.b64encode(f"signed{step:06}".encode()).decode()


class LongChat:
    def __init__(self, steps):
        self.steps = steps
        self.step = 0
        self.prefixes = [[]]  # the numbered requests between two compactions

    def __call__(self, request):
        if is_for_summary(request):
            self.prefixes.append([])
            return Reply(f"Summary number {len(self.prefixes) - 1}.")
        self.step += 1
        self.prefixes[-1].append((self.step, request))
        calls = [ToolCall("read_file", {"path": "notes.txt"})] * (self.step < self.steps)
        calls += [ToolCall("read_file", {"path": "notes.txt", "limit": 1})] * (self.step % 7 == 1)
        return Reply(
            "" if calls else "Done.",
            calls,
            thinking=f"T{self.step:06}",
            signature=signature(self.step),
            usage=Usage(len(request.raw) // 4),
        )

    def check(self, wire):
        assert self.step == self.steps
        assert len(self.prefixes) > 3
        # Chat Completions has no signatures; there the reasoning text is what must return.
        mark = (lambda step: f"T{step:06}") if wire == "chat" else signature
        pattern = r"T\d{6}" if wire == "chat" else r"c2lnbmVk[\w+/]{8}"
        for number, prefix in enumerate(self.prefixes):
            for step, request in prefix:
                text = request.raw.decode()
                assert_valid(request)
                assert len(request.raw) // 4 < WINDOW
                assert TASK in text
                assert re.findall(r"Summary number (\d+)", text) == [str(number)] * (number > 0)
                assert re.findall(pattern, text) == [mark(n) for n in range(prefix[0][0], step)]
            assert all(extends(earlier, later) for (_, earlier), (_, later) in pairwise(prefix))
