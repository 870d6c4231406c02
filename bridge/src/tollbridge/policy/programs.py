"""What is known of programs: which only read, which are checks, what they write and what they need."""

import re
from collections.abc import Sequence
from functools import partial

from tollbridge.policy.matching import Kind, Program, Use
from tollbridge.policy.terms import Grants
from tollbridge.policy.words import UNKNOWN

TEXT, NAME, READ, WRITE, ANY = Use
NETWORK, GIT = Grants(network=True), Grants(git=True)
NODE = "npm|pnpm|yarn|bun"
CHECK_NAMES = "test|tests|test[:_-]*|lint|lint[:_-]*|build|build[:_-]*|check|check[:_-]*|type*check|coverage"
OFFLINE = "--offline --no-index"

_LOOPBACK_URL = re.compile(r"(?:https?://)?(?:localhost|127\.0\.0\.1):([0-9]{1,5})(?:/.*)?")
_SED_ADDRESS = r"(?:\d+|\$|/[^/\\\[\n]*/)"
_SED_SCRIPT = (
    rf"(?:(?:{_SED_ADDRESS}(?:,\+?{_SED_ADDRESS})?)?"
    r"(?:[pdq=]|s/(?:[^/\\\[\n]|\\.|\[[^/\]\[\n]+\])*/(?:[^/\\\n]|\\.)*/[gip\d]*)(?:; ?|$))+"
)
_GIT_TEXT = "-S -G --grep --author"
_GREP_TEXT = "-e -A -B -C -m --regexp --include --exclude --exclude-dir"
_LISTING = r"(-[avrl]+|--(all|list|remotes|verbose|show-current)|--(sort|format)=\S+)"


def _reader(command: str, examples: str, *operands: Use) -> partial[Program]:
    return partial(Program, command, Kind.READ_ONLY, examples, operands or (READ,))


def _check(command: str, examples: str) -> partial[Program]:
    return partial(Program, command, Kind.CHECK, examples)


def _other(command: str, examples: str, *operands: Use) -> partial[Program]:
    return partial(Program, command, Kind.OTHER, examples, operands or (ANY,))


def _grep(examples: str) -> partial[Program]:
    rule = _reader("grep|egrep|fgrep", examples, TEXT, READ)
    return partial(rule, text=_GREP_TEXT, reads="-f", script_options="-e -f --regexp --file")


def _scripted(command: str, examples: str, files: Use) -> partial[Program]:
    rule = _other(command, examples, TEXT, files)
    return partial(rule, text="-e --expression", reads="-f", script_options="-e -f --expression --file")


