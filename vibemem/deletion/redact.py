"""Applying today's patterns to what is already stored."""

import re
from collections import Counter
from collections.abc import Iterator

from vibemem.config import Settings
from vibemem.deletion import ledger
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
from vibemem.text.clean import one_line
from vibemem.text.scrub import Scrubber

_MARK = re.compile(r"\[redacted:([a-z0-9-]+)\]")
_EXAMPLES = 10
_AROUND = 30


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
    examples: dict[str, str] = {}
    found: Counter[str] = Counter()
    copies = db.rows("SELECT id, session, copy.key FROM copy JOIN session ON session.key = session ORDER BY copy.key")
    for done, (id, session, key) in enumerate(copies, 1):
        with db.snapshot():
            changes = list(_changes(db, scrubber, CopyWriter(session, key)))
        for in_message, marks, example in changes:
            report.messages += in_message
            found += marks
            examples.setdefault(id, example)
        if changes:
            affected.append((session, key))
        if progress:
            progress(Progress("Looking for secrets", done, len(copies)))
    report.sessions, report.found = list(examples), dict(found.most_common())
    report.examples = list(examples.items())[:_EXAMPLES]
    return report, affected


def _survey_notes(db: Database, settings: Settings, report: RedactReport) -> None:
    """A secret that several revisions of a note repeat counts once."""
    marks: dict[str, Counter[str]] = {}
    examples: dict[str, str] = {}
    with db.snapshot():
        for old, new in notes.redactions(db, settings):
            marks[new.note] = marks.get(new.note, Counter()) | _difference(old.body, new.body)[0]
            examples.setdefault(subject(new.note), _difference(old.content.text, new.content.text)[1])
    report.notes = list(marks)
    report.found = dict(sum(marks.values(), Counter(report.found)).most_common())
    report.examples += list(examples.items())[:_EXAMPLES]


def _changes(db: Database, scrubber: Scrubber, copy: CopyWriter) -> Iterator[tuple[bool, Counter[str], str]]:
    """For each: whether it is in a message rather than a title or a path, the new marks, and an excerpt."""
    if not _exists(db, copy):
        return
    for page in pages_of(db, copy.key):
        for message in page:
            if (clean := _scrubbed(scrubber, message)) != message:
                yield True, *_difference(_all_text(message), _all_text(clean))
    facts = copy.facts(db)
    for old, new in zip(facts.values(), facts.scrubbed(scrubber).values(), strict=True):
        if old != new:
            yield False, *_difference(old, new or "")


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


def _difference(old: str, new: str) -> tuple[Counter[str], str]:
    first = next((mark for mark in _MARK.finditer(new) if old[mark.start() : mark.end()] != mark[0]), None)
    start, end = first.span() if first else (0, 0)
    excerpt = one_line(new[max(0, start - _AROUND) : end + _AROUND])
    return Counter(_MARK.findall(new)) - Counter(_MARK.findall(old)), excerpt


def _exists(db: Database, copy: CopyWriter) -> bool:
    return bool(db.value("SELECT 1 FROM copy WHERE key = ?", copy.key))
