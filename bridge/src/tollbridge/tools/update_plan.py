from typing import Annotated

import msgspec

from tollbridge.chats.records import PlanStep
from tollbridge.policy.terms import Inert
from tollbridge.tools.base import Context, Output, Permit, Prepared, Preview, Tool


class UpdatePlan(Tool, frozen=True):
    """Show the user your whole checklist."""

    name = "update_plan"
    steps: Annotated[list[PlanStep], msgspec.Meta(max_length=100)]

    def action(self, context: Context) -> Inert:
        return Inert()

    def prepare(self, context: Context) -> Prepared:
        async def run(permit: Permit) -> Output:
            steps = [PlanStep(context.masker.mask(step.text), step.status) for step in self.steps]
            done = sum(step.status == "completed" for step in steps)
            return Output(f"{done} of {len(steps)} steps are done.", plan=steps)

        return Prepared(Preview("Update the plan"), run)
