"""A list with a cursor that draws only the rows in view."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip

from vibemem.tui.widgets.drawing import centred, to_strip
from vibemem.tui.widgets.lines import CursorView

Item = TypeVar("Item")

WIDE = 120  # from this many columns on, panes are side by side


class Rows(CursorView, Generic[Item]):
    class Moved(Message):
        """The cursor is on another row."""

    class Chosen(Message):
        """A row was clicked twice, or once if `CLICKS` is 1."""

    class NearEnd(Message):
        """The last row is less than a screen away."""

    CLICKS = 2
    HEIGHTS = 1, 1
    """Of a row: usually, and when the list is `roomy`."""

    def __init__(self) -> None:
        super().__init__()
        self.items: Sequence[Item] = ()
        self.cursor = 0
        self.empty: list[Text] = []
        """Shown when there are no rows."""
        self._drawn: dict[int, list[Text]] = {}

    def draw_row(self, item: Item, width: int) -> list[Text]:
        """Up to `row_height` lines. Those that are left over are a gap."""
        raise NotImplementedError

    @property
    def roomy(self) -> bool:
        """Beside another pane and not above it, so that there are lines to spare."""
        return self.app.size.width >= WIDE

    @property
    def row_height(self) -> int:
        return self.HEIGHTS[self.roomy]

    @property
    def current(self) -> Item | None:
        return self.items[self.cursor] if self.items else None

    def show(self, items: Sequence[Item], cursor: int = 0, keep_scroll: bool = False) -> None:
        """With `keep_scroll` the cursor stays on its line of the screen, unless the list is at its top."""
        cursor = max(0, min(cursor, len(items) - 1))
        shift = cursor - self.cursor
        top = self.scroll_y + shift * self.row_height if keep_scroll and self.scroll_y else 0
        self.items, self.cursor = items, cursor
        self._measure()
        self.scroll_to(y=top, animate=False, force=True)
        if not top:
            self._reveal()
        self.refresh()

    def move(self, rows: int) -> None:
        cursor = max(0, min(self.cursor + rows, len(self.items) - 1))
        if cursor != self.cursor:
            self.cursor = cursor
            self.post_message(self.Moved())
        self._reveal()
        self.refresh()

    def page(self, pages: int) -> None:
        self.move(pages * max(1, self.size.height // self.row_height))

    def on_resize(self) -> None:
        self._measure()
        self._reveal()

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is None:
            return
        if (row := (offset.y + self.scroll_offset.y) // self.row_height) < len(self.items):
            self.move(row - self.cursor)
            if event.chain == self.CLICKS:
                self.post_message(self.Chosen())

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if new_value + 2 * self.size.height >= self.virtual_size.height:
            self.post_message(self.NearEnd())

    def render_lines(self, crop: Region) -> list[Strip]:
        self._width = self.scrollable_content_region.width  # slow to work out
        self._drawn = {} if self.items else {0: centred(self.empty, *self.size)}
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        width = self._width
        row, line = divmod(y + self.scroll_offset.y, self.row_height) if self.items else (0, y)
        if row not in self._drawn:
            self._drawn[row] = self.draw_row(self.items[row], width - 3) if row < len(self.items) else []
        if line >= len(self._drawn[row]):
            return Strip.blank(width, self._background)
        if not self.items:
            return to_strip(self._drawn[row][line], width, self._background)
        return self.strip(self._drawn[row][line], width, row == self.cursor)

    def _measure(self) -> None:
        self.virtual_size = Size(0, len(self.items) * self.row_height)

    def _reveal(self) -> None:
        if self.size.height:
            first = self.cursor * self.row_height
            top = min(first, max(self.scroll_y, first + self.row_height - self.size.height))
            self.scroll_to(y=top, animate=False, force=True)
