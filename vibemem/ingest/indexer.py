"""Bringing the index up to date."""

import os
import time
from collections.abc import Callable, Iterable

import apsw

from vibemem.base import paths
from vibemem.base.errors import BusyError
from vibemem.base.progress import OnProgress, Progress
from vibemem.base.session import DOCUMENT, is_document
from vibemem.config import Settings
from vibemem.ingest.precedence import giving_way, going_first
from vibemem.ingest.project_files import project_files
from vibemem.ingest.report import IndexReport
from vibemem.ingest.scan import Pending, scan
from vibemem.store import hosts, sources, tombstones
from vibemem.store.change import changing
from vibemem.store.database import Database
from vibemem.store.duplicates import deleted_duplicates
from vibemem.store.folding import fold
from vibemem.store.locks import exclusive
from vibemem.store.schema import schema_version
from vibemem.text.scrub import Scrubber


def reindex(db: Database, settings: Settings, full: bool, wait: bool, progress: OnProgress | None) -> IndexReport:
    report = IndexReport()

    def work(progress: OnProgress | None) -> None:
        with exclusive(db.path, "reindex", wait):
            _catch_up(db, settings, report, full, wait, progress)
            os.utime(paths.lock(db.path, "reindex"))

    try:
        if full:  # it would have to start from the beginning again
            work(progress)
        else:
            giving_way(db, progress, work)
    except (BusyError, apsw.BusyError):
        if wait:
            raise
        report.busy = True
    report.skipped = max(0, sources.count_sessions(db) - report.indexed)
    return report


def read_ahead(
    db: Database, settings: Settings, choose: Callable[[list[Pending]], Iterable[list[Pending]]], deadline: float
) -> None:
    """Store just what `choose` picks, ahead of any reindex under way. Raises TimeoutError at the deadline."""

    def check_time(progress: Progress) -> None:
        if progress.done < progress.total and time.monotonic() > deadline:
            raise TimeoutError

    def work() -> None:
        _register(db, settings, wait=False)
        for chosen in choose(scan(db, settings, full=False, retry=False).pending):
            _store(db, settings, chosen, IndexReport(), False, check_time)

    going_first(db, deadline, work)


def store_imported(db: Database, settings: Settings, pending: list[Pending]) -> IndexReport:
    """Store sources that no scan finds, and that so count as gone. The caller holds the `reindex` lock."""
    _register(db, settings, wait=True)
    _store(db, settings, pending, report := IndexReport(), True, None)
    with db.transaction():
        sources.mark_gone(db, [(each.provider.name, each.name) for each in pending])
    return report


def _catch_up(
    db: Database, settings: Settings, report: IndexReport, full: bool, wait: bool, progress: OnProgress | None
) -> None:
    """A run that finds nothing new writes nothing."""
    _register(db, settings, wait)
    found = scan(db, settings, full, retry=wait)
    for problem in found.problems:
        report.note(problem)
    if found.pending:
        known = project_files(db, settings)
        _store(db, settings, found.pending, report, wait, progress)
        if (files := project_files(db, settings)) != known:  # the new sessions have shown further projects
            further = [it for it in scan(db, settings, full=False, retry=False).pending if it.provider.name in files]
            _store(db, settings, further, report, wait, progress)
    if names := [name for provider, name in found.gone if provider == DOCUMENT]:
        from vibemem.store import documents  # noqa: PLC0415 - most people name no folder

        with changing(db, wait) as change:
            documents.remove(change, names)
        report.documents += len(names)
    if found.gone or found.meta:
        with db.transaction(wait):
            sources.mark_gone(db, found.gone)
            for entry, value in found.meta.items():
                db.set_meta(entry, value)
    fold(db, settings, wait)


def _register(db: Database, settings: Settings, wait: bool) -> None:
    name = settings.host
    if not hosts.is_registered(db, name):
        with db.transaction(wait):
            schema_version(db)
            hosts.register(db, name)


def _store(
    db: Database,
    settings: Settings,
    pending: list[Pending],
    report: IndexReport,
    wait: bool,
    progress: OnProgress | None,
) -> None:
    # Most runs find nothing to store, and loading these would be a sixth of their time.
    from vibemem.ingest.source_writer import IndexRun  # noqa: PLC0415
    from vibemem.ingest.writer import store_pending  # noqa: PLC0415

    run = IndexRun(db.meta("host"), Scrubber(settings.redact_patterns, settings.redact_personal), report)
    try:
        store_pending(db, settings, run, _without_deleted_copies(db, pending), wait, progress)
    finally:
        documents = sum(map(is_document, run.indexed))
        report.documents += documents
        report.indexed += len(run.indexed) - documents
        report.excluded += len(run.withheld)


def _without_deleted_copies(db: Database, pending: list[Pending]) -> list[Pending]:
    """Leave out the conflict copies that the user has deleted as sessions, or their turns would come back."""
    if not (keys := sources.giving(db, tombstones.with_descendants(db, deleted_duplicates(db)))):
        return pending
    barred = {each.path for each in sources.locations(db) if each.key in keys}
    kept = []
    for item in pending:
        if item.source.paths[-1] not in barred:
            copies = tuple(copy for copy in item.source.copies if copy.paths[-1] not in barred)
            kept.append(item._replace(source=item.source._replace(copies=copies)))
    return kept
