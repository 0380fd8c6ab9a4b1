"""Catching up with the transcripts, and then following them, behind the UI."""

import threading
import time
from collections.abc import Callable

from vibemem import IndexReport, Memory, Progress
from vibemem.text.phrases import counted
from vibemem.tui.threads import JobThread

_RELOAD_SECONDS = 1


class Indexer:
    def __init__(
        self, thread: JobThread, advanced: Callable[[], None], changed: Callable[[], None], warn: Callable[[str], None]
    ) -> None:
        """`advanced` is called when `progress` or `caught_up` differs, and `changed` when the memory does."""
        self.caught_up = False
        self.progress: Progress | None = None
        self._jobs, self._advanced, self._changed, self._warn = thread, advanced, changed, warn
        self._stop = threading.Event()
        self._reload_at = 0.0

    def start(self) -> None:
        """Does nothing the second time."""
        if not self._jobs.busy and not self._stop.is_set():
            self._jobs.run(self._watch)

    def stop(self) -> None:
        self._stop.set()
        self._jobs.cancel()
        self._jobs.close()
        self._jobs.join(0.3)  # a batch that is cut off is rolled back, and read again next time

    def give_up(self) -> None:
        self._stop.set()
        self._settle()

    def _watch(self, memory: Memory) -> None:
        memory.watch(
            self._stop,
            on_report=lambda report: self._jobs.call_back(self._report, report),
            progress=self._jobs.reporter(self._advance),
            on_notice=lambda notice: self._jobs.call_back(self._warn, notice),
        )

    def _advance(self, progress: Progress) -> None:
        """A long run stores as it goes, so what it has read can be searched before it ends."""
        if self.progress is None:
            self._reload_at = time.monotonic() + _RELOAD_SECONDS
        elif time.monotonic() >= self._reload_at:
            self._reload_at = time.monotonic() + _RELOAD_SECONDS
            self._changed()
        self.progress = None if self.caught_up and progress.done >= progress.total else progress
        self._advanced()

    def _report(self, report: IndexReport) -> None:
        if report.errors:
            self._warn(f"{counted(report.errors, 'record')} could not be read. `vibemem doctor` says which.")
        for problem in report.problems:
            if problem.kind == "missing":
                self._warn(f"{problem.path}: {problem.detail}")
        self._settle()

    def _settle(self) -> None:
        self.caught_up, self.progress = True, None
        self._advanced()
        self._changed()
