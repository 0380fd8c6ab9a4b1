"""The application: its first screen, and going from one place in it to another."""

from collections.abc import Sequence
from functools import partial
from typing import TypeVar

from textual import events
from textual.widget import Widget

from vibemem.config import Settings
from vibemem.tui import keys
from vibemem.tui.base_app import BaseApp
from vibemem.tui.dialogs.help import HelpDialog
from vibemem.tui.dialogs.picker import Choice, Picker
from vibemem.tui.main_screen import MainScreen
from vibemem.tui.messages import OpenFile, OpenMessage, OpenNote, StartSearch
from vibemem.tui.reader import Reader
from vibemem.tui.tabs.active import ActiveTab
from vibemem.tui.tabs.map import MapTab
from vibemem.tui.tabs.notes import NotesTab
from vibemem.tui.theme import DARK, LIGHT
from vibemem.tui.widgets.rows import WIDE

Body = TypeVar("Body", bound=Widget)

_TALL = 32
_NOT_IN_PALETTE = {*keys.MOVES, "command_palette", "copy"}


class VibememApp(BaseApp):
    """`run` returns the session to resume, if one was chosen."""

    TITLE = "vibemem"
    CSS_PATH = "app.tcss"
    BINDINGS = keys.bind("help", "toggle_theme", "change_theme", "command_palette", "quit")

    def __init__(self, settings: Settings, query: str = "", flags: Sequence[str] = ()) -> None:
        super().__init__(settings, flags)
        self._main = MainScreen(query, settings.notes_enabled)

    def get_default_screen(self) -> MainScreen:
        return self._main

    def on_resize(self, event: events.Resize) -> None:
        """Textual's breakpoints would lay the screen out twice, and pass over it while another covers it."""
        self._main.set_class(event.size.width >= WIDE, "wide")
        self._main.set_class(event.size.height >= _TALL, "tall")

    def on_open_message(self, message: OpenMessage) -> None:
        self.lookups.run(
            lambda memory: memory.session(message.session),
            lambda session: self.push_screen(Reader(session, message.index, "")),
        )

    async def on_open_note(self, message: OpenNote) -> None:
        is_from_a_note = self._main.tab == "notes"
        tab = await self._turn_to("notes", NotesTab)
        if is_from_a_note:
            tab.follow_link(message.id)
        else:
            tab.visit(message.id, message.query)

    async def on_open_file(self, message: OpenFile) -> None:
        (await self._turn_to("map", MapTab)).visit(message.project, message.path)

    async def on_start_search(self, message: StartSearch) -> None:
        tab = await self._turn_to("active", ActiveTab)
        if message.typed:
            tab.box.insert_text_at_cursor(message.typed)
        if message.like:
            tab.list_related(message.like)

    def action_help(self) -> None:
        self.push_screen(HelpDialog())

    def action_command_palette(self) -> None:
        """Whatever can be done at this moment, with the key that does it."""
        commands = [
            Choice(keys.ACTIONS[id].description, run, keys.label(key) if key else "")
            for id, key, run in keys.available(self.screen)
            if id not in _NOT_IN_PALETTE
        ]
        self.ask(Picker("Commands", commands), self.call_later)

    def action_change_theme(self) -> None:
        themes = sorted(self.available_themes.values(), key=lambda theme: theme not in (DARK, LIGHT))
        choices = [
            Choice(it.name, it.name, "dark" if it.dark else "light", in_force=it.name == self.theme) for it in themes
        ]
        self.ask(Picker("Theme", choices), partial(setattr, self, "theme"))

    def action_toggle_theme(self) -> None:
        self.theme = LIGHT.name if self.current_theme.dark else DARK.name

    async def _turn_to(self, name: str, kind: type[Body]) -> Body:
        while len(self.screen_stack) > 1:
            self.pop_screen()
        await self._main.action_tab(name)
        return self._main.query_one(kind)
