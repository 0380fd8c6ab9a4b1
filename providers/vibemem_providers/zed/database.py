"""The table of threads. Later versions added columns to it."""

import zlib
from collections.abc import Iterator, Sequence

import apsw

from vibemem_providers.catalog import Catalog, Entries, Entry
from vibemem_providers.conflicts import is_named
from vibemem_providers.files import STORE_SUFFIXES, File, merged, unknown_store, walk
from vibemem_providers.model import Json, Problem, Source
from vibemem_providers.sqlite import bounded, cell_bytes, decoded, read_only
from vibemem_providers.values import as_count, as_time

_COLUMNS = ("summary", "updated_at", "created_at", "parent_id", "folder_paths", "data_type")


def discover(roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
    catalog = Catalog(memo)
    found: list[Source | Problem] = []
    for file in walk(roots, ["threads"], STORE_SUFFIXES):
        if isinstance(file, File) and is_named(file.name, "threads.db"):
            threads = catalog.chats(file.path, _scan).items()
            found += [Source(id, file.root, (file.path,), it.stamp, it.size, it.modified) for id, it in threads]
        else:
            found.append(unknown_store(file) if isinstance(file, File) else file)
    return merged([*found, *catalog.problems])


def fetch(source: Source) -> tuple[dict[str, str], bytes | None]:
    """A thread's columns, and its data."""
    with read_only(source.paths[-1]) as database:
        names = [name for _, name, *_ in database.execute("PRAGMA table_info(threads)") if name in _COLUMNS]
        select = f"SELECT {', '.join(map(bounded, ('data', *names)))} FROM threads WHERE id = ?"
        data, *cells = next(database.execute(select, (source.key,)), (None,))
    return dict(zip(names, map(decoded, cells), strict=False)), cell_bytes(data)


def _scan(database: apsw.Connection, known: Entries) -> Entries:
    columns = "CAST(id AS BLOB), CAST(updated_at AS BLOB), CAST(summary AS BLOB), coalesce(octet_length(data), 0)"
    entries = {}
    for id, time, title, size in database.execute(f"SELECT {columns} FROM threads").fetchall():
        stamp = f"{zlib.crc32(repr((time, title)).encode()):x}:{size}"
        entries[decoded(id)] = Entry(stamp, as_count(size), (as_time(decoded(time)) or 0) / 1000)
    return entries
