"""Choose one thing from a list that typing narrows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding

from vibemem.tui.dialogs.base import Answer, Dialog
from vibemem.tui.keys import MOVES, bind
from vibemem.tui.widgets.drawing import phrase, spread
from vibemem.tui.widgets.rows import Rows
from vibemem.tui.widgets.textbox import TextBox


@dataclass(frozen=True)
class Choice(Generic[Answer]):
    label: str
    value: Answer
    detail: str = ""
    group: str = ""
    in_force: bool = False


class Choices(Rows[Choice[Any]]):
    CLICKS = 1

    def draw_row(self, item: Choice[Any], width: int) -> list[Text]:
        styles = self.theme_styles
        group = Text(item.group and f"{item.group} ".ljust(9), styles.muted)
        label = phrase(item.label + " ✓" * item.in_force, styles.primary if item.in_force else styles.text)
        return [spread(Text.assemble(group, label), phrase(item.detail, styles.muted), width)]

    def offer(self, choices: Sequence[Choice[Any]], cursor: int = 0) -> None:
        self.styles.height = max(1, min(len(choices), self.app.size.height * 3 // 5))
        self.show(choices, cursor)


class ListDialog(Dialog[Answer]):
    """A text box over a list."""

    BINDINGS = [Binding("enter", "choose"), *bind(**MOVES)]  # noqa: RUF012
    AUTO_FOCUS = "TextBox"

    def __init__(self, text: str, placeholder: str) -> None:
        super().__init__()
        self.box, self.list = TextBox(text, placeholder), Choices()

    def action_move(self, rows: int) -> None:
        self.list.move(rows)

    def action_page(self, pages: int) -> None:
        self.list.page(pages)


class Picker(ListDialog[Answer]):
    HINTS = "enter choose · esc close"

    def __init__(self, title: str, choices: Sequence[Choice[Answer]], cursor: int = 0) -> None:
        super().__init__("", "Type to narrow")
        self._title, self.choices, self._first_cursor = title, choices, cursor
        self._narrowed_by: str | None = None

    def compose(self) -> ComposeResult:
        yield self.frame(self._title, self.HINTS, self.box, self.list)

    def matching(self, typed: str) -> list[Choice[Answer]]:
        """Those that hold every word, and first those that start with it."""
        words = typed.casefold().split()
        found = [
            each for each in self.choices if all(word in f"{each.group} {each.label}".casefold() for word in words)
        ]
        return sorted(found, key=lambda each: bool(words) and not each.label.casefold().startswith(words[-1]))

    def narrow(self) -> None:
        self._narrowed_by = self.box.value
        self.list.empty = [Text("Nothing like that", self.app.theme_styles.muted)]
        self.list.offer(self.matching(self.box.value), 0 if self.box.value else self._first_cursor)

    def on_mount(self) -> None:
        self.narrow()

    def on_input_changed(self) -> None:
        if self.box.value != self._narrowed_by:
            self.narrow()

    def on_rows_chosen(self) -> None:
        self.action_choose()

    def action_choose(self) -> None:
        self.on_input_changed()
        if self.list.current:
            self.answer(self.list.current.value)
