"""The notes that match a search, above its sessions."""

from collections.abc import Sequence

from rich.text import Text

from vibemem import NoteHit
from vibemem.tui.panes.notes.labels import flags, gist, kind_style
from vibemem.tui.widgets.drawing import clickable, joined, spread
from vibemem.tui.widgets.lines import LinesWidget

_SHORT_SCREEN = 30


class MatchingNotes(LinesWidget):
    """Takes no room unless there are any."""

    notes: Sequence[NoteHit] = ()

    def show(self, notes: Sequence[NoteHit]) -> None:
        if notes or self.notes:
            resized, self.notes = len(notes) != len(self.notes), notes
            self.set_class(bool(notes), "any")
            self.refresh(layout=resized)

    def draw(self, width: int) -> list[Text]:
        shown = self.notes[: 2 if self.app.size.height < _SHORT_SCREEN else 3]
        return [clickable(self._line(note, width, at == 0), f"open_notes({at})") for at, note in enumerate(shown)]

    def _line(self, note: NoteHit, width: int, is_first: bool) -> Text:
        styles = self.theme_styles
        label = Text(f"◆ {note.kind} " + f"{note.slug} " * ("@" in note.slug), kind_style(note.kind, styles))
        right = joined([flags(note, styles), self.hint("open_notes", "notes") if is_first else None])
        words = gist(note, styles.text, width - label.cell_len - right.cell_len - 2, styles)
        return spread(Text.assemble(label, words), right, width)
