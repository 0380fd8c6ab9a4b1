"""`Memory`: listing and reading sessions. A session is named by any unique prefix of its id."""

from typing import TYPE_CHECKING, Unpack

from vibemem.api.base import check_range
from vibemem.api.noting import Noting
from vibemem.errors import NotFoundError
from vibemem.filters import Filters

if TYPE_CHECKING:
    from vibemem.resume import Resumption
    from vibemem.session import Session
    from vibemem.store.stats import Stats
    from vibemem.transcript import Transcript

MAX_WINDOW = 50


class Reading(Noting):
    def sessions(self, *, limit: int | None = None, offset: int = 0, **filters: Unpack[Filters]) -> "list[Session]":
        """Newest first."""
        from vibemem.store import sessions
        from vibemem.store.filters import select

        check_range("limit", limit or 0, 0)
        check_range("offset", offset, 0)
        with self._reading() as db:
            return sessions.newest(db, select(db, filters), limit, offset)

    def session(self, session: str) -> "Session":
        from vibemem.store import sessions

        with self._reading() as db:
            key = sessions.resolve(db, session)
            return sessions.by_key(db, [key])[key]

    def subagents(self, session: str) -> "list[Session]":
        """The sessions that this one started, oldest first."""
        from vibemem.store import sessions

        parent = self.session(session)
        with self._reading() as db:
            return sessions.children(db, parent.session)

    def show(self, session: str, *, start: int = 0, stop: int | None = None) -> "Transcript":
        """A whole session, or its messages from index `start` up to `stop`."""
        from vibemem.store import sessions
        from vibemem.store.messages import messages
        from vibemem.transcript import Transcript

        with self._reading() as db:
            key = sessions.resolve(db, session)
            found = sessions.by_key(db, [key])[key]
            stop = found.message_count if stop is None else min(stop, found.message_count)
            return Transcript(found, messages(db, key, start, stop))

    def context(self, session: str, index: int, window: int = 3) -> "Transcript":
        """The message at `index`, with `window` messages (0 to 50) on each side."""
        from vibemem.store import sessions
        from vibemem.store.messages import messages
        from vibemem.transcript import Transcript

        check_range("window", window, 0, MAX_WINDOW)
        with self._reading() as db:
            key = sessions.resolve(db, session)
            found = sessions.by_key(db, [key])[key]
            if not 0 <= index < found.message_count:
                raise NotFoundError(f"{found.session} has no message {index}. Use 0 to {found.message_count - 1}.")
            return Transcript(found, messages(db, key, index - window, index + window + 1, center=index))

    def resumption(self, session: str) -> "Resumption":
        """How to reopen a session in its agent. Raises ResumeError with the reason if that cannot be done."""
        from vibemem.resume import plan
        from vibemem.store import sessions

        with self._reading() as db:
            return plan(db, sessions.resolve(db, session), is_demo=self._settings.origins.get("db") == "--demo")

    def stats(self, **filters: Unpack[Filters]) -> "Stats":
        """Totals of the sessions that pass the filters, and of all notes."""
        from vibemem.store.filters import select
        from vibemem.store.stats import gather

        notes = self.notes.counts() if self.notes.enabled else None
        with self._reading() as db:
            return gather(db, select(db, filters), notes)

    def short_id(self, session: str) -> str:
        """A prefix of a whole id that is easy to type and, for now, names that session alone."""
        from vibemem.store import sessions

        with self._using_as_is() as db:
            return sessions.short_id(db, session)

    def filter_values(self, name: str) -> list[str]:
        """What the `provider`, `project`, `host`, `branch` or `kind` filter can match."""
        from vibemem.store.filters import known_values

        with self._reading() as db:
            return known_values(db, name)
