"""Letting a briefing read a few transcripts ahead of a long reindex, for which an agent cannot wait.

Whoever wants to go first holds the `briefing` lock. A reindex that sees it stops, as if cancelled, and starts again.
"""

import time
from collections.abc import Callable

import apsw

from vibemem.base.errors import BusyError
from vibemem.base.progress import OnProgress, Progress
from vibemem.store.database import Database
from vibemem.store.locks import exclusive

_LOOK_EVERY_SECONDS = 0.25
_RETRY_SECONDS = 0.05


class _Overtaken(Exception):
    pass


def giving_way(db: Database, progress: OnProgress | None, work: Callable[[OnProgress], None]) -> None:
    """Do `work`, which takes the `reindex` lock and reports its progress, as often as it is overtaken."""
    looked = time.monotonic()

    def advance(step: Progress) -> None:
        nonlocal looked
        if progress:
            progress(step)
        if time.monotonic() - looked > _LOOK_EVERY_SECONDS:
            looked = time.monotonic()
            try:
                with exclusive(db.path, "briefing", wait=False):
                    return
            except BusyError:
                raise _Overtaken from None

    while True:
        try:
            return work(advance)
        except _Overtaken:
            with exclusive(db.path, "briefing", wait=True):
                looked = time.monotonic()


def going_first(db: Database, deadline: float, work: Callable[[], None]) -> None:
    """Do `work` under the `reindex` lock, again if it meets another writer. Raises TimeoutError at the deadline."""
    _holding(db, "briefing", deadline, lambda: _holding(db, "reindex", deadline, work))


def _holding(db: Database, lock: str, deadline: float, work: Callable[[], None]) -> None:
    while time.monotonic() < deadline:
        try:
            with exclusive(db.path, lock, wait=False):
                return work()
        except (BusyError, apsw.BusyError):
            time.sleep(_RETRY_SECONDS)
    raise TimeoutError
