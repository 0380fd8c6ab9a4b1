"""What every screen and widget may ask of the application. It knows none of them."""

import logging
import time
from collections.abc import Callable, Sequence
from functools import cache

from textual import events
from textual.app import App
from textual.message_pump import MessagePump
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.signal import Signal

from vibemem import Memory, Resumption, VibememError, config
from vibemem.render.hints import with_flags
from vibemem.text.clean import clean
from vibemem.tui import keys
from vibemem.tui.clipboard import copy_locally
from vibemem.tui.deleter import Deleter, Outcome
from vibemem.tui.indexer import Indexer
from vibemem.tui.theme import DARK, LIGHT, ThemeStyles
from vibemem.tui.threads import Answer, JobThread

_log = logging.getLogger("vibemem")

_LONGEST_NOTICE = 600
_WRITES_SECONDS = 3
_READS_SECONDS = 0.3


class _WarningHandler(logging.Handler):
    def __init__(self, warn: Callable[[str], None]) -> None:
        super().__init__(logging.WARNING)
        self._warn = warn

    def emit(self, record: logging.LogRecord) -> None:
        self._warn(record.getMessage())


class BaseApp(App[Resumption | None], inherit_bindings=False):
    """Styles, keys, threads and notices."""

    def __init__(self, settings: config.Settings, flags: Sequence[str]) -> None:
        """`flags` are the --db or --demo that it was started with."""
        super().__init__()
        self.settings, self.demo, self._flags = settings, "--demo" in flags, flags
        self.animation_level = "none"
        self.memory_changed: Signal[str | None] = Signal(self, "memory_changed")
        """Published with the id of a session to select, if there is one."""
        self.has_hosts = False
        """Sessions come from several machines, so that it is worth saying from which."""
        self.indexing_advanced: Signal[None] = Signal(self, "indexing_advanced")
        self.keymap, self._config_problems = keys.checked(settings.tui_keys)
        self.remapped_keys = {key for id in self.keymap for key in keys.keys_of(id, self.keymap)}
        self.job_threads: list[JobThread] = []
        self.writes = self.job_thread(self)
        """For what the person asked to have done. Unlike a search, it is never dropped for a later job."""
        self.lookups = self.job_thread(self)
        """For quick reads, which must not wait behind a write."""
        self._copies = self.job_thread(self)  # a clipboard program may hang
        self.deleter = Deleter(self.writes, self._changed, self._not_changed, self.key_for("undo"))
        self.indexer = Indexer(
            JobThread(settings, self, self._indexing_failed),
            advanced=lambda: self.indexing_advanced.publish(None),
            changed=lambda: self.memory_changed.publish(None),
            warn=self.warn,
        )
        self._styles_of = cache(lambda name: ThemeStyles(self.current_theme, self.get_css_variables()))
        self._last_notice = ("", 0.0)
        self._warnings = _WarningHandler(self.warn)
        self._set_up_themes(settings.tui_theme or DARK.name)

    @property
    def theme_styles(self) -> ThemeStyles:
        return self._styles_of(self.theme)

    def key_for(self, action: str) -> str:
        """For a sentence that says what to press beside a text box."""
        taken = () if action in self.keymap else self.remapped_keys
        chords = [key for key in keys.keys_of(action, self.keymap) if not keys.is_typed(key) and key not in taken]
        return keys.label((chords or keys.keys_of("command_palette", self.keymap))[0])

    def job_thread(self, owner: MessagePump) -> JobThread:
        """A thread for `owner`'s calls to the memory. An owner that goes before the app does must `release` it."""
        self.job_threads.append(JobThread(self.settings, owner, self.show_error))
        return self.job_threads[-1]

    def release(self, *threads: JobThread) -> None:
        for thread in threads:
            thread.cancel()
            thread.close()
        self.job_threads = [thread for thread in self.job_threads if thread not in threads or not thread.join(0)]

    def ask(self, dialog: Screen[Answer], then: Callable[[Answer], object]) -> None:
        """`then` is not called if the dialog is closed with no answer."""

        def closed(answer: Answer | None) -> None:
            if answer is not None:
                then(answer)

        self.push_screen(dialog, closed)

    def change(self, work: Callable[[Memory], object], notice: str = "") -> None:
        """Write, say `notice` or else what `work` returned, and have the tabs reload."""
        self.writes.run(work, lambda answer: self._changed(Outcome(notice or str(answer))), self._not_changed)

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """Never markup, since notices quote titles, paths and errors. Several threads may meet one problem."""
        if severity != "information" and message == self._last_notice[0] and time.monotonic() < self._last_notice[1]:
            return
        timeout = timeout or (3 if severity == "information" else 10)
        self._last_notice = message, time.monotonic() + timeout
        super().notify(clean(message[:_LONGEST_NOTICE]), title=title, severity=severity, timeout=timeout, markup=False)

    def warn(self, warning: str) -> None:
        self.notify(self.with_flags(warning), severity="warning")

    def show_error(self, error: Exception) -> None:
        self.notify(self.explain(error), severity="error")

    def with_flags(self, advice: str) -> str:
        return with_flags(advice, self._flags)

    def explain(self, error: Exception) -> str:
        if isinstance(error, OSError) and error.filename:
            return f"Cannot use {error.filename}: {error.strerror}. Check the path and free space."
        if isinstance(error, VibememError):
            return self.with_flags(str(error))
        return f"That failed: {type(error).__name__}: {error}"

    def copy(self, text: str, what: str) -> None:
        text = clean(text)
        self.copy_to_clipboard(text)
        self._copies.run(lambda _: copy_locally(text))
        self.notify(f"Copied {what}.")

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and event.key.startswith("alt+"):
            event.character = None  # or a text box would take alt+s for the letter
        await super().on_event(event)

    def on_load(self) -> None:
        _log.addHandler(self._warnings)

    def on_mount(self) -> None:
        self.set_keymap(self.keymap)
        self.watch(self, "theme", self._remember_theme, init=False)
        for problem in self._config_problems:
            self.warn(problem)

    def on_text_selected(self) -> None:
        if text := self.screen.get_selected_text():
            self.copy(text, "the selection")

    def on_unmount(self) -> None:
        """A delete that was asked for gets time to land. All else is interrupted, and not waited for long."""
        _log.removeHandler(self._warnings)
        self.indexer.stop()
        self.release(*(thread for thread in self.job_threads if thread is not self.writes))
        self.writes.close()
        self.writes.join(_WRITES_SECONDS)
        deadline = time.monotonic() + _READS_SECONDS
        for thread in self.job_threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _changed(self, outcome: Outcome) -> None:
        self.clear_notifications()
        self.notify(outcome.notice, severity=outcome.severity, timeout=outcome.seconds)
        self.memory_changed.publish(outcome.select)
        self.refresh_bindings()

    def _not_changed(self, error: Exception) -> None:
        """The tabs reload all the same: a refusal may mean that they are behind."""
        self.show_error(error)
        self.memory_changed.publish(None)
        self.refresh_bindings()

    def _indexing_failed(self, error: Exception) -> None:
        self.notify(f"New sessions are not being indexed. {self.explain(error)}", severity="warning")
        self.indexer.give_up()

    def _set_up_themes(self, name: str) -> None:
        for theme in list(self.available_themes.values()):
            if theme.ansi:  # its colours are unknown, so they cannot be blended
                self.unregister_theme(theme.name)
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        name = {"dark": DARK.name, "light": LIGHT.name}.get(name, name)
        if name not in self.available_themes:
            self._config_problems.append(f"There is no theme {name!r}. The command palette lists them.")
        self.theme = name if name in self.available_themes else DARK.name

    def _remember_theme(self, name: str) -> None:
        if not self.demo:
            self.writes.run(lambda _: config.save("tui.theme", name))
