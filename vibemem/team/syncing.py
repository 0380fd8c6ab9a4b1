"""One run of `team sync`: first taking off the server what must not be there, then sending what is new.

What to do follows from comparing the two sides, so a run that was cut short needs no record. A member may sync from
several machines, so nothing is taken off merely because this one lacks it.
"""

import logging
from collections.abc import Iterator
from functools import cached_property

from vibemem import config
from vibemem.base import times
from vibemem.base.errors import BusyError, DamagedError, RefusedError, TeamError
from vibemem.base.progress import OnProgress, Progress
from vibemem.config import RulesChangedError, Settings
from vibemem.notes import excluding
from vibemem.notes.sql import rows as note_rows
from vibemem.store import exclusions, hosts, patterns, sessions, tombstones
from vibemem.store.database import Database
from vibemem.store.locks import exclusive
from vibemem.store.removal import is_pruned
from vibemem.store.tombstones import EXCLUDED
from vibemem.sync.checks import NOTE_PREFIX
from vibemem.team import membership, notes
from vibemem.team.outgoing import Outgoing, outgoing
from vibemem.team.reports import TeamSyncReport
from vibemem.team.sql import archive, sending
from vibemem.team.sql.sending import Sent, Withdrawal
from vibemem.team.sql.server import Server
from vibemem.team.uploading import upload

_LAPSED = "{0} was unshared, or shared anew, on another machine. To send it from here: vibemem team share {0}"


class Plan:
    """What differs between this machine and the server."""

    def __init__(self, db: Database, settings: Settings, server: Server) -> None:
        self._db, self.membership = db, membership.load(db)
        self.machine = hosts.this_host(db, settings.host) or ""
        with server.reading():
            self._has_vectors = bool(server.pgvector)
            self.shared = {project: key for project, (key, *_) in sending.shares(server).items()}
            self.sent, self._withdrawn = sending.sent(server), sending.withdrawals(server)
        self.shares = [share for share in self.membership.shares if share.key in self.shared.values()]
        self.patterns = self.membership.digest(sorted(patterns.hashes_of(settings)))
        self._rules = exclusions.in_force(db)
        self._each_rule = {self.membership.digest(rule) for rules in self._rules[1:] for rule in rules}
        with db.snapshot():
            self.going = outgoing(db, settings, self.shares)
            self.removals = list(self._removals())
            self.due = [each for each in self.going.values() if self._is_due(each)]

    @property
    def has_new_patterns(self) -> bool:
        return self.patterns != self.membership.patterns

    def state(self, item: Outgoing) -> str:
        return self.membership.digest(item.state, item.share, self.patterns, self._has_vectors)

    def lifted(self) -> list[str]:
        """What this machine withdrew under `exclude` rules of which one has gone since."""
        ours = (each for each in self._withdrawn.values() if each.machine == self.machine)
        freed = (each.subject for each in ours if each.rules and not self._each_rule.issuperset(each.rules.split()))
        return [subject for subject in freed if not self._is_kept_aside(subject)]

    def _is_due(self, item: Outgoing) -> bool:
        if self._is_withdrawn_elsewhere(item):
            return False
        if (there := self.sent.get(item.subject)) is None:
            return True
        if there.state == self.state(item):
            return False
        is_later = (item.updated, item.messages) > (there.updated, there.messages)
        return is_later or self.has_new_patterns or (item.updated == there.updated and there.machine == self.machine)

    def _is_withdrawn_elsewhere(self, item: Outgoing) -> bool:
        """Until the user restores it here, or changes the note."""
        withdrawal = self._withdrawn.get(item.subject)
        if withdrawal is None or withdrawal.machine == self.machine:
            return False
        actions = filter(None, (tombstones.latest(self._db, id) for id in tombstones.ancestry(self._db, item.subject)))
        return max([item.updated if item.note else 0, *(action.clock for action in actions)]) <= withdrawal.clock

    def _removals(self) -> Iterator[Withdrawal]:
        for there in self.sent.values():
            if there.subject not in self.going:
                line = tombstones.line_of(there.subject, lambda id: self.sent[id].parent if id in self.sent else None)
                family = [self.sent[id] for id in line if id in self.sent]
                if any(map(self._is_excluded, family)):
                    yield Withdrawal(there.subject, self.machine, times.now(), " ".join(sorted(self._each_rule)))
                elif any(self._is_taken_back(each) for each in family if each.subject not in self.going):
                    action = tombstones.latest(self._db, there.subject)
                    clock = action.clock if action and action.deleted else times.now()
                    yield Withdrawal(there.subject, self.machine, clock, None)

    def _is_excluded(self, there: Sent) -> bool:
        is_foreign = there.machine != self.machine
        is_covered = self._rules.names(there.subject) or self._rules.covers(
            there.cwd, there.project_path, remote=there.remote, foreign=is_foreign
        )
        return self._is_kept_aside(there.subject) or (is_covered and there.subject not in self.going)

    def _is_kept_aside(self, subject: str) -> bool:
        if subject.startswith(NOTE_PREFIX):
            return excluding.is_aside(self._db, subject.removeprefix(NOTE_PREFIX))
        return self._hidden.get(subject) == EXCLUDED

    def _is_taken_back(self, there: Sent) -> bool:
        """It is deleted, or this machine sent it and knows that it is pruned or no longer belongs to the project."""
        if tombstones.is_deleted(self._db, there.subject) or tombstones.is_purged(self._db, there.subject):
            return True
        if there.subject.startswith(NOTE_PREFIX):
            row = note_rows.find(self._db, there.subject.removeprefix(NOTE_PREFIX))
            is_as_late = row is not None and row.updated >= there.updated
            return is_as_late and (there.machine == self.machine or bool(row and row.updated > there.updated))
        return (there.subject in self._hidden or is_pruned(self._db, there.subject)) and there.machine == self.machine

    @cached_property
    def _hidden(self) -> dict[str, int]:
        return archive.hidden_states(self._db)


