"""This machine's identity: a stored random id, with the host name as its label."""

import os
import sys
import zlib
from pathlib import Path

from vibemem.base import times
from vibemem.base.session import DOCUMENT
from vibemem.store.database import Database


def this_host(db: Database, name: str | None = None) -> str | None:
    """The id that this database writes under, or None if it is new or was copied from elsewhere."""
    machine, path, inode = _location(db)
    # A move changes the path, a restored backup the inode, and a container that starts anew the machine id and the
    # host name. A copy changes the inode, and the path or the host name. Clones that pass part when they meet.
    at_path = db.meta("path") == path
    same_file = db.meta("inode") == inode and (at_path or db.meta("machine") == machine)
    same = same_file or (at_path and name in (None, label(db, db.meta("host"))))
    return str(db.meta("host")) if same and db.meta("machine") is not None else None


def is_registered(db: Database, name: str) -> bool:
    """Whether `register` would change nothing."""
    stored = tuple(map(db.meta, ("machine", "path", "inode")))
    return stored == _location(db) and label(db, db.meta("host")) == name


def register(db: Database, name: str) -> str:
    """Return this machine's id, making one and updating its label as needed. Needs a transaction."""
    host = this_host(db, name)
    if host is None:
        if not _was_moved(db):
            db.execute("DELETE FROM sync_folder")  # those files are still the original's
        host = _new_id(db)
        # What the other machine read is its own; this one reads afresh. A document has to leave with its source.
        db.execute("DELETE FROM source WHERE provider != ?", (DOCUMENT,))
    if not is_registered(db, name):
        for key, value in zip(("machine", "path", "inode"), _location(db), strict=True):
            db.set_meta(key, value)
        db.execute(
            """INSERT INTO host VALUES (?, ?, ?, TRUE) ON CONFLICT DO UPDATE
               SET name = excluded.name, named = max(named + 1, excluded.named) WHERE name != excluded.name""",
            (host, name, times.now()),
        )
    return host


def leave_id_to_clone(db: Database, name: str) -> None:
    """Leave the id to a clone that also writes under it, and take along all that was read here."""
    shared = register(db, name)
    db.execute("UPDATE copy SET writer = ? WHERE writer = ? AND source IS NOT NULL", (_new_id(db), shared))
    register(db, name)
    db.execute("UPDATE host SET named = 0 WHERE id = ?", (shared,))  # its label is now the clone's to give


def label(db: Database, host: str | None) -> str | None:
    name: str | None = db.value("SELECT name FROM host WHERE id = ?", host)
    return name


def take_label(db: Database, host: str, name: str, named: int, own: bool) -> None:
    """Another machine's, if it is the later one. `own` counts only for a machine that is new here."""
    db.execute(
        """INSERT INTO host VALUES (?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET name = excluded.name, named = excluded.named WHERE excluded.named > named""",
        (host, name, named, own),
    )


def sync_folders(db: Database) -> dict[Path, set[str]]:
    """Those that this database has used, each with the ids that it wrote under."""
    ids: dict[Path, set[str]] = {}
    for path, host in db.rows("SELECT path, host FROM sync_folder"):
        ids.setdefault(Path(os.fsdecode(path)), set()).add(host)
    return ids


def add_sync_folder(db: Database, folder: Path, host: str) -> None:
    db.execute("INSERT OR IGNORE INTO sync_folder VALUES (?, ?)", (os.fsencode(folder), host))


def forget_sync_folder(db: Database, folder: Path) -> None:
    db.execute("DELETE FROM sync_folder WHERE path = ?", (os.fsencode(folder),))


def place(db: Database, name: str) -> str:
    """Eight characters that a new database at this path, on this machine, would come up with again."""
    machine, path, _ = _location(db)
    return f"{zlib.crc32(path + name.encode(), machine):08x}"


def forget_machine(db: Database) -> None:
    """Make the next writer take a new id, as if the database had been copied to it."""
    db.set_meta("machine", None)


def _new_id(db: Database) -> str:
    host = os.urandom(8).hex()
    db.set_meta("host", host)
    return host


def _was_moved(db: Database) -> bool:
    """To another disk of this machine, which looks like a copy except that no original is left."""
    return db.meta("machine") == _location(db)[0] and not os.path.exists(db.meta("path") or b"")


def _location(db: Database) -> tuple[int, bytes, str]:
    return zlib.crc32(_machine_id()), os.fsencode(os.path.realpath(db.path)), str(os.stat(db.path).st_ino)


def _machine_id() -> bytes:
    if sys.platform == "win32":
        import winreg  # noqa: PLC0415 - only on Windows

        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, r"SOFTWARE\Microsoft\Cryptography") as key:
            return str(winreg.QueryValueEx(key, "MachineGuid")[0]).encode()
    if sys.platform == "darwin":
        import ctypes  # noqa: PLC0415 - for this system alone

        uuid, forever = ctypes.create_string_buffer(16), (ctypes.c_long * 2)()
        ctypes.CDLL(None).gethostuuid(uuid, forever)
        return uuid.raw
    for path in ("/etc/machine-id", "/var/lib/dbus/machine-id", "/etc/hostid"):
        if os.access(path, os.R_OK):
            return Path(path).read_bytes()
    return b""
