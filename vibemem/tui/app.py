"""The application: what all screens share."""

import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from textual.app import App
from textual.message_pump import MessagePump
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.signal import Signal

from vibemem import config
from vibemem.errors import VibememError
from vibemem.render.hints import with_flags
from vibemem.text.clean import clean
from vibemem.tui import keys
from vibemem.tui.deleting import Deleter
from vibemem.tui.indexing import Indexer
from vibemem.tui.lanes import Answer, Lane
from vibemem.tui.main_screen import MainScreen
from vibemem.tui.theme import DARK, LIGHT, Inks

if TYPE_CHECKING:
    from vibemem.api import Memory
    from vibemem.resume import Resumption  # noqa: F401

_LONGEST_NOTICE = 600
_WRITES_SECONDS = 3
_READS_SECONDS = 0.3


class VibememApp(App["Resumption | None"], inherit_bindings=False):
    """`run` returns the session to resume, if one was chosen."""

    TITLE = "vibemem"
    CSS_PATH = "app.tcss"
    BINDINGS = keys.bind("help", "toggle_theme", "change_theme", "command_palette", "quit")

    def __init__(self, settings: config.Settings, query: str = "", flags: Sequence[str] = ()) -> None:
        """`flags` are the --db or --demo that it was started with."""
        super().__init__()
        self.settings, self.first_query, self.demo = settings, query, "--demo" in flags
        self._flags = flags
        self.animation_level = "none"
        self.memory_changed: Signal[str | None] = Signal(self, "memory_changed")
        """Published with the id of a session to select, if there is one."""
        self.lanes: list[Lane] = []
        self.writes = self.lane(self)
        """For what the person asked to have done. Unlike a search, it is never dropped for a later job."""
        self.lookups = self.lane(self)
        """For quick reads, which must not wait behind a write."""
        self.indexer = Indexer(self)
        self.deleter = Deleter(self)
        self.main = MainScreen(settings.notes_enabled)
        self.keymap, self._complaints = keys.checked(settings.tui_keys)
        self.remapped_keys = {key for id in self.keymap for key in keys.keys_of(id, self.keymap)}
        self._inks: dict[str, Inks] = {}
        self._last_notice = ("", 0.0)
        self._set_up_themes(settings.tui_theme or DARK.name)

    @property
    def inks(self) -> Inks:
        if self.theme not in self._inks:
            self._inks[self.theme] = Inks.of(self.current_theme, self.get_css_variables())
        return self._inks[self.theme]

    def key_for(self, action: str) -> str:
        """For a sentence that says what to press beside a text box."""
        taken = () if action in self.keymap else self.remapped_keys
        chords = [key for key in keys.keys_of(action, self.keymap) if not keys.is_typed(key) and key not in taken]
        return keys.label((chords or keys.keys_of("command_palette", self.keymap))[0])

    def lane(self, owner: MessagePump) -> Lane:
        """A thread for `owner`'s calls to the memory. An owner that goes before the app does must `release` it."""
        self.lanes.append(Lane(self, owner))
        return self.lanes[-1]

    def release(self, *lanes: Lane) -> None:
        for lane in lanes:
            lane.cancel()
            lane.close()
        self.lanes = [lane for lane in self.lanes if lane not in lanes or not lane.join(0)]

    def change(self, work: Callable[["Memory"], Answer], notice: Callable[[Answer], str]) -> None:
        """Write, and say what became of it. Either way the tabs reload: a refusal may mean that they are behind."""

        def done(answer: Answer) -> None:
            self.clear_notifications()
            self.notify(notice(answer))
            self.memory_changed.publish(None)

        def failed(error: Exception) -> None:
            self.complain(error)
            self.memory_changed.publish(None)

        self.writes.run(work, done, failed)

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """Never markup, since notices quote titles, paths and errors. Several lanes may meet one error."""
        if severity == "error" and message == self._last_notice[0] and time.monotonic() < self._last_notice[1]:
            return
        timeout = timeout or (3 if severity == "information" else 10)
        self._last_notice = message, time.monotonic() + timeout
        super().notify(clean(message[:_LONGEST_NOTICE]), title=title, severity=severity, timeout=timeout, markup=False)

    def complain(self, error: Exception) -> None:
        self.notify(self.explain(error), severity="error")

    def aimed(self, advice: str) -> str:
        return with_flags(advice, self._flags)

    def explain(self, error: Exception) -> str:
        if isinstance(error, OSError) and error.filename:
            return f"Cannot use {error.filename}: {error.strerror}. Check the path and free space."
        if isinstance(error, VibememError):
            return self.aimed(str(error))
        return f"That failed: {type(error).__name__}: {error}"

    def copy(self, text: str, what: str) -> None:
        from vibemem.tui.clipboard import copy_locally

        text = clean(text)
        self.copy_to_clipboard(text)
        self.lookups.run(lambda _: copy_locally(text))
        self.notify(f"Copied {what}.")

    def get_default_screen(self) -> Screen[None]:
        return self.main

    def on_mount(self) -> None:
        self.set_keymap(self.keymap)
        self.watch(self, "theme", self._remember_theme, init=False)
        for complaint in self._complaints:
            self.notify(complaint, severity="warning")

    def on_text_selected(self) -> None:
        if text := self.screen.get_selected_text():
            self.copy(text, "the selection")

    def on_unmount(self) -> None:
        """A delete that was asked for gets time to land. All else is interrupted, and not waited for long."""
        self.indexer.stop()
        self.release(*(lane for lane in self.lanes if lane is not self.writes))
        self.writes.close()
        self.writes.join(_WRITES_SECONDS)
        deadline = time.monotonic() + _READS_SECONDS
        for lane in self.lanes:
            lane.join(max(0, deadline - time.monotonic()))

    def action_help(self) -> None:
        from vibemem.tui.dialogs.help import HelpDialog

        self.push_screen(HelpDialog())

    def action_command_palette(self) -> None:
        from vibemem.tui.dialogs.palette import offer_commands

        offer_commands(self)

    def action_change_theme(self) -> None:
        from vibemem.tui.dialogs.palette import offer_themes

        offer_themes(self)

    def action_toggle_theme(self) -> None:
        self.theme = LIGHT.name if self.current_theme.dark else DARK.name

    def _set_up_themes(self, name: str) -> None:
        for theme in list(self.available_themes.values()):
            if theme.ansi:  # its colours are unknown, so they cannot be blended
                self.unregister_theme(theme.name)
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        name = {"dark": DARK.name, "light": LIGHT.name}.get(name, name)
        if name not in self.available_themes:
            self._complaints.append(f"There is no theme {name!r}. The command palette lists them.")
        # Assigning the theme would have every style parsed and applied a second time before the first frame.
        self.set_reactive(App.theme, name if name in self.available_themes else DARK.name)
        self.stylesheet.set_variables(self.get_css_variables())

    def _remember_theme(self, name: str) -> None:
        if not self.demo:
            self.writes.run(lambda _: config.save("tui.theme", name))
