"""Adding to a database whatever a rescued one holds that is newer. Nothing is taken away for being absent there."""

from typing import Any

from vibemem.config import Settings
from vibemem.notes import exchange
from vibemem.notes.upkeep import lacking
from vibemem.store import tombstones
from vibemem.store.change import changing
from vibemem.store.copies import CopyWriter
from vibemem.store.database import Database
from vibemem.store.rereading import pages_of
from vibemem.store.rows import make_rows
from vibemem.text.scrub import Scrubber


def salvage(db: Database, rescued: Database, settings: Settings) -> None:
    """The caller then replays the ledger, with the rescued tombstones merged into it."""
    _hosts(db, rescued)
    _state_of_this_machine(db, rescued)
    _sessions(db, rescued, Scrubber(settings.redact_patterns, settings.redact_personal))
    _notes(db, rescued, settings)


def incomplete_sessions(db: Database, rescued: Database) -> list[str]:
    """The sessions that now have fewer messages than the damaged database counted."""
    counted = rescued.rows("SELECT id, messages FROM session ORDER BY id")
    now = "SELECT messages FROM session WHERE id = ?1 UNION ALL SELECT 1 << 62 FROM purged WHERE subject = ?1"
    return [id for id, messages in counted if (db.value(now, id) or 0) < messages]


def incomplete_notes(db: Database, rescued: Database) -> list[str]:
    """The notes that now lack a revision which the damaged database held or showed."""
    shown = dict(rescued.rows("SELECT revision, id FROM note"))
    lost = {shown[revision] for revision in shown.keys() - set(db.column("SELECT id FROM note_revision"))}
    lost.update(lacking(db, rescued, damaged_too=True))
    return sorted(lost.difference(db.column("SELECT substr(subject, 6) FROM purged WHERE subject GLOB 'note:*'")))


def _hosts(db: Database, rescued: Database) -> None:
    with db.transaction():
        db.executemany(
            """INSERT INTO host VALUES (?, ?, ?) ON CONFLICT DO UPDATE
               SET name = excluded.name, named = excluded.named WHERE excluded.named > named""",
            rescued.rows("SELECT id, name, named FROM host"),
        )


def _state_of_this_machine(db: Database, rescued: Database) -> None:
    """Its id and choices, where the database has none; the sync folders that a purge must reach; settled proposals."""
    kept = """SELECT name, value FROM meta
              WHERE name IN ('host', 'machine', 'path', 'inode', 'last_sync', 'redacting') OR name GLOB 'semantic_*'"""
    with db.transaction():
        db.executemany("INSERT OR IGNORE INTO meta VALUES (?, ?)", rescued.rows(kept))
        db.executemany("INSERT OR IGNORE INTO sync_folder VALUES (?, ?)", rescued.rows("SELECT * FROM sync_folder"))
        db.executemany("INSERT OR IGNORE INTO decided VALUES (?)", rescued.rows("SELECT * FROM decided"))


def _sessions(db: Database, rescued: Database, scrubber: Scrubber) -> None:
    copies = rescued.rows(
        """SELECT id, session, copy.key, writer, generation, copy.host, stamped, source, copy.messages
           FROM copy JOIN session ON session.key = session ORDER BY copy.key"""
    )
    for id, session, key, writer, generation, host, stamped, source, expected in copies:
        theirs, ours = CopyWriter(session, key), CopyWriter.find(db, id, writer)
        facts, digests = theirs.facts(rescued), _digests(rescued, key)
        if tombstones.is_purged(db, id, facts.parent) or not digests:
            continue
        if ours and (
            ours.generation(db) > generation
            or (ours.generation(db), ours.facts(db), _digests(db, ours.key)) == (generation, facts, digests)
        ):
            continue
        with changing(db) as change:
            ours = ours or CopyWriter.create(change, id, writer, host, stamped)
            ours.set_facts(change, facts.scrubbed(scrubber))
            _link_source(db, ours, rescued.rows("SELECT provider, name, root, path FROM source WHERE key = ?", source))
            # A copy with holes only adds to ours and does not take the generation, lest it replace a whole one.
            if whole := len(digests) == expected:
                ours.start_over()
            for page in pages_of(rescued, key):
                ours.put(change, make_rows(scrubber, page))
            if whole:
                ours.finish(change, keep="none")
                ours.adopt(change, generation, host, stamped)


def _notes(db: Database, rescued: Database, settings: Settings) -> None:
    rows = {table: rescued.rows(f"SELECT * FROM {table}") for table in ("note_revision", "note_use", "note_feedback")}
    with db.transaction():
        exchange.merge(db, settings, rows, salvaging=True)


def _link_source(db: Database, copy: CopyWriter, sources: list[Any]) -> None:
    for source in sources:
        key = db.value(
            """INSERT INTO source (provider, name, root, path, version) VALUES (?, ?, ?, ?, 0)
               ON CONFLICT DO UPDATE SET stamp = NULL RETURNING key""",
            *source,
        )
        db.execute("UPDATE copy SET source = ? WHERE key = ?", (key, copy.key))


def _digests(db: Database, copy: int) -> list[int]:
    return db.column("SELECT digest FROM message WHERE copy = ? ORDER BY seq", copy)
