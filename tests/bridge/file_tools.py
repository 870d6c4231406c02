"""The file tools behind the real gate, with no model."""

import asyncio
import json

from tests.support.provider import Reply, ToolCall
from tollbridge.approvals import Memory
from tollbridge.errors import ToolError
from tollbridge.home import Home
from tollbridge.policy.terms import Mode, Settings
from tollbridge.tools.base import Context
from tollbridge.tools.gate import Gate
from tollbridge.tools.questions import Answer, Choice
from tollbridge.workspace.commands import Shell
from tollbridge.workspace.folder import Workspace
from tollbridge.workspace.masking import Masker


class Person:
    """Approves whatever is asked, after doing `meanwhile`."""

    def __init__(self, bridge, mode=Mode.MANUAL):
        self.asked = []
        self.meanwhile = lambda: None
        policy = Settings(bridge.project, bridge.home, mode, trusted=True)
        shell, masker = Shell(bridge.project, bridge.home, policy, ()), Masker(bridge.project, bridge.home)
        memory = Memory(Home(bridge.home), bridge.project, "chat")
        self._gate = Gate(Context(Workspace(bridge.project), policy, shell, masker), memory, self._approve)

    async def _approve(self, question):
        self.asked.append(question.preview)
        self.meanwhile()
        return Answer(Choice.ONCE)

    def call(self, tool, **arguments):
        """The result's text, or the error's code."""
        try:
            return asyncio.run(self._gate.call(tool, json.dumps(arguments), print, print)).text
        except ToolError as error:
            return error.code


def in_one_run(bridge, *calls, options=()):
    """The model makes these calls, each a (tool, arguments). Returns their results."""
    bridge.provider.script(Reply(calls=[ToolCall(*call) for call in calls]), Reply("Done."))
    result = bridge("run", "Go.", "--json", "--mode", "accept-edits", *options)
    return [{"error": None} | event for event in result.events("tool_result")]


def rewrite(bridge, path, content):
    return in_one_run(
        bridge, ("read_file", {"path": path}), ("write_file", {"path": path, "content": content})
    )[1]
