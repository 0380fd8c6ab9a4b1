"""Checks of where the database lies, who can read it, and the settings."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from vibemem.base import mounts, paths
from vibemem.config import Settings, config_file, remedy_for
from vibemem.health.checks import REPAIR
from vibemem.health.findings import Finding
from vibemem.health.privacy import open_to_others
from vibemem.text.phrases import counted, size
from vibemem.text.scrub import Scrubber

_SYNCED_NAME = re.compile(
    r"(Dropbox|OneDrive|Google ?Drive|Nextcloud|ownCloud|iCloud ?Drive)\b.*|Mobile Documents|CloudStorage"
)
_SYNCED_MARKERS = (".stfolder", ".dropbox.cache", ".sync/ID")
_MOVE_IT = "Set `db` in the config to a local folder, and share history with `vibemem sync`, or `export` and `import`."


def location(settings: Settings) -> Iterator[Finding]:
    path = settings.db.resolve()
    if mounts.NETWORK.fullmatch(kind := mounts.file_system(path)) or mounts.FROM_A_HOST.fullmatch(kind):
        stopgap = ' If it must stay, set journal = "delete" and use it from one machine.' * (settings.journal == "wal")
        summary = f"The database is on a network or shared file system ({kind}), whose locks SQLite cannot rely on."
        yield Finding("location", "warning", summary, _MOVE_IT + stopgap)
    if folder := next((folder for folder in path.parents if _is_synced(folder, settings)), None):
        summary = f"The database is in the synced folder {folder}. Copying it while it is in use can damage it."
        yield Finding("location", "warning", summary, _MOVE_IT)
    if path.exists() and (free := shutil.disk_usage(path).free) < 3 * path.stat().st_size:
        remedy = "Free some space: a snapshot, a purge and a repair each need up to three times the database's size."
        yield Finding("location", "warning", f"Only {size(free)} is free on the database's disk.", remedy)


def special_files(settings: Settings) -> Iterator[Finding]:
    folders = (paths.snapshot_folder(settings.db), paths.set_aside_folder(settings.db))
    for path in (*paths.beside(settings.db), *(path for folder in folders for path in folder.glob("*"))):
        if path.is_fifo() or path.is_socket() or path.is_char_device():
            yield Finding("location", "warning", f"{path} is not a regular file, so it is not used.", "Remove it.")


def permissions(settings: Settings) -> Iterator[Finding]:
    if exposed := open_to_others(settings.db):
        summary = f"Other users may read {counted(len(exposed), 'file')}."
        yield Finding("permissions", "warning", summary, REPAIR, list(map(str, exposed)))
    else:
        yield Finding("permissions", "ok", "Only you can read vibemem's files.")


def settings(settings: Settings) -> Iterator[Finding]:
    Scrubber(settings.redact_patterns, settings.redact_personal)  # raises for a pattern that would stop indexing
    if settings.unknown:
        summary = f"{config_file()} has {counted(len(settings.unknown), 'name')} that this version does not know."
        yield Finding("settings", "warning", summary, remedy_for(settings.unknown[0]), list(settings.unknown))
    else:
        yield Finding("settings", "ok", "All are known and valid.")


def _is_synced(folder: Path, settings: Settings) -> bool:
    return (
        bool(_SYNCED_NAME.fullmatch(folder.name))
        or any(os.path.exists(folder / marker) for marker in _SYNCED_MARKERS)
        or (settings.sync_folder is not None and folder == settings.sync_folder.resolve())
    )
