"""The keys, as they are mapped now, and how to write a query."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll

from vibemem.tui import keys
from vibemem.tui.dialogs.base import Dialog
from vibemem.tui.widgets.drawing import column_width, side_by_side
from vibemem.tui.widgets.lines import LinesWidget

_COLUMN = 66
_KEYS_WIDTH = 16
_QUERIES = {
    "flaky login": "Any words; the last one may be unfinished",
    '"exact phrase"': "These words in this order",
    "a OR b  -word": "Either one; without this one",
    "project:shop": "Also provider, host, branch, model, kind, file",
    "tag:auth": "Also is:starred, since:monday, until:2026-03",
}
_ABOVE = "^ is Ctrl. Letters act in the reader and in Review. Elsewhere they search."
_BELOW = "To change a key, see tui.md in the manual."


class _Page(LinesWidget):
    def draw(self, width: int) -> list[Text]:
        columns: list[list[Text]] = [[] for _ in range(max(1, width // _COLUMN))]
        each, muted = column_width(width - 1, len(columns)), self.theme_styles.muted
        sections = [lines for heading in keys.GROUPS if len(lines := self._section(heading)) > 1]
        for section in [*sections[:2], self._queries(), *sections[2:]]:
            min(columns, key=len).extend([*section, Text()])
        return [Text(_ABOVE, muted), Text(), *side_by_side(columns, each), Text(_BELOW, muted)]

    def _section(self, heading: str) -> list[Text]:
        lines = [Text(heading, self.theme_styles.strong)]
        for id, action in keys.GROUPS[heading].items():
            if id in keys.ABOUT_NOTES and not self.app.settings.notes_enabled:
                continue
            if labels := " ".join(map(keys.label, keys.keys_of(id, self.app.keymap))):
                lines.append(self._entry(labels, action.description))
        return lines

    def _queries(self) -> list[Text]:
        return [Text("Queries", self.theme_styles.strong), *(self._entry(*pair) for pair in _QUERIES.items())]

    def _entry(self, typed: str, meaning: str) -> Text:
        return Text.assemble((f"{typed} ".ljust(_KEYS_WIDTH), self.theme_styles.primary), meaning)


class HelpDialog(Dialog[None]):
    BINDINGS = keys.bind(help="close", back="close")

    def compose(self) -> ComposeResult:
        yield self.frame("Keys", "↑↓ scroll · esc close", VerticalScroll(_Page()))
