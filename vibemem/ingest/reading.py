"""Storing the pieces of one source. Rows and the checkpoint that follows them commit together."""

import os
from typing import NamedTuple

import orjson

from vibemem.base import times
from vibemem.ingest.pieces import Part, Piece
from vibemem.ingest.report import IndexReport, Problem
from vibemem.ingest.scan import Pending
from vibemem.store import exclusions, tombstones
from vibemem.store.change import Change
from vibemem.store.copies import CopyWriter
from vibemem.store.database import Database
from vibemem.store.facts import Facts
from vibemem.store.leftovers import Keep
from vibemem.text.clean import one_line
from vibemem.text.scrub import Scrubber
from vibemem_providers.values import as_time


class Run:
    """What the readings of one reindex share."""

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


class Reading:
    def __init__(self, run: Run, pending: Pending, resumes: bool) -> None:
        self._run = run
        self._pending = pending
        self._from_start = not resumes
        self._source = 0
        self._replaces_earlier = False
        self._withheld: set[str] = set()
        self._copies: dict[str, CopyWriter] = {}
        self._rewrites: dict[int, _Rewrite] = {}
        self._problems: dict[tuple[str, str], Problem] = {}
        self._said_something = False

    def store(self, change: Change, piece: Piece) -> None:
        db = change.db
        if not self._source:
            self._from_start |= piece.restart
            self._begin(db)
        for part in piece.parts:
            self._store_part(change, part)
        self._said_something |= piece.blank or any(part.rows for part in piece.parts)
        for problem in piece.problems.values():
            self._note(db, problem)
        if piece.last:
            self._end(change, piece.failed)
        for copy in self._copies.values():
            copy.advance(db)
        self._save_progress(db, piece)

    def _save_progress(self, db: Database, piece: Piece) -> None:
        if self._replaces_earlier and (piece.failed or not piece.last):
            # No checkpoint: the order that a rewrite is building is lost with the process.
            for copy, rewrite in self._rewrites.items():
                db.set_meta(f"rewrite:{copy}", orjson.dumps(tuple(rewrite)))
        elif piece.checkpoint:
            db.execute("INSERT OR REPLACE INTO checkpoint VALUES (?, ?)", (self._source, piece.checkpoint))
            db.execute("UPDATE source SET done = ? WHERE key = ?", (piece.done, self._source))
        elif any(part.rewind for part in piece.parts):
            _forget_checkpoint(db, self._source)  # met again, a rewind would also take back what was said after it

    def _begin(self, db: Database) -> None:
        provider, source, *_ = self._pending
        self._source = db.value(
            """INSERT INTO source (provider, name, root, path, version) VALUES (?1, ?2, ?3, ?4, ?5)
               ON CONFLICT DO UPDATE SET root = ?3, path = ?4, version = ?5, stamp = NULL, gone = 0 RETURNING key""",
            *(provider.name, self._pending.name, os.fsencode(source.root), os.fsencode(source.paths[-1])),
            provider.version,
        )
        db.execute("DELETE FROM problem WHERE source = ? AND kind IN ('unreadable', 'empty')", (self._source,))
        if self._from_start:
            _forget_checkpoint(db, self._source)
            db.execute("DELETE FROM problem WHERE source = ?", (self._source,))
            db.execute("UPDATE source SET withheld = NULL WHERE key = ?", (self._source,))
            self._replaces_earlier = self._holds_messages(db)
        else:
            self._withheld = self._stored_withheld(db)

    def _store_part(self, change: Change, part: Part) -> None:
        db, run = change.db, self._run
        found = CopyWriter.find(db, part.session, run.host)
        before = found.facts(db) if found else Facts()
        facts = before.merged(part.facts)
        if _is_excluded(db, facts):
            exclusions.leave_out(db, part.session)
            change.touched.update(db.column("SELECT session FROM copy WHERE parent = ?", part.session))
            self._withhold(db, part.session)
            return
        if part.session in self._withheld or tombstones.is_purged(db, part.session, facts.parent):
            self._withhold(db, part.session)
            return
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
            db.execute("UPDATE copy SET source = ? WHERE key = ?", (self._source, copy.key))
        copy.set_facts(change, facts)
        if (rewrite := self._rewrites.get(copy.key)) and rewrite.keep != "all":
            copy.put(change, part.rows)  # a better parser or a richer source has the same message in a better form
        else:
            copy.put_keeping_earlier(change, part.rows, run.scrubber)
        if part.rewind:
            copy.rewind(change, part.rewind)
        if part.rows or (copy.changed and db.value("SELECT messages FROM copy WHERE key = ?", copy.key)):
            run.indexed.add(part.session)

    def _take_up(self, db: Database, copy: CopyWriter, richer: bool) -> None:
        [(source, messages)] = db.rows("SELECT source, messages FROM copy WHERE key = ?", copy.key)
        if source != self._source:
            _forget_checkpoint(db, source)  # two files may claim one session, and each has to put its part back whole
        if not self._from_start:
            return
        keep: Keep = "missing turns" if richer else "dropped" if self._is_parser_fix(source) else "all"
        rewrite = _Rewrite(keep, messages, self._pending.source.stamp)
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
        self._withheld |= {session, *self._stored_withheld(db)}  # a purge may have added to them meanwhile
        withheld = orjson.dumps(sorted(self._withheld)).decode()
        db.execute("UPDATE source SET withheld = ? WHERE key = ?", (withheld, self._source))

    def _stored_withheld(self, db: Database) -> set[str]:
        return set(orjson.loads(db.value("SELECT withheld FROM source WHERE key = ?", self._source) or "[]"))

    def _end(self, change: Change, failed: bool) -> None:
        db, source = change.db, self._pending.source
        damaged = any(problem.is_error for problem in self._problems.values())
        for copy in self._copies.values():
            if not db.value("SELECT messages FROM copy WHERE key = ?", copy.key):
                continue  # nothing is said yet, or it was purged while it was being read
            if not failed and copy.key in self._rewrites:
                keep, earlier, _ = self._rewrites[copy.key]
                copy.finish(change, "all" if damaged and keep == "dropped" else keep, earlier)
                db.execute("DELETE FROM meta WHERE name = ?", (f"rewrite:{copy.key}",))
            if (facts := copy.facts(db)).updated is None:
                facts.started = facts.updated = as_time(source.modified)
                copy.set_facts(change, facts)
        explained = self._said_something or self._withheld or damaged
        if source.size and self._from_start and not explained:
            path = one_line(source.paths[-1])
            self._note(db, Problem("empty", self._pending.provider.name, path, "no message was found in it"))
        for problem in self._problems.values():
            self._run.report.note(problem)
        update = "UPDATE source SET stamp = ?, failed = ? WHERE key = ?"
        db.execute(update, (source.stamp, times.now() if failed else None, self._source))

    def _note(self, db: Database, problem: Problem) -> None:
        db.execute(
            "INSERT INTO problem VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count",
            (self._source, problem.kind, problem.detail, problem.path, problem.line, problem.count),
        )
        if (first := self._problems.setdefault((problem.kind, problem.detail), problem)) is not problem:
            first.count += problem.count

    def _holds_messages(self, db: Database) -> bool:
        return bool(db.value("SELECT 1 FROM copy WHERE source = ? AND messages", self._source))


def _is_excluded(db: Database, facts: Facts) -> bool:
    rules = exclusions.in_force(db)
    if rules and facts.parent and exclusions.cover(db, rules, tombstones.ancestry(db, facts.parent)):
        return True
    return rules.covers(facts.cwd, facts.project_path, remote=facts.remote)


def _forget_checkpoint(db: Database, source: int | None) -> None:
    db.execute("DELETE FROM checkpoint WHERE source = ?", (source,))
    db.execute("UPDATE source SET done = 0 WHERE key = ?", (source,))
