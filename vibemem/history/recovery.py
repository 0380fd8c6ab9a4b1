"""A file as the agents last left it."""

import os
import posixpath
from collections.abc import Collection
from datetime import datetime

from vibemem.base.errors import IncompleteError, InvalidInputError, NotFoundError
from vibemem.base.times import local_time, parse_period, to_datetime
from vibemem.config import Settings
from vibemem.history import sql
from vibemem.history.calls import tool_calls
from vibemem.history.replay import TAKEN_BACK, File, Hole
from vibemem.history.repository import Repository, repository_at
from vibemem.history.results import FileText
from vibemem.history.steps import Step, steps_of
from vibemem.history.writes import Mention, mentions
from vibemem.projects import absolute, comparable, is_within
from vibemem.shell.reach import MAY_REACH
from vibemem.store import sessions
from vibemem.store.bodies import unpack
from vibemem.store.database import Database
from vibemem.text import marks
from vibemem.text.clean import clean

Moment = tuple[int, int, int]
"""A call's time, session and index."""

END = 1 << 62
_MOST_MOVES = 20
_LONGEST_PATH = 4096


def rebuild(
    db: Database,
    settings: Settings,
    folder: str | os.PathLike[str] | None,
    path: str,
    named: str | None,
    date: str | datetime | None,
) -> FileText:
    if not 0 < len(path) <= _LONGEST_PATH or path != clean(path):
        raise InvalidInputError("Name one file, such as src/auth.py.")
    session, index = None, None
    if named is not None:
        id, index = sessions.split_index(db, named)
        session = sessions.resolve(db, id)
    at, repository = END if date is None else parse_period(date)[1], repository_at(db, settings, folder)
    found = [each for each in mentions(db, settings, repository, path, reads=True)[0] if each.time <= at]
    here = comparable(absolute(path, repository.folder))
    if found and not (found := [each for each in found if _last_name(each.path) == _last_name(here)]):
        raise InvalidInputError(f"{path} is a folder. Name one file in it: `vibemem map {path}` lists them.")
    last: Moment = (at, END, END)
    if session is None:
        candidates, followed = found, None
    else:
        followed = {session} if index is not None else {key for key, _ in sql.family(db, session)}
        if index is not None:
            last = min(last, (sql.time_of(db, session, index), session, index))
        copied = sql.copied_originals(db, session)
        candidates = [it for it in found if it.session in followed or (it.session, it.at) in copied]
        candidates = [each for each in candidates if _moment(each) <= last or each.session != session]
    if not candidates:
        raise NotFoundError(
            f"{'No session is' if session is None else 'That session is not'} known to have read or written {path}"
            f"{' by then' * (at < END)}. `vibemem why` lists those that wrote a file."
        )
    # Each working tree and each machine has a file of its own. The one that was asked for goes first.
    latest = max(candidates, key=lambda each: (comparable(each.path) == here and session is None, _moment(each)))
    tracer = _Tracer(db, settings, repository, latest)
    file = tracer.follow(latest.path, found, latest, last, followed)
    if not file.last_whole and session is None and (whole := _whole_elsewhere(db, settings, repository, found, last)):
        raise IncompleteError(
            f"{path} cannot be rebuilt: the copy that {_name(db, latest.session, latest.at)} worked on was never read "
            f"or written whole. Another copy {_last_whole(db, whole)}"
        )
    notices = []
    if _moment(newest := max(candidates, key=_moment)) > _moment(latest):
        notices.append(f"{_name(db, newest.session, newest.at)} worked on another copy later: {newest.path}.")
    if file.hole and file.last_whole and (file.last_whole.call.session, file.last_whole.call.index) == (session, index):
        notices.append(f"Later in that call, {file.hole.reason}.")
        file.text, file.hole = file.last_whole_text, None
    return _text_of(db, path, latest.path, file, notices, is_pinned=index is not None or at < END)


