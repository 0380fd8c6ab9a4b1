"""Checks of how the sync folder is protected."""

from collections.abc import Iterator

from vibemem.base import paths
from vibemem.base.errors import InvalidInputError, StoreError
from vibemem.config import Settings
from vibemem.health.findings import Finding
from vibemem.store.database import Database
from vibemem.sync import ignored, keyring, layout, unlocking
from vibemem.sync.receiving import Inbox

_CHECK = "sync folder"


def sealing(db: Database, settings: Settings) -> Iterator[Finding]:
    """It goes by the kept key alone, as an unattended run does."""
    folder = settings.sync_folder
    if not (folder and folder.is_dir()):
        return
    try:
        keys = unlocking.unlock(folder, keyring.load(db.path, folder), unlocking.KeyOptions())
    except (InvalidInputError, StoreError) as error:
        yield Finding(_CHECK, "warning", "Unattended runs send nothing.", str(error))
        return
    if not keys.keys:
        yield Finding(_CHECK, "ok", "It is not encrypted, as you chose. `vibemem sync --yes` seals it.")
        return
    inbox = Inbox(layout.listing(folder)[0], keys, paths.sync_drafts(db.path))
    if warnings := ignored.warnings(db, db.meta("host"), inbox.ignored):
        yield Finding(_CHECK, "warning", "It is sealed, but holds packs that are not read.", None, warnings)
    else:
        yield Finding(_CHECK, "ok", "It is sealed, and this machine has the key.")
