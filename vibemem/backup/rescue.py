"""Copying every row that can still be read from a damaged file into a sound database. The file is not changed."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vibemem.backup.drafts import draft
from vibemem.backup.layout import Shape, name_trees, schema_version_of, shapes_of
from vibemem.backup.losses import Losses
from vibemem.backup.pages import Pages, pages_in
from vibemem.base import times
from vibemem.base.files import scratch_folder
from vibemem.store.database import Database
from vibemem.store.migrations import MIGRATIONS
from vibemem.store.rereading import is_intact
from vibemem.store.schema import migrate, too_new

UNKNOWN = "recovered"
"""Stands in for a provider or a host that no page names any more."""


@contextmanager
def rescued(path: Path, scratch: Path, relatives: list[Path]) -> Iterator[tuple[Database, Losses]]:
    """Of today's schema, and nothing derived in it can be trusted. `relatives` may be laid out like this file."""
    with scratch_folder(scratch / "rescue") as folder, draft(folder / "rescued.db") as sound:
        with scratch_folder(folder / "pages") as short_lived, pages_in(path, short_lived) as pages:
            if (version := schema_version_of(pages)) > len(MIGRATIONS):
                raise too_new(path)
            migrate(sound, up_to=version)
            with sound.transaction():
                losses = _Rescue(pages, sound, version, relatives).run()
        migrate(sound)
        yield sound, losses


class _Rescue:
    def __init__(self, pages: Pages, sound: Database, version: int, relatives: list[Path]) -> None:
        self._pages, self._db = pages, sound
        self._shapes = shapes_of(sound)
        self._names = name_trees(pages, self._shapes, version, relatives)

    def run(self) -> Losses:
        tables = {name: shape for name, shape in self._shapes.items() if name == shape.table}
        for table in tables:
            for row in self._rows(table):
                if table != "message" or is_intact(*map(row.get, ("kind", "tool", "digest", "body"))):
                    self._insert(table, row)
        bare = self._remake_copies()
        self._remake_sessions()
        self._db.executemany(_FACTS_FROM_SESSION, zip(bare))
        whole = {name for root, name in self._names.items() if self._pages.is_whole(root)}
        torn = {name for root, name in self._names.items() if not self._pages.is_whole(root)}
        revisions = self._remnants("note_revision").values()
        return Losses.of(self._db, bare, revisions, torn | (tables.keys() - whole))

    def _rows(self, name: str) -> Iterator[dict[str, Any]]:
        shape: Shape = self._shapes[name]
        for root in (root for root, its_name in self._names.items() if its_name == name):
            yield from filter(None, map(shape.row, self._pages.records(root)))

    def _insert(self, table: str, row: dict[str, Any]) -> None:
        columns = ", ".join(f'"{column}"' for column in row)
        self._db.rows(f"INSERT OR IGNORE INTO {table} ({columns}) VALUES ({', '.join('?' * len(row))})", *row.values())

    def _remnants(self, table: str) -> defaultdict[int, dict[str, Any]]:
        """What its indexes still say of the rows that a table has lost, by rowid."""
        remnants: defaultdict[int, dict[str, Any]] = defaultdict(dict)
        for index in (name for name, shape in self._shapes.items() if shape.table == table != name):
            for row in self._rows(index):
                if not self._db.value(f"SELECT 1 FROM {table} WHERE rowid = ?", row.get("rowid")):
                    remnants[row.get("rowid", 0)] |= row
        return remnants

    def _remake_copies(self) -> list[int]:
        """Give messages whose copy is lost a new one. Returns the keys."""
        remnants = self._remnants("copy")
        orphans = self._db.rows(
            """SELECT copy, session, max(seq) + 1, min(time), max(time) FROM message
               WHERE copy NOT IN (SELECT key FROM copy) GROUP BY copy"""
        )
        for key, session, messages, started, updated in orphans:
            writer = remnants[key].get("writer") or f"{UNKNOWN}{key}"
            row = {"rowid": key, "session": session, "writer": writer, "host": writer, "stamped": times.now()}
            self._insert("copy", remnants[key] | row | {"messages": messages, "started": started, "updated": updated})
        return [key for key, *_ in orphans]

    def _remake_sessions(self) -> None:
        remnants = self._remnants("session")
        orphans = self._db.column("SELECT session FROM copy WHERE session NOT IN (SELECT key FROM session)")
        for key in {*remnants, *orphans}:
            id = remnants[key].get("id") or self._made_up_id(key)
            self._insert("session", {"rowid": key, "id": id, "provider": id.partition(":")[0]})

    def _made_up_id(self, session: int) -> str:
        first = self._db.value("SELECT min(digest) FROM message WHERE session = ?", session) or 0
        return f"{UNKNOWN}:{first % (1 << 32):08x}-{session}"


_FACTS_FROM_SESSION = """
    UPDATE copy SET title = iif(titled, session.title, NULL), host = coalesce(session.host, copy.host)
    FROM session WHERE session.key = copy.session AND copy.key = ?"""
