"""Scrolling text in which some lines lead somewhere."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from rich.text import Text
from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip

from vibemem.tui.theme import ThemeStyles
from vibemem.tui.widgets.lines import CursorView

_MARGINS = 4  # the cursor's mark, a gap, and the scrollbar


class Link(NamedTuple):
    lines: list[Text]
    message: Message
    """Posted to the app when the link is followed."""


Part: TypeAlias = Text | Link
Renderer: TypeAlias = Callable[[int, ThemeStyles], Iterable[Part]]


def section(heading: str, parts: Sequence[Part], styles: ThemeStyles) -> list[Part]:
    """Nothing, if there is nothing under the heading."""
    return [Text(), Text(heading, styles.strong), *parts] if parts else []


class Page(CursorView):
    DEFAULT_CSS = "Page { height: 1fr; overflow-x: hidden; scrollbar-gutter: stable; }"

    def __init__(self) -> None:
        super().__init__()
        self.links: list[tuple[range, Link]] = []
        """Each with the numbers of its lines."""
        self.cursor: int | None = None
        self._render_parts: Renderer = lambda *_: ()
        self._lines: list[Text] = []

    def show(self, render: Renderer, keep_scroll: bool = False) -> None:
        """`render` is given the width and the styles, and is called again when either changes."""
        self._render_parts = render
        if not keep_scroll:
            self.select(None)
            self.scroll_to(y=0, animate=False, force=True, immediate=True)
        self._lay_out()

    def select(self, cursor: int | None) -> None:
        self.cursor = cursor
        if cursor is not None:
            rows = self.links[cursor][0]
            top = min(rows.start, max(self.scroll_y, rows.stop - self.size.height))
            self.scroll_to(y=top, animate=False, force=True)
        self.refresh()
        self.refresh_bindings()

    def step(self, step: int) -> None:
        """To the next or previous link, and round from the last to the first."""
        if self.links:
            start = min(0, -step) if self.cursor is None else self.cursor
            self.select((start + step) % len(self.links))

    def follow(self, link: int | None) -> None:
        if link is not None:
            self.app.post_message(self.links[link][1].message)

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self._lay_out())

    def on_resize(self) -> None:
        self._lay_out()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        for at, (rows, _) in enumerate(self.links):
            if offset and offset.y + self.scroll_offset.y in rows and event.chain == 1:
                self.follow(at)

    def render_line(self, y: int) -> Strip:
        row = y + self.scroll_offset.y
        line = self._lines[row] if row < len(self._lines) else Text()
        return self.strip(line, self.size.width - 1, self.cursor is not None and row in self.links[self.cursor][0])

    def _lay_out(self) -> None:
        self._lines, self.links = [], []
        for part in self._render_parts(max(20, self.size.width - _MARGINS), self.theme_styles):
            if isinstance(part, Link):
                self.links.append((range(len(self._lines), len(self._lines) + len(part.lines)), part))
            self._lines += part.lines if isinstance(part, Link) else [part]
        if self.cursor is not None and self.cursor >= len(self.links):
            self.cursor = None
        self.virtual_size = Size(0, len(self._lines))
        self.refresh()
        self.refresh_bindings()
