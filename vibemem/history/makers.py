"""Finding the call that made a commit."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from vibemem.config import Settings
from vibemem.history import sql
from vibemem.history.calls import ToolCall, tool_calls
from vibemem.history.commits import Repositories, announced, commits_made
from vibemem.history.findings import Findings, WriteOrCommit, words_in
from vibemem.history.git import git
from vibemem.history.repository import Repository, first_on_disk, repository_at
from vibemem.history.results import Commit
from vibemem.history.runs import Run
from vibemem.projects import ALL
from vibemem.store.belonging import TO_ANY, Condition
from vibemem.store.database import Database
from vibemem.text.clean import clean, one_line

_HASH = re.compile(r"[0-9a-fA-F]{4,64}")
_GIT_SECONDS = 5
_NOTHING = "No session is known to have made this commit. `vibemem search` finds those that mention it."
_BY_SUBJECT = "No session printed this hash, so the commit was matched by its subject. It may have been rebased since."
_UNSTRUCTURED = (
    "A session was stored without its commands. It is listed because its output has git's report of the commit."
)
_SEVERAL = "Several commits start that way. Give more of the hash."


class _Known(NamedTuple):
    """What the repository on this machine says of a commit."""

    hash: str
    authored: int
    subject: str


def makers(db: Database, settings: Settings, repository: Repository, name: str) -> Findings | None:
    """None if `name` is neither a hash nor a name that git knows."""
    known = _ask_git(repository.folder or _folder_by_name(db, settings, repository), name)
    if not known and not _HASH.fullmatch(name):
        return None
    wanted = known.hash if known else name.lower()
    # A commit that this repository holds is its own, wherever it was made. Any other may be another project's.
    among = TO_ANY if known or repository.is_no_project else repository.sessions
    calls = [
        call
        for call in _commits_near(
            db, f'"{_stem_of(wanted)}" *', among, anywhere=bool(known) or repository.is_no_project
        )
        if call.commit and (made := call.commit.hash) and (made.startswith(wanted) or wanted.startswith(made))
    ]
    if calls := [call for call in calls if call.is_certain] or calls:
        several = len({call.commit.hash[:7] for call in calls if call.commit and call.commit.hash}) > 1
        return Findings(calls, [_SEVERAL] * several + [_UNSTRUCTURED] * (not calls[0].is_certain))
    if known and (call := _by_subject(db, repository, known)):
        return Findings([call], [_BY_SUBJECT] + [_UNSTRUCTURED] * (not call.is_certain))
    return Findings([], [_NOTHING])


def words_of_commit(db: Database, settings: Settings, repository: Repository, name: str) -> list[str]:
    """Texts of which the call that made it, or its output, holds one: the start of its hash, and its subject."""
    known = _ask_git(repository.folder or _folder_by_name(db, settings, repository), name)
    if not known and not _HASH.fullmatch(name):
        return []
    return [_stem_of(known.hash), " ".join(words_in(known.subject)[:4])] if known else [_stem_of(name.lower())]


def _stem_of(hash: str) -> str:
    """The index stems words, hashes too, and only letters at the end can be lost to that."""
    return hash[:4] + hash[4:7].rstrip("abcdef")


def _folder_by_name(db: Database, settings: Settings, repository: Repository) -> str | None:
    """The current folder counts only if it is in that project. Otherwise HEAD would be another project's."""
    with suppress(FileNotFoundError):  # the current folder may have been removed
        here = repository_at(db, settings, ".")
        if repository.name.casefold() in (here.name.casefold(), ALL):
            return here.folder
    return first_on_disk(*(path for path, _, _ in sql.recorded_projects(db, repository.sessions)))


def _by_subject(db: Database, repository: Repository, known: _Known) -> WriteOrCommit | None:
    """Subjects repeat, so only this project counts, and there the call nearest to when the commit was written."""
    words = words_in(known.subject)[:12]
    if not words:
        return None
    subjects = (known.subject, re.sub(r" \(#\d+\)$", "", known.subject))  # a squash merge appends its number
    phrase = " ".join(words[:-1] if subjects[0] != subjects[1] and len(words) > 1 else words)
    calls = _commits_near(db, f'"{phrase}"', repository.sessions, anywhere=False)
    same = [call for call in calls if call.commit and one_line(call.commit.subject) in subjects]
    return min(same, key=lambda call: abs(call.time - known.authored), default=None)


def _commits_near(db: Database, match: str, among: Condition, anywhere: bool) -> Iterator[WriteOrCommit]:
    """Those made by the calls whose text or output holds `match`: `anywhere`, or not plainly in another repository."""
    for session, index, time in sql.calls_matching(db, match, among):
        for call in tool_calls(db, session, index, index + 1):
            for commit in _made_by(call, anywhere):
                yield WriteOrCommit(session, index, time, commit=commit, is_certain=call.is_structured)


def _made_by(call: ToolCall, anywhere: bool) -> list[Commit]:
    if not call.is_structured:
        return announced(call.output, with_counts=True)
    run, repositories = Run(call), Repositories(call.workplace)
    for command in run.commands:
        repositories.notice(command)
    return [each.commit for each in commits_made(run) if anywhere or not each.folder or repositories.holds(each.folder)]


def _ask_git(folder: str | None, name: str) -> _Known | None:
    if folder is None or name.startswith("-"):
        return None
    show = ["log", "-1", "--no-show-signature", "--format=%H %at %s", f"{name}^{{commit}}", "--"]
    answer = git(folder, *show, timeout=_GIT_SECONDS) or b""
    found = re.match(r"([0-9a-f]{40,64}) (\d+) (.*)", clean(answer.decode(errors="replace")))
    return _Known(found[1], int(found[2]) * 1000, one_line(found[3])) if found else None
