"""Storing the batches of one source. Rows and the checkpoint that follows them commit together."""

from dataclasses import replace
from typing import NamedTuple

import orjson

from vibemem.agents.shell import is_model_folder
from vibemem.base import times
from vibemem.ingest.batches import Batch, Part
from vibemem.ingest.report import IndexReport, Problem
from vibemem.ingest.scan import Pending
from vibemem.store import exclusions, expiry, recovered, sources, tombstones
from vibemem.store.change import Change
from vibemem.store.copies import CopyWriter
from vibemem.store.database import Database
from vibemem.store.environments import Environment, Environments
from vibemem.store.facts import PROMPTS_ONLY, Facts
from vibemem.store.leftovers import Keep
from vibemem.text.clean import one_line
from vibemem.text.scrub import Scrubber
from vibemem_providers.values import as_time


class IndexRun:
    """What the writers of one reindex share."""

    def __init__(self, host: str, scrubber: Scrubber, report: IndexReport) -> None:
        self.host, self.scrubber, self.report = host, scrubber, report
        self.indexed: set[str] = set()
        self.withheld: set[str] = set()


class _Rewrite(NamedTuple):
    """The terms on which a copy is read again. They are saved while it is under way, since it changes what they were
    worked out from, and one that is cut short starts over."""

    keep: Keep
    earlier: int
    """How many messages the copy had."""
    stamp: str


