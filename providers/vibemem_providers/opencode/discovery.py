"""Finding OpenCode's sessions. Each migration left the old store in place, so a session is taken from the newest."""

import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress

import apsw

from vibemem_providers.catalog import Catalog, Entries, Entry, has_table, refresh
from vibemem_providers.conflicts import is_named, original, unmarked
from vibemem_providers.files import File, original_first, path_stamp, source_of, unreadable, walk, with_copies
from vibemem_providers.model import Json, Problem, Source
from vibemem_providers.opencode.folders import copies_of, records_in
from vibemem_providers.opencode.ids import ID
from vibemem_providers.sqlite import decoded
from vibemem_providers.values import as_time

_PER_PROJECT_STEPS = {2: "storage", 3: "session", 4: "info"}  # project/<name>/storage/session/info/<id>.json


def discover(roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
    catalog = Catalog(memo)
    stored: dict[str, list[Source]] = {}
    for root in roots:
        try:
            names = sorted(os.listdir(root))
        except OSError as error:
            yield unreadable(root, error)
            continue
        # Builds from other release channels keep an `opencode-<channel>.db` each.
        for name in names:
            if name.endswith(".db") and unmarked(name).startswith("opencode"):
                path = os.path.join(root, name)
                for session, entry in catalog.chats(path, _scan).items():
                    if entry.stamp:
                        source = Source(session, root, (path,), entry.stamp, entry.size, entry.modified)
                        stored.setdefault(session, []).append(source)
    yield from catalog.problems
    for sources in stored.values():
        own, *others = sorted(sources, key=_merit, reverse=True)
        yield with_copies(own, others)
    taken = set(stored)
    for layout in (
        walk(roots, (os.path.join("storage", "session"),), (".json",), lambda name, depth: depth == 1),
        walk(roots, ("project",), (".json",), _leads_to_sessions),
    ):
        filed: dict[str, list[File]] = {}
        for file in layout:
            if isinstance(file, Problem):
                yield file
            elif (session := original(file.name.removesuffix(".json"), ID)).startswith("ses") and session not in taken:
                filed.setdefault(session, []).append(file)
        for session, files in filed.items():
            own, *others = (_file_source(session, file) for file in original_first(files))
            yield with_copies(own, others)
        taken.update(filed)


def _merit(source: Source) -> tuple[bool, float]:
    name = os.path.basename(source.paths[-1])
    return unmarked(name) == name, source.modified


def _leads_to_sessions(name: str, depth: int) -> bool:
    return depth == 1 or (depth in _PER_PROJECT_STEPS and is_named(name, _PER_PROJECT_STEPS[depth]))


def _scan(database: apsw.Connection, known: Entries) -> Entries:
    if not has_table(database, "session"):
        return {}
    columns = "CAST(id AS BLOB), CAST(time_updated AS INTEGER), CAST(title AS BLOB), CAST(revert AS BLOB)"
    rows = database.execute(f"SELECT {columns} FROM session").fetchall()
    probes = {decoded(row[0]): f"{zlib.crc32(repr(row).encode()):x}" for row in rows}
    times = {decoded(row[0]): (as_time(row[1]) or 0) / 1000 for row in rows}
    tables = [table for table in ("message", "part", "session_message") if has_table(database, table)]

    def examine(session: str) -> Entry:
        columns = "count(*), total(octet_length(data)), total(time_updated)"
        totals = [
            database.execute(f"SELECT {columns} FROM {name} WHERE session_id = ?", (session,)).get for name in tables
        ]
        stamp = f"{probes[session]}:{zlib.crc32(repr(totals).encode()):x}" if any(map(any, totals)) else ""
        return Entry(stamp, int(sum(size for _, size, _ in totals)), times[session])

    return refresh(known, probes, examine)


def _file_source(session: str, file: File) -> Source:
    folder = os.path.dirname(file.path)
    if is_named(os.path.basename(folder), "info"):
        storage = os.path.dirname(folder)
        parts = os.path.join(storage, "part", session)
    else:
        storage = os.path.dirname(os.path.dirname(folder))
        parts = os.path.join(storage, "part")
    messages = os.path.join(storage, "message", session)
    # Only the last message can still be changing, and it is written once more when it is complete.
    changing = list(copies_of(messages))
    with suppress(OSError, ValueError):
        last = max(records := records_in(messages))
        changing += [*records[last], os.path.join(parts, last)]
    return source_of(session, [file], " " + " ".join(map(path_stamp, changing)), {"messages": messages, "parts": parts})
