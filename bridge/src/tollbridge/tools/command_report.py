"""What the model and the person are told about a command."""

import re
from pathlib import PurePath

from tollbridge.policy.paths import SECRETS
from tollbridge.policy.terms import Decision
from tollbridge.tools.base import Permit, Preview
from tollbridge.workspace.commands import Job, Person
from tollbridge.workspace.sandbox.set_aside import SetAside

# How programs word it when the sandbox stops them, and the need that may help.
SIGNS = {
    "network": r"name resolution|resolve host|network is unreachable|\b(EAI_AGAIN|ENOTFOUND|ENETUNREACH)\b",
    "port:N": r"connection refused|ECONNREFUSED|couldn.t connect to server|failed to connect to",
    "git": r"\.git/.*(read-only file system|not permitted)|for adding an object|unable to create temporary",
    "env": r"(?<![\w.])\.env\b(?!\.(example|sample|template|dist))",
    "unsandboxed": r"read-only file system|\b(EROFS|EBUSY)\b|resource busy|operation not permitted|\.sock\b",
}
# Git's grant never covers its config. Some commands that try to change it succeed all the same.
GIT_CONFIG = re.compile(r"could not (lock|write) config file|update of config-file failed")
OVERWRITTEN = re.compile(r"would be overwritten by \w+:\n((?:\t.+\n)+)")
GENERAL = "It ran in the sandbox. If that was the cause, run it again with `needs`."


def person_behind(permit: Permit) -> Person:
    async def approves(aside: SetAside) -> bool:
        preview = Preview(f"Keep a command's changes to {aside.names}", diff=aside.diff())
        return await permit.ask(preview, "other tools load and run these files by themselves")

    return Person(approves, permit.show_output)


def state(job: Job) -> str:
    if not job.over.is_set():
        return f"Running in the background as command {job.log.number}."
    return "Stopped." if job.exit_code is None else f"Exit code {job.exit_code}."


def sandbox_hint(command: str, output: str, decision: Decision, *, failed: bool) -> str:
    if not decision.sandboxed:
        return ""
    if GIT_CONFIG.search(output):
        return f"Git's config cannot change in the sandbox. {_ask_for('unsandboxed')}"
    blocking = OVERWRITTEN.search(output)
    if blocking and any(SECRETS.matches(PurePath(name.strip())) for name in blocking[1].splitlines()):
        return f"Git cannot update a secret file that the sandbox hides. {_ask_for('unsandboxed')}"
    grants = decision.grants
    had = {"network": grants.network, "port:N": grants.network, "git": grants.git, "env": grants.env_files}
    for need, sign in SIGNS.items():
        # A hidden file fails silently, and other signs in a success are likelier just text.
        text = output if failed else ""
        if not had.get(need) and re.search(sign, f"{command}\n{text}" if need == "env" else text, re.I):
            what = (
                "Secret files read as empty in the sandbox" if need == "env" else "The sandbox may block this"
            )
            return f"{what}. {_ask_for(need)}"
    return GENERAL if failed else ""


def _ask_for(need: str) -> str:
    return f'To ask the user for access, run it again with needs=["{need}"].'


def with_notes(text: str, notes: list[str]) -> str:
    remarks = [f"[{note}]" for note in notes if note]
    return "\n".join(filter(None, [text.removesuffix("\n"), *remarks])) if remarks else text
