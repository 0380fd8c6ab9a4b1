"""The list of notes, and the line of filters above it."""

from rich.text import Text
from textual.reactive import reactive

from vibemem import Note
from vibemem.base.times import age
from vibemem.text.phrases import counted
from vibemem.tui.base_app import BaseApp
from vibemem.tui.panes.notes.labels import flags, gist, origin
from vibemem.tui.panes.notes.listing import NoteListing, NoteScope
from vibemem.tui.widgets.drawing import clickable, empty_state, joined, spread
from vibemem.tui.widgets.lines import LinesWidget
from vibemem.tui.widgets.rows import Rows


class NoteList(Rows[Note]):
    HEIGHTS = 2, 3

    def draw_row(self, item: Note, width: int) -> list[Text]:
        styles = self.theme_styles
        state = joined([flags(item, styles), Text(age(item.updated), styles.muted)])
        return [gist(item, styles.text, width, styles), spread(origin(item, styles), state, width)]


class NoteFilterBar(LinesWidget):
    DEFAULT_CLASSES = "bar"
    listing = reactive(NoteListing(NoteScope()))

    def draw(self, width: int) -> list[Text]:
        styles, scope = self.theme_styles, self.listing.scope

        def chip(value: str | None, otherwise: str, action: str) -> Text:
            return clickable(Text(f" {value} ", styles.chip) if value else Text(otherwise, styles.muted), action)

        facets = joined([chip(scope.kind, "kind▾", "filter_notes"), chip(scope.state, "state▾", "filter_notes")])
        here = chip("this project" * scope.this_project, "this project", "this_project")
        left = joined([self.hint("filter_notes", facets), self.hint("this_project", here)])
        count = f"{self.listing.limit:,}+ notes" if self.listing.more else counted(len(self.listing.notes), "note")
        return [spread(left, Text(count, styles.muted), width)]


def advice(scope: NoteScope, app: BaseApp) -> list[Text]:
    """Why the list is empty, and what to do next."""
    key = app.key_for
    if scope != NoteScope():
        lines = [
            f"{key('step_back')} clears the query and then the filters.",
            f"{key('filter_notes')} also reaches notes that are archived, expired or deleted.",
        ]
        return empty_state("No such note", lines, app.theme_styles)
    lines = [
        "A note is something that every agent should know next time.",
        f"{key('add_note')} writes one, and {key('remember')} in a transcript saves the message in view.",
    ]
    return empty_state("No notes yet", lines, app.theme_styles)
