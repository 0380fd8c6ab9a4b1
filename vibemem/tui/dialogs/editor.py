"""Writing a line or a few. The dialog stays open until they are stored, so that a refusal loses nothing."""

from collections.abc import Callable

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import TextArea

from vibemem import Memory
from vibemem.text.clean import clean
from vibemem.tui.base_app import BaseApp
from vibemem.tui.dialogs.base import Answer, Dialog, Paragraphs
from vibemem.tui.keys import bind
from vibemem.tui.widgets.textbox import TextBox

_LONGEST_PASTE = 100_000
_EDITS = {key: each.action for each in Binding.make_bindings(TextArea.BINDINGS) for key in each.key.split(",")}


class _TextArea(TextArea):
    app: BaseApp

    def __init__(self, text: str) -> None:
        super().__init__(clean(text[:_LONGEST_PASTE]), compact=True, highlight_cursor_line=False)
        self.cursor_blink = False

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)

    def check_consume_key(self, key: str, character: str | None = None) -> bool:
        return key == "ctrl+c" or super().check_consume_key(key, character)  # here it copies, and must not quit

    async def on_key(self, event: events.Key) -> None:
        # As a binding, a backspace would act only after the letters that were typed just behind it.
        if event.key in _EDITS and event.key not in self.app.remapped_keys:
            event.stop()
            await self.run_action(_EDITS[event.key])

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        event.text = clean(event.text[:_LONGEST_PASTE].replace("\r\n", "\n").replace("\r", "\n"))


class Editor(Dialog[Answer]):
    """Answers with what the job returned that `store_job` made of the text."""

    BINDINGS = bind("store")
    AUTO_FOCUS = "_TextArea"

    def __init__(
        self, title: str, text: str, store_job: Callable[[str], Callable[[Memory], Answer]], verb: str = "save"
    ) -> None:
        super().__init__()
        self._title, self._store_job, self._verb = title, store_job, verb
        self.text_area, self.remark = _TextArea(text), Paragraphs()
        self.fields: list[Widget] = []
        self._first_text = self.text_area.text
        self._warned_at: str | None = None
        self._storing = False

    def refused(self, error: Exception) -> None:
        self.remark.say(self.app.explain(error))

    def compose(self) -> ComposeResult:
        hints = f"{self.app.key_for('store')} {self._verb} · esc close"
        yield self.frame(self._title, hints, self.text_area, *self.fields, self.remark)

    def action_store(self) -> None:
        def failed(error: Exception) -> None:
            self._storing = False
            if self.is_attached:
                self.refused(error)
            else:
                app.show_error(error)

        def stored(answer: Answer) -> None:
            self.answer(answer)
            app.memory_changed.publish(None)

        if not self._storing:
            app, self._storing = self.app, True
            app.writes.run(self._store_job(self.text_area.text), stored, failed)

    def action_close(self) -> None:
        if self.text_area.text in (self._first_text, self._warned_at):
            super().action_close()
        else:
            self._warned_at = self.text_area.text
            self.remark.say("This is not saved. Press esc again to discard it.")


class LineEditor(Dialog[None]):
    """`store` is given the line, and returns what to say."""

    AUTO_FOCUS = "TextBox"
    BINDINGS = [Binding("enter", "store")]  # noqa: RUF012

    def __init__(self, title: str, text: str, about: str, store: Callable[[Memory, str], str]) -> None:
        super().__init__()
        self._title, self._about, self._store = title, about, store
        self.box, self._remark = TextBox(text), Paragraphs(id="remark")

    def compose(self) -> ComposeResult:
        yield self.frame(self._title, "enter save · esc close", self.box, Paragraphs(self._about), self._remark)

    def action_store(self) -> None:
        def failed(error: Exception) -> None:
            (self._remark.say if self.is_attached else app.warn)(app.explain(error))

        def stored(notice: str) -> None:
            self.answer(None)
            app.notify(notice)
            app.memory_changed.publish(None)

        app, line = self.app, self.box.value.strip()
        app.writes.run(lambda memory: self._store(memory, line), stored, failed)
