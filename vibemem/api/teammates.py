"""`search` and `why` with `team=True`. Nothing that they read reaches the archive."""

import os
from collections.abc import Sequence
from dataclasses import replace

from vibemem.api.results import Results
from vibemem.api.searching import as_results
from vibemem.config import Settings
from vibemem.handoff.results import Origins
from vibemem.handoff.why import why as why_in
from vibemem.history.repository import repository_at
from vibemem.search.request import Request
from vibemem.store.database import Database
from vibemem.team import membership, notes, reading
from vibemem.team.searching import TeamSearch


def search(db: Database, settings: Settings, request: Request) -> Results:
    with membership.connect(db) as server, server.reading():
        searching = TeamSearch(db, settings, server, request)
        wants_notes = settings.notes_enabled and not request.offset
        found = notes.search(db, settings, server, request, searching.query) if wants_notes else []
        return as_results(db, settings, request, searching.page(), found)


def why(
    db: Database,
    settings: Settings,
    folder: str | os.PathLike[str] | None,
    target: str,
    without: Sequence[str],
    limit: int,
    offset: int,
) -> Origins:
    with membership.connect(db) as server:
        borrowed, has_more = reading.fetch_behind(db, settings, server, repository_at(db, settings, folder), target)
    origins = why_in(borrowed, settings, folder, target, without, limit, offset)
    cut = f"Only the team's latest {reading.MOST_CANDIDATES} sessions that name it were looked into."
    return replace(origins, notices=[*origins.notices, *[cut] * has_more])
