"""What sessions read and wrote in a repository, by the place in it rather than by where that lay."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from vibemem.history.findings import WENT_THROUGH
from vibemem.history.repository import Repository, absolute
from vibemem.history.resolving import PathResolver, ignores_case
from vibemem.store.database import Database


class Touch(NamedTuple):
    """All that one session did to one file under one spelling."""

    place: str
    session: int
    reads: int
    writes: int
    time: int
    """Of the last call. 0 if it is not known."""
    any_case: bool
    """It was made on Windows."""


def touches(db: Database, repository: Repository) -> Iterator[Touch]:
    """Calls that failed do not count, nor those that a fork copied."""
    ours, values = repository.sessions
    select = f"""
        SELECT touch.path, s.cwd, s.checkout, s.project_path, {ours} AS is_ours,
               m.session, sum(NOT touch.written), sum(touch.written), max(coalesce(m.time, s.updated, 0))
        FROM touch CROSS JOIN message m ON m.key = touch.message CROSS JOIN active_session s ON s.key = m.session
        WHERE (is_ours OR instr(touch.path, ?) OR instr(s.cwd, ?))
          AND {WENT_THROUGH}
        GROUP BY m.session, touch.path"""
    resolver = PathResolver(repository)
    rows = db.rows(select, *values, repository.name, repository.name)
    for recorded, cwd, checkout, project_path, is_ours, session, reads, writes, time in rows:
        path = absolute(recorded, cwd)
        place, inside = resolver.resolve(path, checkout, project_path, is_ours)
        if inside and place and posixpath.basename(path) not in ("", ".", ".."):
            yield Touch(place, session, reads, writes, time, ignores_case(path))
