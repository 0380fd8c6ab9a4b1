"""The adapter for the folders in the setting `documents`. It reads no agent's files, so it is not in the registry."""

import os
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from pathlib import Path

from vibemem import projects
from vibemem.base.errors import InvalidInputError
from vibemem.base.paths import is_link
from vibemem.base.session import DOCUMENT
from vibemem_providers.files import stamp_of, unreadable
from vibemem_providers.model import Blank, Event, Json, Machine, Message, Problem, Provider, SessionInfo, Source
from vibemem_providers.values import checksum

_SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".rst", ".adoc")
_STAYS = (
    "Documents that were indexed from it stay, and may be outdated. Mount it, or correct `documents` in the config."
)


class Documents(Provider):
    name = DOCUMENT
    label = "Documents"

    def roots(self, machine: Machine) -> list[str]:
        return []

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        """`roots` are real paths. A file below two of them comes last from the inner one, whose it then is."""
        for root in sorted(roots):
            if trouble := _trouble_with(root, memo):
                yield Problem("missing", os.path.join(root, ""), trouble)
            else:
                yield from _files_below(root)

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        from vibemem.ingest import markdown  # noqa: PLC0415 - its parser is slow to import

        path = source.paths[-1]
        try:
            title, sections = markdown.read(Path(path))
        except InvalidInputError as error:
            yield Problem("damaged", path, f"This document is not indexed. {error}")
            return
        yield SessionInfo(source.key, title=title, cwd=_project_folder(path, source.root))
        for number, text in enumerate(sections):
            # Of the kinds, this is the prose that a provider gives, and the one that is never taken for the user's.
            yield Message(source.key, str(number), "assistant", text, reads=() if number else (path,))
        yield Blank()


def _trouble_with(root: str, devices: Json) -> str | None:
    """An unmounted drive may leave an empty folder, which only its device tells from one that was emptied."""
    name = checksum(root)
    try:
        device = os.stat(root).st_dev
        if devices.get(name, device) != device and not os.listdir(root):
            return f"This folder is empty, and its drive is not mounted. {_STAYS}"
    except OSError as error:
        return f"This folder is out of reach ({error.strerror}). {_STAYS}"
    devices[name] = device
    return None if os.path.isdir(root) else "This is not a folder. Correct `documents` in the config."


def _files_below(root: str) -> Iterator[Source | Problem]:
    """No link is followed: what it leads to is either outside the folder, or found under its own name."""
    project = checksum(repr(projects.locate(root)))  # so that they follow a folder that becomes a repository
    pending = [root]
    while pending:
        folder = pending.pop()
        try:
            with os.scandir(folder) as listing:
                entries = [entry for entry in listing if not entry.name.startswith(".")]
        except OSError as error:
            yield unreadable(os.path.join(folder, ""), error)
            continue
        for entry in entries:
            try:
                if entry.name.lower().endswith(_SUFFIXES) and entry.is_file(follow_symlinks=False):
                    stat, key = entry.stat(), blake2b(os.fsencode(entry.path), digest_size=8).hexdigest()
                    yield Source(key, root, (entry.path,), f"{stamp_of(stat)}:{project}", stat.st_size, stat.st_mtime)
                elif entry.is_dir(follow_symlinks=False) and entry.name != "node_modules" and not is_link(entry.path):
                    pending.append(entry.path)
            except FileNotFoundError:
                continue
            except OSError as error:
                yield unreadable(entry.path, error)


def _project_folder(path: str, root: str) -> str:
    """Outside a repository, the whole of the named folder is one project."""
    checkout = projects.locate(os.path.dirname(path)).checkout
    return checkout if os.path.exists(os.path.join(checkout, ".git")) else root
