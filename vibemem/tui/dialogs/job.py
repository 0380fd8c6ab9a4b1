"""A long job: its progress, and then its summary."""

import threading
from collections.abc import Callable

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.reactive import reactive

from vibemem import CancelledError, Memory, Progress
from vibemem.base.progress import OnProgress
from vibemem.tui.dialogs.base import Dialog, Paragraphs
from vibemem.tui.widgets.drawing import meter
from vibemem.tui.widgets.lines import LinesWidget


class _Meter(LinesWidget):
    progress: reactive[Progress | None] = reactive(None)

    def draw(self, width: int) -> list[Text]:
        styles = self.theme_styles
        return [meter(self.progress, width, styles) if self.progress else Text("Working…", styles.muted)]


class JobDialog(Dialog[None]):
    """`work` returns the paragraphs of the summary."""

    BINDINGS = [Binding("enter", "leave")]  # noqa: RUF012

    def __init__(self, title: str, work: Callable[[Memory, OnProgress], list[str]], stoppable: bool = True) -> None:
        super().__init__()
        self._title, self._work, self._stoppable = title, work, stoppable
        self._meter, self._summary = _Meter(), Paragraphs()
        self._stop = threading.Event()
        self._report = self.app.writes.reporter(self._advance)

    def compose(self) -> ComposeResult:
        self._frame = self.frame(self._title, "esc stop" * self._stoppable, self._meter, VerticalScroll(self._summary))
        yield self._frame

    def on_mount(self) -> None:
        self.app.writes.run(self._run, self._finish, lambda error: self._finish([self.app.explain(error)]))

    def on_unmount(self) -> None:
        self._stop.set()

    def action_close(self) -> None:
        self._stop.set()
        self.action_leave()

    def action_leave(self) -> None:
        if not self._meter.display:
            self.answer(None)

    def _run(self, memory: Memory) -> list[str]:
        def progress(progress: Progress) -> None:
            if self._stop.is_set():
                raise CancelledError("Interrupted.")
            self._report(progress)

        try:
            return self._work(memory, progress)
        except CancelledError:
            return ["Stopped before the end. It is safe to run it again."]

    def _advance(self, progress: Progress) -> None:
        self._meter.progress = progress

    def _finish(self, paragraphs: list[str]) -> None:
        self._meter.display = False
        self._summary.say(*paragraphs)
        self._frame.border_subtitle = "enter close"
        self.app.memory_changed.publish(None)
