"""From a command line to what it does: each program that runs, and each path that is used."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from tollbridge.policy.hazards import (
    DISCARDS,
    DOWNLOADERS,
    ELSEWHERE,
    HAZARDS,
    PIPED_DOWNLOAD,
    RUNS,
    loose_commands,
)
from tollbridge.policy.locations import Locator
from tollbridge.policy.matching import Harm, Kind, Program, Use, fits, has_option, leads_to
from tollbridge.policy.paths import in_workspace, is_self_running
from tollbridge.policy.programs import UNLISTED, describe, needs_of
from tollbridge.policy.script import Simple, lists_files
from tollbridge.policy.syntax import parse
from tollbridge.policy.terms import Grants
from tollbridge.policy.words import LISTED, RESERVED, UNKNOWN, plain, program_name, shown
from tollbridge.policy.wrappers import (
    GIT_FLAGS,
    GIT_SETTINGS,
    HARMLESS_VARIABLES,
    HIDING_VARIABLES,
    INTERPRETERS,
    PYTHON,
    SHELLS,
    Wrapper,
    wrapper_of,
)

MOST_DEPTH = 12
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_VERSIONED = re.compile(r"(.*\w)(?:@|==)[^/]*")  # as in `npx prisma@latest`


@dataclass(frozen=True)
class Part:
    """One program that runs."""

    words: tuple[str, ...]  # as an allowlist would spell it
    kind: Kind
    prefix: str  # under which answers may be remembered; empty if only the whole line is safe to remember
    genuine: bool  # whether its words say what runs; if not, no prefix covers it
    needs: Grants


@dataclass(frozen=True)
class Call:
    """Words on their way through wrappers."""

    words: list[str]
    folder: PurePath
    source: Simple
    runner: tuple[str, ...] = ()  # such as `uv run`
    genuine: bool = True
    depth: int = 0

    def inner(self, words: list[str], runner: list[str] | None = None) -> "Call":
        return replace(self, words=words, runner=(*self.runner, *(runner or ())), depth=self.depth + 1)


@dataclass
class Analysis:
    locator: Locator
    parts: list[Part] = field(default_factory=list)
    spellings: list[list[str]] = field(default_factory=list)  # every layer of every command, for the denylist
    paths: list[tuple[Use, str, PurePath]] = field(default_factory=list)
    searched: list[tuple[str, PurePath]] = field(default_factory=list)
    harms: list[tuple[Harm, str]] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # text that may be commands but could not be followed
    impostor: bool = False
    altered: bool = False  # the shell's environment has been changed

    def doubt(self, reason: str, text: str = "") -> None:
        self.harms.append((Harm.HIDDEN, reason))
        self.unread.append(text)

    def script(self, text: str, folder: PurePath, outer: Call | None = None) -> None:
        script = parse(text)
        for reason in script.doubts[:1]:
            self.doubt(reason, text)
        for simple in script.commands:
            if outer:
                simple.upstream = (*outer.source.upstream, *simple.upstream)
            folders = self.locator.folders(folder, simple.places)
            if folders is None:
                self.doubt("its folder is only known when it runs")
            for place in [folder] if folders is None else folders:
                call = Call(self.locator.expand(simple.words, place), place, simple)
                if outer:
                    call = replace(call, runner=outer.runner, genuine=outer.genuine, depth=outer.depth + 1)
                if place != folder:
                    self.paths.append((Use.NAME, str(place), folder))
                for use, words in ((Use.READ, simple.reads), (Use.WRITE, simple.writes)):
                    self.paths += [(use, word, place) for word in self.locator.expand(words, place)]
                self.call(self.assign(call, simple.assignments))

    def assign(self, call: Call, assignments: dict[str, str]) -> Call:
        lasting = call.words[:1] in ([], ["export"])
        for name, value in assignments.items():
            local = not call.words and re.fullmatch(r"[a-z][a-z0-9]*", name)
            inert = re.fullmatch(r"\w*(PAGER|EDITOR)=(cat|true|)", f"{name}={value}")
            if (
                local
                or inert
                or fits(name, HARMLESS_VARIABLES)
                or (name, call.words[:1]) == ("IFS", ["read"])
            ):
                continue
            if fits(name, HIDING_VARIABLES):
                self.doubt(f"setting {name} changes what runs", plain(value))
            call = replace(call, genuine=False)
            self.altered |= lasting
        return call

    def call(self, call: Call) -> None:
        if not call.words:
            return
        if call.depth > MOST_DEPTH or RESERVED.search(call.words[0]):
            self.refuse_download(call.source.substituted)
            self.doubt("the program's name is only known when it runs", " ".join(call.words))
            return
        if call.runner and (versioned := _VERSIONED.fullmatch(call.words[0])):
            call = replace(call, words=[versioned[1], *call.words[1:]], genuine=False)
        name = program_name(call.words[0])
        call = self.git(call) if name == "git" else call
        words = [name, *call.words[1:]]
        program = describe(words)
        call = self.identify(call, program)
        self.hazards(words, call)
        wrapper = wrapper_of(words) if program is UNLISTED else None
        if wrapper:
            self.unwrap(wrapper, call)
        elif not (program is UNLISTED and self.interpret(name, call)):
            self.run(self.find(call) if name == "find" else call, program)

    def identify(self, call: Call, program: Program) -> Call:
        """Find the file that runs. A link or a file of the project can bear any name."""
        spelled, settings = call.words[0], self.locator.settings
        name = program_name(spelled)
        usual = self.locator.world.which(name, call.folder)
        by_path = bool(re.search(r"[/\\]", spelled))
        found = self.locator.target(spelled, call.folder) if by_path else usual
        if found is None:
            return call
        if (real_name := program_name(found.real.name)) != name:
            self.hazards([real_name, *call.words[1:]], call)
        if in_workspace(found.real, settings) or in_workspace(found.named, settings):
            # Checks and their tools are installed in the project; `ls` and `git` are not.
            installed = is_self_running(found.named, settings) or "venv" in found.named.parts
            ordinary = program.kind is Kind.READ_ONLY or name == "git" or fits(name, SHELLS)
            if call.runner or (not ordinary and (by_path or installed)):
                return call
            self.impostor |= not by_path
            return replace(call, genuine=False)
        if usual and usual.real == found.real:
            return replace(call, words=[name if by_path else spelled, *call.words[1:]])
        if call.runner:  # a script, which its interpreter reads
            self.paths.append((Use.READ, spelled, call.folder))
        return replace(call, genuine=False) if program.kind is Kind.READ_ONLY else call

    def hazards(self, words: list[str], call: Call) -> None:
        self.spellings.append(words)
        relevant = [hazard for hazard in HAZARDS if leads_to(words, hazard.command.split())]
        fed = [*call.source.upstream, call.source] if relevant else []
        piped = " ".join(f"{each.text} {each.stdin or ''}" for each in fed[:-1])
        for hazard in relevant:
            given = f"{piped} {call.source.stdin or ''}" if hazard.reason == DISCARDS else ""
            if hazard.matches(words, given):
                self.harms.append((hazard.harm, hazard.reason))
                if hazard.harm is Harm.HIDDEN:
                    self.unread.append(" ".join(words[1:]))
        if fits(words[0], ELSEWHERE[0]) and not set(ELSEWHERE[1].split()).isdisjoint(words):
            inside = list(loose_commands(" ".join(words[1:])))
            lasting = (each for each in HAZARDS if each.harm is Harm.LASTING)
            self.harms += [(each.harm, each.reason) for each in lasting if any(map(each.matches, inside))]
        if fits(words[0], "eval|source|."):
            self.refuse_download([*call.source.substituted, *call.source.upstream])
            self.altered |= not re.search(r"(^|/)\.?venv/(bin|Scripts)/activate$", words[-1])
        if words[:2] == ["git", "checkout"] and not has_option(words, "-b"):
            targets = (self.locator.target(word, call.folder) for word in words[2:])
            if any(self.locator.world.exists(target.named) for target in targets):
                self.harms.append((Harm.LASTING, DISCARDS))

    def refuse_download(self, sources: Sequence[Simple]) -> None:
        words = (word for source in sources for word in source.text.split())
        if any(fits(program_name(word), DOWNLOADERS) and "://" not in word for word in words):
            self.harms.append((Harm.FORBIDDEN, PIPED_DOWNLOAD))

    def git(self, call: Call) -> Call:
        """Take off the options before the subcommand."""
        first, *rest = call.words
        folder = call.folder
        while len(rest) > 1 and rest[0].startswith("-"):
            option = rest.pop(0)
            value = rest.pop(0) if option in ("-C", "-c", "--git-dir", "--work-tree", "--namespace") else ""
            if option == "-C":
                self.paths.append((Use.NAME, value, folder))
                folder = self.locator.target(value, folder).real
            elif option not in GIT_FLAGS and not (option == "-c" and GIT_SETTINGS.fullmatch(value)):
                self.doubt(
                    f"`git {shown(option)}` can make Git run or change anything", value.replace("!", " ")
                )
        # Plain files can make up a bare repository, whose config names programs for Git to run.
        for place in (folder, *folder.parents):
            exists = self.locator.world.exists
            if in_workspace(place, self.locator.settings) and exists(place / "HEAD") and place.name != ".git":
                self.doubt("Git may take a folder of plain files for a repository, and run what it names")
        return replace(call, words=[first, *rest], folder=folder)

    def unwrap(self, wrapper: Wrapper, call: Call) -> None:
        start = wrapper.start(call.words)
        if start is None or RESERVED.search("".join(call.words[:start])):
            self.doubt(f"an option of `{shown(call.words[0])}` hides what it runs", " ".join(call.words))
            return
        own, words, name = call.words[:start], call.words[start:], program_name(call.words[0])
        assignments = {}
        while words and name not in ("uvx", "pipx") and (assignment := _ASSIGNMENT.fullmatch(words[0])):
            assignments[assignment[1]], words = assignment[2], words[1:]
        if name == "xargs":
            fed = LISTED if lists_files(call.source.upstream) and not call.source.reads else UNKNOWN
            slot = re.search(r" -I ?(\S+)", " ".join(own))
            words = [word.replace(slot[1], fed) for word in words] if slot else [*(words or ["echo"]), fed]
        if words[:1] in (["cd"], ["pushd"], ["read"]):
            self.doubt(f"`{name} {words[0]}` cannot be followed")
        if not words:
            self.run(call, UNLISTED)
        transparent = wrapper.transparent and call.words[0] == name
        self.call(self.assign(call.inner(words, None if transparent else own), assignments))

    def interpret(self, name: str, call: Call) -> bool:
        """Follow a shell or an interpreter to its code. Returns whether that has been judged."""
        shell, arguments, source = fits(name, SHELLS), call.words[1:], call.source
        if not shell and not fits(name, INTERPRETERS):
            return False
        flags = r"-[euxn]+|-[eux]*o|pipefail|--norc|--noprofile" if shell else r"-[uBIsSEO]+|-W\w+|--"
        start = next((n for n, word in enumerate(arguments) if not re.fullmatch(flags, word)), len(arguments))
        first, *rest = arguments[start:] or ["-"]
        if shell and re.fullmatch(r"-[euxl]*c", first) and rest:
            self.refuse_download(source.substituted if RESERVED.search(rest[0]) else ())
            self.script(
                rest[0], call.folder, call.inner([], None if call.words[0] == name else call.words[:1])
            )
        elif first in ("-", "-s", "/dev/stdin") or (shell and first.startswith("-")):
            self.refuse_download([*source.upstream, *source.substituted])
            if shell and source.stdin is not None and first == "-" and "$" not in source.stdin:
                self.script(source.stdin, call.folder, call)
            elif shell or source.stdin is None:
                texts = [*arguments, source.stdin or "", *(each.text for each in source.upstream)]
                self.doubt(f"`{name}` runs code that the command does not show", " ".join(texts))
            else:
                self.code(source.stdin, call)
                return False
        elif first == "-m" and rest and fits(name, PYTHON):
            self.call(call.inner(rest, call.words[: start + 2]))
        elif not first.startswith("-"):
            self.paths.append((Use.READ, first, call.folder))
            self.call(call.inner([first, *rest], call.words[: start + 1]))
        else:
            self.refuse_download(source.substituted if RESERVED.search("".join(rest[:1])) else ())
            self.code(" ".join(rest), call)
            return False
        return True

    def code(self, text: str, call: Call) -> None:
        """Code in another language is not understood, but the files that it plainly opens are judged."""
        for name in re.findall(r"""(?:open|Path|readFile\w*|read)\(\s*['"]([^'"]+)""", text):
            self.paths.append((Use.ANY, name, call.folder))

    def find(self, call: Call) -> Call:
        """Judge what `-exec` runs, and return the rest."""
        own, rest = list[str](), iter(call.words)
        for word in rest:
            if word not in ("-exec", "-execdir", "-ok", "-okdir"):
                own.append(word)
                continue
            if word != "-exec":
                self.doubt(RUNS)
            self.call(call.inner(list(_executed(rest))))
        return replace(call, words=own)

    def run(self, call: Call, program: Program) -> None:
        name, arguments = program_name(call.words[0]), call.words[program.length :]
        uses = list(program.uses(arguments))
        if name == "dd":
            uses += [(Use.WRITE, word[3:]) for word in arguments if word.startswith("of=")]
        self.paths += [(use, value, call.folder) for use, value in uses if use is not Use.TEXT]
        if program.searches:
            places = [value for use, value in uses if use is Use.READ] or ["."]
            self.searched += [(value, call.folder) for value in places]
        # An unknown operand may turn out to be an option.
        unknown = program.operands != (Use.TEXT,) and any(
            UNKNOWN in value and (use is not Use.TEXT or program.kind is Kind.READ_ONLY)
            for use, value in uses
        )
        if unknown and program is not UNLISTED and program.kind is not Kind.CHECK:
            self.doubt(f"an argument of `{shown(call.words[0])}` is only known when it runs")
        genuine = call.genuine and not self.altered and not unknown
        kind = program.kind
        if not genuine or (call.runner and kind is Kind.READ_ONLY):
            kind = Kind.OTHER
        named = genuine and (kind is not Kind.OTHER or (bool(program.needs) and program.length > 1))
        prefix = shlex.join([*call.runner, *call.words[: program.length]]) if named else ""
        self.parts.append(
            Part(
                (*call.runner, *call.words), kind, prefix, genuine, needs_of([name, *call.words[1:]], program)
            )
        )


def _executed(words: Iterator[str]) -> Iterator[str]:
    previous = ""
    for word in words:
        if word == ";" or (previous, word) == ("{}", "+"):
            return
        yield word.replace("{}", LISTED)
        previous = word
