"""Programs that run another command, and where in their arguments that command starts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tollbridge.policy.matching import fits

SHELLS = "sh|bash|zsh|dash|ksh|ash|fish|csh|tcsh"
PYTHON = "python|python[23]|python[23].*|py|pypy3"
INTERPRETERS = f"{PYTHON}|node|ruby|perl|php|tsx|ts-node|pwsh|powershell"


@dataclass(frozen=True)
class Wrapper:
    command: str
    flags: str = "(?!)"  # an expression for its options that stand alone
    valued: str = ""  # its options that take the next word
    skips: int = 0  # operands before the command
    # A transparent one adds nothing to the command. The others find it among the project's own code.
    transparent: bool = True

    def start(self, words: Sequence[str]) -> int | None:
        """The index of the wrapped command; None if an option is not known, since it might take a value."""
        index = len(self.command.split())
        while index < len(words) and words[index].startswith("-"):
            option, index = words[index], index + 1
            if option == "--":
                break
            if option in self.valued.split():
                index += 1
            elif option.partition("=")[0] not in self.valued.split() and not re.fullmatch(self.flags, option):
                return None
        return index + self.skips


WRAPPERS = (
    Wrapper("env", "-i|-|--ignore-environment", "-u --unset"),
    Wrapper("timeout|gtimeout", "--foreground|--preserve-status|-v", "-s -k --signal --kill-after", skips=1),
    Wrapper("time", "-p|-v|-l"),
    Wrapper("nice", r"-n?\d+", "-n"),
    Wrapper("stdbuf", r"-[ioe]\w+"),
    Wrapper("command|builtin|exec", "-p"),
    Wrapper("xargs", r"-[0rt]+|-[nPL]\d+|-I.+|--null|--no-run-if-empty", "-n -P -L -I -d"),
    Wrapper(
        "nohup|setsid|busybox|xvfb-run|caffeinate|unbuffer|chronic|cross-env|shx", "-[af]", transparent=False
    ),
    Wrapper("ionice", r"-[cn]\d", "-c -n", transparent=False),
    Wrapper("flock|taskset|chroot", "-[nxsc]", skips=1, transparent=False),
    Wrapper("strace|ltrace|valgrind", r"-[fcq]+|--[\w-]+=.*", "-e", transparent=False),
    Wrapper("npx|bunx|uvx", "-y|--yes|--no|--no-install|-q", "-p --package --from --with", transparent=False),
    Wrapper(
        "uv|poetry|pipenv|pdm|hatch|pipx|coverage run",
        r"-[qm]|--(frozen|locked|offline|no-sync|no-project|all-extras|all-groups|dev|active|isolated|branch)",
        "--with --python -p --package --extra --group --source",
        transparent=False,
    ),
    Wrapper("npm|pnpm|yarn|bundle exec|dlx|x", "-y|--yes|--no", transparent=False),
)

# Git's own options, before the subcommand, that neither run nor redirect anything.
GIT_FLAGS = "--no-pager -P --no-optional-locks --literal-pathspecs --no-replace-objects".split()
GIT_SETTINGS = re.compile(
    r"(user\.(name|email)|color\.\w+|advice\.\w+|core\.(quotepath|autocrlf)|init\.defaultbranch)=.*"
    r"|core\.pager=(cat)?|core\.editor=true|commit\.gpgsign=false",
    re.IGNORECASE,
)

# Variables that do not change which code a program runs.
HARMLESS_VARIABLES = (
    "CI|DEBUG|VERBOSE|LANG|LC_*|TZ|TERM|COLUMNS|NO_COLOR|FORCE_COLOR|NODE_ENV|RAILS_ENV|APP_ENV|LOG_LEVEL|PORT"
    "|RUST_BACKTRACE|RUST_LOG|CGO_ENABLED|GOOS|GOARCH|PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE|PYTHONHASHSEED"
    "|*DATABASE_URL|REDIS_URL|PGHOST|PGPORT|PGUSER|PGDATABASE|GIT_AUTHOR_*|GIT_COMMITTER_*"
)
# Variables that make a program or the shell run or find something that the command does not show.
HIDING_VARIABLES = (
    "LD_PRELOAD|LD_AUDIT|DYLD_INSERT*|BASH*|SHELLOPTS|IFS|CDPATH|GLOBIGNORE|PS4|PROMPT_COMMAND|HOME|*PAGER"
    "|*EDITOR|VISUAL|LESSOPEN|*_ASKPASS|GIT_*|RIPGREP_CONFIG_PATH|TOLLBRIDGE_*"
)


def wrapper_of(words: Sequence[str]) -> Wrapper | None:
    for wrapper in WRAPPERS:
        patterns = wrapper.command.split()
        if len(words) > len(patterns) and all(map(fits, words, patterns)):
            return wrapper
    return None
