"""Folding a session that was stored under the name of a conflict copy into its original."""

from dataclasses import replace

import orjson

from vibemem.config import Settings
from vibemem.store import flags, requests, tombstones
from vibemem.store.change import Change, changing
from vibemem.store.copies import CopyWriter
from vibemem.store.database import Database
from vibemem.store.duplicates import original_of
from vibemem.store.removal import remove_sessions
from vibemem.store.rereading import pages_of
from vibemem.store.rows import Row, make_rows, short_hash
from vibemem.text.scrub import Scrubber


def fold(db: Database, settings: Settings, wait: bool) -> None:
    """Each session is looked at once. An import may bring a duplicate at any time, so it is no migration."""
    last, waiting = orjson.loads(db.meta("duplicates") or b"[0, []]")
    new = db.rows("SELECT key, id FROM session WHERE key > ? ORDER BY key", last)
    waiting = waiting + [id for _, id in new if original_of(id)]
    if not new and not any(_is_ready(db, id) for id in waiting):
        return
    with changing(db, wait) as change:
        for id in waiting:
            if _is_ready(db, id):
                _fold(change, id, Scrubber(settings.redact_patterns, settings.redact_personal))
        left = [id for id in waiting if db.value("SELECT 1 FROM session WHERE id = ?", id)]
        db.set_meta("duplicates", orjson.dumps([new[-1][0] if new else last, left]))


def _is_ready(db: Database, id: str) -> bool:
    """Only its writer may change a copy, so another machine's turns have to arrive under the original's id first."""
    original, host = original_of(id) or id, db.meta("host")
    action = tombstones.latest(db, id)
    if (action and action.deleted) or tombstones.is_purged(db, id) or tombstones.is_purged(db, original):
        return False
    if tombstones.is_deleted(db, id) and not tombstones.is_deleted(db, original):
        return False
    only_here = """SELECT 1 FROM session JOIN copy ON copy.session = session.key JOIN message ON message.copy = copy.key
                   WHERE session.id = ?1 AND writer != ?3 AND digest NOT IN (
                       SELECT digest FROM message WHERE session = (SELECT key FROM session WHERE id = ?2)) LIMIT 1"""
    return not db.value(only_here, id, original, host)


def _fold(change: Change, id: str, scrubber: Scrubber) -> None:
    if own := CopyWriter.find(change.db, id, change.db.meta("host")):
        _move_turns(change, own, original_of(id) or id, scrubber)
    remove_sessions(change, [id])


def _move_turns(change: Change, duplicate: CopyWriter, original: str, scrubber: Scrubber) -> None:
    db = change.db
    [(writer, host, stamped)] = db.rows("SELECT writer, host, stamped FROM copy WHERE key = ?", duplicate.key)
    target = CopyWriter.find(db, original, writer) or CopyWriter.create(change, original, writer, host, stamped)
    facts = duplicate.facts(db)
    facts = replace(
        facts,
        parent=facts.parent and (original_of(facts.parent) or facts.parent),
        copied_from=None if facts.copied_from == original else facts.copied_from,
    )
    is_poorer = (facts.fidelity or 0) < (target.facts(db).fidelity or 0)
    target.set_facts(change, facts.merged(target.facts(db)))
    stored = db.rows("SELECT id, time, digest, flags FROM message WHERE copy = ?", target.key)
    held = {(mark, digest) for id, time, digest, _ in stored for mark in (id, time) if mark}
    whole = {id for id, _, _, bits in stored if not bits & flags.PREVIEW}
    said, is_known_turn = {digest for _, _, digest, _ in stored}, False
    for page in pages_of(db, duplicate.key):
        rows = []
        for row in make_rows(scrubber, page):
            if is_poorer and row.kind == "user":  # such a form has other ids, and words its tools otherwise
                is_known_turn = row.digest in said
            if is_known_turn or not held.isdisjoint([(row.id, row.digest), (row.time, row.digest)]):
                continue
            if row.id not in whole:
                rows.append(row)
            elif not row.flags & flags.PREVIEW:
                rows.append(_renamed(row, duplicate.key))
        target.put(change, rows)
    target.put_requests(change, requests.lacking(requests.of_copy(db, duplicate.key), db, target.key))
    target.advance(db)


def _renamed(row: Row, copy: int) -> Row:
    id = f"{row.id}~{copy}"
    return row._replace(id=id, id_hash=short_hash(id))
