"""The open database behind a `Memory`. Every call starts here, and so meets today's privacy rules."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from vibemem import config
from vibemem.agents.shell import refuse_in_model_run
from vibemem.base.errors import ReplacedError
from vibemem.config import Settings
from vibemem.store import rules, sessions, tombstones
from vibemem.store.database import Database, explained
from vibemem.store.opening import connect
from vibemem.store.patterns import patterns_in_force
from vibemem.store.teams import is_joined

if TYPE_CHECKING:
    from vibemem.team.reading import Recent


class Connection:
    def __init__(self, settings: Settings) -> None:
        refuse_in_model_run()
        self.configured = self.settings = settings
        """The latter also has the redaction patterns of the person's other machines."""
        self.db = connect(settings.db, settings.journal, _take_snapshot)
        self._opened = settings.db.stat()

    @contextmanager
    def using(self) -> Iterator[Database]:
        with self.using_as_is() as db:
            self._enforce()
            yield db

    @contextmanager
    def reading(self) -> Iterator[Database]:
        """All reads see one state."""
        with self.using() as db, db.snapshot():
            yield db

    @contextmanager
    def reading_session(
        self, typed: str, *, documents: bool = False, family: bool = False
    ) -> Iterator[tuple[Database, int, int | None]]:
        """The archive that has it, its key there, and the index if one was typed.

        A session that the user does not have is looked for in the team. With `family`, its sub-agents are needed too.
        """
        with self.reading() as db:
            if not is_joined(db) or sessions.is_known(db, typed):
                yield db, sessions.resolve(db, typed, documents=documents), sessions.split_index(db, typed)[1]
                return
            yield self._from_team.fetch(db, self.settings, typed, family)

    @cached_property
    def _from_team(self) -> "Recent":
        from vibemem.team.reading import Recent

        return Recent()

    @contextmanager
    def using_as_is(self) -> Iterator[Database]:
        """For a call that serves no stored text, or previews what the rules would do to it."""
        self.db.cancelled = False
        with explained(self.db.path):
            self._refresh()
            yield self.db

    def follow_rules(self) -> Settings:
        """For a call that lasts, whenever it goes on."""
        self._refresh()
        self._enforce()
        return self.settings

    def erase_traces(self, consented: bool = False) -> list[str]:
        """Returns sentences on what is left."""
        from vibemem.deletion.purge import erase_traces

        with self.using() as db:
            return erase_traces(db, self.settings, consented=consented)

    def take_back_from_team(self) -> None:
        """Have the team's server follow a delete or a new rule at once. If it cannot, that is only a warning."""
        if is_joined(self.db):
            from vibemem.team.syncing import take_back

            with explained(self.db.path):
                take_back(self.db, self.settings)

    @contextmanager
    def passing_on_deletes(self) -> Iterator[None]:
        """Around a merge: the team's server follows those that it brings."""
        before = tombstones.deletes(self.db)
        yield
        if tombstones.deletes(self.db) - before:
            self.take_back_from_team()

    def _refresh(self) -> None:
        self.configured = config.refreshed(self.configured)
        with suppress(FileNotFoundError):
            if os.path.samestat(self._opened, self.db.path.stat()):
                return
        raise ReplacedError(f"{self.db.path} was removed or replaced while it was open. Start vibemem again.")

    def _enforce(self) -> None:
        self.settings = patterns_in_force(self.db, self.configured)
        if not rules.are_followed(self.db, self.settings):
            from vibemem.deletion.rules import enforce

            enforce(self.db, self.settings)
            self.take_back_from_team()


def _take_snapshot(db: Database) -> None:
    from vibemem.backup.snapshots import take_before_upgrade

    take_before_upgrade(db)
