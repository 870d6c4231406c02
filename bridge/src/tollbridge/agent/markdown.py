"""Putting other people's text into Markdown so that it stays text."""

import re
from collections.abc import Iterable


def literal(text: object) -> str:
    return re.sub(r"([\\`*_\[\]<>&|~#])", r"\\\1", " ".join(str(text).split()))


def facts(rows: Iterable[tuple[str, object]]) -> str:
    return "\n".join(f"- **{name}:** {literal(value)}" for name, value in rows)
