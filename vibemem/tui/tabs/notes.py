"""The Notes tab: a search box, the notes, and the selected one in full."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from textual.app import ComposeResult

from vibemem import Note, NoteRevision, SavedNote
from vibemem.notes.models import KINDS
from vibemem.tui.dialogs.picker import Choice, Picker
from vibemem.tui.keys import bind
from vibemem.tui.messages import StartSearch
from vibemem.tui.panes.notes import note_page
from vibemem.tui.panes.notes.editor import NoteEditor, outcome
from vibemem.tui.panes.notes.history import HistoryDialog
from vibemem.tui.panes.notes.listing import PAGE, NoteListing, NoteScope, fetch
from vibemem.tui.panes.notes.note_list import NoteFilterBar, NoteList, advice
from vibemem.tui.panes.search.status import Remarks
from vibemem.tui.tabs.split import SplitTab
from vibemem.tui.widgets.textbox import TextBox, search_bar

_STATES = ("active", "candidate", "archived", "expired", "clash", "deleted")
# action: the notes that it can be done to
_APPLIES: dict[str, Callable[[Note], bool]] = {
    **dict.fromkeys(("edit_note", "pin", "history", "delete_note"), lambda note: not note.deleted),
    "archive": lambda note: not note.deleted and note.state != "archived",
    "activate": lambda note: note.deleted or note.state != "active",
    "copy_note": lambda note: True,
}


class NotesTab(SplitTab[Note], can_focus=False):
    # A key that a class binds hides the same key in its base, so `follow` is named again.
    BINDINGS = bind("follow", *_APPLIES, "add_note", "filter_notes", "this_project", "step_back")

    def __init__(self) -> None:
        super().__init__(NoteList())
        self.box = TextBox(placeholder="Search the notes")
        self.scope = NoteScope()
        self.listing = NoteListing(self.scope)
        self._filter_bar, self._remarks = NoteFilterBar(), Remarks()
        self._always_listed: str | None = None
        """The note that was last jumped to. It is listed whatever the query and the filters say."""
        self._to_select: str | None = None
        self._back_stack: list[str] = []
        """The notes whose links led here."""

    @property
    def note(self) -> Note:
        assert self.list.current, "check_action keeps these actions from running without one"
        return self.list.current

    def compose(self) -> ComposeResult:
        yield from (search_bar(self.box), self._filter_bar, self._remarks, self.panes())

    def reload(self) -> None:
        self._fetch(self.listing.limit if self.listing.scope == self.scope else PAGE)

    def visit(self, id: str, query: str) -> None:
        """Search, and select a note."""
        self._search(NoteScope(query))
        self._select(id)

    def follow_link(self, id: str) -> None:
        self._back_stack += [self.note.id] if self.list.current else []
        self._select(id)

    def describe(self, item: Note, keep_scroll: bool) -> None:
        self.page_jobs.replace(
            lambda memory: note_page.fetch(memory, item),
            lambda details: self.page.show(partial(note_page.render, details), keep_scroll),
        )

    def on_input_changed(self) -> None:
        if self.box.value != self.scope.query:
            self._search(replace(self.scope, query=self.box.value))

    def on_hide(self) -> None:
        self._back_stack.clear()

    def on_rows_chosen(self) -> None:
        self.call_later(self.run_action, "edit_note")

    def on_rows_near_end(self) -> None:
        if self.listing.more and not self.jobs.busy:
            self._fetch(self.listing.limit * 2)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in _APPLIES:
            return self.list.current is not None and _APPLIES[action](self.note)
        return super().check_action(action, parameters)

    def action_step_back(self) -> None:
        if self.page.cursor is not None:
            self.page.select(None)
        elif self._back_stack:
            self._select(self._back_stack.pop())
        elif self.scope != NoteScope():
            self._search(replace(self.scope, query="") if self.scope.query else NoteScope())
        else:
            self.app.post_message(StartSearch())

    def action_filter_notes(self) -> None:
        def choice(facet: str, value: str) -> Choice[NoteScope]:
            in_force = getattr(self.scope, facet) == value
            chosen = None if in_force else value
            scope = replace(self.scope, kind=chosen) if facet == "kind" else replace(self.scope, state=chosen)
            return Choice(value, scope, group=facet, in_force=in_force)

        choices = [*(choice("kind", kind) for kind in KINDS), *(choice("state", state) for state in _STATES)]
        self.app.ask(Picker("Filter", choices), self._search)

    def action_this_project(self) -> None:
        self._search(replace(self.scope, this_project=not self.scope.this_project))

    def action_add_note(self) -> None:
        self.app.ask(NoteEditor(), self._saved)

    def action_edit_note(self) -> None:
        self.app.ask(NoteEditor(self.note), self._saved)

    def action_copy_note(self) -> None:
        self.app.copy(self.note.text, "the note")

    def action_pin(self) -> None:
        note = self.note
        self.app.change(
            lambda memory: memory.notes.edit(note.id, pinned=not note.pinned, expect_revision=note.revision),
            f"Unpinned {note.slug}." if note.pinned else f"Pinned {note.slug}. It now leads the briefing.",
        )

    def action_archive(self) -> None:
        note = self._keep_listed()
        self.app.change(
            lambda memory: memory.notes.archive(note.id, expect_revision=note.revision),
            f"Archived {note.slug}. {self.app.key_for('activate')} makes it active again.",
        )

    def action_activate(self) -> None:
        note = self._keep_listed()
        if note.deleted:
            self.app.deleter.restore_note(note)
        else:
            self.app.change(
                lambda memory: memory.notes.approve(note.id, expect_revision=note.revision), f"{note.slug} is active."
            )

    def action_delete_note(self) -> None:
        """The row goes at once, so that a second press is for the next one."""
        gone = self.note
        self.jobs.cancel()  # an answer that is on its way would bring the row back
        self.app.deleter.delete_note(gone)
        self._show(replace(self.listing, notes=[note for note in self.listing.notes if note is not gone]))

    def action_history(self) -> None:
        note = self.note

        def offer(revisions: list[NoteRevision]) -> None:
            seen = next(each.revision for each in revisions if each.current)
            self.app.ask(HistoryDialog(note.slug, revisions), partial(revert, seen))

        def revert(seen: str, past: NoteRevision) -> None:
            if not past.current:
                self.app.change(
                    lambda memory: memory.notes.revert(note.id, past.revision, expect_revision=seen),
                    f"{note.slug} is back at revision {past.revision[:8]}.",
                )

        self.app.lookups.run(lambda memory: memory.notes.history(note.id), offer)

    def _keep_listed(self) -> Note:
        """The selected note, which is to stay listed though its state changes, so that the change can be undone."""
        self._always_listed = self.note.id
        return self.note

    def _saved(self, note: SavedNote) -> None:
        self.app.notify(outcome(note))
        self._select(note.id)

    def _select(self, id: str) -> None:
        self._always_listed = self._to_select = id
        self.reload()

    def _search(self, scope: NoteScope) -> None:
        self.scope, self._always_listed, self._to_select, self._back_stack = scope, None, None, []
        if self.box.value != scope.query:
            self.box.set(scope.query)
        self._fetch(PAGE)

    def _fetch(self, limit: int) -> None:
        scope, always_listed = self.scope, self._always_listed
        self.jobs.replace(lambda memory: fetch(memory, scope, limit, always_listed), self._show)

    def _show(self, listing: NoteListing) -> None:
        before = self.note.id if self.list.current else None
        is_same_list = listing.scope == self.listing.scope
        cursor = listing.position(self._to_select or (before if is_same_list else None))
        self.listing = self._filter_bar.listing = listing
        self._remarks.said = " ".join(listing.notices)
        self.list.empty = advice(listing.scope, self.app)
        self.list.show(listing.notes, self.list.cursor * is_same_list if cursor is None else cursor, is_same_list)
        self._to_select = None
        self.follow_cursor(same_row=listing.position(before) == self.list.cursor)
