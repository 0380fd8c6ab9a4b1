"""Adding to a database whatever a rescued one holds that it lacks. Nothing is taken away for being absent there."""

from vibemem.backup.comparing import descends, is_whole, lacking_messages
from vibemem.config import Settings
from vibemem.notes import exchange
from vibemem.store import hosts, marking, marks, ownership, requests, tombstones
from vibemem.store.change import Change, changing, last_message_key
from vibemem.store.copies import CopyWriter
from vibemem.store.database import Database
from vibemem.store.rereading import draft_of, pages_of
from vibemem.store.rows import make_rows
from vibemem.store.versions import StoredCopy, archived_in, find_copy, mark_familiar
from vibemem.text.scrub import Scrubber

# This machine's id and choices, and work that is owed.
_META_KEPT = """name IN ('host', 'machine', 'path', 'inode', 'last_sync', 'relocate', 'spared', 'team')
                OR name IN ('shared_patterns', 'sync_patterns') OR name GLOB 'semantic_*'"""
# The sync folders that a purge must reach, the settled proposals, what retention has taken, and notes with no kind.
_TABLES_KEPT = ("sync_folder", "decided", "expiry", "note_unsorted")


def salvage(db: Database, rescued: Database, settings: Settings) -> None:
    """The caller then replays the ledger, with the rescued tombstones merged into it."""
    _state_of_this_machine(db, rescued)
    scrubber = Scrubber(settings.redact_patterns, settings.redact_personal)
    for theirs in archived_in(rescued):
        _copy(db, rescued, theirs, scrubber)
    with changing(db) as change:
        marking.take(change, scrubber, marks.stored(rescued))
    _notes(db, rescued, settings)


def _state_of_this_machine(db: Database, rescued: Database) -> None:
    with db.transaction():
        for row in rescued.rows("SELECT id, name, named, own FROM host"):
            hosts.take_label(db, *row)
        ownership.claim(db, ownership.own_machines(rescued))
        for table, condition in {"meta": _META_KEPT, **dict.fromkeys(_TABLES_KEPT, "TRUE")}.items():
            for row in rescued.rows(f"SELECT * FROM {table} WHERE {condition}"):
                db.rows(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", *row)


def _copy(db: Database, rescued: Database, theirs: StoredCopy, scrubber: Scrubber) -> None:
    """A copy with holes only adds to ours and does not take the generation, lest it replace a whole one elsewhere."""
    ours = find_copy(db, theirs.id, theirs.writer)
    is_empty = not rescued.value("SELECT 1 FROM message WHERE copy = ?", theirs.key)
    if is_empty or tombstones.is_purged(db, theirs.id, theirs.parent) or (ours and descends(db, ours, theirs)):
        return
    [(host, stamped)] = rescued.rows("SELECT host, stamped FROM copy WHERE key = ?", theirs.key)
    facts = CopyWriter(theirs.session, theirs.key).facts(rescued).scrubbed(scrubber)
    requested = [row.scrubbed(scrubber) for row in requests.of_copy(rescued, theirs.key)]
    whole, is_later = is_whole(rescued, theirs), not ours or theirs.generation > ours.generation
    with changing(db) as change:
        if ours:
            writer = CopyWriter(ours.session, ours.key)
        else:
            writer = CopyWriter.create(change, theirs.id, theirs.writer, host, stamped)
        known = writer.facts(db)
        writer.set_facts(change, known.merged(facts) if is_later else facts.merged(known))
        if is_later:
            _link_source(db, writer, rescued, theirs)
        if whole and (not ours or (ours.updated <= theirs.updated and descends(rescued, theirs, ours))):
            writer.start_over()
            for page in pages_of(rescued, theirs.key):
                writer.put(change, make_rows(scrubber, page))
            writer.put_requests(change, requested)
            writer.finish(change, keep="none")
            writer.adopt(change, theirs.generation, host, stamped)
        else:
            _add_lacking(change, writer, rescued, theirs, scrubber, is_later)
            writer.put_requests(change, requests.lacking(requested, db, writer.key))
            if whole and theirs.generation and theirs.writer == db.meta("host"):
                writer.outrank(db, theirs.generation)
                writer.advance(db)
        if whole:
            history = "SELECT generation, messages, updated FROM familiar_version WHERE copy = ?"
            for version in rescued.rows(history, theirs.key):
                mark_familiar(db, writer.key, version)


def _add_lacking(
    change: Change, writer: CopyWriter, rescued: Database, theirs: StoredCopy, scrubber: Scrubber, is_later: bool
) -> None:
    """Each message goes where it stood. Of two texts under one id, that of the later copy stays the current one."""
    db = change.db
    order = db.column("SELECT key FROM message WHERE copy = ? ORDER BY seq", writer.key)
    for key in list(lacking_messages(db, rescued, theirs, scrubber)):
        rows = make_rows(scrubber, [draft_of(rescued, key)])
        if not is_later and (current := writer.wordings(db, rows[0].id, scrubber).current):
            rows.append(current)
        newest = last_message_key(db)
        writer.put_keeping_earlier(change, rows, scrubber)
        place = rescued.value("SELECT seq FROM message WHERE key = ?", key)
        order[place:place] = range(newest + 1, last_message_key(db) + 1)
    writer.reorder(change, order)


def _notes(db: Database, rescued: Database, settings: Settings) -> None:
    rows = {table: rescued.rows(f"SELECT * FROM {table}") for table in ("note_revision", "note_use", "note_feedback")}
    with db.transaction():
        exchange.merge(db, settings, rows, salvaging=True)


def _link_source(db: Database, writer: CopyWriter, rescued: Database, theirs: StoredCopy) -> None:
    read_from = "SELECT provider, source.name, root, path FROM source JOIN copy ON source = source.key AND copy.key = ?"
    for source in rescued.rows(read_from, theirs.key):
        key = db.value(
            """INSERT INTO source (provider, name, root, path, version) VALUES (?, ?, ?, ?, 0)
               ON CONFLICT DO UPDATE SET stamp = NULL RETURNING key""",
            *source,
        )
        writer.set_source(db, key)
