"""A diff, a file or a report on the whole screen, to read, copy or save."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from rich.cells import cell_len, chop_cells
from rich.text import Text
from textual.app import ComposeResult
from textual.reactive import reactive
from textual.screen import Screen

from vibemem import Memory
from vibemem.text.clean import clean
from vibemem.text.phrases import counted
from vibemem.tui.base_app import BaseApp
from vibemem.tui.dialogs.path import ask_to_save
from vibemem.tui.keys import GROUPS, MOVES, bind
from vibemem.tui.widgets.drawing import empty_state, joined, phrase, spread
from vibemem.tui.widgets.hints import Hints
from vibemem.tui.widgets.lines import LinesWidget
from vibemem.tui.widgets.rows import Rows

_MARGINS = 4  # the cursor's mark, a gap, and the scrollbar


class Section(NamedTuple):
    heading: str
    text: str
    form: Literal["text", "diff", "numbered", "notice"] = "text"
    open: Callable[[], object] | None = None


@dataclass(frozen=True)
class Document:
    text: str
    """What is copied and saved."""
    sections: Sequence[Section]
    """What is shown."""
    facts: str = ""
    notices: Sequence[str] = ()


class _Row(NamedTuple):
    section: Section
    text: str
    margin: str = ""
    sign: str | None = None
    """The first character of its line. A heading has none."""


class _Lines(Rows[_Row]):
    def draw_row(self, item: _Row, width: int) -> list[Text]:
        styles = self.theme_styles
        style = styles.warning if item.section.form == "notice" else styles.strong if item.sign is None else styles.text
        if item.sign and item.section.form == "diff":
            style = styles.of_diff(item.sign)
        return [Text.assemble((item.margin, styles.muted), (item.text, style))]


class _Title(LinesWidget):
    document = reactive(Document("", ()))

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title = title

    def draw(self, width: int) -> list[Text]:
        styles = self.theme_styles
        count = len(self.document.notices) if self.document.sections else 0
        warnings = Text(f"{counted(count, 'warning')} at the end", styles.warning) if count else None
        facts = joined([warnings, phrase(self.document.facts, styles.muted)])
        title = spread(phrase(self._title, styles.strong), facts, width)
        return [title, Text("─" * width, styles.faint)]


class Viewer(Screen[None], inherit_bindings=False):
    """The text is read and wrapped on another thread, and only the rows in view are drawn."""

    BINDINGS = bind(*GROUPS["Diff, file or report"], "first", "last", back="app.pop_screen", **MOVES)
    DEFAULT_CSS = "Viewer _Title { padding: 0 1 0 2; } Viewer _Lines { height: 1fr; }"
    app: BaseApp

    def __init__(self, title: str, file_name: str, read: Callable[[Memory], Document], if_empty: str) -> None:
        super().__init__()
        self._file_name, self._read, self._if_empty = file_name, read, if_empty
        self._title, self.list = _Title(title), _Lines()
        self._document = Document("", ())
        self._jobs = self.app.job_thread(self)

    def compose(self) -> ComposeResult:
        yield from (self._title, self.list, Hints())

    def on_mount(self) -> None:
        self._say("Reading…")
        self._jobs.run(self._read, self._loaded, lambda error: self._say("It cannot be shown", self.app.explain(error)))

    def on_unmount(self) -> None:
        self.app.release(self._jobs)

    def on_resize(self) -> None:
        self._wrap()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("next_section", "previous_section"):
            return len(self._document.sections) + bool(self._document.notices) > 1
        if action == "whole_file":
            return any(section.open for section in self._document.sections)
        return action not in ("save_text", "copy_text") or bool(self._document.sections)

    def action_move(self, rows: int) -> None:
        self.list.move(rows)

    def action_page(self, pages: int) -> None:
        self.list.page(pages)

    def action_first(self) -> None:
        self.list.move(-len(self.list.items))

    def action_last(self) -> None:
        self.list.move(len(self.list.items))

    def action_next_section(self) -> None:
        self._go_to_heading(range(self.list.cursor + 1, len(self.list.items)))

    def action_previous_section(self) -> None:
        self._go_to_heading(range(self.list.cursor - 1, -1, -1))

    def action_whole_file(self) -> None:
        if self.list.current and self.list.current.section.open:
            self.list.current.section.open()

    def action_save_text(self) -> None:
        ask_to_save(self.app, "Save", self._file_name, lambda *_: self._document.text)

    def action_copy_text(self) -> None:
        self.app.copy(self._document.text, "all of it")

    def _go_to_heading(self, rows: range) -> None:
        if (row := next((row for row in rows if self.list.items[row].sign is None), None)) is not None:
            self.list.scroll_to(y=row, animate=False, force=True, immediate=True)
            self.list.move(row - self.list.cursor)

    def _say(self, heading: str, *lines: str) -> None:
        self.list.empty = empty_state(heading, lines, self.app.theme_styles)
        self.list.refresh()

    def _loaded(self, document: Document) -> None:
        self._document = self._title.document = document
        if not document.sections:
            self._say(self._if_empty, *document.notices)
        self._wrap()
        self.refresh_bindings()

    def _wrap(self) -> None:
        def show(rows: list[_Row]) -> None:
            self.list.show(rows, self.list.cursor * len(rows) // max(1, len(self.list.items)), keep_scroll=True)

        document, width = self._document, self.app.size.width - _MARGINS
        if document.sections:
            notices = [Section("Warnings", "\n".join(map(self.app.with_flags, document.notices)), "notice")]
            sections = [*document.sections, *notices * bool(document.notices)]
            self._jobs.replace(lambda _: [row for each in sections for row in _rows(each, width)][:-1], show)


def _rows(section: Section, width: int) -> Iterator[_Row]:
    lines = clean(section.text).removesuffix("\n").expandtabs(4).split("\n") if section.text else []
    margin = len(str(len(lines))) + 2 if section.form == "numbered" else 0
    if section.heading:
        yield _Row(section, phrase(section.heading).plain)
    for number, line in enumerate(lines, 1):
        label = f"{number}  " if margin else ""
        for at, text in enumerate(_wrapped(line, max(8, width - margin))):
            yield _Row(section, text, ("" if at else label).rjust(margin), line[:1])
    yield _Row(section, "", sign="")


def _wrapped(line: str, width: int) -> Iterator[str]:
    """With a hanging indent. Rich's wrapping would take a minute over the longest file."""
    if len(line) <= width and line.isascii():
        yield line
        return
    indent = min(width // 2, len(line) - len(line.lstrip("+- ")) + 2)
    room = width - indent
    pieces = re.finditer(rf".{{1,{room}}}$|.{{{room // 2},{room - 1}}} |.{{{room}}}", line[indent:])
    start = line[:indent]
    for piece in [match[0] for match in pieces] or [""]:
        for text in [piece] if cell_len(start + piece) <= width else chop_cells(piece, room - 2):
            yield start + text
            start = " " * indent
