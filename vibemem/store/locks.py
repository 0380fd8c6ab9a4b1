"""Jobs that one process does at a time."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from vibemem.base import paths
from vibemem.base.errors import BusyError
from vibemem.base.files import create_private
from vibemem.store.database import Database


@contextmanager
def exclusive(path: Path, job: str, wait: bool) -> Iterator[None]:
    """Let one process at a time do `job`. An empty SQLite file is a lock that every OS frees on death.

    A wait that lasts is logged, and raises BusyError once the holder makes no progress.
    """
    file = paths.lock(path, job)
    create_private(file)
    with closing(Database(file)) as lock:
        lock.holding = f"holds vibemem's `{job}` lock"
        if not wait:
            lock.set_busy_timeout(0)
        try:
            lock.rows("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE")
        except apsw.BusyError:
            raise BusyError(f"Another vibemem is already running `{job}`. Try again when it ends.") from None
        yield
