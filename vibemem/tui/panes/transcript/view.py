"""A window onto a session, with a cursor on one message."""

import sys
from bisect import bisect_left, bisect_right

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.message import Message
from textual.selection import Selection
from textual.strip import Strip

from vibemem import NotFoundError, Session
from vibemem.tui.panes.transcript.blocks import RenderOptions
from vibemem.tui.panes.transcript.layout import Folds, Layout, LineBuffer
from vibemem.tui.widgets.lines import ThemedWidget

_GUTTER = 2
_SCROLL_LINES = 3


class TranscriptView(ThemedWidget):
    """It holds a few screens of lines around the view, and asks for others as the view nears their end."""

    ALLOW_SELECT = True

    class Changed(Message):
        """The session, the cursor or the matches are different."""

    def __init__(self, window: int | None = None) -> None:
        super().__init__()
        self.window = window
        """How many messages are shown on each side of the hit; None for all."""
        self.session: Session | None = None
        self.words = ""
        """The query whose matches are marked."""
        self.cursor = 0
        self.matches: list[int] = []
        self.folds = Folds()
        self._hit = 0
        self._buffer = LineBuffer()
        self._top = 0
        self._centring = False
        """The next buffer is to be scrolled to the cursor."""
        self._centred_on: tuple[int, int] | None = None
        """The cursor and the top row, as centring left them."""
        self._to_end = False
        self._drawing, self._finding = self.app.job_thread(self), self.app.job_thread(self)

    def open(self, session: Session | None, index: int = 0, words: str = "") -> None:
        self.session, self.words, self.matches, self.folds = session, words, [], Folds(self.folds.all_open)
        self._find_matches()
        self.go_to(index, unfold=bool(words))

    def update(self, session: Session) -> None:
        """The same session, which may have grown. The view stays where it is."""
        if session != self.session:
            self.session = session
            self.cursor, self._hit = (min(index, session.message_count - 1) for index in (self.cursor, self._hit))
            self.find(self.words)

    def find(self, words: str, jump: bool = False) -> None:
        """Mark the matches of `words`. With `jump`, go to the nearest one from the cursor on."""
        self.words = words
        self._find_matches(jump)
        self._lay_out()

    def go_to(self, index: int, unfold: bool = False, to_end: bool = False) -> None:
        count = self.session.message_count if self.session else 0
        self.cursor = self._hit = max(0, min(index, count - 1))
        if unfold:
            self.folds = Folds(self.folds.all_open, self.folds.flipped - {self.cursor}, self.cursor)
        self._centring, self._to_end = True, to_end
        self._lay_out()
        self.post_message(self.Changed())

    def go_to_match(self, step: int) -> None:
        if self.matches:
            at = bisect_right(self.matches, self.cursor) if step > 0 else bisect_left(self.matches, self.cursor) - 1
            self.go_to(self.matches[at % len(self.matches)], unfold=True)

    def set_window(self, window: int) -> None:
        self.window = window
        self.go_to(self._hit)

    def fold(self) -> None:
        if (rows := self._buffer.rows_of(self.cursor)) and rows[0] < self._top:
            self._top = rows[0]
        self.folds = self.folds._replace(flipped=self.folds.flipped ^ {self.cursor})
        self._lay_out()

    def unfold_all(self) -> None:
        self.folds = Folds(not self.folds.all_open, hit=self.folds.hit)
        self._centring, self._to_end = True, False
        self._lay_out()

    def step(self, step: int) -> None:
        """To the next or previous message, once all of this one has been in view."""
        height = self.size.height
        if self._centring or not (rows := self._buffer.rows_of(self.cursor)):
            self.go_to(self.cursor + step)
        elif (unseen := rows[-1] - (self._top + height - 1) if step > 0 else self._top - rows[0]) > 0:
            self.scroll_lines(step * min(unseen, _SCROLL_LINES))
        elif (neighbour := self._buffer.beside(self.cursor, step)) is not None:
            self.cursor, rows = neighbour, self._buffer.rows_of(neighbour)
            near = rows[: max(1, height // 2)] if step > 0 else rows[-max(1, height // 2) :]
            self.scroll_lines(min(near[0], max(self._top, near[-1] - height + 1)) - self._top)

    def page(self, pages: int) -> None:
        """On the first or last page, which cannot scroll, the cursor goes to that end."""
        top = self._top
        self.scroll_lines(pages * max(1, self.size.height - 2))
        if self._top == top and self._buffer.lines and not self._centring:
            self.cursor = self._buffer.lines[-1 if pages > 0 else 0].message

    def scroll_lines(self, lines: int) -> None:
        buffer, height = self._buffer, self.size.height
        self._top = max(0, min(self._top + lines, len(buffer.lines) - height))
        shown = [line.message for line in buffer.lines[self._top : self._top + height] if line.number >= 0]
        if shown and self.window is None and not self._centring:
            self.cursor = max(shown[0], min(self.cursor, shown[-1]))
        running_out = (buffer.more_above and self._top < height) or (
            buffer.more_below and self._top + 2 * height > len(buffer.lines)
        )
        # The context is replaced at every keystroke, so it reads ahead only once it is scrolled.
        if running_out and (lines or self.window is None) and not self._drawing.busy:
            self._lay_out()
        self.post_message(self.Changed())
        self.refresh()

    def on_resize(self) -> None:
        self._centring |= self.window is not None or self._centred_on == (self.cursor, self._top)
        self._lay_out()

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self._lay_out())

    def on_unmount(self) -> None:
        self.app.release(self._drawing, self._finding)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(_SCROLL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-_SCROLL_LINES)

    def on_click(self, event: events.Click) -> None:
        """A click puts the cursor on a message, and one on its first line folds or unfolds it."""
        event.prevent_default()  # a double click would select all the lines that happen to be laid out
        offset = event.get_content_offset(self)
        if offset and self._top + offset.y < len(self._buffer.lines) and not self.text_selection:
            line = self._buffer.lines[self._top + offset.y]
            self.cursor = line.message
            if line.number == line.block.part == 0:
                self.fold()
            self.scroll_lines(0)

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        return selection.extract("\n".join(line.strip.text.rstrip() for line in self._buffer.lines)), "\n"

    def render_line(self, y: int) -> Strip:
        row, background = self._top + y, self._background
        if row >= len(self._buffer.lines):
            return Strip.blank(self.size.width, background)
        line = self._buffer.lines[row]
        strip = line.strip
        if self.text_selection and (span := self.text_selection.get_span(row)):
            strip = self._selected(strip, *span)
        marked = line.message == self.cursor and line.number >= 0
        gutter = Strip([Segment("▎ " if marked else "  ", self.theme_styles.primary)])
        whole = Strip.join([gutter, strip.apply_offsets(0, row)])
        return whole.apply_style(background).adjust_cell_length(self.size.width, background)

    def _find_matches(self, jump: bool = False) -> None:
        def found(matches: list[int]) -> None:
            self.matches = matches
            if jump and matches:
                self.go_to(matches[bisect_left(matches, self.cursor) % len(matches)], unfold=True)
            self.post_message(self.Changed())

        self._finding.cancel()
        if (session := self.session) and (words := self.words).strip():
            self._finding.run(lambda memory: memory.find(session.reference, words, typing=True), found, self._failed)
        else:
            found([])

    def _selected(self, strip: Strip, start: int, end: int) -> Strip:
        first, last = cell_len(strip.text[:start]), strip.cell_length if end < 0 else cell_len(strip.text[:end])
        inside = Strip([Segment(strip.crop(first, last).text, self.theme_styles.chip)])
        return Strip.join([strip.crop(0, first), inside, strip.crop(last)])

    def _lay_out(self) -> None:
        width, height = self.size
        if self.session is None:
            self._drawing.cancel()
            self._show(LineBuffer())
            return
        if not (width and height):
            return
        count = self.session.message_count
        window = count if self.window is None else self.window
        span = range(max(0, self._hit - window), min(count, self._hit + window + 1))
        options = RenderOptions(self.session, self.words, max(8, width - _GUTTER - 1), self.theme_styles)
        layout = Layout(options, self.folds, span, self._hit, self._buffer)
        index, part = self.cursor, sys.maxsize if self._to_end else None
        if not self._centring and self._buffer.lines:
            top = self._buffer.lines[self._top]
            index, part = min(top.message, span.stop - 1), top.block.part
        reach = height if self._centring else 4 * height
        self._drawing.replace(lambda memory: layout.around(memory, index, part, reach), self._show, self._failed)

    def _show(self, buffer: LineBuffer) -> None:
        top = self._centre(buffer) if self._centring else self._same_place(buffer)
        if self.text_selection and top != self._top:
            self.screen.clear_selection()
        is_centred = self._centring or self._centred_on == (self.cursor, self._top)
        self._buffer, self._top, self._centring = buffer, top, False
        self.scroll_lines(0)
        self._centred_on = (self.cursor, self._top) if is_centred else None

    def _centre(self, buffer: LineBuffer) -> int:
        """The top row that centres the cursor's message, or its best match if it is too tall."""
        rows, height = buffer.rows_of(self.cursor), self.size.height
        if not rows:
            return 0
        if self._to_end:
            return rows[-1]
        if len(rows) <= height:
            return rows[0] - (height - len(rows)) // 2
        match = next((row for row in rows if buffer.lines[row].number == buffer.lines[row].block.best_match), rows[0])
        return rows[0] if match - rows[0] < height - 1 else match - height // 2

    def _same_place(self, buffer: LineBuffer) -> int:
        if not self._buffer.lines:
            return 0
        top = self._buffer.lines[self._top]
        rows = buffer.rows_of(top.message, top.block.part) or buffer.rows_of(top.message)
        return min(rows[0] + top.number, rows[-1]) if rows else 0

    def _failed(self, error: Exception) -> None:
        self._show(LineBuffer())
        if not isinstance(error, NotFoundError):  # just deleted: the list is about to drop it too
            self.app.show_error(error)
