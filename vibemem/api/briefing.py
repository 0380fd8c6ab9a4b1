"""`Memory`: what one agent passes to the next."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from vibemem.api.base import Connected, as_ids, check_range
from vibemem.filters import Filters
from vibemem.projects import locate

if TYPE_CHECKING:
    from vibemem.handoff.origins import Origins
    from vibemem.handoff.results import Brief
    from vibemem.session import Session


class Briefing(Connected):
    def brief(
        self, folder: str | os.PathLike[str] | None = None, *, without: Sequence[str] = (), budget: int = 4096
    ) -> "Brief":
        """Where the project in `folder` stands: its notes, and how its last session left things. It does not reindex.

        `folder` is the current one unless given, and may be a project's name, or `*` for all, as the home folder is.
        `without` lists whole ids of sessions to pass over, such as the one that asks. The text takes at most
        `budget` bytes of UTF-8.
        """
        from vibemem.handoff.briefing import brief
        from vibemem.handoff.repository import repository_at

        check_range("budget", budget, 0)
        with self._reading() as db:
            briefing = brief(db, self._settings, repository_at(db, self._settings, folder), as_ids(without), budget)
        if briefing.notes:
            from vibemem.notes.usage import log_recall

            log_recall(self._db, [note.id for note in briefing.notes], "vibemem", "briefed")
        return briefing

    def why(
        self,
        target: str | os.PathLike[str],
        *,
        folder: str | os.PathLike[str] | None = None,
        limit: int = 10,
        offset: int = 0,
        without: Sequence[str] = (),
    ) -> "Origins":
        """The sessions that wrote a file, or anything in a folder, or that made a commit. It does not reindex.

        The notes that cite the path come with them. A relative path, and a name such as HEAD, are taken from
        `folder`, which is as for `brief`.
        """
        from vibemem.handoff.repository import repository_at
        from vibemem.handoff.why import why

        check_range("limit", limit, 1)
        check_range("offset", offset, 0)
        with self._reading() as db:
            return why(
                db,
                self._settings,
                repository_at(db, self._settings, folder),
                os.fspath(target),
                as_ids(without),
                limit,
                offset,
            )

    def top_sessions(
        self,
        *,
        limit: int | None = None,
        offset: int = 0,
        without: Sequence[str] = (),
        within: str | None = None,
        **filters: Unpack[Filters],
    ) -> "list[Session]":
        """As `sessions`, but with no sub-agents, and none of those whose whole ids are in `without`.

        `within` is as for `search`.
        """
        from vibemem.store import belonging, sessions
        from vibemem.store.filters import select

        check_range("limit", limit or 0, 0)
        check_range("offset", offset, 0)
        with self._reading() as db:
            selection = select(db, filters)
            selection.require("s.parent IS NULL")
            if within:
                selection.require_any([belonging.to_project_at(db, self._settings, locate(within))])
            for session in as_ids(without):
                selection.require("s.id != ?", session)
            return sessions.newest(db, selection, limit, offset)

    def reindex_if_quick(self, folder: str | os.PathLike[str] | None = None, *, without: Sequence[str] = ()) -> bool:
        """Read what is new only if that is little and nobody else is writing. Says whether the index is up to date.

        With `folder` and `without` as for `brief`, it otherwise spends up to 8 seconds on that project's latest
        transcripts, ahead of any other reindex, and says whether a briefing now has the real last session.
        """
        from vibemem.handoff.refresh import catch_up_if_quick

        with self._using() as db:
            return catch_up_if_quick(db, self._settings, folder, as_ids(without))
