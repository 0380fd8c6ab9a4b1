"""Say something, and offer one thing to do about it."""

from rich.text import Text
from textual import events
from textual.app import ComposeResult

from vibemem.tui.dialogs.base import Dialog, Paragraphs
from vibemem.tui.widgets.drawing import clickable, joined
from vibemem.tui.widgets.lines import LinesWidget


class _Buttons(LinesWidget):
    def __init__(self, agree: str) -> None:
        super().__init__()
        self._agree = agree

    def draw(self, width: int) -> list[Text]:
        styles = self.theme_styles
        agree = clickable(Text(f" {self._agree} ", styles.chip), "screen.agree")
        return [Text(), joined([agree, clickable(Text(" esc  close ", styles.badge), "screen.close")])]


class Question(Dialog[bool]):
    def __init__(self, title: str, paragraphs: list[str], key: str, offer: str) -> None:
        super().__init__()
        self._title, self._paragraphs, self._key, self._offer = title, paragraphs, key, offer

    def compose(self) -> ComposeResult:
        yield self.frame(self._title, "", Paragraphs(*self._paragraphs), _Buttons(f"{self._key}  {self._offer}"))

    def on_key(self, event: events.Key) -> None:
        if event.key == self._key:
            event.stop()
            self.action_agree()

    def action_agree(self) -> None:
        self.answer(True)
