"""A note's revisions, each with what it changed."""

from functools import partial

from rich.text import Text
from textual.app import ComposeResult

from vibemem import NoteRevision
from vibemem.base.times import local_time
from vibemem.tui.dialogs.base import Dialog
from vibemem.tui.keys import MOVES, bind
from vibemem.tui.panes.notes.diffs import diff_lines
from vibemem.tui.panes.notes.note_page import body
from vibemem.tui.theme import ThemeStyles
from vibemem.tui.widgets.drawing import joined, phrase, spread, wrapped
from vibemem.tui.widgets.page import Page
from vibemem.tui.widgets.rows import Rows

_MOST_ROWS = 6


class _Revisions(Rows[NoteRevision]):
    def draw_row(self, item: NoteRevision, width: int) -> list[Text]:
        styles = self.theme_styles
        parts = [
            Text(local_time(item.time), styles.muted),
            phrase(f"{item.action} by {item.author.label}"),
            Text("current" * item.current, styles.primary),
            Text("clash" * item.clashing, styles.error),
        ]
        return [spread(joined(parts), Text(item.revision[:8], styles.muted), width)]


class HistoryDialog(Dialog[NoteRevision]):
    """Answers with the revision to go back to."""

    BINDINGS = bind("revert", context_down="scroll_page(3)", context_up="scroll_page(-3)", **MOVES)

    def __init__(self, slug: str, revisions: list[NoteRevision]) -> None:
        super().__init__()
        self._slug, self._revisions = slug, revisions
        self._list, self._page = _Revisions(), Page()
        self._list.styles.height = min(len(revisions), _MOST_ROWS)

    def compose(self) -> ComposeResult:
        key = self.app.key_for
        hints = f"{key('context_down')} scroll · {key('revert')} go back to this one · esc close"
        yield self.frame(f"History of {self._slug}", hints, self._list, self._page)

    def on_mount(self) -> None:
        self._list.show(self._revisions)
        self.on_rows_moved()

    def on_rows_moved(self) -> None:
        self._page.show(partial(self._changes, self._revisions[self._list.cursor]))

    def action_move(self, rows: int) -> None:
        self._list.move(rows)

    def action_page(self, pages: int) -> None:
        self.action_scroll_page(pages * self._page.size.height)

    def action_scroll_page(self, lines: int) -> None:
        self._page.scroll_relative(y=lines, animate=False)

    def action_revert(self) -> None:
        self.answer(self._list.current)

    def _changes(self, revision: NoteRevision, width: int, styles: ThemeStyles) -> list[Text]:
        changes = [line for change in revision.changes for line in wrapped(phrase(change, styles.warning), width)]
        if revision.diff:
            return [*diff_lines(revision.diff, width, styles), Text(), *changes]
        return [*changes, Text(), *body(revision.text, width, styles)]