def _whole_elsewhere(
    db: Database, settings: Settings, repository: Repository, found: list[Mention], last: Moment
) -> Step | None:
    """Where the latest copy that has a whole text last had it."""
    left = sorted(found, key=_moment)
    while left:
        tracer = _Tracer(db, settings, repository, latest := left.pop())
        if whole := tracer.follow(latest.path, found, latest, last, None).last_whole:
            return whole
        left = [each for each in left if not tracer.is_of(latest.path, each)]
    return None


class _Tracer:
    def __init__(self, db: Database, settings: Settings, repository: Repository, latest: Mention) -> None:
        self._db, self._settings, self._repository = db, settings, repository
        self._sessions = sql.sessions_beside(db, latest.session)
        self._latest, self._moves = latest, 0

    def is_of(self, path: str, mention: Mention) -> bool:
        """Whether it names that path on this tracer's machine."""
        return mention.session in self._sessions and comparable(mention.path) == comparable(path)

    def follow(self, path: str, found: list[Mention], latest: Mention, last: Moment, only: set[int] | None) -> File:
        """Up to `last`. After the `latest` call that names it, `only` these sessions count."""
        own = [it for it in found if self.is_of(path, it)]
        steps = self._back_to_a_whole_text(path, sorted({_moment(it) for it in own if _moment(it) <= _moment(latest)}))
        file, wholes, base = File(), dict[Moment, Step | None](), None
        intact = last  # the latest of those moments after which it was there, and whole
        for moment, taken in sorted(steps.items()):
            for step in taken:
                if _moves_to(step, path):
                    file, base = self._moved_from(step, moment), moment
                elif step.covers(path):
                    file.take(step._replace(kind="remove") if step.kind == "move" else step)
                    base = moment if file.base is step else base
            wholes[moment] = file.last_whole
            if base == moment or not (file.hole or file.gone):
                intact = moment
        if base is None or file.last_whole is None:
            return file
        last = min((moment for moment in steps if moment > intact), default=intact if file.hole or file.gone else last)
        if doubt := self._first_doubt(path, steps.keys(), base, _moment(latest), last, only):
            moment, step = doubt
            if step.kind == "remove" and moment > _moment(latest):
                file.gone = step
            else:
                file.hole = Hole(step, step.text or "its folder was removed")
                file.last_whole = wholes[max(each for each in wholes if each < moment)]
        return file

    def _moved_from(self, move: Step, moment: Moment) -> File:
        self._moves += 1
        found = mentions(self._db, self._settings, self._repository, move.path, reads=True)[0]
        earlier = [each for each in found if _moment(each) < moment and comparable(each.path) == comparable(move.path)]
        file = File()
        if earlier and self._moves <= _MOST_MOVES:
            file = self.follow(move.path, earlier, max(earlier, key=_moment), (*moment[:2], moment[2] - 1), None)
        for step in steps_of(move.call):  # the same call may have edited it first
            if step.covers(move.path):
                file.take(step)
            if step[2:4] == move[2:4]:
                break
        return file

    def _back_to_a_whole_text(self, path: str, moments: list[Moment]) -> dict[Moment, list[Step]]:
        steps: dict[Moment, list[Step]] = {}
        waiting: set[int] = set()  # sessions with an edit that refers to their previous one
        for moment in reversed(moments):
            steps[moment] = self._steps_at(moment)
            is_whole = any(_moves_to(step, path) for step in steps[moment])
            for step in reversed([step for step in steps[moment] if step.covers(path)]):
                (alone := File()).take(step)
                if step.change and step.change.recorded.as_left:
                    waiting.add(step.call.session)
                elif alone.last_whole and alone.knows_ending and not step.is_taken_back:
                    waiting -= {step.call.session} if step.change else set()
                    is_whole |= step.call.outcome == "ok"
            if is_whole and not waiting:
                break
        return steps

    def _first_doubt(
        self, path: str, named: Collection[Moment], first: Moment, latest: Moment, last: Moment, only: set[int] | None
    ) -> tuple[Moment, Step] | None:
        """Among the calls that do not name it as a file that they read or write."""
        found = None
        name, home = posixpath.basename(path), self._latest
        tree = home.checkout if home.checkout and is_within(path, home.checkout) else posixpath.dirname(path)
        is_worktree = comparable(home.checkout or "") != comparable(home.project_path or "")
        naming = {session for _, session, _ in named}
        for session, (checkout, started, updated) in self._sessions.items():
            is_near = is_within(checkout, tree) or (checkout and is_within(tree, checkout) and not is_worktree)
            stop = last if only is None or session in only else min(latest, last)
            if not (is_near or session in naming) or updated < first[0] or started > stop[0]:
                continue
            for index, time, body, is_structured in sql.calls_between(self._db, session, first[0], stop[0]):
                moment = (time, session, index)
                if moment in named or not first < moment <= stop:
                    continue
                if name not in (text := unpack(body)) and not (is_structured and MAY_REACH.search(text)):
                    continue
                steps = [step for step in self._steps_at(moment) if step.covers(path) and step.kind != "read"]
                if not is_structured:
                    calls = tool_calls(self._db, session, index, index + 1)
                    steps = [Step("doubt", it, path, "a call that names it was stored without details") for it in calls]
                if steps:
                    found, last = (moment, steps[0]), moment
                    break
        return found

    def _steps_at(self, moment: Moment) -> list[Step]:
        _, session, index = moment
        return [step for call in tool_calls(self._db, session, index, index + 1) for step in steps_of(call)]