READ_ONLY = (
    _reader(
        "echo|pwd|true|false|:|sleep|seq|expr|basename|dirname|tr|whoami|id|uname|nproc|uptime|free|exit|wait",
        "echo /etc ; sleep 1",
        TEXT,
    )(),
    _reader("which|type|whereis|pgrep|printenv", "which git", TEXT)(),
    _reader("ps", "ps aux", TEXT)(shape=r"|aux|ax|-ef|-e|-A|-p \d+"),
    _reader("command", "command -v git", TEXT)(shape=r"-[vV] .*"),
    _reader("printf", "printf %s a", TEXT)(shape=rf"(?!-v)[^{UNKNOWN}].*"),
    _reader("set", "set -euo pipefail", TEXT)(shape=r"([-+][eux]+ ?|[-+][eux]*o pipefail ?)+"),
    _reader("read", "read -r line", TEXT)(shape=r"(-r )?[a-z]+( [a-z]+)*"),
    _reader("export", "export CI", TEXT)(shape=r"[\w ]*"),
    _reader("date", "date +%s", TEXT)(shape=r"(-u ?|-I\w* ?)*(\+.*)?"),
    _reader("hostname|env", "hostname", TEXT)(shape="(?:)"),
    _reader("cd|pushd|ls|stat|df|realpath|readlink|test|[[]|[[][[]", "ls -la ; test -f .env", NAME)(),
    _reader("du", "du -sh src", NAME)(reads="--files0-from"),
    _reader("tree", "tree -L 2", NAME)(text="-I -P -L", writes="-o", unless="-R"),
    _reader("find", "find . -name .env", NAME)(
        text="-name -iname -path -ipath -regex", writes="-fprint -fprint0 -fprintf -fls", unless="-delete"
    ),
    _reader("fd|fdfind", "fd test src", TEXT, NAME)(unless="-x -X --exec --exec-batch"),
    _reader(
        "cat|head|tail|wc|nl|tac|rev|od|hexdump|strings|cmp|comm|paste|fold|column|md5sum|sha*sum|cksum",
        "cat a.py ; tail -n 5 log",
    )(),
    _reader("file", "file a.png")(unless="-C --compile"),
    _reader("cut", "cut -d / -f 2 a")(text="-d -f -c"),
    _reader("sort", "sort -o out in")(text="-t -k", writes="-o --output -T", unless="--files0-from"),
    _reader("base64", "base64 a.png")(writes="-o --output"),
    _reader("uniq", "uniq -c in", READ, WRITE)(text="-f -s -w"),
    _reader("xxd", "xxd a.bin", READ, WRITE)(text="-l -s -c -g"),
    _reader("diff", "diff -u a b")(searches=True),
    _grep("grep -rn x src")(when="-r -R -d --recursive --dereference-recursive --directories", searches=True),
    _grep("grep /api a.py")(),
    _reader("rg", "rg -g *.py x", TEXT, READ)(
        text="-e -A -B -C -m -g -t -T --regexp --glob --type",
        reads="-f",
        script_options="-e -f --regexp --file --files",
        searches=True,
    ),
    _reader("jq", "jq .key a.json", TEXT, READ)(script_options="-f --from-file"),
    _reader("sed", "sed -n 1,5p a ; sed s/a/b/g a", TEXT, READ)(
        text="-e", script_options="-e", unless="-i -I -f --in-place --file --expression", script=_SED_SCRIPT
    ),
    _reader("awk|gawk|mawk", "awk -F, {print} a", TEXT, READ)(
        text="-F", shape=r"(?!(.* )?-[^F ]).*", script=r"(?!.*(system|getline|ARGV))[^|>@\\\n]*"
    ),
    _reader("git check-ignore|ls-files|ls-tree|status", "git status -s ; git check-ignore .env", NAME)(),
    _reader("git grep", "git grep -n x", TEXT, READ)(
        text="-e -A -B -C", reads="-f", script_options="-e -f", searches=True
    ),
    _reader(
        "git diff|log|show|blame|shortlog|rev-parse|rev-list|describe|merge-base|cat-file|show-ref|name-rev"
        "|for-each-ref|diff-tree|range-diff|cherry|count-objects|version",
        "git log --oneline ; git diff HEAD~1",
    )(text=_GIT_TEXT, writes="--output"),
    _reader("git branch|tag", "git branch -a ; git tag -l v1*", TEXT)(
        shape=rf"({_LISTING}( |$))*((-l|--list|--contains|--merged|--no-merged|--points-at)( \w\S*)?)?"
    ),
    _reader("git remote", "git remote -v", TEXT)(shape=r"|-v|get-url \w+"),
    _reader("git stash|worktree list|show", "git stash list")(writes="--output"),
    _reader("git submodule status", "git submodule status", NAME)(),
    _reader("git reflog", "git reflog -5")(shape=r"(show ?)?(-n? ?\d+)?"),
    _reader("git config", "git config user.name", TEXT)(
        shape=r"(--get |get )?(user|core|branch|init)\.[\w.]+"
    ),
    _reader(
        "python|python[23]*|node|npm|pip|pip3|uv|git|ruby|java|gcc|clang|make|cmake|rustc|cargo|docker",
        "node --version",
        TEXT,
    )(shape="--version"),
    _reader("node|npm -v", "node -v", TEXT)(shape="(?:)"),
)

CHECKS = (
    _check(
        "pytest|py.test|unittest|mypy|pyright|flake8|pylint|black|isort|jest|vitest|mocha|tsc|eslint|prettier"
        "|stylelint|rspec|rubocop|phpunit|phpstan|shellcheck|gofmt|golangci-lint|ctest|ninja",
        "pytest -x ; tsc --noEmit",
    )(text="-k --grep --testNamePattern"),
    _check("ruff|biome check|format|lint", "ruff check .")(),
    _check("manage.py|django-admin test|check", "manage.py test")(),
    _check(f"{NODE} {CHECK_NAMES}", "npm test ; yarn lint")(),
    _check(f"{NODE} run {CHECK_NAMES}", "npm run build")(),
    _check("cargo build|check|test|clippy|fmt|doc|bench|nextest", "cargo test")(),
    _check("go build|test|vet|fmt", "go test ./...")(text="-run"),
    _check("dotnet|swift|mix|deno|zig build|test|lint|check", "dotnet test")(),
    _check("playwright|vite|next test|build|lint", "vite build")(),
    _check("cmake --build", "cmake --build build")(),
    _check("node --test", "node --test")(),
    _check(f"make|just|rake|gradle|gradlew|mvn|mvnw {CHECK_NAMES}|all|verify|compile", "make test")(
        shape=r"(-\w+ ?|--offline ?)*"
    ),
)

