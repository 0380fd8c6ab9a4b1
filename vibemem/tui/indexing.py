"""Catching up with the transcripts, and then following them, behind the UI."""

import threading
import time
from typing import TYPE_CHECKING

from textual.signal import Signal

from vibemem.api import Memory
from vibemem.ingest.report import IndexReport
from vibemem.progress import Progress
from vibemem.text.phrases import counted
from vibemem.tui.lanes import Lane

if TYPE_CHECKING:
    from vibemem.tui.app import VibememApp

_REDRAW_SECONDS = 0.15
_RELOAD_SECONDS = 2


class Indexer:
    def __init__(self, app: "VibememApp") -> None:
        self.caught_up = False
        self.progress: Progress | None = None
        self.advanced: Signal[None] = Signal(app, "advanced")
        self._app = app
        self._lane = Lane(app, app)
        self._stop = threading.Event()
        self._redraw_at = self._reload_at = 0.0

    def start(self) -> None:
        """Does nothing the second time."""
        if not self._lane.busy and not self._stop.is_set():
            self._lane.run(self._watch, failed=self._failed)

    def stop(self) -> None:
        self._stop.set()
        self._lane.cancel()
        self._lane.close()
        self._lane.join(0.3)  # a batch that is cut off is rolled back, and read again next time

    def _watch(self, memory: Memory) -> None:
        def progress(progress: Progress) -> None:
            if time.monotonic() >= self._redraw_at or progress.done >= progress.total:
                self._redraw_at = time.monotonic() + _REDRAW_SECONDS
                self._lane.tell(self._advance, progress)

        memory.watch(
            self._stop,
            on_report=lambda report: self._lane.tell(self._report, report),
            progress=progress,
            on_notice=lambda notice: self._lane.tell(self._warn, notice),
        )

    def _advance(self, progress: Progress) -> None:
        """A long run stores as it goes, so what it has read can be searched before it ends."""
        if self.progress is None:
            self._reload_at = time.monotonic() + _RELOAD_SECONDS
        elif time.monotonic() >= self._reload_at:
            self._reload_at = time.monotonic() + _RELOAD_SECONDS
            self._app.memory_changed.publish(None)
        self.progress = None if self.caught_up and progress.done >= progress.total else progress
        self.advanced.publish(None)

    def _report(self, report: IndexReport) -> None:
        if report.errors:
            self._warn(f"{counted(report.errors, 'record')} could not be read. `vibemem doctor` says which.")
        self._settle()

    def _failed(self, error: Exception) -> None:
        self._stop.set()
        self._warn(f"New sessions are not being indexed. {self._app.explain(error)}")
        self._settle()

    def _settle(self) -> None:
        self.caught_up, self.progress = True, None
        self.advanced.publish(None)
        self._app.memory_changed.publish(None)

    def _warn(self, notice: str) -> None:
        self._app.notify(self._app.aimed(notice), severity="warning")
