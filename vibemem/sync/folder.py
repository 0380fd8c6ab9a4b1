"""Syncing through a shared folder: finding it, unlocking it, and exchanging what is new."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from vibemem.agents import shell
from vibemem.base import paths
from vibemem.base.errors import InvalidInputError, StoreError
from vibemem.base.progress import OnProgress
from vibemem.config import Settings
from vibemem.store import hosts
from vibemem.store.database import Database
from vibemem.sync import keyfiles, keyring, layout, unlocking
from vibemem.sync.delivering import workspace
from vibemem.sync.erasing import erase_in
from vibemem.sync.exchange import Exchange, NewPatterns, make_own_folder
from vibemem.sync.exporting import explained_writing
from vibemem.sync.keyring import Keyring
from vibemem.sync.merging import Merge
from vibemem.sync.reports import MergeReport, PassphraseError, PlainFolderError
from vibemem.sync.unlocking import KeyOptions


class Request(NamedTuple):
    folder: Path | None
    """None for the one that is remembered."""
    key_options: KeyOptions
    new_passphrase: str | None
    dry_run: bool
    apply_purges: bool
    progress: OnProgress | None


def sync(db: Database, settings: Settings, request: Request, follow_patterns: Callable[[], Settings]) -> MergeReport:
    """`follow_patterns` applies those that other machines have sent. Afterwards the caller erases the traces."""
    folder = request.folder or _remembered_folder(db, settings)
    while True:
        try:
            with workspace(db) as scratch:
                return _sync_once(db, settings, request, folder, scratch)
        except NewPatterns:
            settings = follow_patterns()
            request = request._replace(key_options=KeyOptions(), new_passphrase=None)  # those are carried out


def rewrite_own_files(db: Database, settings: Settings) -> list[str]:
    """Leave no text in this machine's packs, in any folder it has used, that the database no longer holds.

    Returns sentences on what it could not reach.
    """
    ids: dict[Path, set[str]] = {}
    if settings.sync_folder and settings.sync_folder.is_dir():
        ids[settings.sync_folder] = set()  # a database that was lost may have used it
    ids |= hosts.sync_folders(db)
    if not ids and not paths.sync_drafts(db.path).exists():
        return []
    unfinished = []
    with workspace(db) as scratch:
        for folder, used_ids in ids.items():
            try:
                with explained_writing(folder):
                    _check_reach(db, folder, is_current=folder == settings.sync_folder)
                    unfinished += erase_in(db, settings, folder, used_ids, scratch)
            except (StoreError, PassphraseError) as error:
                unfinished.append(f"This machine's sync files may still hold the text. {error}")
    return unfinished


def _sync_once(db: Database, settings: Settings, request: Request, folder: Path, scratch: Path) -> MergeReport:
    def merge(own: bool) -> Merge:
        return Merge(db, settings, request.dry_run, request.apply_purges, request.progress, own=own)

    try:
        with explained_writing(folder):
            folder.parent.stat()  # a mistyped path is told before a passphrase is asked for
            keys = _unlock(db, folder, request)
    except PlainFolderError:
        # An earlier version read all that is there.
        if folder in hosts.sync_folders(db) and not paths.sync_keys(db.path).exists():
            Exchange(merge(own=False), folder, Keyring(), scratch).only_receive()
        raise
    # An agent could make a plain folder of its own, and so put words into the user's mouth.
    merging = merge(own=bool(keys.keys) or not shell.current_agent())
    if not request.dry_run:
        _save_keys(db, settings, folder, keys)
    Exchange(merging, folder, keys, scratch).run()
    if keys.adopted and not request.dry_run:
        remaining = set(map(layout.name_in_folder, layout.listing(folder)[0]))
        keys.adopted = [name for name in keys.adopted if name in remaining]
        keyring.save(db.path, folder, keys)
    return merging.report


def _unlock(db: Database, folder: Path, request: Request) -> Keyring:
    known = keyring.load(db.path, folder)
    if known and known.keys and not request.dry_run:
        keyring.save(db.path, folder, known := unlocking.with_unopened_keys(folder, known))
    try:
        keys = unlocking.unlock(folder, known, request.key_options)
    except (PlainFolderError, PassphraseError) as error:
        if request.dry_run and (isinstance(error, PlainFolderError) or error.is_new):
            return Keyring()  # nothing is written, so nothing has to be chosen yet
        raise
    if request.new_passphrase is None:
        return keys
    return unlocking.with_new_passphrase(folder, keys, request.new_passphrase)


def _save_keys(db: Database, settings: Settings, folder: Path, keys: Keyring) -> None:
    """The keyring comes first, so that the next run finishes a sealing or a change of passphrase that is cut short."""
    with explained_writing(folder):  # before anything is merged, so that an unwritable folder changes nothing
        make_own_folder(db, settings.host, folder)
    keyring.save(db.path, folder, keys)
    with explained_writing(folder):
        keyfiles.publish(folder, keys)
    keyring.save(db.path, folder, keys)


def _remembered_folder(db: Database, settings: Settings) -> Path:
    folder = settings.sync_folder
    if folder is None:
        raise InvalidInputError("No sync folder is set. Name one that your machines share: vibemem sync DIR")
    if not folder.is_dir() or _is_emptied(db, folder):
        remedy = "Mount it, or start afresh there by naming it: vibemem sync DIR"
        raise StoreError(f"The sync folder {folder} is missing or has been emptied. {remedy}")
    return folder


def _check_reach(db: Database, folder: Path, is_current: bool) -> None:
    if not folder.is_dir() or (is_current and _is_emptied(db, folder)):
        way_out = "" if is_current else " If it is gone for good, put an empty folder in its place instead."
        raise StoreError(f"{folder} is out of reach. Mount it, and the next sync finishes the job.{way_out}")


def _is_emptied(db: Database, folder: Path) -> bool:
    """As a mount point looks while nothing is mounted on it."""
    return folder in hosts.sync_folders(db) and not layout.machines(folder)
