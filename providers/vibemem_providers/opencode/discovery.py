"""Finding OpenCode's sessions. Each migration left the old store in place, so a session is taken from the newest."""

import os
import re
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
from vibemem_providers.records import type_name
from vibemem_providers.sqlite import decoded
from vibemem_providers.values import as_time

_PER_PROJECT_STEPS = {2: "storage", 3: "session", 4: "info"}  # project/<name>/storage/session/info/<id>.json
_SESSION_TABLES = ("session", "session_v2")
_MESSAGE_TABLES = ("message", "part", "session_message", "session_part")
_SOUNDS_LIKE_SESSIONS = re.compile(r"(?:session_)?(?:session|message|part|chat|conversation|thread)s?(?:_?v?\d+)?")
_UNKNOWN_TABLES = ""
"""In the place of a session's id: the entry whose `links` name them."""


def discover(roots: Sequence[str], memo: Json, program: str) -> Iterator[Source | Problem]:
    """A root is a folder, with databases that are named after `program`, or else a database of any name."""
    catalog, folders = Catalog(memo), [root for root in roots if os.path.isdir(root)]
    stored: dict[str, list[Source]] = {}
    unknown: set[Problem] = set()
    hints = {"roots": folders}
    for root in roots:
        try:
            paths = _databases_in(root, program) if root in folders else [root]
        except OSError as error:
            yield unreadable(root, error)
            continue
        for path in paths:
            for session, entry in catalog.chats(path, _scan).items():
                unknown |= {Problem("unknown", path, table) for table in entry.links or ()}
                if entry.stamp:
                    source = Source(session, root, (path,), entry.stamp, entry.size, entry.modified, hints)
                    stored.setdefault(session, []).append(source)
    yield from (*catalog.problems, *sorted(unknown))
    for sources in stored.values():
        own, *others = sorted(sources, key=_merit, reverse=True)
        yield with_copies(own, others)
    taken = set(stored)
    for layout in (
        walk(folders, (os.path.join("storage", "session"),), (".json",), lambda name, depth: depth == 1),
        walk(folders, ("project",), (".json",), _leads_to_sessions),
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


def _databases_in(folder: str, program: str) -> list[str]:
    """Builds from other release channels keep a `<program>-<channel>.db` each."""
    names = [name for name in sorted(os.listdir(folder)) if name.endswith(".db") and unmarked(name).startswith(program)]
    return [os.path.join(folder, name) for name in names]


def _merit(source: Source) -> tuple[bool, float]:
    name = os.path.basename(source.paths[-1])
    return unmarked(name) == name, source.modified


def _leads_to_sessions(name: str, depth: int) -> bool:
    return depth == 1 or (depth in _PER_PROJECT_STEPS and is_named(name, _PER_PROJECT_STEPS[depth]))


def _scan(database: apsw.Connection, known: Entries) -> Entries:
    columns = "CAST(id AS BLOB), CAST(time_updated AS INTEGER), CAST(title AS BLOB), CAST(revert AS BLOB)"
    listings = [table for table in _SESSION_TABLES if has_table(database, table)]
    probes: dict[str, str] = {}
    times: dict[str, float] = {}
    for table in listings:
        for row in database.execute(f"SELECT {columns} FROM {table}").fetchall():
            session = decoded(row[0])
            probes[session] = f"{probes.get(session, '')}{zlib.crc32(repr(row).encode()):x}"
            times[session] = max(times.get(session, 0), (as_time(row[1]) or 0) / 1000)
    tables = [table for table in _MESSAGE_TABLES if has_table(database, table)]
    if "session_v2" in listings and "session_message" in tables:  # it adds messages without touching the session's row
        latest = "SELECT CAST(id AS BLOB), (SELECT max(time_created) FROM session_message WHERE session_id = s.id)"
        for id, time in database.execute(f"{latest} FROM session_v2 AS s").fetchall():
            if (session := decoded(id)) in probes and (time := as_time(time)):
                probes[session] += f"@{time}"
                times[session] = max(times[session], time / 1000)

    def examine(session: str) -> Entry:
        columns = "count(*), total(octet_length(data)), total(time_updated)"
        totals = [
            database.execute(f"SELECT {columns} FROM {name} WHERE session_id = ?", (session,)).get for name in tables
        ]
        if not any(map(any, totals)):
            return Entry(modified=times[session], links=_with_answers(database, listings, session) or None)
        stamp = f"{probes[session]}:{zlib.crc32(repr(totals).encode()):x}"
        return Entry(stamp, int(sum(size for _, size, _ in totals)), times[session])

    return refresh(known, probes, examine) | {_UNKNOWN_TABLES: Entry(links=_unknown_tables(database, bool(listings)))}


def _with_answers(database: apsw.Connection, listings: list[str], session: str) -> list[str]:
    """The tables by which a model answered in this session. If it has no message, they are kept somewhere new."""
    counts = "SELECT 1 FROM pragma_table_info(?) WHERE name = 'tokens_output'"
    return [
        table
        for table in listings
        if database.execute(counts, (table,)).get
        and database.execute(f"SELECT 1 FROM {table} WHERE id = ? AND tokens_output > 0", (session,)).get
    ]


def _unknown_tables(database: apsw.Connection, has_sessions: bool) -> list[str]:
    """Those that are not read and seem to hold sessions: by their names, or else because no other table does."""
    listing = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND rootpage"
    read = (*_SESSION_TABLES, *_MESSAGE_TABLES) if has_sessions else ()
    tables = [str(name) for (name,) in database.execute(listing).fetchall()]
    names = [name for name in tables if name not in read and "migration" not in name]
    likely = [name for name in names if _SOUNDS_LIKE_SESSIONS.fullmatch(name)]
    filled = [
        type_name(name)
        for name in (likely if likely or has_sessions else names)
        if database.execute('SELECT 1 FROM "{}" LIMIT 1'.format(name.replace('"', '""'))).get
    ]
    return sorted(filled)[:3]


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
