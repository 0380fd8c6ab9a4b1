"""Deleting, restoring and purging notes, by the same tombstones as sessions."""

import os
from collections.abc import Iterable, Sequence

from vibemem.agents.shell import require_person
from vibemem.base.errors import NotFoundError
from vibemem.notes import authority, derived, excluding, finding, lineage, names, reading, revisions, scopes
from vibemem.notes.derived import subject
from vibemem.notes.models import Note
from vibemem.notes.results import NoteDeletion
from vibemem.notes.sql import changes, index, records, rows
from vibemem.notes.sql.sessions import other_hosts
from vibemem.notes.writer import Writer
from vibemem.store import tombstones
from vibemem.store.database import Database
from vibemem.store.traces import note_traces
from vibemem.text.clean import one_line


def delete(writer: Writer, name: str, expect: str | None) -> NoteDeletion:
    db, id = writer.db, finding.resolve(writer.context, name)
    authority.check_revision(current := writer.current(id), expect, writer.by)
    if writer.must_ask(id):
        writer.propose(current, current.content, "deleted")
        return NoteDeletion([id], proposed=True)
    family = [id, *rows.twins(db, id)]
    for member in family:
        tombstones.write(db, subject(member), writer.host, deleted=True)
        writer.settle(member, "deleted")
    return NoteDeletion(family)


def restore(writer: Writer, name: str) -> Note | None:
    db = writer.db
    textless = [] if finding.candidates(writer.context, name, "deleted") else _textless(db, name)
    id = textless[0] if len(textless) == 1 else finding.resolve(writer.context, name, "deleted")
    if textless:
        require_person("restore a purged note", is_agent=writer.is_agent)
    elif writer.must_ask(id):
        writer.propose(current := writer.current(id), current.content, "restored")
        return reading.get(writer.context, id)
    tombstones.write(db, subject(id), writer.host, deleted=False)
    tombstones.lift_purge(db, subject(id))
    writer.settle(id, "restored")
    if textless:
        return None
    if writer.by.kind != "person" and (current := writer.current(id)).content.state == "active":
        writer.revise(current, current.content._replace(state="candidate"), "restored")  # a person may have deleted it
    return reading.get(writer.context, id)


def purge(writer: Writer, name: str, expect: str | None) -> NoteDeletion:
    """The caller erases the traces, once this has committed."""
    require_person("purge a note", is_agent=writer.is_agent)
    db, id = writer.db, finding.resolve(writer.context, name, "all")
    authority.check_revision(writer.current(id), expect, writer.by)
    row = rows.get(db, id)
    alike = (it for it in rows.with_fingerprint(db, row.fingerprint) if it.id != id)
    family = [id, *(it.id for it in alike if scopes.same_scope(row.project, it.project))]
    still_held = _holders(db, family)
    purge_all(writer, family)
    return NoteDeletion(family, purged=True, still_held=still_held)


def purge_all(writer: Writer, ids: Sequence[str]) -> None:
    """By their whole ids, which reach the notes that are kept aside too. The caller erases the traces."""
    require_person("purge a note", is_agent=writer.is_agent)
    for id in ids:
        tombstones.write(writer.db, subject(id), writer.host, deleted=True, purge=True)
    erase(writer.db, ids)
    for id in ids:
        writer.settle(id, "purged")


def erase(db: Database, ids: Iterable[str]) -> None:
    """Remove notes and bar them from being stored again. It writes no tombstone. Call `erase_traces` afterwards."""
    for id in (ids := list(ids)):
        tombstones.mark_purged(db, subject(id))
        records.erase(db, id)
        derived.refresh(db, id)
    if ids:
        note_traces(db)


def follow_tombstones(db: Database) -> None:
    """Make the notes agree with tombstones and purges that were written by a merge or a repair."""
    erase(db, purged := records.purged_but_stored(db))
    for id, action in (*((id, "purged") for id in purged), *index.behind_tombstones(db)):
        derived.refresh(db, id)
        changes.record(db, id, action, None)


def follow_exclusions(db: Database) -> None:
    """Set aside the notes that the rules in force cover, and bring back those that they no longer do."""
    for id in records.all_notes(db):
        if excluding.covers(db, lineage.in_effect(revisions.of_note(db, id))) != excluding.is_aside(db, id):
            derived.refresh(db, id)


def _textless(db: Database, prefix: str) -> list[str]:
    """The deleted notes that this machine knows only the id of."""
    start = prefix.strip().lower().removeprefix("note:")
    found = [id for id in records.deleted_or_purged(db) if id.startswith(start) and len(prefix) >= 4]
    if len(found) > 1:
        raise NotFoundError(f"{prefix!r} could be {len(found)} notes: {', '.join(found[:5])}. Give the id.")
    return found


def _holders(db: Database, family: list[str]) -> list[str]:
    history = [revision for id in family for revision in revisions.of_note(db, id)]
    fingerprints = {names.fingerprint(revision.content.text) for revision in history}
    others = sorted(row.id for fingerprint in fingerprints for row in rows.with_fingerprint(db, fingerprint))
    sources = sorted({revision.source for revision in history if revision.source})
    sessions = {cited.session for revision in history for cited in revision.content.messages}
    return [
        *(f"Another note says the same: vibemem note delete --purge {id}" for id in others if id not in family),
        *(f"It was imported from {one_line(path)}, which is still there." for path in sources if os.path.exists(path)),
        *(f"It cited a session, which is untouched: vibemem delete --purge {id}" for id in sorted(sessions)),
        *(
            f"The machine {name} may have a copy. If it shares your sync passphrase, its next sync erases that. "
            "Otherwise purge it there, or sync or import there with --apply-purges."
            for name in other_hosts(db)
        ),
    ]
