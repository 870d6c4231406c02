"""The modes, models and efforts, as an editor's pickers show them."""

from acp import schema

from tollbridge.agent.session import Status
from tollbridge.policy.bypass import BYPASS_SECONDS
from tollbridge.policy.terms import Mode

DEFAULT_EFFORT = "default"
MODES = {
    Mode.PLAN: ("Plan", "Only reads"),
    Mode.MANUAL: ("Manual", "Asks before edits and commands"),
    Mode.ACCEPT_EDITS: ("Accept edits", "Edits freely, and asks before commands"),
    Mode.AUTO: ("Auto", "Edits, and runs sandboxed commands, without asking"),
    Mode.BYPASS: ("Bypass", f"Asks only about what is risky, for {BYPASS_SECONDS // 60} minutes"),
}


def modes(status: Status) -> schema.SessionModeState:
    available = [schema.SessionMode(id=id, name=name, description=text) for id, (name, text) in MODES.items()]
    return schema.SessionModeState(current_mode_id=status.mode, available_modes=available)


def config_options(status: Status, models: list[str]) -> list[schema.SessionConfigOptionSelect]:
    choice = schema.SessionConfigSelectOption
    choices = [choice(value=id, name=name, description=text) for id, (name, text) in MODES.items()]
    options = [_select("mode", "mode", status.mode, choices)]
    if status.model:
        ids = models if status.model in models else [status.model, *models]
        options.append(_select("model", "model", status.model, [choice(value=id, name=id) for id in ids]))
    if status.efforts:
        choices = [choice(value=id, name=id.capitalize()) for id in (DEFAULT_EFFORT, *status.efforts)]
        options.append(_select("effort", "thought_level", status.effort or DEFAULT_EFFORT, choices))
    return options


def _select(
    id: str, category: str, current: str, choices: list[schema.SessionConfigSelectOption]
) -> schema.SessionConfigOptionSelect:
    return schema.SessionConfigOptionSelect(
        id=id, name=id.capitalize(), category=category, current_value=current, options=choices
    )
