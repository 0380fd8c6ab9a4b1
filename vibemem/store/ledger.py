"""A record of deletes, restores, purges and prunes outside the database, so that no repair can undo them.

It holds ids and times, never text.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import orjson
from xxhash import xxh3_64_hexdigest

from vibemem.base import files, paths
from vibemem.store import tombstones
from vibemem.store.change import Change, changing
from vibemem.store.database import Database
from vibemem.store.locks import exclusive
from vibemem.store.tombstones import Action, line_of
from vibemem.store.traces import has_traces, note_traces

_Barred: TypeAlias = dict[str, tuple[str | None, int]]


@dataclass
class Ledger:
    schema: int = 0
    identity: dict[str, str | int] = field(default_factory=dict)
    """The entries of `meta` by which the database keeps its host id."""
    tombstones: dict[str, Action] = field(default_factory=dict)
    purges_or_restores: dict[str, Action] = field(default_factory=dict)
    purged: _Barred = field(default_factory=dict)
    """The parent and the time, by subject."""
    pruned: _Barred = field(default_factory=dict)
    """The parent and the generation, by subject."""
    erasing: bool = False

    @property
    def actions(self) -> list[Action]:
        return [*self.purges_or_restores.values(), *self.tombstones.values()]


def save(db: Database) -> None:
    """Bring the ledger up to date. Call it after committing tombstones, outside any transaction."""
    with exclusive(db.path, "ledger", wait=True):
        for draft in paths.drafts(paths.ledger(db.path)):
            draft.unlink()
        with db.transaction():
            content = _stamped_content(db)
        if _read(db.path) != content:
            files.write_bytes(paths.ledger(db.path), content)


@contextmanager
def recording(db: Database) -> Iterator[Change]:
    """A change that also goes into the ledger. If there is no room for either, neither is written."""
    with (
        exclusive(db.path, "ledger", wait=True),
        files.replacing(paths.ledger(db.path)) as draft,
        changing(db) as change,
    ):
        yield change
        draft.write_bytes(_stamped_content(db))


def load(db: Path) -> Ledger | None:
    """None if it is missing or damaged."""
    try:
        saved = orjson.loads(_read(db))
        return Ledger(
            int(saved["schema"]),
            dict(saved["identity"]),
            {subject: _action(subject, *rest) for subject, *rest in saved["tombstones"].values()},
            {subject: _action(subject, *rest) for subject, *rest in saved.get("purges_or_restores", {}).values()},
            {subject: (parent, int(time)) for subject, (parent, time) in saved["purged"].items()},
            {subject: (parent, int(generation)) for subject, (parent, generation) in saved["pruned"].items()},
            bool(saved["erasing"]),
        )
    except (ValueError, TypeError, LookupError, AttributeError):
        return None


def is_followed(db: Database) -> bool:
    """Whether the database is known to hold all that the ledger does. It is cheap; only `missed` can tell if not."""
    content = _read(db.path)
    return not content or db.meta("ledger") == xxh3_64_hexdigest(content)


def missed(db: Database) -> list[str]:
    """The subjects on which the ledger knows more than the database."""
    return _news(current(db), of_database(db))


def seed(db: Database) -> None:
    """Give a new, empty database what the ledger beside it knows, in the transaction that creates it."""
    if known := load(db.path):
        for action in known.actions:
            tombstones.apply(db, action)
        for table, entries in (("purged", known.purged), ("pruned", known.pruned)):
            db.executemany(f"INSERT INTO {table} VALUES (?, ?, ?)", [(id, *entry) for id, entry in entries.items()])
        if known.erasing:
            note_traces(db)


def of_database(db: Database) -> Ledger:
    """What the database itself says."""
    return Ledger(
        db.pragma("user_version"),
        dict(db.rows("SELECT name, value FROM meta WHERE name IN ('host', 'machine', 'inode')")),
        {row[0]: _action(*row) for row in db.rows("SELECT * FROM tombstone")},
        {row[0]: _action(*row) for row in db.rows("SELECT * FROM purge_or_restore")},
        {subject: (parent, time) for subject, parent, time in db.rows("SELECT subject, parent, time FROM purged")},
        {subject: (parent, generation) for subject, parent, generation in db.rows("SELECT * FROM pruned")},
        has_traces(db),
    )


def current(db: Database) -> Ledger:
    """What the file knows is kept, since the database may have been emptied or put back to an earlier state."""
    ledger = merged(load(db.path) or Ledger(), of_database(db))
    ledger.pruned = still_pruned(db, ledger)
    return ledger


def still_pruned(db: Database, ledger: Ledger) -> _Barred:
    """Those that have not been read again since."""
    later = "SELECT 1 FROM copy WHERE session = (SELECT key FROM session WHERE id = ?) AND generation > ?"
    return {id: (parent, at) for id, (parent, at) in ledger.pruned.items() if not db.value(later, id, at)}


def merged(first: Ledger, second: Ledger) -> Ledger:
    """All that either knows. `second` is taken as the later where the actions do not tell."""
    actions = sorted([*first.actions, *second.actions])
    purged: _Barred = {}
    pruned: list[tuple[str, tuple[str | None, int]]] = []
    for ledger, other in ((first, second), (second, first)):
        purged |= _still_standing(ledger.purged, other.purged, ledger, other)
        pruned += _still_standing(ledger.pruned, other.pruned, ledger, other).items()
    return Ledger(
        max(first.schema, second.schema),
        second.identity or first.identity,
        {action.subject: action for action in actions},
        {action.subject: action for action in actions if action.purge or not action.deleted},
        purged,
        dict(sorted(pruned, key=lambda item: item[1][1])),
        second.erasing,
    )


def _still_standing(own: _Barred, others: _Barred, ledger: Ledger, other: Ledger) -> _Barred:
    """Without the purges or prunes that `other` lacks because it saw a restore, not because it never heard of them."""
    parents = {subject: parent for subject, (parent, _) in own.items()}
    seen, never = ledger.purges_or_restores, Action("", 0, "", False, False)
    lifted = {id for id, action in other.purges_or_restores.items() if action > seen.get(id, never)}
    return {id: entry for id, entry in own.items() if id in others or lifted.isdisjoint(line_of(id, parents.get))}


def _news(known: Ledger, own: Ledger) -> list[str]:
    outdated = {subject for subject, action in known.tombstones.items() if own.tombstones.get(subject) != action}
    return sorted(outdated | (known.purged.keys() ^ own.purged.keys()) | (known.pruned.keys() - own.pruned.keys()))


def _read(db: Path) -> bytes:
    paths.require_regular(path := paths.ledger(db))
    return path.read_bytes() if path.exists() else b""


def _stamped_content(db: Database) -> bytes:
    """What the file should hold. A database that knows it all notes its checksum, for `is_followed`."""
    known = current(db)
    content = orjson.dumps(known, default=list, option=orjson.OPT_SORT_KEYS)
    if db.meta("ledger") != (checksum := xxh3_64_hexdigest(content)) and not _news(known, of_database(db)):
        db.set_meta("ledger", checksum)
    return content


def _action(subject: str, clock: Any, writer: str, deleted: Any, purge: Any) -> Action:
    return Action(subject, int(clock), str(writer), bool(deleted), bool(purge))
