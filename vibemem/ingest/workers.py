"""Parsing and redacting in other processes.

These are plain subprocesses that talk over pipes. Unlike multiprocessing they never import the
caller's script, they work under a TUI that has replaced stdout, and they end when the parent does.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any, TypeAlias, TypeVar, cast

from vibemem.base.errors import StoreError
from vibemem.config import Settings
from vibemem.ingest.batches import Batch, Job, read_batches
from vibemem.text.scrub import Scrubber

Task = TypeVar("Task")
Answer = TypeVar("Answer")
Work: TypeAlias = Callable[[Task, Scrubber], Iterable[Answer]]
"""A function at the top level of a module, so that a worker can import it. No answer is None."""

_MAX_WORKERS = 4  # more than this outrun the one writer
_WAITING_BYTES = 40 << 20
_NICENESS = 10  # everything waits for the one writer, so it gets a core first
_SERVE = "import sys; sys.path[:] = sys.argv[1:]; from vibemem.ingest.workers import serve; serve()"


def read_in_parallel(jobs: Sequence[Job], settings: Settings) -> Generator[Batch, None, None]:
    """The batches of each job in order, with those of different jobs interleaved."""
    mailbox, todo = _Mailbox(), deque(jobs)
    count = min(os.cpu_count() or 1, _MAX_WORKERS, len(jobs))
    threads = [threading.Thread(target=_attend, args=(todo, mailbox, settings), daemon=True) for _ in range(count)]
    for thread in threads:
        thread.start()
    try:
        unfinished = len(jobs)
        while unfinished:
            batch = mailbox.get()
            unfinished -= batch.last
            yield batch
    finally:
        todo.clear()
        mailbox.close()
        for thread in threads:
            thread.join()


def work_in_order(
    work: Work[Task, Answer], tasks: Iterable[Task], ahead: int, settings: Settings
) -> Generator[Answer, None, None]:
    """The answers to each task in turn. `ahead` of them are held in memory at once, so each must be small."""
    workers: dict[int, _Worker] = {}

    def perform(task: Task) -> list[Answer]:
        try:
            if (thread := threading.get_ident()) not in workers:
                workers[thread] = _Worker(settings)
            return list(workers[thread].perform(work, task))
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise StoreError("A worker process stopped, perhaps for lack of memory. Try again.") from error

    under_way: deque[Future[list[Answer]]] = deque()
    threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_WORKERS))
    try:
        for task in tasks:
            under_way.append(threads.submit(perform, task))
            if len(under_way) > ahead:
                yield from under_way.popleft().result()
        while under_way:
            yield from under_way.popleft().result()
    finally:
        threads.shutdown(cancel_futures=True)
        for worker in workers.values():
            worker.stop()


class _Mailbox:
    """A queue bounded by bytes, since one batch may be a thousand times another."""

    def __init__(self) -> None:
        self._batches: deque[Batch] = deque()
        self._bytes = 0
        self._changed = threading.Condition()
        self.closed = False

    def put(self, batch: Batch) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._bytes < _WAITING_BYTES or self.closed)
            self._batches.append(batch)
            self._bytes += batch.size
            self._changed.notify_all()

    def get(self) -> Batch:
        with self._changed:
            self._changed.wait_for(lambda: self._batches)
            batch = self._batches.popleft()
            self._bytes -= batch.size
            self._changed.notify_all()
            return batch

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify_all()


class _Worker:
    def __init__(self, settings: Settings) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-c", _SERVE, *map(os.path.abspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)
        _send((settings.redact_patterns, settings.redact_personal), self._requests)

    def perform(self, work: Work[Task, Answer], task: Task) -> Iterator[Answer]:
        _send((work, task), self._requests)
        while (answer := _receive(self._answers)) is not None:
            yield answer

    def stop(self) -> None:
        self._process.kill()
        with suppress(OSError):
            self._process.communicate()


def _attend(todo: deque[Job], mailbox: _Mailbox, settings: Settings) -> None:
    """Feed one worker until no job is left, replacing it if it dies."""
    worker = None
    with suppress(IndexError):
        while job := todo.popleft():
            ended = False
            try:
                worker = worker or _Worker(settings)
                for batch in worker.perform(read_batches, job):
                    mailbox.put(batch)
                    ended = batch.last
                    if mailbox.closed:
                        break
            except Exception as error:  # every job must end in one last batch, or the writer waits for ever
                if not ended:
                    reason = f"the process that read it stopped ({type(error).__name__})"
                    mailbox.put(Batch(job.number).fail(job, reason))
                if worker:
                    worker.stop()
                worker = None
    if worker:
        worker.stop()


def _send(value: object, pipe: IO[bytes]) -> None:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    pipe.write(len(data).to_bytes(8))
    pipe.write(data)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> Any:
    """Raises EOFError once the other side is gone."""
    return pickle.loads(pipe.read(int.from_bytes(pipe.read(8))))


def serve() -> None:
    """The worker's side."""
    requests, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # an adapter that prints must not write into the answers
    if sys.platform != "win32":
        os.nice(_NICENESS)
    scrubber = Scrubber(*_receive(requests))
    while True:
        work, task = _receive(requests)
        for answer in work(task, scrubber):
            _send(answer, answers)
        _send(None, answers)
