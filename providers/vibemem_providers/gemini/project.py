"""The folder that a session ran in. No record has it: there is only its SHA-256, and a folder named after it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from itertools import count

from vibemem_providers.conflicts import original, split_at
from vibemem_providers.decode import load_file
from vibemem_providers.files import path_stamp
from vibemem_providers.folders import folders_named_in, read_head
from vibemem_providers.values import as_object, as_text, read_side_file

_HASH = "[0-9a-f]{64}"
MARKER = ".project_root"
_MAX_NEIGHBOURS = 20


class Project:
    """The folder `tmp/<name>` that holds a transcript."""

    def __init__(self, transcript: str) -> None:
        self._transcript = transcript
        self.folder, below = split_at(transcript, "chats")
        self.parent = original(below[-2]) if len(below) > 1 else None
        """For a sub-agent, the session that started it."""
        self._tmp, name = os.path.split(self.folder)
        self._name = original(name, _HASH)
        self._root = os.path.dirname(self._tmp)

    def recorded(self) -> str | None:
        """The path, where Gemini CLI wrote it down."""
        marked = (read_side_file(os.path.join(self.folder, MARKER)) or "").removeprefix("\ufeff").strip()
        return marked or next((path for path, name in _registry(self._root) if name == self._name), None)

    def cwd(self, digest: str) -> str:
        """The path that hashes to `digest`, or failing that a name that at least keeps projects apart."""
        hashed = re.fullmatch(_HASH, self._name)
        return (
            self.recorded()
            or self._guess(digest or self._name)
            or (f"gemini-{self._name[:8]}" if hashed else self._name)
        )

    def _guess(self, digest: str) -> str | None:
        known = [os.path.dirname(self._root), *(path for path, _ in _registry(self._root))]
        known += [_marker(folder) for folder in _children(self._tmp)]
        for path in known:
            if hash_of(path) == digest:
                return path
        # A session that touched no file has the same folder as its neighbours that did.
        neighbours = _children(os.path.join(self.folder, "chats"))[:_MAX_NEIGHBOURS]
        for transcript in (self._transcript, *neighbours):
            if found := _named_in(transcript, path_stamp(transcript), digest):
                return found
        return None


def folder_for(path: str, root: str) -> str:
    """The one below `tmp` that has the sessions of `path`, or else a name for it that is free."""
    tmp, registered = os.path.join(root, "tmp"), dict(_registry(root))
    if name := as_text(registered.get(path)):
        return os.path.join(tmp, name)
    if marked := [folder for folder in _children(tmp) if _marker(folder) == path]:
        return marked[0]
    slug = re.sub(r"[^a-z0-9]+", "-", os.path.basename(path).lower()).strip("-") or "project"
    names = (f"{slug}-{number}" if number else slug for number in count())
    taken = [*registered.values(), *map(os.path.basename, _children(tmp))]
    return os.path.join(tmp, next(name for name in names if name not in taken))


def _registry(root: str) -> Iterator[tuple[str, str]]:
    return iter(as_object(load_file(os.path.join(root, "projects.json")).get("projects")).items())


@lru_cache(maxsize=256)
def _named_in(transcript: str, stamp: str, digest: str) -> str | None:
    """`stamp` only keeps the cache honest."""
    return next((path for path in folders_named_in(read_head(transcript)) if hash_of(path) == digest), None)


def hash_of(path: str) -> str:
    return sha256(path.encode(errors="replace")).hexdigest()


def _marker(folder: str) -> str:
    return read_head(os.path.join(folder, MARKER)).strip()


def _children(folder: str) -> list[str]:
    with suppress(OSError):
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    return []
