"""`Memory.marks`."""

from vibemem.agents.shell import require_person
from vibemem.api.connection import Connection
from vibemem.base.session import Session
from vibemem.store import marking, sessions


class Marks:
    """The user's own titles, stars and tags, which survive a reindex and travel.

    Each method returns what it marked, and raises InvalidInputError in an agent's shell.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def rename(self, session: str, title: str | None) -> Session:
        """Give a session a title of the user's own, or with None the agent's again."""
        require_person("rename a session")
        with self._connection.using() as db:
            return sessions.in_order(db, marking.rename(db, self._connection.settings, session, title))[0]

    def star(self, *named: str, remove: bool = False) -> list[Session]:
        require_person("star a session")
        with self._connection.using() as db:
            return sessions.in_order(db, marking.star(db, self._connection.settings, named, remove))

    def tag(self, session: str, *tags: str, remove: bool = False) -> Session:
        """Tags keep their case, and are compared without it."""
        require_person("tag a session")
        with self._connection.using() as db:
            return sessions.in_order(db, marking.tag(db, self._connection.settings, session, tags, remove))[0]
