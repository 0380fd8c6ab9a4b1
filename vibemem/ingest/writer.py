"""The one writer: it takes the pieces of all sources and stores them in short transactions."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing

from vibemem import config
from vibemem.base.progress import OnProgress, Progress
from vibemem.config import Settings
from vibemem.ingest.pieces import Job, Piece, read_pieces
from vibemem.ingest.reading import Reading, Run
from vibemem.ingest.scan import Pending
from vibemem.ingest.workers import read_in_parallel
from vibemem.store.change import changing, filling
from vibemem.store.database import Database
from vibemem.text.scrub import Scrubber

_WORTH_A_POOL_BYTES = 16 << 20
_SOURCE_COST_BYTES = 30_000  # opening a source costs about as much as reading this much of it
_BATCH_BYTES = 32 << 20
_BATCH_SECONDS = 2


def store_pending(
    db: Database, settings: Settings, run: Run, pending: list[Pending], wait: bool, progress: OnProgress | None
) -> None:
    jobs = [Job(number, item.provider.name, item.source, _checkpoint(db, item)) for number, item in enumerate(pending)]
    readings: dict[int, Reading] = {}
    meter = _Meter(pending, progress)
    with filling(db, wait), closing(_read(jobs, settings, run.scrubber, meter.total)) as pieces:
        for batch in _batches(pieces, meter):
            with changing(db, wait) as change:
                config.check_current(settings)
                for piece in batch:
                    if piece.job not in readings:
                        readings[piece.job] = Reading(run, pending[piece.job], bool(jobs[piece.job].checkpoint))
                    readings[piece.job].store(change, piece)
                    if piece.last:
                        del readings[piece.job]
                batch.clear()


def _checkpoint(db: Database, item: Pending) -> bytes | None:
    if item.from_start or not item.known:
        return None
    state: bytes | None = db.value("SELECT state FROM checkpoint WHERE source = ?", item.known.key)
    return state


def _read(jobs: list[Job], settings: Settings, scrubber: Scrubber, new_bytes: int) -> Generator[Piece, None, None]:
    if new_bytes < _WORTH_A_POOL_BYTES:
        for job in jobs:
            yield from read_pieces(job, scrubber)
    else:
        yield from read_in_parallel(jobs, settings)


def _batches(pieces: Iterator[Piece], meter: "_Meter") -> Iterator[list[Piece]]:
    """Gather before writing, so that the write lock is never held while waiting for a parser."""
    batch, size, deadline = [], 0, time.monotonic() + _BATCH_SECONDS
    for piece in pieces:
        batch.append(piece)
        size += piece.size
        meter.count(piece)
        if size >= _BATCH_BYTES or time.monotonic() > deadline:
            yield batch
            batch, size, deadline = [], 0, time.monotonic() + _BATCH_SECONDS
    if batch:
        yield batch


class _Meter:
    def __init__(self, pending: list[Pending], progress: OnProgress | None) -> None:
        self._pending = pending
        self._progress = progress
        self._left = [item.new_bytes + _SOURCE_COST_BYTES for item in pending]
        self._done = 0
        self.total = sum(self._left)

    def count(self, piece: Piece) -> None:
        left = 0 if piece.last else max(0, self._pending[piece.job].source.size - piece.done)
        left = min(left, self._left[piece.job])
        self._done += self._left[piece.job] - left
        self._left[piece.job] = left
        if self._progress:
            self._progress(Progress("Indexing", self._done, self.total))