def _text_of(db: Database, path: str, recorded: str, file: File, notices: list[str], is_pinned: bool) -> FileText:
    whole, hole = file.last_whole, file.hole
    if whole and not hole and file.is_taken_back:
        if not is_pinned:
            hole = Hole(whole, TAKEN_BACK)
        notices.append("This is from a turn that was rewound.")
    if hole or not whole or file.text is None:
        why = f"{hole.reason} ({_where(db, hole.step)})" if hole else "it was never read or written whole"
        remedy = "`vibemem diff` shows what a session changed."
        if whole:
            remedy = f"It {_last_whole(db, whole)}"
            if comparable(name := whole.text if whole.kind == "move" else whole.path) != comparable(recorded):
                remedy += f" It was then called {name}."
        raise IncompleteError(f"{path} cannot be rebuilt: {why}. {remedy}")
    if gone := file.gone:
        fate = f"moved to {gone.text}" if gone.text else "deleted"
        notices.append(f"It was then {fate} ({_where(db, gone)}).")
    if redacted := marks.has_redaction(file.text):
        notices.append("The text holds a redaction: a secret or encoded data was replaced by a mark in brackets.")
    if not file.knows_ending:
        notices.append("The record does not show whether it ends with a line break. One is given.")
    call = whole.call
    session = sessions.by_key(db, [call.session])[call.session].session
    return FileText(path, file.text, session, call.index, to_datetime(call.time or None), redacted, notices)


def _last_whole(db: Database, whole: Step) -> str:
    point = _name(db, whole.call.session, whole.call.index)
    return f"was last whole at {_where(db, whole)}, which `--session {point}` fetches."


def _moves_to(step: Step, path: str) -> bool:
    return step.kind == "move" and comparable(step.text) == comparable(path)


def _last_name(path: str) -> str:
    return posixpath.basename(comparable(path)).casefold()


def _moment(mention: Mention) -> Moment:
    return mention.time, mention.session, mention.at


def _name(db: Database, session: int, index: int) -> str:
    return f"{sessions.short_id(db, sessions.by_key(db, [session])[session].session)}:{index}"


def _where(db: Database, step: Step) -> str:
    call = step.call
    return ", ".join(filter(None, (_name(db, call.session, call.index), local_time(to_datetime(call.time or None)))))
