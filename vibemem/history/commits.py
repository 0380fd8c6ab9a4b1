"""Finding the call that made a commit."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from vibemem.config import Settings
from vibemem.history import shell, sql, turns
from vibemem.history.findings import Findings, WriteOrCommit
from vibemem.history.git import git
from vibemem.history.repository import Repository, first_on_disk, repository_at
from vibemem.projects import ALL
from vibemem.store.belonging import TO_ANY, Condition
from vibemem.store.database import Database
from vibemem.text.clean import clean, one_line
from vibemem.text.words import BREAK, indexed_words

_HASH = re.compile(r"[0-9a-fA-F]{4,64}")
_GIT_SECONDS = 5
_NOTHING = "No session is known to have made this commit. `vibemem search` finds those that mention it."
_BY_SUBJECT = "No session printed this hash, so the commit was matched by its subject. It may have been rebased since."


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
    # The index stems words, hashes too, and only letters at the end can be lost to that.
    stem = wanted[:4] + wanted[4:7].rstrip("abcdef")
    # A commit that this repository holds is its own, wherever it was made. Any other may be another project's.
    among = TO_ANY if known or repository.is_no_project else repository.sessions
    calls = [
        call
        for call in _commits_near(db, f'"{stem}" *', among)
        if call.commit and (made := call.commit.hash) and (made.startswith(wanted) or wanted.startswith(made))
    ]
    if calls:
        several = len({call.commit.hash[:7] for call in calls if call.commit and call.commit.hash}) > 1
        return Findings(calls, ["Several commits start that way. Give more of the hash."] if several else [])
    if known and (call := _by_subject(db, repository, known)):
        return Findings([call], [_BY_SUBJECT])
    return Findings([], [_NOTHING])


def _folder_by_name(db: Database, settings: Settings, repository: Repository) -> str | None:
    """The current folder counts only if it is in that project. Otherwise HEAD would be another project's."""
    with suppress(FileNotFoundError):  # the current folder may have been removed
        here = repository_at(db, settings, ".")
        if repository.name.casefold() in (here.name.casefold(), ALL):
            return here.folder
    return first_on_disk(*(path for path, _, _ in sql.recorded_projects(db, repository.sessions)))


def _by_subject(db: Database, repository: Repository, known: _Known) -> WriteOrCommit | None:
    """Subjects repeat, so only this project counts, and there the call nearest to when the commit was written."""
    words = re.findall(r"[^\W_]+", indexed_words(known.subject).partition(BREAK)[0])[:12]
    if not words:
        return None
    subjects = (known.subject, re.sub(r" \(#\d+\)$", "", known.subject))  # a squash merge appends its number
    phrase = " ".join(words[:-1] if subjects[0] != subjects[1] and len(words) > 1 else words)
    calls = _commits_near(db, f'"{phrase}"', repository.sessions)
    same = [call for call in calls if call.commit and one_line(call.commit.subject) in subjects]
    return min(same, key=lambda call: abs(call.time - known.authored), default=None)


def _commits_near(db: Database, match: str, among: Condition) -> Iterator[WriteOrCommit]:
    """The commits made by the calls whose text or output holds `match`."""
    for session, index, time in sql.calls_matching(db, match, among):
        for call in turns.tool_calls(db, session, index, index + 1):
            yield from (WriteOrCommit(session, index, time, commit=commit) for commit in shell.commits_made(call))


def _ask_git(folder: str | None, name: str) -> _Known | None:
    if folder is None or name.startswith("-"):
        return None
    show = ["log", "-1", "--no-show-signature", "--format=%H %at %s", f"{name}^{{commit}}", "--"]
    answer = git(folder, *show, timeout=_GIT_SECONDS) or b""
    found = re.match(r"([0-9a-f]{40,64}) (\d+) (.*)", clean(answer.decode(errors="replace")))
    return _Known(found[1], int(found[2]) * 1000, one_line(found[3])) if found else None
