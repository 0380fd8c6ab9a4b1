"""Writing one machine's copy of a session."""

from array import array
from collections.abc import Iterable, MutableSequence, Sequence
from functools import partial
from typing import Any, NamedTuple

from vibemem.base import times
from vibemem.store import flags, images, requests
from vibemem.store.addresses import Addresser
from vibemem.store.bodies import unpack
from vibemem.store.change import Change, last_message_key
from vibemem.store.database import Database
from vibemem.store.environments import Environments
from vibemem.store.facts import FACT_COLUMNS, Facts
from vibemem.store.leftovers import Keep, Placed, sort_out, without_moved
from vibemem.store.lists import IN_LIST, as_json
from vibemem.store.requests import RequestRow
from vibemem.store.rereading import draft_of
from vibemem.store.rows import ROW_COLUMNS, Row, make_rows, short_hash
from vibemem.store.traces import note_traces
from vibemem.store.versions import find_copy
from vibemem.store.wordings import Wordings, hides_more
from vibemem.text.scrub import Scrubber

_INSERT = f"INSERT INTO message VALUES ({', '.join('?' * (7 + len(ROW_COLUMNS)))})"
_UPDATE = f"UPDATE message SET {' = ?, '.join(ROW_COLUMNS)} = ?, environment = ? WHERE key = ?"
_SET_FACTS = f"UPDATE copy SET ({', '.join(FACT_COLUMNS)}) = ({', '.join('?' * len(FACT_COLUMNS))}) WHERE key = ?"


class CopyId(NamedTuple):
    session: str
    writer: str


