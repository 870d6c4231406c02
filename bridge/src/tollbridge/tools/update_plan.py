from typing import Annotated, Any

import msgspec

from tollbridge.chats.records import PlanStep
from tollbridge.policy.terms import Inert
from tollbridge.tools.base import Context, Output, Permit, Prepared, Preview, Tool


class UpdatePlan(Tool, frozen=True):
    """Show the user your whole checklist."""

    name = "update_plan"
    steps: Annotated[list[PlanStep], msgspec.Meta(max_length=100)]

    @classmethod
    def tidy(cls, arguments: dict[str, Any]) -> dict[str, Any]:
        steps = arguments.get("steps")
        return arguments | {"steps": [*map(_tidy_step, steps)]} if isinstance(steps, list) else arguments

    def action(self, context: Context) -> Inert:
        return Inert()

    def prepare(self, context: Context) -> Prepared:
        async def run(permit: Permit) -> Output:
            steps = [PlanStep(context.masker.mask(step.text), step.status) for step in self.steps]
            done = sum(step.status == "completed" for step in steps)
            return Output(f"{done} of {len(steps)} steps are done.", plan=steps)

        return Prepared(Preview("Update the plan"), run)


def _tidy_step(step: object) -> object:
    """Models are trained on checklist tools that have other words for a step's text."""
    match step:
        case str():
            return {"text": step}
        case {"step": str(text), **rest} | {"content": str(text), **rest}:
            return {"text": text, **rest}
    return step