WRITERS = (
    _other("tee|touch|mkdir|rm|rmdir|unlink|shred|truncate|mv", "tee a ; mv a b", WRITE)(
        writes="--target-directory"
    ),
    _other("cp|ln|install", "cp -t out a", READ)(
        when="-t --target-directory", writes="-t --target-directory"
    ),
    _other("cp|ln|install|rsync", "cp a b", READ)(last=WRITE),
    _other("chmod|chown|chgrp", "chmod +x a", WRITE)(),
    _scripted("sed", "sed -i s/a/b/ a", WRITE)(when="-i -I --in-place"),
    _scripted("sed|awk|gawk|mawk", "sed -f script a", READ)(),
    _other("perl", "perl -pi -e s/a/b/ a", WRITE)(when="-i", text="-e"),
    _other("source|.|less|more|bat|tar|zip|gzip|openssl", "source .venv/bin/activate", READ)(
        text="--exclude"
    ),
)

NEEDY = (
    _other("git commit|tag|merge|stash|notes", "git commit -am /x")(
        text="-m --message", reads="-F", needs=GIT
    ),
    _other("git fetch|pull|push|submodule", "git fetch")(needs=GIT | NETWORK),
    _other("git clone|ls-remote", "git clone https://example.com/a")(needs=NETWORK),
    _other(
        "git add|rm|mv|checkout|switch|restore|reset|revert|rebase|cherry-pick|branch|am|bisect|worktree|gc"
        "|update-ref|update-index|reflog",
        "git add -A",
    )(needs=GIT),
    _other(f"{NODE} install|i|ci|add|update|upgrade|outdated|audit|view|info|publish", "npm ci")(
        unless=OFFLINE, needs=NETWORK
    ),
    _other("yarn", "yarn")(shape="|--frozen-lockfile|--immutable", needs=NETWORK),
    _other("uv pip install|sync|compile", "uv pip install x")(unless=OFFLINE, needs=NETWORK),
    _other(
        "pip|pip3|pipx|pipenv|uv|poetry|pdm|cargo|bundle|gem|composer"
        " install|download|sync|add|lock|update|fetch|require|publish",
        "pip install -r requirements.txt ; uv sync",
    )(unless=OFFLINE, needs=NETWORK),
    _other("go get|install", "go get example.com/a")(needs=NETWORK),
    _other("go mod download|tidy", "go mod tidy")(needs=NETWORK),
    _other("dotnet|mix restore|deps.get", "dotnet restore")(needs=NETWORK),
    _other("curl", "curl -o a https://example.com")(writes="-o --output -D -c", text="-X", needs=NETWORK),
    _other("wget", "wget https://example.com")(writes="-O -o -P --output-document", needs=NETWORK),
    _other("ssh|scp|sftp|gh|glab|nc|ping|dig", "gh pr list")(needs=NETWORK),
)

PROGRAMS = (*READ_ONLY, *CHECKS, *WRITERS, *NEEDY)
UNLISTED = Program("*", Kind.OTHER, "./script.sh")


def needs_of(words: Sequence[str], program: Program) -> Grants:
    if program is UNLISTED:  # options may stand before the subcommand
        return next((rule.needs for rule in NEEDY if rule.length > 1 and rule.reaches(words)), Grants())
    addresses = [word for word in words if "://" in word or _LOOPBACK_URL.fullmatch(word)]
    ports = [int(url[1]) for word in addresses if (url := _LOOPBACK_URL.fullmatch(word))]
    if program.command in ("curl", "wget") and ports and len(ports) == len(addresses):
        return Grants(ports=frozenset(port for port in ports if 0 < port < 65536))
    return program.needs


def describe(words: Sequence[str]) -> Program:
    return next((program for program in PROGRAMS if program.matches(words)), UNLISTED)
