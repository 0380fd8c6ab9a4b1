"""What the tabs have in common."""

from textual import events
from textual.widget import Widget

from vibemem.tui.base_app import BaseApp
from vibemem.tui.keys import bind
from vibemem.tui.messages import StartSearch


class TabBody(Widget, can_focus=True):
    """It reloads when it is shown and when the memory changes."""

    BINDINGS = bind(leave_tab="screen.tab('active')")
    TYPING_STARTS_A_SEARCH = True
    app: BaseApp

    def __init__(self) -> None:
        super().__init__()
        self.jobs = self.app.job_thread(self)

    def reload(self) -> None:
        raise NotImplementedError

    def on_mount(self) -> None:
        self.app.memory_changed.subscribe(self, lambda _: self.reload() if self.display else None)

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return self.TYPING_STARTS_A_SEARCH and character is not None and character.isprintable()

    def on_key(self, event: events.Key) -> None:
        if event.character and self.check_consume_key(event.key, event.character):
            event.stop()
            self.app.post_message(StartSearch(event.character))

    def on_paste(self, event: events.Paste) -> None:
        self.app.post_message(StartSearch(event.text))
