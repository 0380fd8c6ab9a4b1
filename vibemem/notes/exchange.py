"""Taking in what travels between machines: revisions and feedback merge by union, and use by maximum.

Deletes travel as tombstones, like those of sessions.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from vibemem import projects
from vibemem.config import Settings
from vibemem.errors import InvalidInputError
from vibemem.notes import changes, derived, names, removal, revisions, vetting
from vibemem.notes.content import identifier, moment, number, typed
from vibemem.notes.models import VERDICTS, check_choice
from vibemem.notes.revisions import Revision, Row
from vibemem.store.database import Database

_MAX_BODY_CHARACTERS = 1 << 20


class LeftOut(NamedTuple):
    excluded: set[str]
    """The notes whose project an `exclude` rule covers."""
    refusals: list[str]
    """A sentence on each row that could not be taken."""


def merge(
    db: Database,
    settings: Settings,
    incoming: Mapping[str, Iterable[Sequence[Any]]],
    *,
    trusted: bool = True,
    salvaging: bool = False,
) -> LeftOut:
    """Take in rows, by table, and follow the tombstones. Every row is checked. It needs a transaction.

    `trusted` is for rows that come from the user's own machines.
    `salvaging` is for rows that this machine had already, which no rule made since may turn away.
    """
    left_out, vetter = LeftOut(set(), []), vetting.Vetter(settings)
    removal.follow_tombstones(db)
    touched = set()
    for table, take in (("note_use", _take_use), ("note_feedback", _take_feedback)):
        for row in incoming.get(table, ()):
            with _skipping(left_out, row[1]):
                if not _is_purged(db, note := identifier(row[1])) and take(db, *row):
                    touched.add(note)
    for note, history in _by_note(left_out, incoming.get("note_revision", ())).items():
        was_known = db.value("SELECT 1 FROM note WHERE id = ?", note)
        if _is_purged(db, note):
            continue
        if not (was_known or salvaging) and _is_excluded(settings, history):
            left_out.excluded.add(note)
        elif _take_revisions(db, left_out, vetter.history(history), salvaging):
            touched.discard(note)
            derived.refresh(db, note)
            if not db.value("SELECT deleted FROM note WHERE id = ?", note):
                changes.record(db, note, "updated" if was_known else "added", None)
    for note in touched:
        derived.refresh(db, note)
    return left_out


def _by_note(left_out: LeftOut, incoming: Iterable[Sequence[Any]]) -> dict[str, list[Revision]]:
    histories = defaultdict(list)
    for values in incoming:
        with _skipping(left_out, values[1]):
            revision = _verified(Row(*values))
            histories[revision.note].append(revision)
    return histories


def _verified(row: Row) -> Revision:
    for part in (row.id, row.note, row.digest, row.seal, *typed(row.parents, str).split()):
        identifier(part)
    moment(row.time)
    if len(typed(row.body, str)) > _MAX_BODY_CHARACTERS:
        raise ValueError("it is far too large")
    revision = revisions.from_row(row)
    if not row.is_intact or row.parents != " ".join(revision.parents) or (revision.salt and row.seal != row.digest):
        raise ValueError("it does not match its checksum")
    if revision.salt:
        identifier(revision.salt)
    # What this version does not understand is dropped, since it cannot be redacted.
    return revision if revision.body == row.body else revision._replace(salt="")


def _take_revisions(db: Database, left_out: LeftOut, history: Sequence[Revision], salvaging: bool) -> bool:
    stored = {revision.id: revision for revision in revisions.of_note(db, history[0].note)}
    taken = False
    for revision in history:
        if revision.id not in stored or _fullness(revision) > _fullness(stored[revision.id]):
            with _skipping(left_out, revision.note):
                if not salvaging:
                    vetting.check(revision.content)
                revisions.put(db, revision)
                stored[revision.id], taken = revision, True
    return taken


def _fullness(revision: Revision) -> tuple[bool, int, str]:
    """Machines may redact a revision differently. The form that has lost least is kept, whichever came first."""
    return bool(revision.salt), len(names.without_marks(revision.body)), revision.body


def _take_use(db: Database, id: Any, note: str, host: Any, recalls: Any, time: Any) -> bool:
    upsert = """INSERT INTO note_use VALUES (?1 || ':' || ?2, ?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE
                SET recalls = max(recalls, ?3), time = max(time, ?4) WHERE ?3 > recalls OR ?4 > time RETURNING 1"""
    return bool(db.rows(upsert, note, identifier(host), number(recalls), moment(time)))


def _take_feedback(db: Database, id: Any, note: str, time: Any, revision: Any, verdict: Any) -> bool:
    check_choice("feedback", typed(verdict, str), VERDICTS)
    insert = "INSERT OR IGNORE INTO note_feedback VALUES (?, ?, ?, ?, ?) RETURNING 1"
    return bool(db.rows(insert, identifier(id), note, moment(time), identifier(revision), verdict))


def _is_purged(db: Database, note: str) -> bool:
    return bool(db.value("SELECT 1 FROM purged WHERE subject = ?", derived.subject(note)))


def _is_excluded(settings: Settings, history: Sequence[Revision]) -> bool:
    project = revisions.heads(history)[0].content.project
    return project is not None and projects.matches(settings.exclude, project.path)


@contextmanager
def _skipping(left_out: LeftOut, note: object) -> Iterator[None]:
    """One bad row keeps no other out."""
    try:
        yield
    except revisions.MALFORMED as error:
        reason = str(error) if isinstance(error, InvalidInputError) else f"It is malformed: {error}."
        left_out.refusals.append(f"A record of the note {ascii(note)[:40]} was left out. {reason}")
