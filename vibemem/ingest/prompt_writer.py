"""Storing what a prompt history has of the sessions that no transcript gave."""

from vibemem.base import times
from vibemem.ingest.batches import Batch, Part
from vibemem.ingest.source_writer import SourceWriter
from vibemem.store import exclusions, recovered, sources, tombstones
from vibemem.store.change import Change
from vibemem.store.copies import CopyWriter
from vibemem.store.database import Database
from vibemem.store.facts import PROMPTS_ONLY, Facts
from vibemem.store.removal import is_pruned
from vibemem.store.rows import Row


class PromptWriter(SourceWriter):
    """It only ever adds, so a history that was trimmed or emptied takes nothing away."""

    def store(self, change: Change, batch: Batch) -> None:
        self._purged: list[str] = []
        super().store(change, batch)
        if self._purged:  # all at once: there may be thousands
            sources.withhold(change.db, self._source, *self._purged)

    def _begin(self, db: Database) -> None:
        super()._begin(db)
        self._replaces_earlier, self._said_something = False, True

    def _store_part(self, change: Change, part: Part) -> None:
        db, run = change.db, self._run
        found = CopyWriter.find(db, part.session, run.host)
        before = found.facts(db) if found else Facts()
        if (found and found.count(db) and before.fidelity != PROMPTS_ONLY) or is_pruned(db, part.session):
            return
        if tombstones.is_purged(db, part.session):
            self._purged.append(part.session)
            run.withheld.add(part.session)
            return
        if before.cwd:  # the folder of its first line
            part.facts.cwd = part.facts.checkout = part.facts.project_path = part.facts.remote = None
        facts = before.merged(part.facts)
        facts.fidelity, facts.parser = PROMPTS_ONLY, self._pending.provider.version
        rows = recovered.beyond_transcripts(db, part.session, part.rows)
        if rows and not (rows := _allowed(db, part.session, facts, rows)):
            run.withheld.add(part.session)
        if not (rows or (found and found.count(db))):
            return
        copy = found or CopyWriter.create(change, part.session, run.host, run.host, times.now())
        copy.set_source(db, self._source)
        copy.set_facts(change, facts)
        copy.put_keeping_earlier(change, rows, run.scrubber)
        if copy.changed:
            run.indexed.add(part.session)
        copy.advance(db)


def _allowed(db: Database, session: str, facts: Facts, rows: list[Row]) -> list[Row]:
    if not (rules := exclusions.in_force(db)):
        return rows
    if facts.is_unplaced or exclusions.cover(db, rules, [session]):
        return []
    if rules.covers(facts.cwd, facts.project_path, remote=facts.remote):
        exclusions.leave_out(db, session)  # its later lines may name other folders
        return []
    return [row for row in rows if not rules.covers(row.environment.folder)]
