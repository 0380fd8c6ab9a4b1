"""Taking in what travels between machines: revisions and feedback merge by union, and use by maximum.

Deletes travel as tombstones, like those of sessions.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from vibemem.base import times
from vibemem.base.errors import InvalidInputError
from vibemem.config import Settings
from vibemem.notes import derived, excluding, lineage, names, removal, revisions
from vibemem.notes.content import identifier, moment, number, typed
from vibemem.notes.models import VERDICTS, check_choice
from vibemem.notes.revisions import SOMEONE_ELSE, Revision
from vibemem.notes.sanitizer import Sanitizer, check_content
from vibemem.notes.sql import changes, records, rows
from vibemem.notes.sql.records import Row
from vibemem.store import tombstones
from vibemem.store.database import Database

_MAX_BODY_CHARACTERS = 1 << 20


@dataclass
class LeftOut:
    excluded: set[str] = field(default_factory=set)
    """The notes whose project an `exclude` rule covers."""
    refusals: list[str] = field(default_factory=list)
    """A sentence on each row that could not be taken."""
    waiting: set[str] = field(default_factory=set)
    """The notes that were taken, or changes to which were, and that wait for the user's approval."""


def merge(
    db: Database,
    settings: Settings,
    incoming: Mapping[str, Iterable[Sequence[Any]]],
    *,
    trusted: bool = True,
    salvaging: bool = False,
) -> LeftOut:
    """Take in rows, by table, and follow the tombstones. Every row is checked. It needs a transaction.

    `trusted` is for rows from the user's own machines. Other revisions are marked as foreign, and stay so wherever
    they are sent on to.
    `salvaging` is for rows that this machine had already, which no rule made since may turn away.
    """
    left_out, sanitizer = LeftOut(), Sanitizer(settings)
    removal.follow_tombstones(db)
    touched = set()
    for table, take in (("note_use", _take_use), ("note_feedback", _take_feedback)):
        for row in incoming.get(table, ()):
            with _skipping(left_out, row[1]):
                note = identifier(row[1])
                # Someone else's `stale` would take the user's note out of the briefing.
                is_meddling = take is _take_feedback and not trusted and lineage.is_users(revisions.of_note(db, note))
                if not (is_meddling or tombstones.is_purged(db, derived.subject(note))) and take(db, *row):
                    touched.add(note)
    for note, history in _by_note(left_out, incoming.get("note_revision", ())).items():
        was_known = rows.find(db, note)
        if tombstones.is_purged(db, derived.subject(note)):
            continue
        # The user's own move of a note into an excluded project is taken, so that the note is set aside here too.
        is_exempt = salvaging or (was_known and trusted)
        if not is_exempt and (excluding.is_aside(db, note) or excluding.covers(db, history)):
            left_out.excluded.add(note)
        elif _take_revisions(db, left_out, sanitizer.history(history), trusted, salvaging):
            touched.discard(note)
            _follow_foreign_delete(db, settings, note)
            derived.refresh(db, note)
            if (taken := rows.find(db, note)) and not taken.deleted:
                changes.record(db, note, "updated" if was_known else "added", None)
                if not trusted and (taken.awaits_approval or taken.proposals):
                    left_out.waiting.add(note)
    for note in touched:
        derived.refresh(db, note)
    return left_out


def withhold(db: Database, settings: Settings, action: tombstones.Action) -> bool:
    """Whether to pass over a delete or a restore in someone else's file.

    For the user's note it becomes a proposal, and for a note that is not here it waits until the note is.
    """
    history = revisions.of_note(db, note := action.subject.removeprefix("note:"))
    if not history:
        if action.deleted:
            records.keep_foreign_delete(db, note, action.clock, action.writer)
        else:
            records.take_foreign_delete(db, note, until=action.clock)
        return True
    if not lineage.is_users(history):
        return False
    deleted = bool((own := tombstones.latest(db, action.subject)) and own.deleted)
    verb = "deleted" if action.deleted else "restored"
    is_waiting = any(each.revision.action == verb for each in lineage.proposals(history, deleted=deleted))
    was_asked = any(it.proposed and it.action == verb and it.time >= min(action.clock, times.now()) for it in history)
    if bool(action.deleted) != deleted and not (is_waiting or was_asked or (own and own >= action)):
        shown = lineage.heads(history)[0]
        revisions.put(db, revisions.new(db, note, [shown.id], shown.content, SOMEONE_ELSE, verb, proposed=True))
        derived.refresh(db, note)
    return True


def _follow_foreign_delete(db: Database, settings: Settings, note: str) -> None:
    """Now that the note is here, it can be told whether it is the user's."""
    for clock, writer in records.take_foreign_delete(db, note):
        action = tombstones.Action(derived.subject(note), clock, writer, deleted=True, purge=False)
        if not withhold(db, settings, action):
            tombstones.apply(db, action)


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
    as_written = revisions.checksum(revision._replace(foreign=False).body) if revision.foreign else row.seal
    is_altered = row.parents != " ".join(revision.parents) or (revision.salt and as_written != row.digest)
    if is_altered or not revisions.is_intact(row):
        raise ValueError("it does not match its checksum")
    if revision.salt:
        identifier(revision.salt)
    # What this version does not understand is dropped, since it cannot be redacted.
    return revision if revision.body == row.body else revision._replace(salt="")


def _take_revisions(
    db: Database, left_out: LeftOut, history: Sequence[Revision], trusted: bool, salvaging: bool
) -> bool:
    stored = {revision.id: revision for revision in revisions.of_note(db, history[0].note)}
    taken = False
    for revision in history:
        known = stored.get(revision.id)
        if (revision := _kept_form(known, revision, trusted)) != known:
            with _skipping(left_out, revision.note):
                if not salvaging:
                    check_content(revision.content)
                revisions.put(db, revision)
                stored[revision.id], taken = revision, True
    return taken


def _kept_form(known: Revision | None, offered: Revision, trusted: bool) -> Revision:
    """A revision is the user's own once one of their machines has it as such."""
    offered = offered._replace(foreign=offered.foreign or not trusted)
    forms = [known, offered] if known else [offered]
    foreign = all(form.foreign for form in forms)
    # Only a salted body is proved by its digest. Any other could have been rewritten.
    reliable = (form._replace(foreign=foreign) for form in forms if foreign or form.salt or not form.foreign)
    return max(reliable, key=_fullness)


def _fullness(revision: Revision) -> tuple[bool, int, str]:
    """Machines may redact a revision differently. The form that has lost least is kept, whichever came first."""
    return bool(revision.salt), len(names.without_marks(revision.body)), revision.body


def _take_use(db: Database, id: Any, note: str, host: Any, recalls: Any, time: Any) -> bool:
    return records.merge_recalls(db, note, identifier(host), number(recalls), moment(time))


def _take_feedback(db: Database, id: Any, note: str, time: Any, revision: Any, verdict: Any) -> bool:
    check_choice("feedback", typed(verdict, str), VERDICTS)
    return records.add_feedback(db, identifier(id), note, moment(time), identifier(revision), verdict)


@contextmanager
def _skipping(left_out: LeftOut, note: object) -> Iterator[None]:
    """One bad row keeps no other out."""
    try:
        yield
    except revisions.MALFORMED as error:
        reason = str(error) if isinstance(error, InvalidInputError) else f"It is malformed: {error}."
        left_out.refusals.append(f"A record of the note {ascii(note)[:40]} was left out. {reason}")
