from typing import Annotated

import msgspec

from tollbridge.policy.terms import Inert
from tollbridge.tools.base import Context, Output, Permit, Prepared, Preview, Tool
from tollbridge.tools.command_report import person_behind, state, with_notes
from tollbridge.workspace.process import wait

PATIENCE = 3  # seconds, so that a model that waits for output does not spend a step on every instant


class CommandOutput(Tool, frozen=True):
    """A command's new output, or from byte `offset`, or its lines that hold `find`. `stop` ends it."""

    name = "command_output"
    id: int
    offset: Annotated[int, msgspec.Meta(ge=-1)] = -1
    find: str = ""
    stop: bool = False

    def action(self, context: Context) -> Inert:
        return Inert()

    def prepare(self, context: Context) -> Prepared:
        async def run(permit: Permit) -> Output:
            job = await context.shell.visit(self.id, person_behind(permit), stop=self.stop)
            if self.find:
                text = job.log.find(self.find, max(0, self.offset))
            elif self.offset >= 0:
                text = job.log.page(self.offset)
            else:
                if not job.log.has_news and not job.over.is_set():
                    job.process.spoke.clear()
                    await wait(job.process.spoke, PATIENCE)
                text = job.log.news(finished=job.over.is_set()) or "No new output."
            return Output(with_notes(f"{state(job)}\n{text}", context.shell.take_notes()))

        return Prepared(Preview(f"{'Stop' if self.stop else 'Read the output of'} command {self.id}"), run)
