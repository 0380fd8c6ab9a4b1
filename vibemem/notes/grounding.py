"""Whether the work of the turn in which an agent saved a note is still there."""

import os
from collections.abc import Callable, Iterator
from functools import cache

from vibemem.history import work
from vibemem.history.repository import first_on_disk
from vibemem.history.work import Trace, Turn, Work, bare
from vibemem.notes.content import Project
from vibemem.notes.context import NoteContext
from vibemem.notes.models import Evidence, Validity
from vibemem.notes.project_files import ProjectFiles, suffix_of
from vibemem.notes.scopes import of_session
from vibemem.notes.sql import sessions

_FILES_NAMED = 32
_LINES_SOUGHT = 5  # in other files

_Traces = list[tuple[str, Trace]]


class Grounds:
    """It works each turn out once, so make one for each call."""

    def __init__(self, context: NoteContext, files_in: Callable[[str], ProjectFiles]) -> None:
        self._context, self._files_in = context, files_in
        self._of_turn = cache(self._evidence)

    def evidence(self, project: Project, session: str, moment: int) -> Evidence | None:
        """None if the session is not here, or that turn did no work on the project."""
        if not (stored := sessions.origin(self._context.db, session)):
            return None
        key, path, remote, host = stored
        if not path or not self._context.means(project, of_session(path, remote, host)):
            return None
        turn = work.turn_at(self._context.db, key, moment)
        return turn and self._of_turn(project, session, turn, host == self._context.project.host)

    def _evidence(self, project: Project, session: str, turn: Turn, is_local: bool) -> Evidence | None:
        done = work.work_of(self._context.db, turn)
        if not (done.files or done.commits):
            return None
        own = first_on_disk(done.workplace.checkout) if is_local else None  # it may be another worktree
        checkouts = [*map(self._files_in, dict.fromkeys(filter(None, [own, self._context.checkout_of(project)])))]
        return Evidence(
            _validity(done, checkouts, is_local) if checkouts else "unverifiable",
            session=session,
            message=turn.message,
            index=turn.at,
            commits=tuple(commit.hash or commit.subject for commit in done.commits),
            files=tuple(done.files)[:_FILES_NAMED],
        )


def _validity(done: Work, checkouts: list[ProjectFiles], is_local: bool) -> Validity:
    """The cheapest look comes first, and git is asked only if the turn's own edits are gone."""
    top, traces = checkouts[0].checkout, list(done.files.items())
    if True in _verdicts(traces, checkouts):
        return "valid"
    commits = [work.committed(top, commit) for commit in done.commits]
    in_commits = [each for commit in commits for each in (commit or {}).items()]
    told = {place for place, _ in in_commits}
    traces = [*in_commits, *((place, it) for place, it in traces if it.is_known or place not in told)]
    if True in (verdicts := set(_verdicts(traces, checkouts))):
        return "valid"
    # Another machine's work may never have come here.
    if verdicts != {False} or not (is_local or (commits and all(commits))):
        return "unverifiable"
    return _elsewhere(traces, checkouts[0])


def _verdicts(traces: _Traces, checkouts: list[ProjectFiles]) -> Iterator[bool | None]:
    """For each change that counts, whether it is still in its file. None if that cannot be told."""
    for files in checkouts:
        for place, trace in traces:
            if trace.deleted or not files.exists(place):
                if trace.is_known:  # what a command wrote and is gone may have been a log
                    yield trace.deleted and not files.exists(place)
            elif (text := files.text(place)) is None or "\0" in text:
                yield None
            else:
                yield _is_in(bare(text), trace)


def _is_in(text: str, trace: Trace) -> bool | None:
    if trace.marks:
        return any(bare(line) in text for line in trace.marks) or (False if trace.is_known else None)
    if trace.added or not trace.is_known or not any(map(bare, trace.removed)):
        return None
    return any(bare(line) not in text for line in trace.removed)


def _elsewhere(traces: _Traces, files: ProjectFiles) -> Validity:
    """Work that is on another branch, in a stash or in another file is not gone."""
    aside: str | None = ""
    if os.path.exists(os.path.join(files.checkout, ".git")):
        aside = work.on_other_branches(files.checkout, (place for place, _ in traces))
    if aside and any(bare(line) in aside for place, trace in traces for line in trace.marks or [f"a/{place}"]):
        return "moved"
    is_certain = aside is not None
    for place, trace in traces:
        if sought := trace.marks[:_LINES_SOUGHT]:
            others, are_all = files.near(place, [suffix_of(place)])
            texts = filter(None, map(files.text, others))
            if any(2 * sum(line in text for line in sought) >= len(sought) for text in texts):
                return "moved"
            is_certain &= are_all
    return "stale" if is_certain else "unverifiable"
