"""/rewind."""

import re

from tollbridge.agent.markdown import literal
from tollbridge.agent.session import Session
from tollbridge.chats.store import first_words
from tollbridge.chats.timeline import What
from tollbridge.errors import BridgeError
from tollbridge.workspace.checkpoints.report import Report

USAGE = "`/rewind N [chat|files|both]` goes back to just before message N. `/rewind redo` takes that back."
PARTS: dict[str, tuple[What, str]] = {
    "chat": ("chat", "the chat"),
    "files": ("files", "the files"),
    "both": ("both", "the chat and the files"),
}
PATHS_SHOWN = 20


async def rewind(session: Session, argument: str) -> str:
    messages = session.history.messages()
    if argument.lower() == "redo":
        session.require_idle()
        return _told("The rewind was taken back.", await session.exclusively(session.redo))
    if not (typed := re.fullmatch(r"([0-9]{1,9})(?:\s+(chat|files|both))?", argument.lower())):
        listed = "\n".join(f"{n}. {literal(first_words(m.text))}" for n, m in enumerate(messages, 1))
        return f"{listed or 'This chat has no messages.'}\n\n{USAGE}"
    session.require_idle()
    number, (what, name) = int(typed[1]), PARTS[typed[2] or "both"]
    if not 1 <= number <= len(messages):
        raise BridgeError(f"There is no message {number}. /rewind lists them.")
    message = messages[number - 1]

    async def confirm_and_rewind() -> Report | None:
        preview = await session.history.preview(message.id, what, diffs=True)
        leaving = [f"{preview.messages} of your messages will leave the chat"] * bool(preview.messages)
        reasons = [*leaving, *(" ".join(line.split()).rstrip(".") for line in preview.lines(PATHS_SHOWN))]
        title = f"Rewind {name} to before: {first_words(message.text)}"
        diff = "".join(file.diff for file in preview.files[:PATHS_SHOWN])
        if not await session.confirm(title, *reasons or ["no file will change"], diff=diff):
            return None
        return await session.rewind(message.id, what)

    done = f"Rewound {name} to before message {number}. `/rewind redo` takes that back."
    return _told(done, await session.exclusively(confirm_and_rewind))


def _told(done: str, report: Report | None) -> str:
    if report is None:
        return "Cancelled."
    return "\n".join([done, "", *(f"- {literal(line)}" for line in report.lines(PATHS_SHOWN))]).rstrip()
