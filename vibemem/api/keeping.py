"""`Memory`: keeping the database safe. `doctor` is a function, since it must work when no memory can be opened."""

import os
from typing import TYPE_CHECKING

from vibemem import config
from vibemem.api.deleting import Deleting
from vibemem.errors import StoreError
from vibemem.progress import OnProgress

if TYPE_CHECKING:
    from vibemem.upkeep.findings import Checkup


class Keeping(Deleting):
    def snapshot_if_due(self) -> bool:
        """Take the daily snapshot, unless there is one from the last 24 hours. Finishes a purge that was cut short.

        If that cannot be finished yet, it raises StoreError, once the snapshot is taken.
        """
        from vibemem.deletion import ledger
        from vibemem.deletion.purge import erase_traces
        from vibemem.deletion.traces import has_traces
        from vibemem.store.database import exclusive
        from vibemem.upkeep import snapshots

        with self._using() as db:
            left = erase_traces(db, self._settings)
            ledger.save(db)
            with exclusive(db.path, "snapshot", wait=True):
                if due := snapshots.is_due(db.path):
                    snapshots.rotate(db, self._settings, snapshots.take(db, "daily"))
            if left and has_traces(db):
                raise StoreError(f"A purge or redaction is not finished. {left[0]}")
            return due


def doctor(
    path: str | os.PathLike[str] | None = None, *, repair: bool = False, progress: OnProgress | None = None
) -> "Checkup":
    """Check the database at `path`, or the one that the settings name, and the folders that it is filled from.

    `repair` first rebuilds what is derived. A damaged database is then replaced, which needs every memory closed.
    """
    from vibemem.upkeep.doctor import examine

    return examine(config.load(path), repair, progress)