class CopyWriter:
    """Adds to a copy, or, once `start_over` is called, rewrites it in place until `finish`.

    Messages are matched by id, so writing the same ones again changes nothing. It may be used
    across several transactions.
    """

    def __init__(self, session: int, key: int) -> None:
        self.session = session
        self.key = key
        self.changed = False
        self._order: MutableSequence[int] | None = None
        self._requested: set[int] = set()
        """The ids of the requests that a rewrite has put."""

    @classmethod
    def find(cls, db: Database, session_id: str, writer: str) -> "CopyWriter | None":
        copy = find_copy(db, session_id, writer)
        return cls(copy.session, copy.key) if copy else None

    @classmethod
    def create(cls, change: Change, session_id: str, writer: str, host: str, stamped: int) -> "CopyWriter":
        db = change.db
        session = db.value("SELECT key FROM session WHERE id = ?", session_id) or db.value(
            "INSERT INTO session (id, provider) VALUES (?, ?) RETURNING key", session_id, session_id.partition(":")[0]
        )
        insert = "INSERT INTO copy (session, writer, host, stamped) VALUES (?, ?, ?, ?) RETURNING key"
        change.touched.add(session)
        return cls(session, db.value(insert, session, writer, host, stamped))

    def facts(self, db: Database) -> Facts:
        return Facts(*db.rows(f"SELECT {', '.join(FACT_COLUMNS)} FROM copy WHERE key = ?", self.key)[0])

    def count(self, db: Database) -> int:
        """Of its messages."""
        return db.value("SELECT messages FROM copy WHERE key = ?", self.key) or 0

    def message_ids(self, db: Database) -> set[str]:
        return set(db.column("SELECT id FROM message WHERE copy = ?", self.key))

    def writer(self, db: Database) -> str | None:
        """None if the copy has been removed."""
        writer: str | None = db.value("SELECT writer FROM copy WHERE key = ?", self.key)
        return writer

    def source(self, db: Database) -> int | None:
        source: int | None = db.value("SELECT source FROM copy WHERE key = ?", self.key)
        return source

    def set_source(self, db: Database, source: int) -> None:
        db.execute("UPDATE copy SET source = ? WHERE key = ?", (source, self.key))

    def set_facts(self, change: Change, facts: Facts) -> None:
        if facts != self.facts(change.db):
            change.db.execute(_SET_FACTS, (*facts.values(), self.key))
            self._touch(change, disorder=self._has_rivals(change.db))

    def start_over(self) -> None:
        self._order, self._requested = array("q"), set()

    def put(self, change: Change, rows: Iterable[Row]) -> None:
        """Store `rows`. One whose id is known replaces that message."""
        by_id = {row.id: row for row in rows}
        count = self.count(change.db)
        stored = self._stored(change.db, by_id.values()) if count else {}
        new = [row for row in by_id.values() if row.id not in stored]
        environments = Environments(change.db, self.key)
        for id, old in stored.items():
            if id in by_id:
                self._replace(change, old, by_id[id], environments)
        keys = iter(self._append(change, new, count, environments))
        if self._order is not None:
            self._order.extend(stored[id][0] if id in stored else next(keys) for id in by_id)

    def put_keeping_earlier(self, change: Change, rows: Sequence[Row], scrubber: Scrubber) -> None:
        """As `put`, but text that a row would replace and does not contain stays, as a message marked as dropped."""
        db = change.db
        digests = {id: old[-1] for id, old in self._stored(db, rows).items()}
        disputed = {row.id for row in rows if digests.setdefault(row.id, row.digest) != row.digest}
        wordings = {id: self.wordings(db, id, scrubber) for id in disputed}
        known = {id: len(each.earlier) for id, each in wordings.items()}
        resolved = []
        for row in rows:
            if said := wordings.get(row.id):
                before = len(said.earlier)
                said.take(row)
                resolved += [said.current or row, *said.earlier[before:]]
            else:
                resolved.append(row)
        self.put(change, [*resolved, *(row for id, said in wordings.items() for row in said.earlier[known[id] :])])
        # Those that were stored already keep their places.
        rewritten = {row.id: row for id, said in wordings.items() for row in said.earlier[: known[id]]}
        for id, old in self._stored(db, rewritten.values()).items():
            if id in rewritten:
                self._replace(change, old, rewritten[id], Environments(db, self.key))

    def put_requests(self, change: Change, rows: Sequence[RequestRow]) -> None:
        """One whose id is known replaces that request."""
        if self._order is not None:
            self._requested.update(row.id for row in rows)
        if rows and requests.put(change.db, self.key, rows):
            self._touch(change)

    def scrub_environments(self, change: Change, scrubber: Scrubber) -> None:
        if Environments(change.db, self.key).scrub(scrubber):
            self._touch(change)

    def wordings(self, db: Database, id: str, scrubber: Scrubber) -> Wordings:
        return Wordings(id, partial(self._scrubbed_row, db, scrubber))

    def rewind(self, change: Change, first: str) -> None:
        """Mark the message `first`, and all that were put after it, as taken back."""
        db = change.db
        find = "SELECT key, seq FROM message WHERE copy = ? AND id_hash = ? AND id = ?"
        for key, seq in db.rows(find, self.key, short_hash(first), first):
            if self._order is None:
                keys = db.column("SELECT key FROM message WHERE copy = ? AND seq >= ?", self.key, seq)
            else:
                keys = list(self._order[self._order.index(key) :]) if key in self._order else []
            self.flag(change, keys, flags.REWOUND)

    def finish(self, change: Change, keep: Keep, earlier: int = 0) -> None:
        """End a rewrite and take its order. `earlier` is how many messages the copy had before it began."""
        if self._order is None:
            return
        order, self._order = dict.fromkeys(self._order), None
        db = change.db
        if keep != "all" and requests.keep_only(db, self.key, self._requested):
            self._touch(change)
        select = f"SELECT {', '.join(Placed._fields)} FROM message WHERE copy = ? ORDER BY seq"
        stored = db.rows(select, self.key)
        order = without_moved(stored, order) if earlier else order
        seq_of = {key: seq for key, seq, *_ in stored}
        kept_after, removed = sort_out(stored, order, keep, earlier) if seq_of.keys() - order else ({}, [])
        self.flag(change, [key for keys in kept_after.values() for key in keys], flags.DROPPED)
        final = kept_after.get(None, []) + [
            kept for key in order if key in seq_of for kept in (key, *kept_after.get(key, ()))
        ]
        moved = [(seq, key) for seq, key in enumerate(final) if seq_of[key] != seq]
        if removed or moved:
            self._remove_messages(change, removed)
            db.executemany("UPDATE message SET seq = ? WHERE key = ?", moved)
            db.execute("UPDATE copy SET messages = ? WHERE key = ?", (len(final), self.key))
            self._touch(change, disorder=True)

    def reorder(self, change: Change, keys: list[int]) -> None:
        """`keys` are those of all its messages."""
        self._order = keys
        self.finish(change, keep="all")

    def flag(self, change: Change, keys: list[int], bit: int) -> None:
        before = change.db.total_changes()
        update = "UPDATE message SET flags = flags | ?1 WHERE key = ?2 AND NOT flags & ?1"
        change.db.executemany(update, [(bit, key) for key in keys])
        if change.db.total_changes() > before:
            self._touch(change)

    def discard(self, change: Change, keys: list[int], last: list[int]) -> None:
        """Remove some messages, and move others to the end. A rewrite may be under way."""
        if not (keys or last):
            return
        db, moved = change.db, set(last)
        self._remove_messages(change, keys)
        stored = db.column("SELECT key FROM message WHERE copy = ? ORDER BY seq", self.key)
        db.executemany("UPDATE message SET seq = ? WHERE key = ?", enumerate(sorted(stored, key=moved.__contains__)))
        db.execute("UPDATE copy SET messages = ? WHERE key = ?", (len(stored), self.key))
        self._touch(change, disorder=True)

    def advance(self, db: Database) -> None:
        """Give a changed copy its next generation. The clock keeps it rising after a snapshot is restored."""
        if self.changed:
            db.execute("UPDATE copy SET generation = max(generation + 1, ?) WHERE key = ?", (times.now(), self.key))
            self.changed = False

    def generation(self, db: Database) -> int:
        return int(db.value("SELECT generation FROM copy WHERE key = ?", self.key))

    def adopt(self, change: Change, generation: int, host: str, stamped: int) -> None:
        """Give an imported copy the generation and the stamp that its writer gave it."""
        update = "UPDATE copy SET generation = ?, host = ?, stamped = ? WHERE key = ?"
        change.db.execute(update, (generation, host, stamped, self.key))
        change.touched.add(self.session)

    def outrank(self, db: Database, generation: int) -> None:
        db.execute("UPDATE copy SET generation = max(generation, ?) WHERE key = ?", (generation, self.key))

    def pretend_count(self, db: Database, messages: int) -> None:
        """For a dry run, which stores no text and is rolled back."""
        db.execute("UPDATE copy SET messages = ? WHERE key = ?", (messages, self.key))
        db.execute("UPDATE session SET messages = ? WHERE key = ?", (messages, self.session))

    def remove(self, change: Change) -> None:
        self._remove_messages(change, change.db.column("SELECT key FROM message WHERE copy = ?", self.key))
        change.db.execute("DELETE FROM copy WHERE key = ?", (self.key,))
        self._touch(change, disorder=True)

    def _stored(self, db: Database, rows: Iterable[Row]) -> dict[str, Any]:
        select = f"""SELECT id, key, address, kind, time, call, flags, exit_status, details, environment, digest
                     FROM message WHERE copy = ? AND id_hash {IN_LIST}"""
        return {row[0]: row[1:] for row in db.rows(select, self.key, as_json(row.id_hash for row in rows))}

    def _scrubbed_row(self, db: Database, scrubber: Scrubber, id: str) -> Row | None:
        key = db.value(
            "SELECT key FROM message WHERE copy = ? AND id_hash = ? AND id = ?", self.key, short_hash(id), id
        )
        return None if key is None else make_rows(scrubber, [draft_of(db, key)])[0]

    def _append(self, change: Change, rows: list[Row], count: int, environments: Environments) -> range:
        if not rows:
            return range(0)
        db = change.db
        first_key = last_message_key(db) + 1
        keys = range(first_key, first_key + len(rows))
        self._touch(change, disorder=self._has_rivals(db))
        places: list[tuple[int | None, int | None]] = [(None, None)] * len(rows)
        if self.session not in change.disordered:
            addresser = Addresser(self.session, count, db.value("SELECT talk FROM session WHERE key = ?", self.session))
            addresses = [addresser.next(row.kind) for row in rows]
            places = list(enumerate(addresses, count))
            db.execute(
                "UPDATE session SET messages = ?, talk = ? WHERE key = ?",
                (addresser.messages, addresser.talk, self.session),
            )
            for address, row in zip(addresses, rows, strict=True):
                change.fulltext.add(address, row.words)
        db.executemany(
            _INSERT,
            [
                (key, self.key, seq, self.session, *place, *_values(row, environments))
                for seq, (key, place, row) in enumerate(zip(keys, places, rows, strict=True), count)
            ],
        )
        touches = [(key, *touch) for key, row in zip(keys, rows, strict=True) for touch in row.touches]
        db.executemany("INSERT INTO touch VALUES (?, ?, ?)", touches)
        for key, row in zip(keys, rows, strict=True):
            if row.images:
                images.attach(db, key, row.images)
        db.execute("UPDATE copy SET messages = ? WHERE key = ?", (count + len(rows), self.key))
        return keys

    def _replace(self, change: Change, old: tuple[Any, ...], row: Row, environments: Environments) -> None:
        db = change.db
        key, address, kind, time, call, bits, exit_status, details, environment, digest = old
        if row.flags & flags.PREVIEW and not bits & flags.PREVIEW:  # the whole text stays, with what refers to it
            body = db.value("SELECT body FROM message WHERE key = ?", key)
            row = row._replace(flags=row.flags & ~flags.PREVIEW, digest=digest, body=body, details=details)
        if self._order is None:
            row = row._replace(flags=row.flags | bits & flags.REWOUND)
        if row.images and images.attach(db, key, row.images):
            self._touch(change)
        touches = tuple(db.rows("SELECT written, path FROM touch WHERE message = ?", key))
        number = environments.number(row.environment)
        before = time, call, bits, digest, touches, exit_status, details, environment
        if before == (row.time, row.call, row.flags, row.digest, row.touches, row.exit_status, row.details, number):
            return
        if digest != row.digest and _hides_a_stored_secret(db, key, row):
            note_traces(db)
        db.execute(_UPDATE, (*_values(row, environments), key))
        db.execute("DELETE FROM touch WHERE message = ?", (key,))
        db.executemany("INSERT INTO touch VALUES (?, ?, ?)", [(key, *touch) for touch in row.touches])
        if address is not None and digest != row.digest:
            change.fulltext.remove(address)
            change.fulltext.add(address, row.words)
        self._touch(change, disorder=kind != row.kind or self._has_rivals(db))

    def _remove_messages(self, change: Change, keys: list[int]) -> None:
        for key in keys:
            address = change.db.value("DELETE FROM message WHERE key = ? RETURNING address", key)
            if address is not None:
                change.fulltext.remove(address)

    def _has_rivals(self, db: Database) -> bool:
        return bool(db.value("SELECT 1 FROM copy WHERE session = ? AND key != ?", self.session, self.key))

    def _touch(self, change: Change, disorder: bool = False) -> None:
        self.changed = True
        change.touched.add(self.session)
        if disorder:
            change.disordered.add(self.session)


def _hides_a_stored_secret(db: Database, key: int, row: Row) -> bool:
    select = "SELECT body FROM message WHERE key = ?"
    return b"redacted" in row.words and hides_more(unpack(row.body), unpack(db.value(select, key)))


def _values(row: Row, environments: Environments) -> tuple[Any, ...]:
    return *row[: len(ROW_COLUMNS)], environments.number(row.environment)
