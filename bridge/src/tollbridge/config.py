"""The settings in config.toml."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec

from tollbridge.errors import BridgeError

Format = Literal["chat", "responses", "messages", "gemini"]
Positive = Annotated[int, msgspec.Meta(gt=0)]
T = TypeVar("T")


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Unknown keys are errors, or a misspelt `deny` would silently protect nothing."""


class Commands(Table, frozen=True):
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()


class Provider(Table, frozen=True):
    base_url: str
    format: Format = "chat"
    api_key_env: str | None = None
    max_output: Positive = 8192


class Config(Table, frozen=True):
    model: str | None = None
    strict: bool = False
    run_summaries: bool = True
    max_steps: Positive = 50
    commands: Commands = Commands()
    providers: dict[str, Provider] = {}


def load_config(path: Path) -> Config:
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return Config()
    except UnicodeDecodeError:
        raise BridgeError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise BridgeError(f"{path} is not valid TOML: {error}") from None

    # msgspec leaves a mapping's keys out of its messages, so each provider is checked under its name.
    if isinstance(providers := settings.get("providers"), dict):
        for name, table in providers.items():
            _convert(table, Provider, f"{path}, [providers.{name}]")
    return _convert(settings, Config, str(path))


def with_allowed(text: str, prefixes: Iterable[str]) -> str:
    """The settings with more on the allowlist. Comments, layout and line endings stay as they are."""
    import tomlkit

    mark, crlf = "\ufeff" * text.startswith("\ufeff"), "\r\n" in text
    document = tomlkit.parse(text.removeprefix(mark).replace("\r\n", "\n"))
    allowed = document.setdefault("commands", tomlkit.table()).setdefault("allow", tomlkit.array())
    allowed.extend([prefix for prefix in prefixes if prefix not in allowed])
    return mark + document.as_string().replace("\n", "\r\n" if crlf else "\n")


def _convert(table: object, schema: type[T], place: str) -> T:
    try:
        return msgspec.convert(table, schema)
    except msgspec.ValidationError as error:
        raise BridgeError(f"{place}: {str(error).replace('`$.', '`')}") from None
