"""Checks of a database whose pages and text are sound."""

from collections.abc import Iterator

from vibemem.backup import snapshots
from vibemem.backup.integrity import damage_to_index
from vibemem.base import paths
from vibemem.config import Settings
from vibemem.deletion.deleting import preview
from vibemem.deletion.redact import was_cut_short
from vibemem.deletion.rules import follow_exclusions
from vibemem.health import sql
from vibemem.health.checks import REPAIR
from vibemem.health.findings import Finding
from vibemem.notes.derived import subject
from vibemem.store.database import Database
from vibemem.store.ledger import missed
from vibemem.store.traces import has_traces, spared_files
from vibemem.text import phrases
from vibemem.text.phrases import counted, counted_each

_WORTH_RECLAIMING_BYTES = 50_000_000


def size(db: Database, settings: Settings) -> Iterator[Finding]:
    total, free = (db.pragma(pages) * db.pragma("page_size") for pages in ("page_count", "freelist_count"))
    sessions, messages, notes = sql.totals(db)
    contents = f"{counted(sessions, 'session')}, {counted(messages, 'message')}"
    if notes:
        contents += f", {counted(notes, 'note')}"
    yield Finding("database", "ok", f"{db.path} is sound: {contents}.")
    summary = f"{phrases.size(total)}, of which {phrases.size(free)} can be reclaimed."
    if free > max(_WORTH_RECLAIMING_BYTES, total // 4):
        yield Finding("size", "warning", summary, "`vibemem doctor --repair` gives the space back.")
    else:
        yield Finding("size", "ok", summary)


def index(db: Database, settings: Settings) -> Iterator[Finding]:
    if faults := damage_to_index(db):
        yield Finding("index", "error", "The full-text index is damaged. The stored text is not.", REPAIR, faults)
    else:
        yield Finding("index", "ok", "The full-text index covers exactly what is stored.")


def completeness(db: Database, settings: Settings) -> Iterator[Finding]:
    for age, snapshot in enumerate(paths.snapshots(db.path)):
        try:
            if lost := snapshots.lost(db, snapshot, settings):
                summary = f"{snapshot} holds text of {snapshots.in_words(lost)} that the database has lost."
                remedy = f"{REPAIR} If you meant to start afresh, remove {snapshot.parent} instead."
                yield Finding("completeness", "error", summary, remedy, lost)
            is_damaged = not lost and age > 0 and not snapshots.is_sound(snapshot)
        except snapshots.UnreadableError:
            is_damaged = True
        if is_damaged:
            summary = f"{snapshot} cannot be read in full. It is kept, since it may hold what the database lacks."
            remedy = "`vibemem doctor --repair` takes what can be read from it. Remove it once you miss nothing."
            yield Finding("completeness", "warning", summary, remedy)


def deletions(db: Database, settings: Settings) -> Iterator[Finding]:
    if has_traces(db):
        summary = "A purge or redaction has not finished, so traces of the text may be left."
        yield Finding("deletions", "error", summary, REPAIR)
    if was_cut_short(db):
        yield Finding("deletions", "error", "A redaction did not reach every session.", "Run `vibemem redact` again.")
    for path in spared_files(db):
        summary = f"The damaged {path} may hold text that was purged or redacted since."
        yield Finding("deletions", "warning", summary, "Remove it once you miss nothing.")
    if behind := missed(db):
        summary = f"The database lacks {counted(len(behind), 'delete or restore', 'deletes and restores')} made here."
        remedy = f"{REPAIR} If you meant to start afresh, remove {paths.ledger(db.path)} instead."
        yield Finding("deletions", "error", summary, remedy, behind)


def exclusions(db: Database, settings: Settings) -> Iterator[Finding]:
    follow_exclusions(db, settings)
    covered = preview(db, (), {}, covered=True, purge=True)
    if stored := counted_each({"stored session": len(covered.sessions), "note": len(covered.notes)}):
        ids = [*(each.session for each in covered.sessions), *map(subject, covered.notes)]
        remedy = "To erase what is already stored: vibemem delete --purge --covered-by-exclude"
        yield Finding("exclusions", "warning", f"An `exclude` rule covers {stored}.", remedy, ids)
