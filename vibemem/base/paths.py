"""The files that vibemem keeps beside its database. A purge has to reach every one that can hold text."""

import errno
import os
import sys
from pathlib import Path
from urllib.parse import quote

from vibemem_providers.files import is_irregular

COMPANION_SUFFIXES = ("-wal", "-shm", "-journal")
SALVAGED = "-salvaged.db"


def absolute(path: str | os.PathLike[str], base: Path = Path()) -> Path:
    """A path as it was typed, which may start with `~`. Links are not followed."""
    return Path(os.path.abspath(base / os.path.expanduser(path)))


def is_link(path: str) -> bool:
    """Also a junction, which anyone may make on Windows, and which `islink` and `os.walk` take for a folder."""
    if sys.platform != "win32":
        return os.path.islink(path)
    parent, name = os.path.split(path)
    return Path(os.path.realpath(path)) != Path(os.path.realpath(parent), name)


def sqlite_uri(path: Path) -> str:
    """Not `as_uri`: SQLite refuses the host that it gives a Windows share."""
    return f"file:{quote(os.fsencode(path), safe='')}"


def require_regular(path: Path) -> None:
    """Raise OSError for a FIFO, a device or a folder. Opening or reading one may never end."""
    if is_irregular(path):
        raise OSError(errno.EINVAL, "it is not a regular file", os.fspath(path))


def lock(db: Path, job: str) -> Path:
    """Empty. The time of the `reindex` one is that of the last reindex."""
    return db.with_name(f"{db.name}-{job}.lock")


def audit_log(db: Path) -> Path:
    return db.with_name(f"{db.name}-activity.log")


def schedule_log(db: Path) -> Path:
    return db.with_name(f"{db.name}-schedule.log")


def notices(db: Path) -> Path:
    """What the desktop has been told of. Ids and times only."""
    return db.with_name(f"{db.name}-notices.json")


def ledger(db: Path) -> Path:
    """Ids and times only."""
    return db.with_name(f"{db.name}-ledger.json")


def sync_keys(db: Path) -> Path:
    return db.with_name(f"{db.name}-sync-keys.json")


def mcp_token(db: Path) -> Path:
    return db.with_name(f"{db.name}-mcp-token")


def mirror(db: Path) -> Path:
    """It says where the mirror of the notes is."""
    return db.with_name(f"{db.name}-mirror.json")


def sync_drafts(db: Path) -> Path:
    """A folder for packs that are being sealed or read, used under the `sync` lock."""
    return db.with_name(f"{db.name}-sync-drafts")


def snapshot_folder(db: Path) -> Path:
    return db.with_name(f"{db.name}-snapshots")


def snapshots(db: Path) -> list[Path]:
    """Newest first."""
    return sorted(filter(os.path.isfile, snapshot_folder(db).glob("[0-9]*.db")), reverse=True)


def set_aside_folder(db: Path) -> Path:
    """Damaged databases that a repair replaced, each with its WAL."""
    return db.with_name(f"{db.name}-damaged")


def set_aside(db: Path) -> list[Path]:
    """Newest first."""
    return sorted(filter(os.path.isfile, set_aside_folder(db).glob("*.db")), reverse=True)


def is_salvaged(aside: Path) -> bool:
    """Whether the repair got all that this database held, so that it is the only copy of nothing."""
    return aside.name.endswith(SALVAGED)


def backup_drafts(db: Path) -> Path:
    """A folder for the drafts of snapshots and repairs, used under the `snapshot` lock."""
    return db.with_name(f"{db.name}-drafts")


def companions(db: Path) -> list[Path]:
    """SQLite's own files, which are part of the database while they exist."""
    return [db.with_name(db.name + suffix) for suffix in COMPANION_SUFFIXES]


def beside(db: Path) -> list[Path]:
    """Every file and folder that is named after the database."""
    return sorted(path for path in db.parent.glob("*") if path.name.startswith(f"{db.name}-"))


def drafts(path: Path) -> list[Path]:
    """What `files.replacing(path)` leaves when it is killed, with any journal."""
    real = path.resolve()
    return [file for file in real.parent.glob(".*.tmp*") if file.name.rsplit(".", 2)[0] == f".{real.name}"]
