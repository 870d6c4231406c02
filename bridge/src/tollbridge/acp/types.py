"""All that Tollbridge adds to ACP. `python -m tollbridge.acp.typescript` turns this file into TypeScript."""

from datetime import datetime
from decimal import Decimal
from typing import Literal

import msgspec

from tollbridge.policy.terms import Mode, Sandbox

VERSION = 1
META = "tollbridge"  # our key in any `_meta`
PREFIX = "_tollbridge/"


class Message(msgspec.Struct, rename="camel"):
    pass


class Params(Message, forbid_unknown_fields=True):
    # Unknown fields are refused, so that a misspelt `hunks` cannot accept a whole file.
    pass


class Empty(Message):
    pass


class ClientMeta(Message):
    """In `initialize`. A client that sends it gets the notifications, and its own messages with their ids."""

    proposals: bool = False


class AgentMeta(Message):
    """In the answer to `initialize`."""

    version: int


class SessionMeta(Params):
    """In `session/new`, `load` and `resume`. `trusted` replaces the bridge's own list for this session."""

    trusted: bool | None = None
    no_folder: bool = False
    sandbox: Sandbox = Sandbox.WORKSPACE_WRITE


class ToolMeta(Message, omit_defaults=True):
    """On tool calls and their updates. `output` is the next piece of a running command's."""

    command: str | None = None
    folder: str | None = None
    sandbox: str | None = None
    time_limit: float | None = None
    output: str | None = None
    seconds: float | None = None
    error: str | None = None


class PermissionMeta(Message):
    """On `session/request_permission`."""

    reasons: list[str]


class AnswerMeta(Message):
    """On the answer to `session/request_permission`. The model reads the note with a rejection."""

    note: str = ""


class UsageMeta(Message):
    """On `usage_update`: the chat's cost so far."""

    credits: Decimal | None


class InSession(Params):
    session_id: str


class Saved(Params):
    """The person saved this file, so a command that is running did not write it."""

    session_id: str
    path: str


class Status(Message):
    """After /new, `chatId` differs from `sessionId`, and is the one to load later."""

    session_id: str
    chat_id: str
    trusted: bool
    mode: Mode
    bypass_ends_at: datetime | None
    sandbox: Sandbox


class Hunk(Message):
    """Replaces `oldText`, which starts at `line` of the proposal's own `oldText`, counted from 1."""

    id: int
    line: int
    old_text: str
    new_text: str
    state: Literal["pending", "applied", "rejected"]


class Proposal(Message):
    """Texts have LF endings and no byte-order mark. `oldText` is null for a new file."""

    id: str
    path: str
    message_id: str
    tool_call_id: str
    reasons: list[str]
    state: Literal["pending", "applied", "rejected", "partial", "conflict"]
    old_text: str | None
    new_text: str
    hunks: list[Hunk]


class Proposals(Message):
    """`waiting` says that the agent cannot go on until none is pending."""

    session_id: str
    proposals: list[Proposal]
    waiting: bool


class ProposalsChanged(Message):
    """Only what differs from the last notification."""

    session_id: str
    changed: list[Proposal]
    removed: list[str]
    waiting: bool


class Decision(Params):
    """Without `hunks`, it covers all that are pending."""

    id: str
    accept: bool
    hunks: list[int] | None = None
    note: str = ""


class Decide(InSession):
    decisions: list[Decision]


class SentMessage(Message):
    id: str
    text: str
    at: datetime | None


class SentMessages(Message):
    messages: list[SentMessage]


class Rewind(InSession):
    """To just before the message was sent."""

    message_id: str
    what: Literal["chat", "files", "both"]


class FileChange(Message):
    path: str
    action: Literal["restore", "merge", "recreate", "remove"]
    diff: str


class LeftAlone(Message):
    path: str
    reason: str


class RewindReport(Message):
    """`messages` counts the person's that leave the chat, or return to it."""

    messages: int
    files: list[FileChange]
    conflicts: list[LeftAlone]
    uncovered: list[LeftAlone]
    notes: list[str]


class InFolder(Params):
    """`cwd` is null for the chats of windows with no folder."""

    cwd: str | None


class Search(InFolder):
    query: str = ""
    archived: bool = False


class OfChat(InFolder):
    chat_id: str


class Rename(OfChat):
    title: str


class Archive(OfChat):
    archived: bool = True


class Chat(Message):
    """`problem` says why it cannot be opened."""

    id: str
    title: str
    updated: datetime
    messages: int
    archived: bool
    problem: str | None


class Chats(Message):
    chats: list[Chat]


class Cleared(Message):
    deleted: int


class Person(Message):
    email: str
    plan: str | None
    team: str | None


class Wallet(Message):
    allowance: Decimal
    used: Decimal
    held: Decimal
    credits: Decimal
    available: Decimal
    resets_at: datetime | None


class Account(Message):
    """`providers` names those with an own key."""

    state: Literal["signed_in", "signed_out", "offline"]
    gateway: str
    providers: list[str]
    person: Person | None = None
    wallet: Wallet | None = None
    problem: str | None = None


class SignIn(Params):
    """`key` goes with the method "key". With `provider`, it is an own key for that provider."""

    method: Literal["browser", "device", "key"]
    url: str | None = None
    key: str = ""
    provider: str | None = None


class SignOut(Params):
    provider: str | None = None


class SignInPage(Message):
    """For the client to open, and the code to enter there, if any."""

    url: str
    code: str | None


# Each name follows PREFIX.
REQUESTS: dict[str, tuple[type[Params], type[Message]]] = {
    "status": (InSession, Status),
    "proposals/list": (InSession, Proposals),
    "proposals/decide": (Decide, Proposals),
    "rewind/messages": (InSession, SentMessages),
    "rewind/preview": (Rewind, RewindReport),
    "rewind/apply": (Rewind, RewindReport),
    "rewind/redo": (InSession, RewindReport),
    "rewind/saved": (Saved, Empty),
    "history/search": (Search, Chats),
    "history/rename": (Rename, Empty),
    "history/archive": (Archive, Empty),
    "history/delete": (OfChat, Empty),
    "history/clear": (InFolder, Cleared),
    "account/status": (Params, Account),
    "account/sign_in": (SignIn, Account),
    "account/sign_out": (SignOut, Account),
}
NOTIFICATIONS: dict[type[Message], str] = {
    Status: "status/changed",
    ProposalsChanged: "proposals/changed",
    SignInPage: "account/open_page",
}
METAS = (ClientMeta, AgentMeta, SessionMeta, ToolMeta, PermissionMeta, AnswerMeta, UsageMeta)
