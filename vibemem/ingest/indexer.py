"""Bringing the index up to date."""

import os

import apsw

from vibemem import places
from vibemem.config import Settings
from vibemem.errors import BusyError
from vibemem.ingest.report import IndexReport
from vibemem.ingest.survey import survey
from vibemem.progress import OnProgress
from vibemem.store import hosts
from vibemem.store.database import Database, exclusive, schema_version


def reindex(db: Database, settings: Settings, full: bool, wait: bool, progress: OnProgress | None) -> IndexReport:
    report = IndexReport()
    try:
        with exclusive(db.file, "reindex", wait):
            _catch_up(db, settings, report, full, wait, progress)
            os.utime(places.lock(db.file, "reindex"))
    except (BusyError, apsw.BusyError):
        if wait:
            raise
        report.busy = True
    present = "SELECT count(*) FROM copy JOIN source ON source.key = copy.source WHERE messages AND NOT gone"
    report.skipped = max(0, db.value(present) - report.indexed)
    return report


def _catch_up(
    db: Database, settings: Settings, report: IndexReport, full: bool, wait: bool, progress: OnProgress | None
) -> None:
    """A run that finds nothing new writes nothing, and imports neither a parser nor the redactor."""
    name = settings.host
    if not hosts.is_registered(db, name):
        with db.transaction(wait):
            schema_version(db)
            hosts.register(db, name)
    found = survey(db, settings, full, retry=wait)
    for problem in found.problems:
        report.note(problem)
    if found.pending:
        from vibemem.ingest.reading import Run
        from vibemem.ingest.writer import store_pending
        from vibemem.text.scrub import Scrubber

        run = Run(db.meta("host"), Scrubber(settings.redact_patterns, settings.redact_personal), report)
        try:
            store_pending(db, settings, run, found.pending, wait, progress)
        finally:
            report.indexed, report.excluded = len(run.indexed), len(run.withheld)
    if found.gone or found.meta:
        with db.transaction(wait):
            db.executemany("UPDATE source SET gone = 1 WHERE provider = ? AND name = ?", found.gone)
            for entry, value in found.meta.items():
                db.set_meta(entry, value)
