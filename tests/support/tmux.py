"""A real terminal: a tmux server of the test's own, with one window that runs the bridge."""

import contextlib
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from tests.support import needs
from tests.support.bridge import EXECUTABLE, PATIENCE

NOT_INHERITED = ("TMUX", "NO_COLOR", "COLUMNS", "LINES")


class Window:
    def __init__(self, socket, bridge):
        self._tmux = [needs.program("tmux"), "-u", "-f", "/dev/null", "-S", str(socket)]
        self._bridge = bridge

    def tmux(self, *arguments, stdin=None):
        env = {name: value for name, value in self._bridge.env.items() if name not in NOT_INHERITED}
        env |= {"SHELL": "/bin/sh", "LC_ALL": "C.UTF-8"}
        command = [*self._tmux, *arguments]
        return subprocess.run(
            command, env=env, input=stdin, capture_output=True, text=True, check=True
        ).stdout

    def processes(self):
        return psutil.Process(int(self.tmux("display-message", "-p", "#{pane_pid}"))).children(recursive=True)

    def keys(self, *names):
        self.tmux("send-keys", *names)

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)

    def enter(self, text):
        self.type(f"{text}\r")

    def paste(self, text, *, marked=True):
        self.tmux("load-buffer", "-", stdin=text)
        self.tmux("paste-buffer", *["-p"] * marked)

    def text(self, *, colours=False):
        """The scrollback and the screen."""
        return self.tmux("capture-pane", "-p", "-S", "-", *["-e"] * colours).rstrip()

    def wait_for(self, wanted):
        """`wanted` is a piece of text, or a test of all of it."""
        deadline = time.monotonic() + PATIENCE / 3
        while not (wanted(text := self.text()) if callable(wanted) else wanted in (text := self.text())):
            assert time.monotonic() < deadline, f"{wanted!r} is not in:\n{text}"
            time.sleep(0.05)
        return text

    def wait_for_question(self, ending="/N]"):
        return self.wait_for(lambda text: any(line.endswith(ending) for line in text.splitlines()[-3:]))

    def answer(self, text):
        shown = self.wait_for_question()
        self.enter(text)
        self.wait_for(lambda now: now != shown)
        return shown

    def wait_until_idle(self, after=""):
        return self.wait_for(lambda text: after in text and "Esc stops" not in text and "\n>\n" in text)


@contextlib.contextmanager
def chat_window(bridge, *arguments, columns=80, rows=24):
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="tmux") as folder:
        window = Window(Path(folder, "socket"), bridge)
        command = f'{shlex.join([str(EXECUTABLE), *arguments])}; echo "exit code $?"; read _'
        window.tmux("new-session", "-d", f"-x{columns}", f"-y{rows}", "-c", str(bridge.project), command)
        try:
            yield window
        finally:
            window.tmux("kill-server")
