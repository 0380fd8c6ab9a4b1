"""One line of typed text."""

import re

from textual import events
from textual.containers import Horizontal
from textual.geometry import Size
from textual.reactive import Reactive
from textual.widgets import Input, Static

from vibemem.text.clean import clean
from vibemem.tui.base_app import BaseApp

MAX_LENGTH = 4096

_EDITS = {
    "left": "cursor_left",
    "right": "cursor_right",
    "ctrl+left": "cursor_left_word",
    "ctrl+right": "cursor_right_word",
    "home": "home",
    "ctrl+a": "home",
    "end": "end",
    "ctrl+e": "end",
    "backspace": "delete_left",
    "delete": "delete_right",
    "ctrl+d": "delete_right",
    "ctrl+w": "delete_left_word",
    "alt+backspace": "delete_left_word",
    "ctrl+backspace": "delete_left_word",
    "ctrl+u": "delete_left_all",
    "ctrl+k": "delete_right_all",
}


class TextBox(Input, inherit_bindings=False, inherit_css=False):
    """Takes text and readline's editing keys, and leaves every other key to the widgets around it."""

    COMPONENT_CLASSES = Input.COMPONENT_CLASSES
    DEFAULT_CSS = """
    TextBox {
        width: 1fr;
        height: 1;
        overflow-x: auto;
        scrollbar-size-horizontal: 0;
        & > .input--cursor { color: $background; background: $primary; }
        & > .input--selection { background: $primary 35%; }
        & > .input--placeholder { color: $foreground 50%; }
    }
    """
    app: BaseApp
    virtual_size = Reactive(Size(0, 0))  # Input's own has the whole screen laid out again for every letter

    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(_safe(value), placeholder, select_on_focus=False)
        self.cursor_blink = False

    def on_mount(self) -> None:
        self.action_end()

    def on_key(self, event: events.Key) -> None:
        if event.key in ("left", "right") and not self.value:  # with nowhere to go, they are free to fold a tree
            return
        # As a binding, a backspace would act only after the letters that were typed just behind it.
        if event.key in _EDITS and event.key not in self.app.remapped_keys:
            event.stop()
            getattr(self, f"action_{_EDITS[event.key]}")()

    def on_paste(self, event: events.Paste) -> None:
        """Every line of a pasted error, where Input would keep the first."""
        event.stop()
        event.prevent_default()
        self.replace(event.text.strip("\r\n"), *self.selection)

    def replace(self, text: str, start: int, end: int) -> None:
        room = MAX_LENGTH - len(self.value) + abs(end - start)
        if len(text := _safe(text, MAX_LENGTH + 1)) > room:
            self.notify(f"The box holds {MAX_LENGTH:,} characters. The rest was left out.", severity="warning")
        super().replace(text[:room], start, end)

    def set(self, text: str) -> None:
        self.replace(text, 0, len(self.value))


def search_bar(box: TextBox) -> Horizontal:
    return Horizontal(Static("❯", id="prompt"), box, id="search")


def _safe(text: str, length: int = MAX_LENGTH) -> str:
    return re.sub(r"[^\S ]+", " ", clean(text[: length * 4]))[:length]