class Sync:
    """Needs the `team` lock, but for `withdraw`."""

    def __init__(self, db: Database, settings: Settings, server: Server) -> None:
        self._db, self._settings, self._server = db, settings, server
        self.report = TeamSyncReport()

    def withdraw(self) -> Plan:
        """Returns the plan for what is left to do."""
        plan = Plan(self._db, self._settings, self._server)
        if ended := list(plan.membership.ended):
            self._end_shares(plan, ended)
            plan = Plan(self._db, self._settings, self._server)
        for withdrawal in plan.removals:
            with self._server.writing():
                sending.remove(self._server, withdrawal.subject)
                sending.withdraw(self._server, withdrawal)
            self.report.removed += 1
        if lifted := set(plan.lifted()) - {each.subject for each in plan.removals}:
            with self._server.writing():
                sending.lift(self._server, lifted)
        if lapsed := [share for share in plan.membership.shares if share not in plan.shares]:
            with membership.changing(self._db) as saved:
                saved.shares = [share for share in saved.shares if share not in lapsed]
            self.report.warnings += [_LAPSED.format(share.name) for share in lapsed]
        return plan

    def run(self, progress: OnProgress | None = None, only_corrections: bool = False) -> None:
        """With `only_corrections`, nothing goes that the server does not have in some form already."""
        plan = self.withdraw()
        due = [each for each in plan.due if each.subject in plan.sent or not only_corrections]
        due.sort(key=lambda each: each.subject not in plan.sent)
        for done, item in enumerate(due, 1):
            try:
                self._send(plan, item)
            except (RefusedError, DamagedError) as error:
                self._give_up(plan, item, error)
            if progress:
                progress(Progress("Sharing", done, len(due)))
        if due:
            self.withdraw()  # what was deleted meanwhile
        with membership.changing(self._db) as saved:
            saved.patterns, saved.synced = plan.patterns, saved.synced if only_corrections else times.now()

    def _send(self, plan: Plan, item: Outgoing) -> None:
        db, server = self._db, self._server
        config.check_current(self._settings)
        with db.snapshot():
            is_shown = item.note or sessions.active_key(db, item.subject) == item.key
            if not is_shown or item.share not in membership.load(db).shares:
                return
            with server.writing():
                if item.note:
                    sending.put_note(server, notes.row(item.note, item.share, plan.machine, plan.state(item)))
                    self.report.notes += 1
                else:
                    self.report.messages += upload(db, self._settings, server, item, plan.machine, plan.state(item))
                    self.report.sessions += 1
                sending.lift(server, [item.subject])

    def _give_up(self, plan: Plan, item: Outgoing, error: Exception) -> None:
        """Its earlier form stays, until there is a pattern that it has not met."""
        self.report.warnings.append(f"{item.subject} was not sent. {error}")
        if item.subject in plan.sent and plan.has_new_patterns:
            self._remove(item.subject)

    def _remove(self, subject: str) -> None:
        with self._server.writing():
            sending.remove(self._server, subject)
        self.report.removed += 1

    def _end_shares(self, plan: Plan, projects: list[str]) -> None:
        """Session by session, so that no statement takes long."""
        for key in filter(None, map(plan.shared.get, projects)):
            for there in (each for each in plan.sent.values() if each.share == key):
                self._remove(there.subject)
            with self._server.writing():
                sending.remove_share(self._server, key)
        with membership.changing(self._db) as saved:
            saved.ended = [project for project in saved.ended if project not in projects]


def take_back(db: Database, settings: Settings) -> None:
    """After a delete or a new privacy rule. It logs a warning if the server could not follow."""
    try:
        with membership.connect(db) as server:
            sync = Sync(db, settings, server)
            try:
                with exclusive(db.path, "team", wait=False):
                    sync.run(only_corrections=True)
            except BusyError:  # that sync starts anew at a new rule
                sync.withdraw()
        warnings = sync.report.warnings
    except (TeamError, RulesChangedError) as error:
        warnings = [f"If it was shared, the team's server still has it, until the next `vibemem team sync`. {error}"]
    for warning in warnings:
        logging.getLogger("vibemem").warning(warning)
