"""The folder that a chat belongs to. No one place has it for every chat."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from hashlib import md5
from itertools import chain
from typing import Any

from vibemem_providers.conflicts import split_at, unmarked
from vibemem_providers.cursor.discovery import Chat
from vibemem_providers.decode import load_file
from vibemem_providers.editors import folder_of_workspace, path_of
from vibemem_providers.files import path_stamp
from vibemem_providers.folders import folders_named_in, read_head
from vibemem_providers.model import Json
from vibemem_providers.records import load_object
from vibemem_providers.values import as_object, as_text


def of_identifier(identifier: Any, editors: Sequence[str]) -> str | None:
    uri = as_object(identifier).get("uri")
    fields = as_object(uri)
    name = os.path.basename(as_text(as_object(identifier).get("id")))
    stored = (folder_of_workspace(os.path.join(editor, "workspaceStorage", name)) for editor in editors if name)
    # For a remote folder seen from Windows, `fsPath` has its slashes turned round.
    named = path_of(fields.get("external") or fields.get("path") or fields.get("fsPath") or uri)
    return named or next(filter(None, stored), None)


def of_bubble(bubble: Json, context: Json) -> str | None:
    """From a chat's first prompt, or from what was sent along with one."""
    uris, layouts = bubble.get("workspaceUris"), context.get("projectLayouts")
    if isinstance(uris, list) and uris:
        return path_of(uris[0])
    layout = as_object(load_object(layouts[0])) if isinstance(layouts, list) and layouts else {}
    tree = as_object(as_object(layout.get("listDirV2Result")).get("directoryTreeRoot"))
    return path_of(tree.get("absPath"))


def of_transcripts(chat: Chat) -> str | None:
    """From the slug that the chat's transcript is filed under, which is also the last resort."""
    for copy in chat.copies:
        folder, inside = split_at(copy.path, "agent-transcripts")
        if not inside:
            continue
        if trusted := as_text(load_file(os.path.join(folder, ".workspace-trusted")).get("workspacePath")):
            return trusted
        name = unmarked(os.path.basename(folder))
        slug = _slug(name)
        guesses = chain(_opened(chat.editors), folders_named_in(read_head(copy.path)), _on_disk(os.sep, slug))
        return next((path for path in guesses if _slug(path) == slug), name)
    return None


def of_cli_store(chat: Chat, path: str, opening: str) -> str | None:
    """From the first messages, as JSON, or from the MD5 that the store is filed under."""
    if told := re.search(r'Workspace Path: ((?:[^"\\]|\\\\)+)', opening):
        return told[1].replace("\\\\", "\\").strip()
    digest = os.path.basename(os.path.dirname(os.path.dirname(path)))
    for guess in chain(_opened(chat.editors), folders_named_in(opening)):
        if md5(guess.encode(errors="replace"), usedforsecurity=False).hexdigest() == digest:
            return guess
    return of_transcripts(chat)


def _slug(path: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", path.lower()).strip("-")


def _opened(editors: Sequence[str]) -> Iterator[str]:
    """Every folder that has been opened in the editor."""
    for editor in editors:
        storage = os.path.join(editor, "workspaceStorage")
        yield from _opened_in(storage, path_stamp(storage))


@lru_cache(maxsize=8)
def _opened_in(storage: str, stamp: str) -> list[str]:
    """`stamp` only keeps the cache honest."""
    return [folder for name in _names(storage) if (folder := folder_of_workspace(os.path.join(storage, name)))]


def _on_disk(folder: str, slug: str) -> Iterator[str]:
    """The existing folders below `folder` that the rest of a slug could stand for."""
    if os.name == "nt" and folder == os.sep:
        folder, slug = f"{slug[:1].upper()}:{os.sep}", slug[2:]
    for name in _names(folder):
        step, path = _slug(name), os.path.join(folder, name)
        if step and f"{slug}-".startswith(f"{step}-") and os.path.isdir(path):
            yield from [path] if step == slug else _on_disk(path, slug[len(step) + 1 :])


def _names(folder: str) -> list[str]:
    with suppress(OSError):
        return sorted(os.listdir(folder))
    return []
