"""The Active tab: the search box, the list, and the context of the selected hit."""

import threading
from dataclasses import replace
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container, Vertical

from vibemem import CancelledError, Filters, Hit, Memory, Note, Session
from vibemem.api.arguments import MAX_WINDOW
from vibemem.base.times import AmbiguousAgeError
from vibemem.text.clean import clean
from vibemem.tui.dialogs.question import Question
from vibemem.tui.keys import MOVES, bind
from vibemem.tui.messages import OpenNote
from vibemem.tui.panes.search.filters import FilterPicker
from vibemem.tui.panes.search.matching_notes import MatchingNotes
from vibemem.tui.panes.search.scope import PAGE, THIS_PROJECT, Listing, Scope, extended, fetch, refreshed, screenful
from vibemem.tui.panes.search.session_list import SessionList
from vibemem.tui.panes.search.status import FilterBar, Remarks, advice
from vibemem.tui.panes.session import SessionPane
from vibemem.tui.panes.transcript.view import TranscriptView
from vibemem.tui.reader import Reader
from vibemem.tui.widgets.textbox import TextBox, search_bar

_WINDOW = 10
_DEBOUNCE_SECONDS = 0.06
_TEAM_DEBOUNCE_SECONDS = 0.3  # the server is everyone's


class ActiveTab(SessionPane):
    BINDINGS = bind(
        "read",
        "filter",
        "this_project",
        "team",
        "sort",
        "clear",
        "open_notes",
        more_context="widen(1)",
        less_context="widen(-1)",
        context_down="scroll_context(3)",
        context_up="scroll_context(-3)",
        **MOVES,
    )

    def __init__(self, query: str) -> None:
        super().__init__(TranscriptView(_WINDOW))
        self.box = TextBox(query, "Search your agents' sessions")
        self.list = SessionList()
        self.scope = Scope(self.box.value)
        """What was asked for. The listing follows it."""
        self.listing = Listing(self.scope)
        self._filter_bar, self._remarks, self._notes = FilterBar(), Remarks(), MatchingNotes()
        self._jobs = self.app.job_thread(self)
        self._superseded = threading.Event()
        """Set when a newer search takes the place of the last."""
        self._stale = False
        self._why_lexical = ""
        self._to_select: str | None = None
        self._before_related = self.scope
        self._read_when_listed = False

    def compose(self) -> ComposeResult:
        yield search_bar(self.box)
        yield self._filter_bar
        yield self._remarks
        yield self._notes
        yield Container(self.list, Vertical(self.heading, self.view, id="context"), id="panes")

    def on_mount(self) -> None:
        self._search(self.scope)
        self.app.memory_changed.subscribe(self, self._memory_changed)
        self.set_interval(60, self.list.refresh)  # the ages
        self.app.theme_changed_signal.subscribe(self, lambda _: self._describe())

    def on_input_changed(self) -> None:
        """The next letter will most likely replace the hits, so only those in view are read."""
        if self.box.value != self.scope.query:
            scope = replace(self.scope, query=self.box.value)
            limit = screenful(self.app.size.height) if scope.is_search else PAGE
            self._search(scope, delay=_TEAM_DEBOUNCE_SECONDS if scope.team else _DEBOUNCE_SECONDS, limit=limit)

    def on_resize(self) -> None:
        if len(self.listing.rows) < screenful(self.app.size.height):
            self.on_rows_near_end()

    def on_rows_moved(self) -> None:
        self._follow()
        if self.list.cursor and len(self.listing.rows) < PAGE:
            self.on_rows_near_end()

    def on_rows_chosen(self) -> None:
        self.read()

    def on_rows_near_end(self) -> None:
        if (listing := self.listing).more and not self._jobs.busy:
            self._jobs.run(lambda memory: extended(memory, listing), self._show_again)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "read":
            return bool(self.listing.rows or self.listing.notes) or self._is_behind()
        if action == "open_notes":
            return bool(self.listing.notes)
        if action in ("widen", "scroll_context"):
            return self.view.session is not None
        if action == "sort":
            return self.scope.is_search
        return super().check_action(action, parameters)

    def list_related(self, session: Session) -> None:
        if not self.scope.like:
            self._before_related = self.scope
        self._search(replace(self.scope, query="", like=session, team=False))

    def read(self) -> None:
        self._follow()
        if session := self.view.session:
            self.app.push_screen(Reader(session, self.view.cursor, self.view.words))
        elif self.listing.notes:
            self.action_open_notes()

    def action_read(self) -> None:
        """An Enter that outruns the search is meant for the best hit of what was typed."""
        if self._is_behind():
            self._read_when_listed = True
        else:
            self.read()

    def action_open_notes(self, position: int = 0) -> None:
        note = self.listing.notes[position]
        if self.listing.scope.team:
            question = Question(note.slug, [note.text], "y", "approve it, for your agents' briefings")
            self.app.ask(question, lambda _: self.app.change(partial(_approve, note)))
            return
        self.app.lookups.run(lambda memory: memory.notes.recalled([note]))
        self.app.post_message(OpenNote(note.id, self.listing.scope.query))

    def action_move(self, rows: int) -> None:
        self.list.move(rows)
        self._follow()

    def action_page(self, pages: int) -> None:
        self.list.page(pages)
        self._follow()

    def action_widen(self, step: int) -> None:
        self.view.set_window(max(0, min((self.view.window or 0) + step, MAX_WINDOW)))

    def action_scroll_context(self, lines: int) -> None:
        self.view.scroll_lines(lines)

    def action_filter(self, facet: str | None = None) -> None:
        self.app.ask(FilterPicker(self.scope.filters, facet), self._filter)

    def action_this_project(self) -> None:
        self._filter({"project": None if self.scope.filters.get("project") == THIS_PROJECT else THIS_PROJECT})

    def action_team(self) -> None:
        self._search(replace(self.scope, like=None, team=not self.scope.team))

    def action_sort(self) -> None:
        self._search(replace(self.scope, sort="recent" if self.scope.sort == "relevance" else "relevance"))

    def action_clear(self) -> None:
        if self.box.value:
            self._search(replace(self.scope, query=""))
        elif self.scope.like:
            self._search(self._before_related, select=self.scope.like.session)
        elif self.scope.filters:
            self._search(replace(self.scope, filters={}))
        elif self.scope.team:
            self.action_team()

    def action_delete(self) -> None:
        """The row goes at once, so that a second press is for the next one."""
        super().action_delete()
        gone = self.session.session
        if self.listing.scope == self.scope:
            self._jobs.cancel()  # an answer that is on its way would bring the row back
        rows = [row for row in self.listing.rows if gone not in (row.session, row.parent)]
        self._show_again(replace(self.listing, rows=rows))

    def _is_behind(self) -> bool:
        return self.listing.scope != replace(self.scope, query=self.box.value)

    def _filter(self, changes: Filters) -> None:
        self._search(self.scope.filtered(changes))

    def _search(self, scope: Scope, select: str | None = None, delay: float = 0, limit: int = PAGE) -> None:
        """The delay passes on the worker's thread, so that the search counts as under way from now."""

        def search(memory: Memory) -> Listing:
            if superseded.wait(delay):
                raise CancelledError("A newer search took its place.")
            listing = fetch(memory, scope, limit)
            if (notice := listing.results and listing.results.why_lexical) and notice != self._why_lexical:
                # It may be said only once, and the next letter would wipe a remark.
                self._why_lexical = notice
                app.warn(notice)
            return listing

        def failed(error: Exception) -> None:
            if not isinstance(error, AmbiguousAgeError):  # `since:30m` is also on the way to `since:30min`
                self.app.show_error(error)
            self._show(Listing(scope))
            self.list.empty = [Text(clean(self.app.explain(error)), self.app.theme_styles.error)]
            if scope.team:
                self.list.empty += [Text(f"{self.app.key_for('team')} goes back to your own memory.")]

        app = self.app
        self.scope, self._to_select, self._stale = scope, select, False
        if self.box.value != scope.query:
            self.box.set(scope.query)
        self._superseded.set()
        self._superseded = superseded = threading.Event()
        self._jobs.replace(search, self._show, failed)

    def _memory_changed(self, select: str | None) -> None:
        self._to_select, self._stale = select or self._to_select, True
        self._catch_up()

    def _catch_up(self) -> None:
        """A refresh waits its turn, so that a busy indexer cannot keep a search from ever finishing."""
        if self._stale and not self._jobs.busy and not self.scope.team:
            self._stale = False
            listing, selected = self.listing, self.list.current
            self._jobs.run(lambda memory: refreshed(memory, listing, selected), self._show_again)

    def _show(self, listing: Listing) -> None:
        self.listing = listing
        self.list.show(listing.rows, listing.position(self._to_select) or 0)
        self._follow(anew=True)
        self.call_after_refresh(self.app.indexer.start)  # not before the first list, which it would hold up
        self._listed()
        if self._read_when_listed and not self._is_behind():
            self._read_when_listed = False
            self.read()

    def _show_again(self, listing: Listing) -> None:
        """The same list, longer or fresher. The selection stays on its session."""
        current = self.list.current
        places = (listing.position(id) for id in (self._to_select, current and current.reference) if id)
        self.listing = listing
        self.list.show(listing.rows, next((at for at in places if at is not None), self.list.cursor), keep_scroll=True)
        self._follow()
        self._listed()

    def _listed(self) -> None:
        if not self._stale:
            self._to_select = None
        self._describe()
        self._catch_up()

    def _describe(self) -> None:
        self.set_class(not self.listing.rows, "empty")
        self.list.empty = [] if self.listing.rows else advice(self.listing, self.app)
        before, now = self._filter_bar.listing, self.listing
        if (before.scope.is_search, not before.notes) != (now.scope.is_search, not now.notes):
            self.refresh_bindings()
        self._filter_bar.listing = self.listing
        self._remarks.describe(self.listing)
        self._notes.show(self.listing.notes)

    def _follow(self, anew: bool = False) -> None:
        row, shown = self.list.current, self.view.session
        if row and shown and row.reference == shown.reference and not anew:
            self.view.update(row)
        elif isinstance(row, Hit):
            self.view.open(row, row.index, self.listing.words)
        else:
            self.view.open(row, row.message_count - 1 if row else 0)


def _approve(note: Note, memory: Memory) -> str:
    return f"Approved. It is now your note {memory.team.approve(note.slug, expect_revision=note.revision).slug}."
