"""The files of a sync folder: packs that never change, in one subfolder for each machine."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from vibemem.base.files import flush, move_over
from vibemem.sync.archives import BadFileError

Listing: TypeAlias = dict[Path, tuple[int, int]]
"""Sizes and times."""

_MACHINE = re.compile(r"[0-9a-f]{16}")
_PACK = re.compile(r"(?P<place>[0-9a-f]{8})-[0-9a-f]{16}.*\.vibemem")  # a sync tool may add to the name of a conflict
_PLACEHOLDER = re.compile(rf"\.?(?P<name>{_PACK.pattern})\.(icloud|nextcloud|owncloud|cloudf?|rsl[a-z]+)")
_DRAFT = re.compile(r"\.(?P<place>[0-9a-f]{8})-[0-9a-f]{8}\.tmp")
_SQLITE = b"SQLite format 3\0"


def checksum(path: Path) -> str:
    """A pack's name ends in it, since a file that is still being copied may already have its full size."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def is_plain(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def machines(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if _MACHINE.fullmatch(path.name) and path.is_dir())


def listing(folder: Path) -> tuple[Listing, list[BadFileError]]:
    """Every pack, and the subfolders that could not be listed. Other files are none of vibemem's business."""
    found: Listing = {}
    faults = []
    for machine in machines(folder):
        try:
            found |= packs_in(machine)
        except OSError as error:
            faults.append(BadFileError(machine, f"cannot be read ({error.strerror})", "Check its permissions."))
    return found, faults


def packs_in(machine: Path) -> Listing:
    """One that a cloud's placeholder stands for is listed under its own name, with a size of -1."""
    found = {}
    for path in sorted(machine.iterdir()):
        if _PACK.fullmatch(path.name):
            with suppress(FileNotFoundError):  # its owner has just replaced it
                status = path.stat()
                found[path] = status.st_size, status.st_mtime_ns
        elif placeholder := _PLACEHOLDER.fullmatch(path.name):
            found.setdefault(machine / placeholder["name"], (-1, 0))
    return found


def name_in_folder(pack: Path) -> str:
    return f"{pack.parent.name}/{pack.name}"


def place_of(path: Path) -> str | None:
    """Stands for the machine and the database file that wrote a pack or a draft, whatever its id was then."""
    name = _PACK.fullmatch(path.name) or _DRAFT.fullmatch(path.name)
    return name["place"] if name else None


def new_draft(own_folder: Path, place: str) -> Path:
    draft = own_folder / f".{place}-{os.urandom(4).hex()}.tmp"
    draft.touch(0o600, exist_ok=False)
    return draft


def drafts(own_folder: Path) -> Iterator[Path]:
    return (path for path in own_folder.glob(".*") if _DRAFT.fullmatch(path.name))


def publish(draft: Path) -> Path:
    """Make a finished draft a pack, for good: the packs that it replaces are removed next."""
    flush(draft)
    move_over(draft, path := draft.with_name(f"{place_of(draft)}-{checksum(draft)}.vibemem"))
    with suppress(OSError):  # not every system lets a folder be opened
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    return path
