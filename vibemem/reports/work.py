"""What was worked on, by project and day. The field names are those of the JSON output."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Literal, TypeVar

from vibemem.base.filters import Filters
from vibemem.base.session import Session
from vibemem.base.times import to_datetime, to_local, to_millis
from vibemem.history.calls import tool_calls
from vibemem.history.commits import commits_of
from vibemem.history.failures import failures
from vibemem.history.plans import open_items
from vibemem.history.results import Commit
from vibemem.history.runs import Run, places_written
from vibemem.history.sql import TAKEN_BACK, own_prompts
from vibemem.reports import sql, strangers
from vibemem.reports.grouping import UNKNOWN, Project, projects_of, top_of
from vibemem.shell.programs import purpose
from vibemem.store import sessions
from vibemem.store.database import Database
from vibemem.store.filters import Selection, select
from vibemem.text.clean import one_line
from vibemem.text.phrases import counted

_USUAL_DAYS = 7
_PROMPT_LENGTH = 300
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Prompt:
    session: str
    index: int
    text: str
    """Its start, on one line."""


@dataclass(frozen=True)
class OpenItem:
    kind: Literal["todo", "failing"]
    """A line of the agent's own plan, or a test, lint or build that failed and was not tried again."""
    text: str
    session: str


@dataclass
class Day:
    day: str
    """A local date, or `unknown`."""
    prompts: list[Prompt] = field(default_factory=list)
    commits: list[Commit] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    """Those that were written, by their place in the repository."""


@dataclass(frozen=True)
class ProjectWork:
    name: str
    path: str
    sessions: list[Session]
    """Eldest first. A sub-agent's work is its parent's."""
    commits: list[Commit]
    files: list[str]
    days: list[Day]
    open: list[OpenItem]
    """As things stood at the end of the period."""


@dataclass(frozen=True)
class Report:
    since: datetime | None
    until: datetime | None
    projects: list[ProjectWork]
    """By name."""
    notices: list[str]
    """Sentences on what it lacks."""


