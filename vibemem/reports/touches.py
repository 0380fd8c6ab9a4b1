"""What sessions read and wrote in a repository, by the place in it rather than by where that lay."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from vibemem.history.repository import Repository
from vibemem.history.resolving import PathResolver, folder_of, ignores_case
from vibemem.projects import absolute
from vibemem.reports import sql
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
    resolver = PathResolver(repository)
    rows = sql.touches(db, repository.sessions, repository.name)
    for recorded, folder, cwd, checkout, project_path, is_ours, session, reads, writes, time in rows:
        path = absolute(recorded, folder_of(folder, cwd))
        place, inside = resolver.resolve(path, checkout, project_path, is_ours)
        if inside and place and posixpath.basename(path) not in ("", ".", ".."):
            yield Touch(place, session, reads, writes, time, ignores_case(path))
