"""The foot of the terminal: what is under way, the prompt and the status. All else is plain scrollback."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable
from typing import Protocol

from prompt_toolkit import ANSI, Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import Completer
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, FilterOrBool, has_completions, has_focus
from prompt_toolkit.history import History
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import (
    AnyContainer,
    BufferControl,
    CompletionsMenu,
    ConditionalContainer,
    Dimension,
    FormattedTextControl,
    HSplit,
    Layout,
    Window,
)
from prompt_toolkit.layout.processors import BeforeInput, Processor
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.styles import Style
from prompt_toolkit.widgets import SearchToolbar

from tollbridge.cli.chat.scrollback import Scrollback
from tollbridge.cli.display import say, tell
from tollbridge.cli.escape import exact

QUIET_SECONDS = 0.5
MENU_ROWS = 8
ANSWER_ROOM = 4  # columns
NO_PASTE = "Type it: a paste cannot answer this."
STYLE = Style.from_dict(
    {
        "prompt": "bold ansicyan",
        "question": "bold ansiyellow",
        "quiet": "dim",
        "completion-menu": "bg:default fg:default",
        "completion-menu.completion.current": "bg:default fg:ansicyan reverse",
        "completion-menu.meta.completion": "bg:default fg:default dim",
        "completion-menu.meta.completion.current": "bg:default fg:default",
        "scrollbar.background": "bg:default",
    }
)


class Owner(Protocol):
    def submit(self, text: str) -> None: ...

    def cancel(self) -> bool:
        """False if nothing was under way."""

    def leave(self) -> None: ...

    def unfinished(self) -> list[str]:
        """Lines, with their colours, that may still change."""

    def activity(self) -> str: ...

    def status(self, width: int) -> str: ...


class Screen:
    def __init__(self, owner: Owner, history: History, completer: Completer) -> None:
        self._owner = owner
        self.draft = Buffer(history=history, completer=completer, complete_while_typing=True)
        # Answers have a buffer of their own, which no key reaches until the question is open.
        self._answer = Buffer(multiline=False)
        self._answered: asyncio.Future[str] | None = None
        self._one_question = asyncio.Lock()
        self._question = ""
        self._approves = False
        self._last_key = 0.0
        self._hint = ""
        self._suggested = ""
        self._app: Application[None] = Application(
            self._layout(),
            STYLE,
            key_bindings=self._keys(),
            erase_when_done=True,
            min_redraw_interval=0.04,
            before_render=lambda _: self._print_above(),
        )
        # How long Esc waits to see whether it starts a sequence or an Alt key.
        self._app.ttimeoutlen, self._app.timeoutlen = 0.05, 0.1
        self._app.key_processor.before_key_press += self._note_key
        if isinstance(self._app.output, Vt100_Output):
            self._app.output.enable_cpr = False  # nothing here needs to know the cursor's row
        self._scrollback = Scrollback(self.redraw)

    @contextlib.asynccontextmanager
    async def shown(self) -> AsyncIterator[None]:
        """Inside, whatever is printed appears above the prompt."""
        started = asyncio.Event()
        running = asyncio.create_task(self._app.run_async(started.set, set_exception_handler=False))
        running.add_done_callback(lambda _: started.set())
        running.add_done_callback(lambda _: self._owner.leave())  # as when the terminal goes
        try:
            with contextlib.redirect_stdout(self._scrollback), contextlib.redirect_stderr(self._scrollback):
                await started.wait()
                yield
        finally:
            if self._app.is_running and not self._app.is_done:
                self._app.exit()
            with contextlib.suppress(EOFError):
                await running
            self._print_above()

    def suggest(self, text: str) -> None:
        """Put it in the prompt, unless something is being written there."""
        if not self.draft.text:
            self.draft.document = Document(text)
            self._suggested = text

    def redraw(self) -> None:
        self._app.invalidate()

    async def ask(self, question: str, *, approves: bool = True) -> str:
        """A line typed in answer. If it `approves` something, nothing typed ahead or pasted is part of it."""
        async with self._one_question:
            if len(question) + ANSWER_ROOM > self._app.output.get_size().columns:
                start, _, end = question.rstrip().rpartition(" ")
                tell(start, "bold yellow")
                question = f"{end} "
            self._question, self._approves = question, approves
            self._last_key = time.monotonic()
            try:
                self.redraw()
                # Keys go on into the message for as long as one is being written.
                while approves and self._is_typing():  # noqa: ASYNC110
                    await asyncio.sleep(0.05)
                self._answered = asyncio.get_running_loop().create_future()
                self._app.layout.focus(self._answer)
                self.redraw()
                answer = await self._answered
            finally:
                self._question, self._answered = "", None
                self._answer.reset()
                self._app.layout.focus(self.draft)
                self.redraw()
        say(question + exact(answer), "bold yellow")
        return answer.strip()

    def _print_above(self) -> None:
        # run_in_terminal would leave raw mode, so keys typed meanwhile would be echoed and changed.
        if lines := self._scrollback.take_lines():
            if self._app.is_running:
                self._app.renderer.erase()
            self._app.output.write_raw(lines)
            self._app.output.flush()

    def _is_typing(self) -> bool:
        recent = time.monotonic() < self._last_key + QUIET_SECONDS
        return recent or bool(self.draft.text) or self._app.layout.is_searching

    def _note_key(self, _: object) -> None:
        self._last_key, self._hint = time.monotonic(), ""

    def _layout(self) -> Layout:
        asking = Condition(lambda: self._answered is not None)
        search = SearchToolbar(ignore_case=True)
        draft = Window(
            BufferControl(self.draft, search_buffer_control=search.control, preview_search=True),
            get_line_prefix=lambda line, wrap: [("class:prompt", "  " if line or wrap else "> ")],
            height=Dimension(min=1, max=12),
            wrap_lines=True,
            dont_extend_height=True,
        )
        processors: list[Processor] = [BeforeInput(lambda: self._question, "class:question")]
        answer = Window(BufferControl(self._answer, processors), wrap_lines=True, dont_extend_height=True)
        rows: list[AnyContainer] = [
            Window(FormattedTextControl(self._above), dont_extend_height=True),
            ConditionalContainer(draft, ~asking),
            ConditionalContainer(answer, asking),
            search,
            CompletionsMenu(max_height=MENU_ROWS),
            Window(
                FormattedTextControl(self._below, "class:quiet"), wrap_lines=True, dont_extend_height=True
            ),
        ]
        return Layout(HSplit(rows), draft)

    def _above(self) -> ANSI:
        # What does not fit on the screen cannot be erased again.
        room = max(1, self._app.output.get_size().rows - MENU_ROWS - 4)
        lines = [*self._owner.unfinished()[-room:], ""]
        if not self._question and (activity := self._owner.activity()):
            lines.append(activity)
        return ANSI("\n".join(lines))

    def _below(self) -> str:
        if self._question and self._answered is None and self.draft.text:
            return "A question waits. Send or clear (Ctrl-U) your message."
        return self._hint or self._owner.status(self._app.output.get_size().columns - 1)

    def _keys(self) -> KeyBindings:
        keys = KeyBindings()
        writing, answering = has_focus(self.draft), has_focus(self._answer)

        def bind(action: Callable[[KeyPressEvent], object], *names: str, when: FilterOrBool = True) -> None:
            for name in names:
                keys.add(*name.split(), filter=when)(action)

        bind(self._send, "enter", when=writing)
        bind(lambda _: self.draft.insert_text("\n"), "escape enter", "c-j", when=writing)
        untouched = Condition(lambda: bool(self._suggested) and self.draft.text == self._suggested)
        bind(lambda _: self.draft.set_document(Document("/")), "/", when=writing & untouched)
        bind(self._complete, "tab", when=writing & has_completions)
        bind(self._give_answer, "enter", "c-j", when=answering)
        bind(self._paste_in_answer, Keys.BracketedPaste.value, when=answering)
        bind(lambda _: None, "c-y", when=answering)  # text cut from the message is a paste too
        bind(lambda _: self._owner.cancel(), "escape", when=writing | answering)
        bind(lambda _: self.draft.cancel_completion(), "escape", when=writing & has_completions)
        bind(self._interrupt, "c-c", Keys.SIGINT.value, when=writing | answering)
        bind(lambda _: self._owner.leave(), "c-d", when=Condition(lambda: not self._app.current_buffer.text))
        bind(lambda _: self._app.suspend_to_background(), "c-z")
        return keys

    def _send(self, _: KeyPressEvent) -> None:
        draft = self.draft
        if draft.complete_state and draft.complete_state.current_completion:
            draft.complete_state = None
            if not draft.text.startswith("/"):
                return
        if draft.document.is_cursor_at_the_end and draft.text.endswith("\\"):
            draft.delete_before_cursor()
            draft.insert_text("\n")
            return
        text, self._suggested = draft.text, ""
        draft.reset(append_to_history=bool(text.strip()))
        if text.strip():
            self._owner.submit(text.strip())

    def _complete(self, _: KeyPressEvent) -> None:
        if state := self.draft.complete_state:
            self.draft.apply_completion(state.current_completion or state.completions[0])

    def _give_answer(self, event: KeyPressEvent) -> None:
        # A terminal that does not mark pastes still delivers one all at once.
        if self._approves and event.key_processor.input_queue:
            event.key_processor.empty_queue()
            self._answer.reset()
            self._hint = NO_PASTE
        elif self._answered and not self._answered.done():
            self._answered.set_result(self._answer.text)

    def _paste_in_answer(self, event: KeyPressEvent) -> None:
        if self._approves and not self._answer.document.text_before_cursor.lower().startswith(("n ", "no ")):
            self._hint = NO_PASTE
        else:
            self._answer.insert_text(" ".join(event.data.split()))

    def _interrupt(self, _: KeyPressEvent) -> None:
        if not self._owner.cancel():
            self._hint = "" if self.draft.text else "Ctrl-D leaves."
            self.draft.reset()
