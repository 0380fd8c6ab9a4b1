"""Taking in what other machines wrote.

A copy is stored whole, with its generation, in one transaction. What to take follows from comparing
generations alone, so a run that was cut short needs no record: the next takes what is missing.
"""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from itertools import chain

from vibemem import config
from vibemem.base.errors import StoreError
from vibemem.base.progress import OnProgress, Progress
from vibemem.config import Settings
from vibemem.ingest.indexer import reindex
from vibemem.store import hosts, ledger, marking, ownership, tombstones
from vibemem.store.change import Change, changing, filling
from vibemem.store.copies import CopyWriter
from vibemem.store.database import Database, explained
from vibemem.store.locks import exclusive
from vibemem.store.marks import Mark, is_news
from vibemem.store.removal import lift_purges, purge_sessions
from vibemem.store.rows import Row
from vibemem.store.sessions import is_stored
from vibemem.sync.archives import Archive
from vibemem.sync.checks import NOTE_PREFIX
from vibemem.sync.clones import protect_own_copies, unfamiliar_copies
from vibemem.sync.notes import NoteMerge
from vibemem.sync.outcome import Outcome
from vibemem.sync.planning import IncomingCopy, Plan, is_barred, make_plan, rows_in
from vibemem.sync.preparing import MessageBatch, prepared
from vibemem.sync.reports import MergeReport
from vibemem.sync.sql import queries
from vibemem.sync.tables import CONFIRMED_PURGES, HOSTS, MARKS, TOMBSTONES, Record
from vibemem.text.phrases import counted, size
from vibemem.text.scrub import Scrubber

_TRANSACTION_BYTES = 24 << 20


class _RollBack(Exception):
    """Rolls a dry run back."""


