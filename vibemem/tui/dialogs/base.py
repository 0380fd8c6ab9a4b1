"""A box over the screen."""

from pathlib import Path
from typing import TypeVar

from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.containers import Vertical
from textual.reactive import reactive
from textual.screen import ModalScreen
from textual.widget import Widget

from vibemem.text.clean import clean
from vibemem.tui.base_app import BaseApp
from vibemem.tui.widgets.drawing import wrapped
from vibemem.tui.widgets.lines import LinesWidget

Answer = TypeVar("Answer")

_LONGEST_PARAGRAPH = 2000


class Dialog(ModalScreen[Answer], inherit_bindings=False):
    """Escape, or a click beside it, closes it with no answer."""

    CSS_PATH = Path(__file__).with_name("dialog.tcss")  # a relative one would be looked for beside each subclass
    BINDINGS = [Binding("escape", "close")]  # noqa: RUF012
    app: BaseApp

    def frame(self, title: str, hints: str, *children: Widget) -> Vertical:
        frame = Vertical(*children, id="frame")
        frame.border_title, frame.border_subtitle = Text(title), Text(hints)
        return frame

    def answer(self, answer: Answer | None) -> None:
        """A key that repeats may arrive after the dialog has closed."""
        if self.is_active:
            self.dismiss(answer)

    def action_close(self) -> None:
        self.answer(None)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.action_close()


class Paragraphs(LinesWidget):
    _paragraphs: reactive[tuple[str, ...]] = reactive((), layout=True)

    def __init__(self, *paragraphs: str, id: str | None = None) -> None:
        super().__init__(id=id)
        self.say(*paragraphs)

    def say(self, *paragraphs: str) -> None:
        self._paragraphs = paragraphs

    def draw(self, width: int) -> list[Text]:
        text = "\n\n".join(clean(paragraph[:_LONGEST_PARAGRAPH]) for paragraph in self._paragraphs)
        return wrapped(Text(text), width) if text else []