class SourceWriter:
    def __init__(self, run: IndexRun, pending: Pending, resumes: bool) -> None:
        self._run = run
        self._pending = pending
        self._from_start = not resumes
        self._source = 0
        self._replaces_earlier = False
        self._withheld: set[str] = set()
        self._copies: dict[str, CopyWriter] = {}
        self._resumed_in: dict[int, Environment] = {}
        """By copy, what held where this read began. The adapter does not tell it again."""
        self._environments: dict[int, Environment] = {}
        self._rewrites: dict[int, _Rewrite] = {}
        self._problems: dict[tuple[str, str], Problem] = {}
        self._said_something = False

    def store(self, change: Change, batch: Batch) -> None:
        db = change.db
        if not self._source:
            self._from_start |= batch.restart
            self._begin(db)
        for part in batch.parts:
            self._store_part(change, part)
        self._said_something |= batch.blank or any(part.rows for part in batch.parts)
        for problem in batch.problems.values():
            self._note(db, problem)
        for copy in self._copies.values():
            recovered.give_way(change, copy, is_whole=batch.last and not batch.failed)
        if batch.last:
            self._end(change, batch.failed)
        for copy in self._copies.values():
            copy.advance(db)
        self._save_progress(db, batch)

    def _save_progress(self, db: Database, batch: Batch) -> None:
        if self._replaces_earlier and (batch.failed or not batch.last):
            # No checkpoint: the order that a rewrite is building is lost with the process.
            for copy, rewrite in self._rewrites.items():
                db.set_meta(f"rewrite:{copy}", orjson.dumps(tuple(rewrite)))
        elif batch.checkpoint:
            sources.set_checkpoint(db, self._source, batch.checkpoint, batch.done)
            for writer in self._copies.values():
                if writer.writer(db):  # it may have been purged meanwhile
                    Environments(db, writer.key).set_latest(self._environments[writer.key])
        elif any(part.rewind for part in batch.parts):
            # Met again, a rewind would also take back what was said after it.
            sources.set_checkpoint(db, self._source, None)

    def _begin(self, db: Database) -> None:
        provider, source, *_ = self._pending
        where = provider.name, self._pending.name, source.root, source.paths[-1]
        self._source = sources.begin(db, *where, provider.version, self._from_start)
        self._replaces_earlier = self._from_start and sources.holds_messages(db, self._source)
        self._withheld = sources.withheld(db, self._source)

    def _store_part(self, change: Change, part: Part) -> None:
        db, run = change.db, self._run
        part.facts.parser = self._pending.provider.version
        found = CopyWriter.find(db, part.session, run.host)
        before = found.facts(db) if found else Facts()
        facts = before.merged(part.facts)
        if is_model_folder(facts.cwd):
            self._withhold(db, part.session, count=False)
            return
        if _is_excluded(db, part.session, facts):
            exclusions.leave_out(db, part.session)
            change.touch_children(part.session)
            change.touched.update([found.session] if found else [])
            self._withhold(db, part.session)
            return
        if part.session in self._withheld or tombstones.is_purged(db, part.session, facts.parent):
            expiry.notice_turn(db, part.session, facts.updated)
            self._withhold(db, part.session)
            return
        if found and before.fidelity == PROMPTS_ONLY:
            if not part.rows:  # they are all that there is until the transcript says something
                found.set_facts(change, replace(facts, fidelity=PROMPTS_ONLY))
                found.advance(db)
                return
            recovered.hand_over(change, found, run.host)
            facts = (before := found.facts(db)).merged(part.facts)
        if part.session not in self._copies and (facts.fidelity or 0) < (before.fidelity or 0):
            self._said_something = True
            self._withhold(db, part.session, count=False)
            return
        copy = self._copies.get(part.session)
        if copy is None or found is None or copy.key != found.key:
            copy = found or CopyWriter.create(change, part.session, run.host, run.host, times.now())
            self._copies[part.session] = copy
            if found:
                self._take_up(db, copy, richer=(facts.fidelity or 0) > (before.fidelity or 0))
            copy.set_source(db, self._source)
        copy.set_facts(change, facts)
        self._complete_environments(db, copy, part)
        copy.put_requests(change, list(part.requests.values()))
        if (rewrite := self._rewrites.get(copy.key)) and rewrite.keep != "all":
            copy.put(change, part.rows)  # a better parser or a richer source has the same message in a better form
        else:
            copy.put_keeping_earlier(change, part.rows, run.scrubber)
        if part.rewind:
            copy.rewind(change, part.rewind)
        if part.rows or (copy.changed and copy.count(db)):
            run.indexed.add(part.session)

    def _complete_environments(self, db: Database, copy: CopyWriter, part: Part) -> None:
        if copy.key not in self._resumed_in:
            self._resumed_in[copy.key] = Environment() if self._from_start else Environments(db, copy.key).latest()
        if any(earlier := self._resumed_in[copy.key]):
            part.rows = [row._replace(environment=row.environment.over(earlier)) for row in part.rows]
            for id, request in part.requests.items():
                part.requests[id] = request._replace(environment=request.environment.over(earlier))
        self._environments[copy.key] = part.environment.over(earlier)

    def _take_up(self, db: Database, copy: CopyWriter, richer: bool) -> None:
        if (source := copy.source(db)) and source != self._source:
            # Two files may claim one session, and each has to put its part back whole.
            sources.set_checkpoint(db, source, None)
        if not self._from_start:
            return
        keep: Keep = "missing turns" if richer else "dropped" if self._is_parser_fix(source) else "all"
        rewrite = _Rewrite(keep, copy.count(db), self._pending.source.stamp)
        if saved := db.meta(f"rewrite:{copy.key}"):
            begun = _Rewrite(*orjson.loads(saved))
            outdated = richer or (begun.keep == "dropped" and begun.stamp != rewrite.stamp)
            rewrite = rewrite._replace(earlier=begun.earlier) if outdated else begun
        self._rewrites[copy.key], self._replaces_earlier = rewrite, True
        copy.start_over()

    def _is_parser_fix(self, read_from: int | None) -> bool:
        """A message that a new parser does not get from the same bytes was a mistake. Any other is history."""
        provider, source, known, _ = self._pending
        if not known or known.failed or known.version == provider.version:
            return False
        return (known.key, known.stamp) == (read_from, source.stamp)

    def _withhold(self, db: Database, session: str, count: bool = True) -> None:
        self._copies.pop(session, None)
        if count:
            self._run.withheld.add(session)
        sources.withhold(db, self._source, session)
        self._withheld |= sources.withheld(db, self._source)  # a purge may have added to them meanwhile

    def _end(self, change: Change, failed: bool) -> None:
        db, source = change.db, self._pending.source
        damaged = any(problem.is_error for problem in self._problems.values())
        for copy in self._copies.values():
            if not copy.count(db):
                continue  # nothing is said yet, or it was purged while it was being read
            if not failed and copy.key in self._rewrites:
                keep, earlier, _ = self._rewrites[copy.key]
                copy.finish(change, "all" if damaged and keep == "dropped" else keep, earlier)
                db.set_meta(f"rewrite:{copy.key}", None)
            if (facts := copy.facts(db)).updated is None:
                facts.started = facts.updated = as_time(source.modified)
                copy.set_facts(change, facts)
        explained = self._said_something or self._withheld or damaged
        if source.size and self._from_start and not explained:
            path = one_line(source.paths[-1])
            self._note(db, Problem("empty", self._pending.provider.name, path, "no message was found in it"))
        for problem in self._problems.values():
            self._run.report.note(problem)
        sources.end(db, self._source, source.stamp, failed)

    def _note(self, db: Database, problem: Problem) -> None:
        sources.add_problem(db, self._source, problem.kind, problem.detail, problem.path, problem.line, problem.count)
        if (first := self._problems.setdefault((problem.kind, problem.detail), problem)) is not problem:
            first.count += problem.count


def _is_excluded(db: Database, session: str, facts: Facts) -> bool:
    rules = exclusions.in_force(db)
    if rules and facts.parent and exclusions.cover(db, rules, tombstones.ancestry(db, facts.parent)):
        return True
    return rules.names(session) or rules.covers(facts.cwd, facts.project_path, remote=facts.remote)
