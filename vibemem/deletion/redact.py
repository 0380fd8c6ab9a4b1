"""Applying today's patterns to what is already stored."""

from collections import Counter
from collections.abc import Iterator

from vibemem.config import Settings
from vibemem.deletion import ledger
from vibemem.deletion.examples import Examples, new_marks
from vibemem.deletion.purge import copies_at_stake, erase_traces
from vibemem.deletion.reports import RedactReport
from vibemem.deletion.traces import note_traces
from vibemem.notes import upkeep as notes
from vibemem.notes.derived import subject
from vibemem.progress import OnProgress, Progress
from vibemem.store import hosts
from vibemem.store.change import changing
from vibemem.store.copies import CopyWriter
from vibemem.store.database import Database
from vibemem.store.rereading import pages_of
from vibemem.store.rows import Draft, make_rows
from vibemem.text.scrub import Scrubber


def redact(db: Database, settings: Settings, dry_run: bool, progress: OnProgress | None) -> RedactReport:
    scrubber = Scrubber(settings.redact_patterns, settings.redact_personal)
    report, affected = _survey(db, scrubber, progress)
    _survey_notes(db, settings, report)
    if dry_run:
        report.consequences = copies_at_stake(db.path)
        return report
    # Even with nothing to change: a snapshot may hold text that a full reindex has since replaced.
    with ledger.recording(db):
        note_traces(db)
        db.set_meta("redacting", True)
    for done, (session, key) in enumerate(affected, 1):
        _rewrite(db, scrubber, CopyWriter(session, key))
        if progress:
            progress(Progress("Redacting", done, len(affected)))
    with db.transaction():
        notes.redact(db, settings)
        db.set_meta("redacting", False)
    report.unfinished = erase_traces(db, settings)
    return report


def was_cut_short(db: Database) -> bool:
    """Only `redact` finishes its own rewriting, since the patterns may have changed since the consent was given."""
    return bool(db.meta("redacting"))


def _survey(
    db: Database, scrubber: Scrubber, progress: OnProgress | None
) -> tuple[RedactReport, list[tuple[int, int]]]:
    """What would change, and the session and key of each copy concerned. It keeps no writer waiting."""
    report, affected = RedactReport(), []
    examples = Examples()
    found: Counter[str] = Counter()
    copies = db.rows("SELECT id, session, copy.key FROM copy JOIN session ON session.key = session ORDER BY copy.key")
    for done, (id, session, key) in enumerate(copies, 1):
        is_affected = False
        with db.snapshot():
            for in_message, old, new in _changes(db, scrubber, CopyWriter(session, key)):
                report.messages += in_message
                found += examples.offer(id, old, new)
                is_affected = True
        if is_affected:
            affected.append((session, key))
        if progress:
            progress(Progress("Looking for secrets", done, len(copies)))
    report.sessions, report.found = list(examples.by_id), dict(found.most_common())
    report.examples = examples.chosen()
    return report, affected


def _survey_notes(db: Database, settings: Settings, report: RedactReport) -> None:
    """A secret that several revisions of a note repeat counts once."""
    marks: dict[str, Counter[str]] = {}
    examples = Examples()
    with db.snapshot():
        for old, new in notes.redactions(db, settings):
            marks[new.note] = marks.get(new.note, Counter()) | new_marks(old.body, new.body)
            examples.offer(subject(new.note), old.content.text, new.content.text)
    report.notes = list(marks)
    report.found = dict(sum(marks.values(), Counter(report.found)).most_common())
    report.examples += examples.chosen()


def _changes(db: Database, scrubber: Scrubber, copy: CopyWriter) -> Iterator[tuple[bool, str, str]]:
    """For each: whether it is in a message rather than a title or a path, and the text before and after."""
    if not _exists(db, copy):
        return
    for page in pages_of(db, copy.key):
        for message in page:
            if (clean := _scrubbed(scrubber, message)) != message:
                yield True, _all_text(message), _all_text(clean)
    facts = copy.facts(db)
    for old, new in zip(facts.values(), facts.scrubbed(scrubber).values(), strict=True):
        if old != new:
            yield False, old, new or ""


def _rewrite(db: Database, scrubber: Scrubber, copy: CopyWriter) -> None:
    with changing(db) as change:
        if not _exists(db, copy):
            return
        copy.set_facts(change, copy.facts(db).scrubbed(scrubber))
        for page in pages_of(db, copy.key):
            affected = [message for message in page if _scrubbed(scrubber, message) != message]
            copy.put(change, make_rows(scrubber, affected))
        # Only its writer counts a copy's generations. The new one replaces the secret on other machines too.
        if db.value("SELECT writer FROM copy WHERE key = ?", copy.key) == hosts.this_host(db):
            copy.advance(db)
        note_traces(db)  # another process may have erased those that were noted so far


def _scrubbed(scrubber: Scrubber, message: Draft) -> Draft:
    """Much cheaper than making a row, which few messages need."""
    return message._replace(
        text=scrubber.message(message.kind, message.text),
        tool=message.tool and scrubber.field(message.tool),
        touches=tuple((written, scrubber.field(path)) for written, path in message.touches),
    )


def _all_text(message: Draft) -> str:
    return "\n".join(
        [message.text, message.tool or "", *(path for _, path in message.touches if path not in message.text)]
    )


def _exists(db: Database, copy: CopyWriter) -> bool:
    return bool(db.value("SELECT 1 FROM copy WHERE key = ?", copy.key))