def report(db: Database, filters: Filters) -> Report:
    selection = strangers.leave_out(select(db, filters), filters)
    if not (filters.get("since") or filters.get("session")):
        latest = next((each.updated for each in sessions.newest(db, selection, 1)), None)
        if last := latest and to_local(min(latest, to_datetime(selection.until) or latest)).date():
            filters = {**filters, "since": (last - timedelta(_USUAL_DAYS - 1)).isoformat()}
            selection = strangers.leave_out(select(db, filters), filters)
    parents, projects = sql.parents(db), projects_of(db, selection.of_whole_sessions())
    # Sub-agents come along, though a filter such as --model may not have let them in.
    keys = {*projects, *(key for key in parents if top_of(key, parents) in projects)}
    found = sessions.by_key(db, keys | {top_of(key, parents) for key in keys})
    keys = {key for key in keys if strangers.are_wanted(filters) or not found[key].foreign}
    families: dict[Project, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for key in sorted(keys, key=lambda key: (_span(found[key]), found[key].session)):
        top = top_of(key, parents)
        families[projects.get(top) or projects[key]][top].append(key)
    reader = _Reader(db, selection, found)
    work = [reader.project(project, families[project]) for project in sorted(families)]
    since, until = to_datetime(selection.since), to_datetime(selection.until)
    notices = reader.notices() + strangers.notices(db, filters)
    return Report(since, until, [each for each in work if each.sessions], notices)


class _Reader:
    def __init__(self, db: Database, selection: Selection, found: dict[int, Session]) -> None:
        self._db, self._sessions, self._branches = db, found, selection.branches
        self._since, self._until = selection.since or 0, selection.until or 1 << 62
        self._undated: set[int] = set()
        self._unstructured: set[int] = set()

    def project(self, project: Project, families: dict[int, list[int]]) -> ProjectWork:
        days: dict[str, Day] = {}
        active: list[int] = []
        checks: list[Run] = []
        left: list[OpenItem] = []
        for top, members in families.items():
            for key in members:
                if not (timely := self._timely(key)):
                    continue
                active.append(top)
                # Earlier calls tell of the plan and of clones. Later ones must not settle or amend anything.
                calls = tool_calls(self._db, key, 0, max(timely) + 1, skip=TAKEN_BACK)
                idle = sql.idle_calls(self._db, key)
                calls = [call for call in calls if call.index not in idle]
                runs = [Run(call) for call in calls if call.index in timely or "git" in (call.details.command or "")]
                self._add(key, runs, {at: days.setdefault(name, Day(name)) for at, name in timely.items()})
                checks += (run for run in runs if run.call.index in timely and any(map(purpose, run.commands)))
                if key == top:
                    left += (OpenItem("todo", item.text, self._sessions[key].session) for item in open_items(calls))
        left += self._failing(sorted(checks, key=lambda run: run.call.time), _once(active))
        ordered = [Day(name, day.prompts, _once(day.commits), _once(day.files)) for name, day in sorted(days.items())]
        return ProjectWork(
            name=project.name,
            path=project.path,
            sessions=[self._sessions[top] for top in _once(active)],
            commits=_once(commit for day in ordered for commit in day.commits),
            files=_once(file for day in ordered for file in day.files),
            days=ordered,
            open=list({item.text: item for item in left}.values()),
        )

    def notices(self) -> list[str]:
        lacks = {
            "Left out: turns of {} that have no time, and may lie outside the period.": self._undated,
            "The commits and open items of {} are missing, since no commands were stored.": self._unstructured,
        }
        return [notice.format(counted(len(keys), "session")) for notice, keys in lacks.items() if keys]

    def _timely(self, key: int) -> dict[int, str]:
        """The day of each of its own prompts and calls that counts, by index."""
        first, last = _span(self._sessions[key])
        is_inside = self._since <= first and last <= self._until
        whole_day = _day(first) if last < 1 << 62 and _day(first) == _day(last) else UNKNOWN
        days = {}
        for index, time, branch in sql.own_turns(self._db, key):
            if self._branches and (branch or self._sessions[key].branch) not in self._branches:
                continue
            if self._since <= time <= self._until if time else is_inside:
                days[index] = _day(time) if time else whole_day
            elif not time:
                self._undated.add(key)
        return days

    def _add(self, key: int, runs: list[Run], days: dict[int, Day]) -> None:
        """Put each turn's work into its day. One whose index is not in `days` does not count."""
        for index, _, _, text in own_prompts(self._db, key):
            if index in days:
                days[index].prompts.append(Prompt(self._sessions[key].session, index, one_line(text, _PROMPT_LENGTH)))
        for run in runs:
            if run.call.index in days:
                days[run.call.index].files += places_written(run)
                if not run.call.is_structured:
                    self._unstructured.add(key)
        for run, commit in commits_of(runs):
            if run.call.index in days:
                days[run.call.index].commits.append(commit)

    def _failing(self, checks: list[Run], tops: list[int]) -> Iterator[OpenItem]:
        """Any of the project's sessions may have settled one. Other commands fail all day, and are soon forgotten."""
        for top in tops:
            failed = {run.call.index for run in checks if run.call.session == top and any(map(purpose, run.culprits))}
            for failure in failures(checks, top) if failed else ():
                if failure.index in failed and not (failure.passed_later or failure.since):
                    yield OpenItem("failing", failure.command, self._sessions[top].session)


def _span(session: Session) -> tuple[int, int]:
    started, updated = session.started, session.updated
    return (to_millis(started), to_millis(updated)) if started and updated else (0, 1 << 62)


def _day(time: int) -> str:
    return date.fromtimestamp(time // 1000).isoformat()


def _once(items: Iterable[_Item]) -> list[_Item]:
    return list(dict.fromkeys(items))