class Merge:
    """If a purge is applied, the caller erases the traces.

    `subjects` limits the purges that are reported or applied. `own` says that the files are the user's.
    """

    def __init__(
        self,
        db: Database,
        settings: Settings,
        dry_run: bool = False,
        apply_purges: bool = False,
        progress: OnProgress | None = None,
        subjects: set[str] | None = None,
        own: bool = False,
    ) -> None:
        self.report = MergeReport(dry_run=dry_run)
        self.db = db
        self.settings = settings
        self._apply_purges = apply_purges
        self.progress = progress
        self._subjects, self.own = subjects, own
        self._outcome = Outcome(db)
        self._notes = NoteMerge(db, settings, subjects, own)
        self._confirmed: set[Record] = set()
        self._claimed: set[str] = set()
        """The machines that turn out to be the user's."""
        self._unclaimed: set[str] = set()
        """The sessions that would be the user's if the files were."""
        self._done = 0

    @cached_property
    def _scrubber(self) -> Scrubber:
        return Scrubber(self.settings.redact_patterns, self.settings.redact_personal)

    def take(self, archives: Sequence[Archive], wait: bool = True) -> None:
        """After a BadFileError it may be called again without that file. `wait` is for a reindex that is running."""
        db = self.db
        self._confirmed = rows_in(archives, CONFIRMED_PURGES)
        plan = make_plan(db, archives, self.progress)
        marks = sorted(map(Mark._make, rows_in(archives, MARKS)))
        self._weigh_machines(archives)
        if self.report.dry_run:
            self._dry_run(plan, marks)
            return
        has_own = hosts.this_host(db, self.settings.host) in {incoming.header.writer for incoming in plan.copies}
        with ExitStack() as locks:
            # A reindex that is under way would go on withholding what is lifted, and then call its source read.
            if plan.lifted or has_own or unfamiliar_copies(db, self.settings.host, archives):
                reindex(db, self.settings, full=False, wait=wait, progress=self.progress)
                locks.enter_context(exclusive(db.path, "reindex", wait))
                protection = protect_own_copies(db, self.settings.host, archives)
                self.report.warnings += protection.warnings
                plan = make_plan(db, archives, self.progress, protection.promoted)
            if plan.rows or plan.notes or plan.copies or self._claimed or self._due_purges():
                self._store(plan)
        if queries.has_tombstones(db):
            ledger.save(db)  # even if nothing was new, since the last run may have been killed just before this
        if plan.lifted:
            reindex(db, self.settings, full=False, wait=wait, progress=self.progress)
        if news := self._news_among(marks):
            with changing(db) as change:
                self._take_marks(change, news)
        self._conclude(plan)

    def _weigh_machines(self, archives: Sequence[Archive]) -> None:
        """A file speaks for all the machines in it, but for those that were strangers to its writer."""
        labels, copies = rows_in(archives, HOSTS), [id for archive in archives for id in archive.catalog.copies]
        unlabelled = {id.writer for id in copies} - {id for id, *_ in labels}
        news = (unlabelled | {id for id, *_, own in labels if own}) - ownership.own_machines(self.db)
        if self.own:
            self._claimed = news
        else:
            self._unclaimed = {id.session for id in copies if id.writer in news}

    def _store(self, plan: Plan) -> None:
        """Deletes commit with the first sessions, so a small import is one transaction."""
        db = self.db
        if plan.size > _TRANSACTION_BYTES and plan.size > (free := shutil.disk_usage(db.path.parent).free):
            raise StoreError(f"Merging needs about {size(plan.size)} beside {db.path}, and {size(free)} is free.")
        self._done = 0
        with closing(prepared(plan, _TRANSACTION_BYTES, self.settings, self._scrubber)) as batches:
            first = _next_transaction(batches)
            with changing(db) as change:
                self._take_rows(change, plan)
                purged = self._take_purges(change)
                self._take_batches(change, plan, first or iter(()))
            self.report.purged += purged
            try:
                with explained(db.path), filling(db):
                    if plan.rows:
                        ledger.save(db)
                    while group := _next_transaction(batches):
                        with changing(db) as change:
                            self._take_batches(change, plan, group)
            except StoreError as error:
                raise type(error)(
                    f"Only some sessions were merged, each whole; the next run does the rest. {error}"
                ) from error

    def _dry_run(self, plan: Plan, marks: list[Mark]) -> None:
        """Do all but store the text, count, and roll back."""
        with suppress(_RollBack), changing(self.db) as change:
            self._take_rows(change, plan)
            erased = self._with_text(_sessions(self._due_purges()))
            for incoming in plan.copies:
                if writer := self._begin_copy(change, incoming):
                    writer.pretend_count(self.db, incoming.header.messages)
            change.disordered.clear()
            change.settle()
            self._take_marks(change, self._news_among(marks))
            self._conclude(plan)
            self.report.purged = erased
            self.report.purges = [id for id in self.report.purges if id not in erased]
            raise _RollBack

    def _take_rows(self, change: Change, plan: Plan) -> None:
        hosts.register(self.db, self.settings.host)
        rows = {id: row for id, row in plan.rows.items() if not self._notes.withholds(id, row, self._apply_purges)}
        actions = [tombstones.Action(*row) for id, row in rows.items() if id.table is TOMBSTONES]
        for action in actions:
            self._outcome.expect_action(action)
        self._notes.expect(plan, actions)
        for id, row in rows.items():
            if id.table.take:
                id.table.take(change, self._scrubber, row)
        ownership.meet(self.db, {incoming.header.writer for incoming in plan.copies})
        if self._claimed:
            foreign = ownership.foreign_sessions(self.db)
            ownership.claim(self.db, self._claimed)
            self._outcome.note_claimed(foreign - ownership.foreign_sessions(self.db))
        lift_purges(self.db, plan.lifted)
        self._notes.take(plan, self._due_purges())

    def _news_among(self, marks: list[Mark]) -> list[Mark]:
        """Only a session that is stored, and that `exclude` does not cover, takes any."""
        markable = queries.not_excluded(self.db) if marks else set()
        return [mark for mark in marks if mark.session in markable and is_news(self.db, mark)]

    def _take_marks(self, change: Change, marks: list[Mark]) -> None:
        config.check_current(self.settings)
        refused = {mark for mark in marks if not (self.own or marking.may_come_from_anyone(self.db, mark))}
        self.report.marked += len(marking.take(change, self._scrubber, (it for it in marks if it not in refused)))
        if sessions := {mark.session for mark in refused}:
            left_out = f"Titles, stars or tags for {counted(len(sessions), 'session')} were left out."
            self.report.warnings.append(f"{left_out} If the file is your own, import it with --own.")

    def _take_purges(self, change: Change) -> list[str]:
        """Returns those that had text here. The others are barred all the same."""
        subjects = _sessions(self._due_purges())
        erased = self._with_text(subjects)
        if subjects:
            purge_sessions(change, subjects)
        return erased

    def _take_batches(self, change: Change, plan: Plan, batches: Iterator[MessageBatch[Row]]) -> None:
        config.check_current(self.settings)
        current, writer, total = None, None, plan.size
        for batch in batches:
            incoming = plan.copies[batch.copy]
            if incoming is not current:
                current, writer = incoming, self._begin_copy(change, incoming)
            if writer:
                writer.put(change, batch.messages)
                writer.put_requests(change, batch.requests)
                if batch.last:
                    writer.finish(change, keep="none")
            self._done += incoming.size * len(batch.messages) // max(1, incoming.header.messages - incoming.start)
            if self.progress:
                self.progress(Progress("Merging", self._done, total))

    def _begin_copy(self, change: Change, incoming: IncomingCopy) -> CopyWriter | None:
        """None if, since the plan was made, another process has taken the copy or barred the session."""
        db, header = self.db, incoming.header
        writer = CopyWriter.find(db, header.session, header.writer)
        if is_barred(db, incoming) or (writer and writer.generation(db) >= header.generation):
            return None
        if incoming.adds_to and not (writer and writer.generation(db) == incoming.adds_to.generation):
            return None
        self._outcome.expect_copy(header)
        if not writer:
            writer = CopyWriter.create(change, header.session, header.writer, header.host, header.stamped)
        elif not incoming.adds_to:
            writer.start_over()
        writer.adopt(change, header.generation, header.host, header.stamped)
        writer.set_facts(change, header.facts.scrubbed(self._scrubber))
        return writer

    def _conclude(self, plan: Plan) -> None:
        self._outcome.count_into(self.report)
        self._notes.count_into(self.report)
        self.report.excluded = len(plan.excluded)
        if self._unclaimed:
            self.report.foreign = len(self._unclaimed & ownership.foreign_sessions(self.db))
        self.report.purges = self._with_text(_sessions(queries.purged_elsewhere(self.db, self._subjects)))

    def _due_purges(self) -> list[str]:
        """The subjects that were purged elsewhere and are to be erased here."""
        standing = queries.purged_elsewhere(self.db, self._subjects)
        return [each for each, clock in standing.items() if self._apply_purges or (each, clock) in self._confirmed]

    def _with_text(self, sessions: list[str]) -> list[str]:
        """Those of the sessions and their sub-agents that are stored."""
        return [id for id in tombstones.with_descendants(self.db, sessions) if is_stored(self.db, id)]


def _sessions(subjects: Iterable[str]) -> list[str]:
    return [subject for subject in subjects if not subject.startswith(NOTE_PREFIX)]


def _next_transaction(batches: Iterator[MessageBatch[Row]]) -> Iterator[MessageBatch[Row]] | None:
    """Whole copies. All but the rest of the last is ready, so the write lock is seldom held while waiting."""
    ready, weight = [], 0
    for batch in batches:
        ready.append(batch)
        if (weight := weight + batch.size) >= _TRANSACTION_BYTES:
            break
    if not ready:
        return None
    return chain(ready, () if ready[-1].last else _rest_of_copy(batches))


def _rest_of_copy(batches: Iterator[MessageBatch[Row]]) -> Iterator[MessageBatch[Row]]:
    for batch in batches:
        yield batch
        if batch.last:
            return
