"""Work away from the UI thread."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, TypeVar

from textual.message_pump import MessagePump

from vibemem import CancelledError, Memory, Progress
from vibemem.base.progress import OnProgress
from vibemem.config import Settings

Answer = TypeVar("Answer")

_REDRAW_SECONDS = 0.15


@dataclass(eq=False)
class _Job:
    work: Callable[[Memory], Any]
    done: Callable[[Any], object] | None
    failed: Callable[[Exception], object]


class JobThread:
    """Runs jobs in order on a `Memory` of its own, and hands each answer to its owner on the UI thread.

    Textual's thread workers would open a connection for each job, and Python waits for them before it exits.
    """

    def __init__(self, settings: Settings, owner: MessagePump, failed: Callable[[Exception], object]) -> None:
        """`failed` gets the errors of the jobs that have no handler of their own."""
        self._settings, self._owner, self._failed = settings, owner, failed
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._memory: Memory | None = None
        self._memory_lock = threading.Lock()
        self._queue: SimpleQueue[_Job | None] = SimpleQueue()
        self._wanted: list[_Job] = []

    @property
    def busy(self) -> bool:
        """Whether an answer is still to come."""
        return bool(self._wanted)

    def run(
        self,
        work: Callable[[Memory], Answer],
        done: Callable[[Answer], object] | None = None,
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        """Do `work` after all that was asked for before."""
        job = _Job(work, done, failed or self._failed)
        self._wanted.append(job)
        self._queue.put(job)
        if self._thread.ident is None:
            self._thread.start()

    def replace(
        self,
        work: Callable[[Memory], Answer],
        done: Callable[[Answer], object],
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        """Do `work` instead of all that was asked for before."""
        self.cancel()
        self.run(work, done, failed)

    def cancel(self) -> None:
        """Interrupt the running job and forget the rest. An answer that is already on its way is dropped."""
        was_busy, self._wanted = self.busy, []
        with self._memory_lock:
            if was_busy and self._memory:
                self._memory.interrupt()

    def close(self) -> None:
        """End the thread once its jobs are done."""
        self._queue.put(None)

    def join(self, seconds: float) -> bool:
        """Whether the thread ended in time."""
        if self._thread.is_alive():
            self._thread.join(seconds)
        return not self._thread.is_alive()

    def _serve(self) -> None:
        while job := self._queue.get():
            if job not in self._wanted:
                continue
            try:
                self._memory = self._memory or Memory(self._settings)
                reply, value = job.done, job.work(self._memory)
            except CancelledError:
                reply, value = None, None
            except Exception as error:  # whatever went wrong, the app goes on and says so
                reply, value = job.failed, error
            self.call_back(self._deliver, job, reply, value)
        with self._memory_lock:
            memory, self._memory = self._memory, None
        if memory:
            memory.close()

    def call_back(self, callback: Callable[..., object], *arguments: object) -> None:
        """From a job: call back on the UI thread, unless that has ended."""
        try:
            self._owner.call_later(callback, *arguments)
        except RuntimeError:
            self.close()

    def reporter(self, callback: Callable[[Progress], object]) -> OnProgress:
        """For a job's progress: it calls back no more often than is worth drawing, and at the end."""
        due = 0.0

        def report(progress: Progress) -> None:
            nonlocal due
            if time.monotonic() >= due or progress.done >= progress.total:
                due = time.monotonic() + _REDRAW_SECONDS
                self.call_back(callback, progress)

        return report

    def _deliver(self, job: _Job, reply: Callable[[Any], object] | None, value: object) -> None:
        if self._wanted and self._wanted[0] is job:
            del self._wanted[0]
            if reply:
                reply(value)
