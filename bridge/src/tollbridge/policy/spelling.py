"""Reading the words of a command from its syntax tree: quotes, variables and substitutions."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from tree_sitter import Node

from tollbridge.policy.script import Place, Simple, lists_files
from tollbridge.policy.words import (
    HERE,
    HOME,
    LISTED,
    SCRATCH,
    UNKNOWN,
    expand,
    quoted,
    unescape,
)

_VARIABLES = {"HOME": HOME, "PWD": HERE, "TMPDIR": SCRATCH}
_PARAMETER = re.compile(r"\$(?:(\w+|[?$!#@*-])|\{(\w+)\}|\{#?\w+(?:(?::?[-+]|[#%/])[\w./*:,#% =-]*)?\})")
# Substitutions whose output can be neither an option nor a telling path.
_OUTPUTS = {
    r"pwd": HERE,
    r"mktemp( -d)?": f"{SCRATCH}/new",
    r"nproc|whoami|id -[ug]|uname( -[msr])?|date( -u)? \+(%[A-Za-z][-_]?)+|seq( \d+)+": "0",
    r"git (rev-parse( --short| --abbrev-ref)? HEAD|branch --show-current|merge-base( \w[\w/-]*){2})": "0",
}
Places = frozenset[Place]


@dataclass
class WordReader(ABC):
    source: bytes
    found: list[Simple] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    bindings: Counter[str] = field(default_factory=Counter)
    variables: dict[str, str] = field(default_factory=dict)
    used_variables: bool = False

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def between(self, left: Node, right: Node) -> bytes:
        return self.source[left.end_byte : right.start_byte].replace(b"\\\n", b"")

    def doubt(self, node: Node) -> str:
        self.doubts.append(f"`{self.text(node).strip()[:40]}` is shell syntax that cannot be followed")
        return UNKNOWN

    @abstractmethod
    def statement(self, node: Node, places: Places) -> tuple[Places, Places]:
        """Collect the commands in a substitution."""

    def words(self, nodes: Sequence[Node], places: Places) -> list[str]:
        joined: list[str] = []
        for before, node in zip([None, *nodes], nodes, strict=False):
            if before is None or self.between(before, node):
                joined.append("")
            elif before.type == "$":  # the grammar splits $"text"
                self.doubt(node)
            joined[-1] += self.piece(node, places)
        # An unknown value outside quotes is doubled, as it may split into further words.
        return [each for word in joined for each in expand(word) + [UNKNOWN] * (UNKNOWN * 2 in word)]

    def piece(self, node: Node, places: Places, *, in_quotes: bool = False) -> str:
        text, unknown = (self.text(node).lstrip(), UNKNOWN) if in_quotes else (self.text(node), UNKNOWN * 2)
        match node.type:
            case "raw_string":
                return quoted(text[1:-1])
            case "ansi_c_string" if re.fullmatch(r"\$'([^\\']|\\[nt])*'", text):
                return quoted(text[2:-1].replace("\\n", "\n").replace("\\t", "\t"))
            case "string":
                return self.string(node, places)
            case "concatenation":
                if any(left.type == "$" for left in node.children[:-1]):
                    self.doubt(node)
                return "".join(self.piece(child, places) for child in node.children)
            case "simple_expansion" | "expansion" if parameter := _PARAMETER.fullmatch(text):
                value = self.variable(parameter[1] or parameter[2] or "")
                return unknown if UNKNOWN in value or (not in_quotes and re.search(r"\s", value)) else value
            case "arithmetic_expansion" if re.fullmatch(r"\$\(\([\d\s+*/%()-]*\)\)", text):
                return "0"
            case "command_substitution" | "process_substitution":
                return self.substitution(node, places) or unknown
        if node.named_child_count and node.type != "brace_expression":
            return self.doubt(node)
        if re.search(r"""[\s`'"<>|&;()\\]|\$.""", re.sub(r"\\.", "_", text, flags=re.DOTALL)):
            return self.doubt(node)
        return unescape(text)

    def string(self, node: Node, places: Places) -> str:
        value, position = "", node.start_byte + 1
        for child in [*(each for each in node.named_children if each.type != "string_content"), None]:
            end = node.end_byte - 1
            if child:  # the grammar counts white space before an expansion as part of it
                end = child.end_byte - len(self.text(child).lstrip().encode())
            literal = self.source[position:end].decode(errors="replace")
            if re.search(r'[`"]|\$[\w({\[\\]', re.sub(r"\\.", "\\\\ ", literal, flags=re.DOTALL)):
                self.doubt(node)
            value += quoted(re.sub(r'\\([$`"\\])|\\\n', lambda match: match[1] or "", literal))
            if child:
                value += self.piece(child, places, in_quotes=True)
                position = child.end_byte
        return value

    def variable(self, name: str) -> str:
        if name in ("?", "$", "!", "#"):
            return "0"
        if self.bindings[name] == 1 and self.variables.get(name, UNKNOWN) != UNKNOWN:
            self.used_variables = True
            return self.variables[name]
        return UNKNOWN if self.bindings[name] else _VARIABLES.get(name, UNKNOWN)

    def substitution(self, node: Node, places: Places) -> str | None:
        text, start = self.text(node).strip(), len(self.found)
        if text.startswith("$((") or (text.startswith("`") and re.search(r"[\\`#]", text[1:-1])):
            self.doubt(node)
        for child in node.named_children:
            if child.type != "comment":
                good, bad = self.statement(child, places)
                places = good | bad
        if node.type == "process_substitution":
            return "/dev/stdin"
        inside = text[1 if text.startswith("`") else 2 : -1].strip()
        for shape, output in _OUTPUTS.items():
            if re.fullmatch(shape, inside):
                return output
        return LISTED if lists_files(self.found[start:]) else None
