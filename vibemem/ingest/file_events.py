"""Hearing that a transcript may have changed, without listening to all else that an agent keeps.

A root also holds logs, extensions and whole worktrees. So only the folders that have given transcripts are
watched, and only for the kinds of file that they gave. No adapter has to say which those are.
"""

import os
from collections.abc import Generator, Iterable
from contextlib import suppress
from typing import NamedTuple

import watchfiles
from watchfiles.main import FileChange

from vibemem.store import sources
from vibemem.store.database import Database


class Folder(NamedTuple):
    path: str
    inode: int
    """A folder that was replaced has to be watched anew."""
    nested: bool
    """Its transcripts lie in subfolders."""


class FileEvents:
    """Its methods raise FileNotFoundError when a folder has gone, and other errors where the system cannot watch."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._folders: set[Folder] = set()
        self._suffixes = {".jsonl"}
        self._streams: list[Generator[set[FileChange], None, None]] = []

    def cover(self, roots: Iterable[str]) -> bool:
        """Watch the folders that hold transcripts now. True if that is a new watch, before which anything is missed."""
        folders = self._transcript_folders(set(roots))
        if folders == self._folders:
            return False
        self.close()
        for nested in (True, False):
            if paths := [folder.path for folder in folders if folder.nested == nested]:
                self._streams.append(_changes_in(paths, nested))
        self._folders = folders
        self.has_news()  # a stream starts to listen when it is first asked
        return True

    def has_news(self) -> bool:
        """Whether something that matters has happened since the last call. It does not wait."""
        changes = [change for stream in self._streams for change in next(stream)]
        watched = {folder.path for folder in self._folders}
        if any(change == watchfiles.Change.deleted and path in watched for change, path in changes):
            raise FileNotFoundError  # its successor may get the same inode, and would never be heard
        return any(self._matters(change, path) for change, path in changes)

    def close(self) -> None:
        for stream in self._streams:
            stream.close()
        self._folders, self._streams = set(), []

    def _matters(self, change: watchfiles.Change, path: str) -> bool:
        if os.path.basename(path).startswith(self._db.path.name):
            return False
        # A file that comes together with its folder often has no event of its own.
        return _suffix(path) in self._suffixes or (change == watchfiles.Change.added and os.path.isdir(path))

    def _transcript_folders(self, roots: set[str]) -> set[Folder]:
        nested: dict[str, bool] = {}
        for *_, root, path in sources.locations(self._db):
            if root in roots:
                first, *below = path.removeprefix(root).lstrip(os.sep).split(os.sep, 2)
                folder = os.path.join(root, first) if below else root
                nested[folder] = nested.get(folder, False) or len(below) > 1
                self._suffixes.add(_suffix(path))
        folders = set()
        for folder in nested:
            with suppress(OSError):
                folders.add(Folder(os.path.realpath(folder), os.stat(folder).st_ino, nested[folder]))
        return folders


def layout_of(roots: Iterable[str]) -> set[tuple[str, int]]:
    """The folders right below the roots. A new one may be about to get an agent's first transcript."""
    layout = set()
    for root in roots:
        with suppress(OSError), os.scandir(root) as entries:
            layout |= {(entry.path, entry.inode()) for entry in entries if entry.is_dir()}
    return layout


def _changes_in(paths: list[str], recursive: bool) -> Generator[set[FileChange], None, None]:
    """Each step gives at once what has gathered since the one before."""
    return watchfiles.watch(
        *paths,
        recursive=recursive,
        watch_filter=None,
        step=1,
        debounce=1,
        rust_timeout=1,
        yield_on_timeout=True,
        force_polling=False,  # under WSL it would poll every file three times a second
        ignore_permission_denied=True,
    )


def _suffix(path: str) -> str:
    """A database changes through its WAL."""
    return os.path.splitext(path)[1].removesuffix("-wal")
