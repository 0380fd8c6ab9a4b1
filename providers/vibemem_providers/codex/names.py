"""The names of Codex threads, which are kept outside the rollouts."""

import os
import re
from collections.abc import Mapping
from functools import lru_cache

import apsw

from vibemem_providers.decode import loads
from vibemem_providers.files import open_regular, path_stamp, unreadable
from vibemem_providers.model import Json, Problem
from vibemem_providers.sqlite import database_stamp, read_only
from vibemem_providers.values import as_object, as_text, checksum

_INDEX = "session_index.jsonl"
_MAX_INDEX_LINE_BYTES = 1 << 20


def thread_key(thread: str) -> str:
    """The random end of an id, to keep the memo small."""
    return thread[-12:]


def name_checksums(root: str, memo: Json) -> tuple[Mapping[str, str], Problem | None]:
    """A checksum of each name under its `thread_key`, so that a rename changes the stamp of that thread alone."""
    database, stamp = _locate(root)
    known = memo.get(root, {})
    if not stamp or known.get("stamp") == stamp:
        return known.get("names", {}), None
    names, problem = _read_names(root, database, stamp)
    checksums = {thread_key(thread): checksum(name) for thread, name in names.items()}
    if not problem:
        memo[root] = {"stamp": stamp, "names": checksums}
    return checksums, problem


def name_of(root: str, thread: str) -> str | None:
    return _read_names(root, *_locate(root))[0].get(thread)


def _locate(root: str) -> tuple[str | None, str]:
    """The newest state database, and a stamp of it and the index. The stamp is empty if there is neither."""
    try:
        files = os.listdir(root)
    except OSError:
        return None, ""
    stamp = path_stamp(os.path.join(root, _INDEX)) if _INDEX in files else ""
    states = [name for name in files if name.startswith("state_") and re.fullmatch(r"state_\d+\.sqlite", name)]
    if not states:
        return None, stamp
    database = os.path.join(root, max(states, key=lambda name: (len(name), name)))
    return database, f"{stamp} {database_stamp(database)}"


def _read_names(root: str, database: str | None, stamp: str) -> tuple[Mapping[str, str], Problem | None]:
    index = os.path.join(root, _INDEX)
    try:
        indexed = _names_in_index(index, stamp)
    except OSError as error:
        return {}, unreadable(index, error)
    try:
        return (_with_database(index, database, stamp) if database else indexed), None
    except (apsw.Error, OSError, UnicodeDecodeError) as error:
        return indexed, unreadable(database or root, error)


@lru_cache(maxsize=4)
def _names_in_index(path: str, _stamp: str) -> dict[str, str]:
    names: dict[str, str] = {}
    if not os.path.exists(path):
        return names
    with open_regular(path) as file:
        while line := file.readline(_MAX_INDEX_LINE_BYTES):
            try:
                entry = as_object(loads(line))
            except ValueError:
                continue
            if name := as_text(entry.get("thread_name")):
                names[as_text(entry.get("id"))] = name
    return names


@lru_cache(maxsize=4)
def _with_database(index: str, path: str, stamp: str) -> dict[str, str]:
    with read_only(path) as database:
        columns = {name for (name,) in database.execute("SELECT name FROM pragma_table_info('threads')")}
        queries = []
        if {"title", "first_user_message"} <= columns:
            # Before there was a column for names, a rename overwrote the copy of the first prompt in `title`.
            renamed = "first_user_message != '' AND trim(title) != trim(first_user_message)"
            queries.append(f"SELECT id, title FROM threads WHERE {renamed}")
        if "name" in columns:
            queries.append("SELECT id, name FROM threads")
        names = {str(thread): str(name) for query in queries for thread, name in database.execute(query) if name}
    return names | _names_in_index(index, stamp)
