"""Catching up before a briefing, which has to be quick."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import islice

from vibemem import projects
from vibemem.base.session import DOCUMENT
from vibemem.config import Settings
from vibemem.handoff import sql
from vibemem.history.repository import Repository, repository_at
from vibemem.ingest.indexer import read_ahead, reindex
from vibemem.ingest.scan import Pending, scan
from vibemem.store import belonging
from vibemem.store.database import Database
from vibemem_providers.history import is_history
from vibemem_providers.model import SessionInfo

BEHIND = "vibemem is still indexing, so the project may have a later session than any named here."

_LITTLE_BYTES = 8 << 20
_FEW_SOURCES = 200
_PATIENCE_SECONDS = 8
_OPENING_EVENTS = 200


def catch_up_if_quick(
    db: Database, settings: Settings, folder: str | os.PathLike[str] | None, without: Sequence[str]
) -> bool:
    """Whether the index is up to date afterwards, or with a `folder`, whether it has that project's last session."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    pending = scan(db, settings, full=False, retry=False).pending
    if not pending:
        return True
    is_little = len(pending) <= _FEW_SOURCES and sum(item.new_bytes for item in pending) <= _LITTLE_BYTES
    if is_little and not reindex(db, settings, full=False, wait=False, progress=None).busy:
        return True
    if folder is None:
        return False
    backlog = _Backlog(db, settings, folder, without, deadline)
    try:
        if any(backlog.rounds(pending)):
            read_ahead(db, settings, backlog.rounds, deadline)
    except TimeoutError:
        return False
    return True


class _Backlog:
    """Picks out the unread transcripts that may hold a project's last session."""

    def __init__(
        self, db: Database, settings: Settings, folder: str | os.PathLike[str], without: Sequence[str], deadline: float
    ) -> None:
        self._db, self._settings, self._folder, self._without = db, settings, folder, without
        self._deadline = deadline
        self._repository = repository_at(db, settings, folder)
        self._is_own_folder = cache(partial(_is_in, self._repository))
        self._own_sources: dict[tuple[str, str], bool] = {}

    def rounds(self, pending: list[Pending]) -> Iterator[list[Pending]]:
        """Newest first, and twice as many each time, until the rest were all written before the last session ended.

        The caller stores each round before it asks for the next.
        """
        found: list[Pending] = []
        size, ended = 1, self._last_ended()
        for item in pending:
            if item.source.modified < ended:
                break
            if time.monotonic() > self._deadline:
                raise TimeoutError
            if _has_news(item) and not is_history(item.source) and self._is_own(item):
                found.append(item)
            if len(found) == size:
                yield found
                found, size, ended = [], 2 * size, self._last_ended()
        if found:
            yield found

    def _last_ended(self) -> float:
        """In Unix seconds. A script's or a sub-agent's session does not count, as a briefing prefers the person's."""
        repository = repository_at(self._db, self._settings, self._folder)
        among = belonging.TO_ANY if repository.is_no_project else repository.sessions
        latest = sql.recent(self._db, among, self._without, 1)
        return next((it.updated / 1000 for it in latest if not (it.is_subagent or it.is_headless)), 0)

    def _is_own(self, item: Pending) -> bool:
        if item.provider.name == DOCUMENT:
            return False
        if self._repository.is_no_project:
            return True
        if (key := (item.provider.name, item.name)) not in self._own_sources:
            folder = _folder_of(item)
            self._own_sources[key] = bool(folder and self._is_own_folder(folder))
        return self._own_sources[key]


def _has_news(item: Pending) -> bool:
    """Otherwise it is only due for a newer parser."""
    return not item.known or item.known.stamp != item.source.stamp


def _folder_of(item: Pending) -> str | None:
    with suppress(Exception):  # the reindex will report a transcript that cannot be read
        events = islice(item.provider.read(item.source, None), _OPENING_EVENTS)
        return next(event.cwd for event in events if isinstance(event, SessionInfo) and isinstance(event.cwd, str))
    return None


def _is_in(repository: Repository, folder: str) -> bool:
    """It errs towards yes, which only costs a read."""
    place = projects.locate(folder)
    if not repository.project_path:
        return (projects.project_name(place.project_path) or "").casefold() == repository.name.casefold()
    return projects.is_within(folder, repository.project_path) or projects.same(
        place.project_path, place.remote, repository.project_path, repository.remote
    )
