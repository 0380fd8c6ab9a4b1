"""`Memory.files`."""

import os
from datetime import datetime

from vibemem.api.connection import Connection
from vibemem.history.diffs import call_diffs, session_diff
from vibemem.history.recovery import rebuild
from vibemem.history.results import Diff, FileDiff, FileText
from vibemem.store import sessions


class Files:
    """What the sessions changed, and files as they left them. No method reindexes.

    A relative path is taken from `folder`, which is as for `Memory.brief`, and from the top of the project.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def diff(
        self, session: str, path: str | os.PathLike[str] | None = None, *, folder: str | os.PathLike[str] | None = None
    ) -> Diff:
        """What a session and its sub-agents changed, in all files or below `path`."""
        with self._connection.reading_session(session, family=True) as (db, key, _):
            return session_diff(db, self._connection.settings, key, os.fspath(path or ""), os.fspath(folder or "."))

    def edits(self, session: str, *, start: int = 0, stop: int | None = None) -> dict[int, list[FileDiff]]:
        """The diffs of each edit call from index `start` up to `stop`, by its index, also of those that failed."""
        with self._connection.reading_session(session, documents=True) as (db, key, _):
            return call_diffs(db, key, start, stop)

    def cat(
        self,
        path: str | os.PathLike[str],
        *,
        session: str | None = None,
        at: str | datetime | None = None,
        folder: str | os.PathLike[str] | None = None,
    ) -> FileText:
        """A file as the agents last left it, or `session` did, or as it was `at` a time.

        `session` may be `SESSION:INDEX`. Raises NotFoundError if no session is known to have touched the file, and
        IncompleteError if the record has a hole.
        """
        if session is None:
            with self._connection.reading() as db:
                return rebuild(db, self._connection.settings, folder, os.fspath(path), None, at)
        with self._connection.reading_session(session, family=True) as (db, key, index):
            named = sessions.by_key(db, [key])[key].session + ("" if index is None else f":{index}")
            return rebuild(db, self._connection.settings, folder, os.fspath(path), named, at)
