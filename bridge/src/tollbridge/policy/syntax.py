"""Taking a command line apart into the simple commands that it may run.

The grammar is made for highlighting, and reads some lines otherwise than Bash does. So only known shapes
are accepted, the text between tokens is checked too, and all else becomes a doubt.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from tollbridge.policy.script import Script, Simple, Step
from tollbridge.policy.spelling import Places, WordReader
from tollbridge.policy.words import (
    HERE,
    HOME,
    RESERVED,
    UNKNOWN,
    plain,
)

MOST_STEPS = 5_000
MOST_PLACES = 16
_BASH = Language(tree_sitter_bash.language())
_SEQUENCES = "program compound_statement do_group if_statement elif_clause else_clause".split()
_SPACED = {*_SEQUENCES, *"list pipeline subshell for_statement while_statement command_substitution".split()}
_SPACED |= {"process_substitution", "heredoc_redirect"}
_REBINDERS = "read unset eval source . mapfile readarray getopts let".split()


class _TooMuch(Exception):
    pass


def parse(command: str) -> Script:
    if RESERVED.search(command):
        return Script([], ["it holds a value or a character that cannot be read"])
    source = command.encode()
    root = Parser(_BASH).parse(source).root_node
    reader = _Reader(source)
    try:
        reader.survey(root)
        reader.statement(root, frozenset({()}))
    except (_TooMuch, RecursionError):
        reader.doubts.append("it is too long or too deeply nested to follow")
    if reader.used_variables and any(each.rebinds(_REBINDERS) for each in reader.found):
        reader.doubts.append("its variables may change as it runs")
    return Script(reader.found, reader.doubts)


@dataclass
class _Reader(WordReader):
    upstream: tuple[Simple, ...] = ()
    steps: int = 0

    def survey(self, root: Node) -> None:
        """Count how often each variable is set, and find text that the grammar passed over."""
        start, end = (root.children[0].start_byte, root.children[-1].end_byte) if root.children else (0, 0)
        if root.has_error or (self.source[:start] + self.source[end:]).strip(b" \t\n"):
            self.doubts.append("it cannot be parsed")
        waiting = [root]
        while waiting:
            node = waiting.pop()
            if node.type in ("variable_assignment", "for_statement") and node.named_children:
                self.bindings[self.text(node.named_children[0])] += 1
            if node.type == "comment" and self.source.endswith(b"\\\n", 0, node.start_byte):
                self.doubt(node)
            if node.type in ("string", "heredoc_body"):
                waiting += node.named_children
                continue
            space = b" \t\n" if node.type in _SPACED else b" \t"
            for left, right in pairwise(node.children):
                skipped = self.between(left, right).strip(space)
                # The grammar drops the dash of `python - <<END`, which means the same without it.
                if skipped and (skipped, right.type) != (b"-", "heredoc_redirect"):
                    self.doubt(node)
            waiting += node.children

    def statement(self, node: Node, places: Places, redirects: Sequence[Node] = ()) -> tuple[Places, Places]:
        """Returns where the shell may be after a success, and after a failure."""
        self.steps += 1
        if self.steps > MOST_STEPS or len(places) > MOST_PLACES:
            raise _TooMuch
        children = [child for child in node.named_children if child.type != "comment"]
        match node.type:
            case "command" | "declaration_command" | "unset_command" | "variable_assignments":
                return self.simple([*node.children, *redirects], places)
            case "variable_assignment" | "file_redirect":
                return self.simple([node, *redirects], places)
            case "test_command":
                return self.simple([*self.test(node), *redirects], places)
            case "redirected_statement" if children[0].type.endswith("_redirect"):
                return self.simple([*children, *redirects], places)
            case "redirected_statement":
                return self.statement(children[0], places, [*children[1:], *redirects])
            case "negated_command" if children:
                return self.statement(children[0], places, redirects)[::-1]
            case "list" if len(children) == 2:
                good, bad = self.statement(children[0], places)
                if any(child.type == "&&" for child in node.children):
                    then = self.statement(children[1], good, redirects)
                    return then[0], then[1] | bad
                then = self.statement(children[1], bad, redirects)
                return then[0] | good, then[1]
            case "pipeline":
                self.pipeline(children, places, redirects, len(self.found))
                return places, places
        if redirects:
            self.simple(redirects, places)
        after = self.compound(node, children, places)
        return after, after

    def compound(self, node: Node, children: list[Node], places: Places) -> Places:
        if node.type == "for_statement":
            return self.loop(node, places)
        known = node.type in (*_SEQUENCES, "subshell", "while_statement")
        if not known or self.text(node).startswith("(("):
            self.doubt(node)  # the commands in it are still collected, for the refusals
        after = places
        for child in children:
            good, bad = self.statement(child, after)
            skippable = node.type not in ("program", "subshell", "compound_statement", "do_group")
            in_background = child.next_sibling is not None and child.next_sibling.type == "&"
            after = good | bad | (after if skippable or in_background else frozenset())
        if node.type == "while_statement" and after != places:
            self.doubt(node)
        return places if node.type == "subshell" else after

    def pipeline(self, stages: list[Node], places: Places, redirects: Sequence[Node], start: int) -> None:
        outer = self.upstream
        for stage in stages:
            self.upstream = (*outer, *self.found[start:])
            self.steps += len(self.upstream)
            self.statement(stage, places, redirects if stage is stages[-1] else ())
        self.upstream = outer

    def loop(self, node: Node, places: Places) -> Places:
        name, body = self.text(node.named_children[0]), node.named_children[-1]
        values = self.words(node.children_by_field_name("value"), places) or [UNKNOWN]
        self.found.append(Simple(places=places, assignments={name: UNKNOWN}))
        for value in values:
            self.variables[name] = value
            places = self.statement(body, places)[0]
        self.variables.pop(name, None)
        return places

    def test(self, node: Node) -> Iterator[Node]:
        """The words of `[ ... ]` or `[[ ... ]]`."""
        for child in node.children:
            if child.type in ("unary_expression", "binary_expression"):
                yield from self.test(child)
            elif child.is_named or child.type in ("[", "[[", "=", "==", "!=", "!"):
                yield child
            elif child.type not in ("]", "]]") and not self.in_double_brackets(child):
                self.doubt(node)

    def in_double_brackets(self, node: Node) -> bool:
        while node.type != "test_command" and node.parent:
            node = node.parent
        return self.text(node).startswith("[[")

    def simple(self, nodes: Sequence[Node], places: Places) -> tuple[Places, Places]:
        start, simple, later = len(self.found), Simple(places=places), list[Node]()
        arguments: list[Node] = []
        for node in nodes:
            if node.type == "variable_assignment":
                self.assign(node, simple, places)
            elif node.type.endswith("_redirect"):
                arguments += self.redirect(node, simple, later)
            else:
                arguments += node.children if node.type == "command_name" else [node]
        simple.words = self.words(arguments, places)
        simple.upstream, simple.substituted = self.upstream, tuple(self.found[start:])
        self.found.append(simple)
        for node in later:  # the grammar puts the rest of a here-document's line inside it
            if node.type == "pipeline":
                self.pipeline(node.named_children, places, (), start)
            elif self.statement(node, places) != (places, places):
                self.doubt(node)
        if [plain(word) for word in simple.words[:1]] not in (["cd"], ["pushd"]):
            return places, places
        target = simple.words[-1] if simple.words[1:] else HOME
        if len(simple.words) > 2 or target.startswith(("-", "+")) or later:
            target = UNKNOWN
        good, bad = (frozenset((*place, Step(target, done)) for place in places) for done in (True, False))
        return good, bad

    def assign(self, node: Node, simple: Simple, places: Places) -> None:
        name, *value = node.named_children
        if name.type != "variable_name":
            self.doubt(node)
        text = "".join(self.piece(each, places) for each in value)
        simple.assignments[self.text(name)] = text
        first = node
        while first.parent and first.parent.type == "list" and first.prev_sibling is None:
            first = first.parent
        certain = first.parent and first.parent.type == "program" and "+=" not in self.text(node)
        if certain and not (first.next_sibling and first.next_sibling.type == "&"):
            usable = not re.search(r"[*?\[{~]", plain(text)) and HERE not in text
            self.variables[self.text(name)] = text if usable else UNKNOWN

    def redirect(self, node: Node, simple: Simple, later: list[Node]) -> list[Node]:
        """Returns the arguments that follow it, which the grammar takes for part of it."""
        operator = next((child.type for child in node.children if not child.is_named), "")
        named = [child for child in node.named_children if child.type != "file_descriptor"]
        if self.source.endswith(b"}", 0, node.start_byte):  # `{name}>file` sets a variable
            self.doubt(node)
        if node.type == "heredoc_redirect":
            return self.here_document(node, named, simple, later)
        if operator.endswith("&-") or not named:
            return named
        count = 1
        while count < len(named) and not self.between(named[count - 1], named[count]):
            count += 1
        targets = self.words(named[:count], simple.places)
        if operator == "<<<":
            simple.stdin = plain(" ".join(targets))
        elif not (operator in (">&", "<&") and "".join(targets).isdigit()):
            (simple.reads if operator == "<" else simple.writes).extend(targets)
        return named[count:]

    def here_document(self, node: Node, named: list[Node], simple: Simple, later: list[Node]) -> list[Node]:
        opening, arguments = self.text(named[0]) if named else "", list[Node]()
        # Bash ends the text at the first line that is exactly the delimiter; the grammar is looser.
        line_end = self.source.find(b"\n", node.start_byte)
        *lines, last = self.source[line_end + 1 : node.end_byte].decode(errors="replace").split("\n")
        if node.children[0].type == "<<-":
            lines, last = [line.lstrip("\t") for line in lines], last.lstrip("\t")
        simple.stdin = "\n".join(lines)
        if (
            not re.fullmatch(rf"""(['"]?){re.escape(last)}\1""", opening)
            or not re.fullmatch(r"[\w-]+", last)
            or last in lines
            or self.source[node.end_byte : node.end_byte + 1] not in (b"", b"\n")
            or (opening == last and re.search(r"`|\$[(\[]|\$\{(?!\w+\})|\\$", simple.stdin, re.MULTILINE))
        ):
            self.doubt(node)
        for child in named[1:]:
            if child.type in ("heredoc_body", "heredoc_end", "comment"):
                continue
            if child.end_byte > line_end:
                self.doubt(node)
            if child.type.endswith("_redirect"):
                arguments += self.redirect(child, simple, later)
            else:
                (arguments if child in node.children_by_field_name("argument") else later).append(child)
        return arguments
