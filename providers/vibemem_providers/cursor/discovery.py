"""Finding every copy of every chat, in all of Cursor's stores."""

import os
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from vibemem_providers.catalog import Catalog
from vibemem_providers.conflicts import is_named, original, split_at, unmarked, with_its_copies
from vibemem_providers.cursor.state import scan_editor, scan_workspace
from vibemem_providers.files import (
    STORE_SUFFIXES,
    File,
    folders_named,
    path_stamp,
    unknown_store,
    unreadable,
    walk,
    with_copies,
)
from vibemem_providers.model import Json, Problem, Source
from vibemem_providers.sqlite import database_stamp

Store = Literal["text", "jsonl", "workspace", "cli", "editor"]
_POOREST_FIRST: tuple[Store, ...] = ("text", "jsonl", "workspace", "cli", "editor")
_TRANSCRIPTS = "agent-transcripts"
_STATE = "state.vscdb"


class Copy(NamedTuple):
    store: Store
    root: str
    path: str
    stamp: str
    size: int
    modified: float


class Chat(NamedTuple):
    """What `read` is told about one chat."""

    id: str
    copies: list[Copy]
    """The richest first."""
    parent: str | None
    workspace: str | None
    """The `workspaceStorage` folder that lists it."""
    editors: tuple[str, ...]
    """Every `User` folder."""


def discover(roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
    survey = _Survey(Catalog(memo))
    editors = _editor_folders(roots)
    for folder, root in editors.items():
        survey.add_editor(root, folder)
    for file in walk(roots, ("projects",), (".txt", *STORE_SUFFIXES), _may_hold_transcripts):
        survey.add_transcript(file)
    for file in walk(roots, ("chats", "acp-sessions"), STORE_SUFFIXES, lambda name, depth: depth <= 2):
        survey.add_cli_store(file)
    yield from survey.problems
    yield from survey.unknown_stores()
    yield from survey.sources(tuple(editors))


def _may_hold_transcripts(name: str, depth: int) -> bool:
    return depth != 2 or is_named(name, _TRANSCRIPTS)


def _editor_folders(roots: Sequence[str]) -> dict[str, str]:
    """Each real `User` folder, with its root. A root in the config may be that folder or the one above."""
    found: dict[str, tuple[str, str]] = {}
    for root in roots:
        for folder in (root, os.path.join(root, "User")):
            if any(os.path.isdir(os.path.join(folder, name)) for name in ("globalStorage", "workspaceStorage")):
                # Where case is ignored, `cursor` and `Cursor` are one folder.
                found.setdefault(os.path.realpath(folder).casefold(), (folder, root))
    return dict(found.values())


def _is_marked(copy: Copy) -> bool:
    return any(unmarked(step) != step for step in copy.path[len(copy.root) :].split(os.sep))


def _merit(copy: Copy) -> tuple[int, bool, int, float, int]:
    """The richest form, and of that the file which Cursor itself writes to."""
    name = os.path.basename(copy.path)
    return _POOREST_FIRST.index(copy.store), not _is_marked(copy), -len(name), copy.modified, copy.size


def _apart(copies: list[Copy]) -> tuple[list[Copy], list[Copy]]:
    """Cursor's own forms of a chat, the richest first, and the copies that may hold turns which that one lacks."""
    richest, *rest = sorted(copies, key=_merit, reverse=True)
    own, others = [richest], []
    for copy in rest:
        namesakes = {os.path.basename(each.path) for each in own if each.store == copy.store}
        is_renamed = namesakes and os.path.basename(copy.path) not in namesakes
        if copy.store == richest.store or is_renamed or _is_marked(copy):
            others.append(copy)
        else:
            own.append(copy)
    return own, others


def _source(chat: Chat) -> Source:
    copies = chat.copies[::-1]
    return Source(
        key=chat.id,
        root=copies[-1].root,
        paths=tuple([copy.path for copy in copies]),
        stamp=" ".join([*(copy.stamp for copy in copies), chat.parent or "", "listed" if chat.workspace else ""]),
        size=copies[-1].size,
        modified=max([copy.modified for copy in copies]),
        hints={"chat": chat},
    )


class _Survey:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._copies: dict[str, list[Copy]] = {}
        self._parents: dict[str, str] = {}
        self._workspaces: dict[str, str] = {}
        self._strays: list[tuple[File, list[str]]] = []  # each with the ids that its path may give its chat
        self.problems = catalog.problems

    def add_editor(self, root: str, folder: str) -> None:
        for path in folders_named(folder, os.path.join("globalStorage", _STATE)):
            for chat, entry in self._catalog.chats(path, scan_editor).items():
                self._parents.update(dict.fromkeys(entry.links or (), chat))
                if entry.stamp:
                    self._add(chat, Copy("editor", root, path, entry.stamp, entry.size, entry.modified))
        for workspace in self._list(os.path.join(folder, "workspaceStorage")):
            for path in with_its_copies(workspace, _STATE):
                for chat, entry in self._catalog.chats(path, scan_workspace).items():
                    self._workspaces.setdefault(chat, workspace)
                    if entry.stamp:
                        self._add(chat, Copy("workspace", root, path, entry.stamp, entry.size, entry.modified))

    def add_transcript(self, file: File | Problem) -> None:
        if isinstance(file, Problem):
            self.problems.append(file)
            return
        _, below = split_at(file.path, _TRANSCRIPTS)
        if not below:
            return
        stem, _, extension = file.name.rpartition(".")
        folders = ["subagents" if is_named(name, "subagents") else original(name) for name in below[:-1]]
        if extension not in ("jsonl", "txt"):
            self._strays.append((file, [original(file.name.partition(".")[0]), *folders]))
            return
        chat = folders.pop() if folders and is_named(file.name, f"transcript.{extension}") else original(stem)
        if "subagents" in folders[1:]:
            self._parents[chat] = folders[-2] if folders[-1] == "subagents" else folders[0]
        store: Store = "jsonl" if extension == "jsonl" else "text"
        self._add(chat, Copy(store, file.root, file.path, file.stamp, file.size, file.modified))

    def add_cli_store(self, file: File | Problem) -> None:
        if isinstance(file, Problem):
            self.problems.append(file)
            return
        folder = os.path.dirname(file.path)
        chat = original(os.path.basename(folder))
        if not is_named(file.name, "store.db"):
            if not file.name.endswith(".json"):  # `meta.json` and the like are there before any message
                self._strays.append((file, [chat]))
            return
        stamp = f"{database_stamp(file.path)} {path_stamp(os.path.join(folder, 'meta.json'))}"
        self._add(chat, Copy("cli", file.root, file.path, stamp, file.size, file.modified))

    def unknown_stores(self) -> Iterator[Problem]:
        return (unknown_store(file) for file, chats in self._strays if self._copies.keys().isdisjoint(chats))

    def sources(self, editors: tuple[str, ...]) -> Iterator[Source]:
        for chat, copies in self._copies.items():
            own, others = _apart(copies) if len(copies) > 1 else (copies, [])
            whole = Chat(chat, own, self._parents.get(chat), self._workspaces.get(chat), editors)
            yield with_copies(_source(whole), (_source(whole._replace(copies=[copy])) for copy in others))

    def _add(self, chat: str, copy: Copy) -> None:
        self._copies.setdefault(chat, []).append(copy)

    def _list(self, folder: str) -> list[str]:
        try:
            return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
        except FileNotFoundError:
            return []
        except OSError as error:
            self.problems.append(unreadable(folder, error))
            return []
