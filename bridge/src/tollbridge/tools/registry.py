"""The tools on offer, as the model is told of them and as its calls are read."""

from typing import Any

import msgspec

from tollbridge.errors import ToolError
from tollbridge.tools.base import Tool
from tollbridge.tools.edit_file import EditFile
from tollbridge.tools.list_files import ListFiles
from tollbridge.tools.read_file import ReadFile
from tollbridge.tools.run_command import RunCommand
from tollbridge.tools.search import Search
from tollbridge.tools.write_file import WriteFile

TOOLS: dict[str, type[Tool]] = {
    tool.name: tool for tool in (ReadFile, ListFiles, Search, EditFile, WriteFile, RunCommand)
}


def tool_schemas() -> dict[str, dict[str, Any]]:
    """Each tool's JSON Schema, by name. Its `description` describes the tool."""
    _, schemas = msgspec.json.schema_components(TOOLS.values())
    return {name: schemas[tool.__name__] for name, tool in TOOLS.items()}


def parse_call(name: str, arguments: str) -> Tool:
    if name not in TOOLS:
        raise ToolError("unknown_tool", f"There is no tool {name!r}. The tools are {', '.join(TOOLS)}.")
    try:
        given = msgspec.json.decode(arguments or "{}", type=dict[str, Any])
        # Models often send null for an argument they mean to leave out, and numbers as strings.
        return msgspec.convert({k: v for k, v in given.items() if v is not None}, TOOLS[name], strict=False)
    except msgspec.DecodeError as error:
        raise ToolError("bad_arguments", f"The arguments of {name} are not valid: {error}") from None
