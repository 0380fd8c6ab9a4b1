"""The footer."""

from rich.text import Text
from textual.reactive import reactive

from vibemem.tui import keys
from vibemem.tui.widgets.drawing import clickable, joined, spread
from vibemem.tui.widgets.lines import LinesWidget

_ALWAYS = ("command_palette", "help")
_FIRST = (
    "read",
    "back",
    "restore",
    "follow",
    "enter_row",
    "edit_note",
    "see_evidence",
    "undo",
    "activate",
    "add_note",
    "next_link",
    "history",
    "delete_note",
    "dream",
    "choose_project",
    "resume",
    "find",
    "next_match",
    "next_prompt",
    "outline",
    "diff",
    "copy",
)


class Hints(LinesWidget):
    """The keys that work at this moment, the most useful first, as many as fit."""

    _offered: reactive[list[tuple[str, str]]] = reactive(list)

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self._update())

    def _update(self) -> None:
        self._offered = [(id, key) for id, key, _ in keys.available(self.screen) if key and keys.ACTIONS[id].hint]

    def draw(self, width: int) -> list[Text]:
        hints = {id: self._hint(id, key) for id, key in self._offered}
        right = joined(hints.pop(id, None) for id in _ALWAYS)
        ordered = [hints[id] for id in dict.fromkeys([*_FIRST, *hints]) if id in hints and id not in _ALWAYS]
        while ordered and joined([*ordered, right]).cell_len > width:
            ordered.pop()
        return [spread(joined(ordered), right, width)]

    def _hint(self, id: str, key: str) -> Text:
        styles = self.theme_styles
        hint = Text.assemble((keys.label(key), styles.primary), (f" {keys.ACTIONS[id].hint}", styles.muted))
        return clickable(hint, f"app.simulate_key({key!r})")
