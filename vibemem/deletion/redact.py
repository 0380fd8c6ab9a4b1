"""Applying today's patterns to what is already stored."""

import logging
import time
from collections import Counter
from collections.abc import Iterator

from vibemem.agents.shell import require_person
from vibemem.base import audit_log
from vibemem.base.errors import ConfigError
from vibemem.base.progress import OnProgress, Progress
from vibemem.config import Settings
from vibemem.deletion.examples import Examples, new_marks
from vibemem.deletion.purge import copies_at_stake, erase_traces
from vibemem.deletion.reports import RedactReport
from vibemem.notes import maintenance as notes
from vibemem.notes.derived import subject
from vibemem.proposals.sql.erasure import forget_quotes, model_words
from vibemem.store import hosts, ledger, marking, marks, patterns
from vibemem.store.change import changing
from vibemem.store.copies import CopyWriter
from vibemem.store.database import Database
from vibemem.store.environments import Environments
from vibemem.store.locks import exclusive
from vibemem.store.rereading import pages_of, sample_of
from vibemem.store.rows import Draft, make_rows
from vibemem.store.traces import note_traces
from vibemem.store.versions import StoredCopy, copies_in
from vibemem.text.scrub import Scrubber
from vibemem.text.structured import scrubbed_json, strings_in

_log = logging.getLogger("vibemem")

_SAMPLE = 1000
_SUSPICIOUS = 250  # messages of the sample; a real secret is rarely in so many


def redact(db: Database, settings: Settings, dry_run: bool, progress: OnProgress | None) -> RedactReport:
    if not dry_run:
        require_person("redact for good")
    settings = patterns.patterns_in_force(db, settings)
    scrubber = Scrubber(settings.redact_patterns, settings.redact_personal)
    report, affected = _survey(db, scrubber, progress)
    _survey_notes(db, settings, report)
    if dry_run:
        report.consequences = copies_at_stake(db.path)
        return report
    # Even with nothing to change: a snapshot may hold text that a full reindex has since replaced.
    with ledger.recording(db):
        note_traces(db)
        patterns.set_reached(db, settings, 0)
    for done, copy in enumerate(affected, 1):
        _rewrite(db, scrubber, copy)
        if progress:
            progress(Progress("Redacting", done, len(affected)))
    with db.transaction():
        notes.redact(db, settings)
        patterns.set_applied(db, settings)
    report.unfinished = erase_traces(db, settings, consented=True)
    return report


def follow_patterns(db: Database, settings: Settings) -> None:
    """Apply what is new among the patterns, unasked. If it is cut short, the next call goes on from there."""
    scrubber = Scrubber(settings.redact_patterns, settings.redact_personal)
    with exclusive(db.path, "redact", wait=True):
        if not patterns.hashes_of(settings) <= patterns.applied(db):
            for pattern in patterns.not_agreed(db, settings):
                _refuse_if_sweeping(db, pattern)
            _rewrite_all(db, settings, scrubber)
            audit_log.redact(db.path, scrubber.field)
        with db.transaction():
            if any(notes.redactions(db, settings)):
                notes.redact(db, settings)
            if any(scrubber.message(text) != text for text in model_words(db)):
                forget_quotes(db)
                note_traces(db)
            patterns.set_applied(db, settings)
    for sentence in erase_traces(db, settings):
        _log.warning(sentence)


def was_cut_short(db: Database) -> bool:
    return bool(db.meta("redacting"))


def _refuse_if_sweeping(db: Database, pattern: str) -> None:
    """A slip in a pattern must not wipe out the archive, and the text must not be served as it is either."""
    with_it, without = Scrubber([pattern]), Scrubber()
    sample = sample_of(db, _SAMPLE)
    hit = sum(with_it.message(m.text) != without.message(m.text) for m in sample)
    if hit >= _SUSPICIOUS:
        raise ConfigError(
            f"The new redaction pattern {pattern!r} would erase text for good in {hit / len(sample):.0%} of the "
            "messages. Correct it in the config, or see what it finds and agree with `vibemem redact`."
        )


def _rewrite_all(db: Database, settings: Settings, scrubber: Scrubber) -> None:
    started = saved = time.monotonic()
    for copy in copies_in(db, after=patterns.reached(db, settings)):
        with db.snapshot():
            is_affected = any(_changes(db, scrubber, copy))
        if is_affected:
            _rewrite(db, scrubber, copy)
        if time.monotonic() > saved + 1:
            if saved == started:
                _log.warning("Applying new redaction patterns to what is stored.")
            with db.transaction():
                patterns.set_reached(db, settings, copy.key)
            saved = time.monotonic()


def _survey(db: Database, scrubber: Scrubber, progress: OnProgress | None) -> tuple[RedactReport, list[StoredCopy]]:
    """What would change, and in which copies. It keeps no writer waiting."""
    report, affected = RedactReport(), []
    examples = Examples()
    found: Counter[str] = Counter()
    copies = copies_in(db)
    for done, copy in enumerate(copies, 1):
        is_affected = False
        with db.snapshot():
            for in_message, old, new in _changes(db, scrubber, copy):
                report.messages += in_message
                found += examples.offer(copy.id, old, new)
                is_affected = True
        if is_affected:
            affected.append(copy)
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


def _changes(db: Database, scrubber: Scrubber, stored: StoredCopy) -> Iterator[tuple[bool, str, str]]:
    """For each: whether it is in a message rather than a title or a path, and the text before and after."""
    copy = CopyWriter(stored.session, stored.key)
    if not copy.writer(db):
        return
    for page in pages_of(db, copy.key):
        for message in page:
            if (clean := _scrubbed(scrubber, message)) != message:
                yield True, _all_text(message), _all_text(clean)
    facts = copy.facts(db)
    fields = dict(zip(facts.values(), facts.scrubbed(scrubber).values(), strict=True))
    for environment in Environments(db, copy.key).listed.values():
        fields |= zip(environment, environment.scrubbed(scrubber), strict=True)
    fields |= {mark.value: scrubber.field(mark.value) for mark in marks.stored(db, [stored.id])}
    yield from ((False, old, new or "") for old, new in fields.items() if old != new)


def _rewrite(db: Database, scrubber: Scrubber, stored: StoredCopy) -> None:
    copy = CopyWriter(stored.session, stored.key)
    with changing(db) as change:
        if not copy.writer(db):
            return
        copy.set_facts(change, copy.facts(db).scrubbed(scrubber))
        copy.scrub_environments(change, scrubber)
        marking.scrub(change, scrubber, stored.id)
        for page in pages_of(db, copy.key):
            affected = [message for message in page if _scrubbed(scrubber, message) != message]
            copy.put(change, make_rows(scrubber, affected))
        # Only its writer counts a copy's generations. The new one replaces the secret on other machines too.
        if copy.writer(db) == hosts.this_host(db):
            copy.advance(db)
        note_traces(db)  # another process may have erased those that were noted so far


def _scrubbed(scrubber: Scrubber, message: Draft) -> Draft:
    """Much cheaper than making a row, which few messages need."""
    return message._replace(
        text=scrubber.message(message.text),
        details=message.details and scrubbed_json(scrubber, message.details),
        tool=message.tool and scrubber.field(message.tool),
        touches=tuple((written, scrubber.field(path)) for written, path in message.touches),
    )


def _all_text(message: Draft) -> str:
    others = dict.fromkeys([*(path for _, path in message.touches), *strings_in(message.details)])
    return "\n".join([message.text, message.tool or "", *(text for text in others if text not in message.text)])
