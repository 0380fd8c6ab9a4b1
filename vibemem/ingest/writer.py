"""The one writer: it takes the batches of all sources and stores them in short transactions."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing

from vibemem import config
from vibemem.base.progress import OnProgress, Progress
from vibemem.base.session import DOCUMENT
from vibemem.config import Settings
from vibemem.ingest.batches import Batch, Job, read_batches
from vibemem.ingest.document_writer import DocumentWriter
from vibemem.ingest.prompt_writer import PromptWriter
from vibemem.ingest.scan import Pending
from vibemem.ingest.source_writer import IndexRun, SourceWriter
from vibemem.store import sources
from vibemem.store.change import changing, filling
from vibemem.store.database import Database
from vibemem.text.scrub import Scrubber
from vibemem_providers.history import is_history

_WORTH_A_POOL_BYTES = 16 << 20
_SOURCE_COST_BYTES = 30_000  # opening a source costs about as much as reading this much of it
_TRANSACTION_BYTES = 32 << 20
_TRANSACTION_SECONDS = 2


def store_pending(
    db: Database, settings: Settings, run: IndexRun, pending: list[Pending], wait: bool, progress: OnProgress | None
) -> None:
    jobs = []
    for number, (provider, source, known, from_start) in enumerate(pending):
        checkpoint = sources.checkpoint(db, known.key) if known and not from_start else None
        jobs.append(Job(number, provider.name, source, checkpoint, settings.images))
    writers: dict[int, SourceWriter] = {}
    meter = _Meter(pending, progress)
    with filling(db, wait), closing(_read(jobs, settings, run.scrubber, meter.total)) as batches:
        for group in _groups(batches, meter):
            with changing(db, wait) as change:
                config.check_current(settings)
                for batch in group:
                    if batch.job not in writers or batch.restart:
                        writer = _writer_of(pending[batch.job])
                        resumes = bool(jobs[batch.job].checkpoint) or pending[batch.job].only_adds
                        writers[batch.job] = writer(run, pending[batch.job], resumes)
                    writers[batch.job].store(change, batch)
                    if batch.last:
                        del writers[batch.job]
                group.clear()
                sources.thin_checkpoints(db)


def _writer_of(item: Pending) -> type[SourceWriter]:
    return (
        DocumentWriter if item.provider.name == DOCUMENT else PromptWriter if is_history(item.source) else SourceWriter
    )


def _read(jobs: list[Job], settings: Settings, scrubber: Scrubber, new_bytes: int) -> Generator[Batch, None, None]:
    if new_bytes < _WORTH_A_POOL_BYTES:
        for job in jobs:
            yield from read_batches(job, scrubber)
    else:
        from vibemem.ingest.workers import read_in_parallel  # noqa: PLC0415 - process pools are slow to import

        yield from read_in_parallel(jobs, settings)


def _groups(batches: Iterator[Batch], meter: "_Meter") -> Iterator[list[Batch]]:
    """Gather before writing, so that the write lock is never held while waiting for a parser."""
    group, size, deadline = [], 0, time.monotonic() + _TRANSACTION_SECONDS
    for batch in batches:
        group.append(batch)
        size += batch.size
        meter.count(batch)
        if size >= _TRANSACTION_BYTES or time.monotonic() > deadline:
            yield group
            group, size, deadline = [], 0, time.monotonic() + _TRANSACTION_SECONDS
    if group:
        yield group


class _Meter:
    def __init__(self, pending: list[Pending], progress: OnProgress | None) -> None:
        self._pending = pending
        self._progress = progress
        self._left = [item.new_bytes + _SOURCE_COST_BYTES for item in pending]
        self._done = 0
        self.total = sum(self._left)

    def count(self, batch: Batch) -> None:
        left = 0 if batch.last else max(0, self._pending[batch.job].source.size - batch.done)
        left = min(left, self._left[batch.job])
        self._done += self._left[batch.job] - left
        self._left[batch.job] = left
        if self._progress:
            self._progress(Progress("Indexing", self._done, self.total))
