"""Finding the folders of sessions and of tasks."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers.conflicts import is_named, original, unmarked
from vibemem_providers.files import File, original_first, path_stamp, source_of, walk
from vibemem_providers.model import Problem, Source

API_HISTORY, SHOWN, ITEM = "api_conversation_history.json", "ui_messages.json", "history_item.json"
SESSION_SUFFIX = ".messages.json"


def tasks(roots: Sequence[str]) -> Iterator[Source | Problem]:
    folders: dict[str, list[File]] = {}
    for file in walk(roots, ["tasks"], (".json",), lambda name, depth: depth == 1):
        if isinstance(file, Problem):
            yield file
        elif is_named(file.name, API_HISTORY) or file.name in (SHOWN, ITEM):
            folders.setdefault(os.path.dirname(file.path), []).append(file)
    for folder, files in folders.items():
        beside = [file for file in files if file.name in (SHOWN, ITEM)]
        histories = original_first([file for file in files if file not in beside])
        for own in [[history] for history in histories] or [[]]:
            yield source_of(original(os.path.basename(folder), r"\d{13}|[\w-]{36}"), [*beside, *own])


def sessions(roots: Sequence[str]) -> Iterator[Source | Problem]:
    """A root holds `sessions/`, or is that folder under any name. A sub-agent's file lies beside its parent's."""
    for root in roots:
        folder = "sessions" if os.path.isdir(os.path.join(root, "sessions")) else os.curdir
        for file in walk([root], [folder], (SESSION_SUFFIX,), lambda name, depth: depth == 1 and name != "tasks"):
            if isinstance(file, Problem):
                yield file
                continue
            file = file._replace(path=os.path.normpath(file.path))
            session = unmarked(os.path.basename(os.path.dirname(file.path)))
            name = unmarked(file.name.removesuffix(SESSION_SUFFIX))
            stamp = path_stamp(description_of(file.path))
            yield source_of(session if name == session else f"{session}/{name}", [file], f" {stamp}")


def description_of(messages: str) -> str:
    folder = os.path.dirname(messages)
    return os.path.join(folder, f"{unmarked(os.path.basename(folder))}.json")
