"""What the tabs have in common."""

from typing import TYPE_CHECKING

from textual import events
from textual.widget import Widget

from vibemem.tui.keys import bind

if TYPE_CHECKING:
    from vibemem.tui.app import VibememApp


class TabBody(Widget, can_focus=True):
    """It reloads when it is shown and when the memory changes."""

    BINDINGS = bind(leave_tab="screen.tab('active')")
    TYPING_STARTS_A_SEARCH = True
    app: "VibememApp"

    def __init__(self) -> None:
        super().__init__()
        self.lane = self.app.lane(self)

    def reload(self) -> None:
        raise NotImplementedError

    def on_mount(self) -> None:
        self.app.memory_changed.subscribe(self, lambda _: self.reload() if self.display else None)

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return self.TYPING_STARTS_A_SEARCH and character is not None and character.isprintable()

    async def on_key(self, event: events.Key) -> None:
        if event.character and self.check_consume_key(event.key, event.character):
            event.stop()
            (await self.app.main.search()).box.insert_text_at_cursor(event.character)

    async def on_paste(self, event: events.Paste) -> None:
        (await self.app.main.search()).box.insert_text_at_cursor(event.text)
