"""`Memory.team`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from vibemem.agents.shell import require_person
from vibemem.api.arguments import check_range
from vibemem.api.connection import Connection
from vibemem.api.notes import Notes
from vibemem.base.errors import NotFoundError, TeamError
from vibemem.base.progress import OnProgress
from vibemem.config import RulesChangedError, Settings
from vibemem.notes.models import Note
from vibemem.store.database import Database
from vibemem.store.locks import exclusive
from vibemem.store.teams import is_joined
from vibemem.team import address, insights, membership, notes, sharing
from vibemem.team.membership import Share
from vibemem.team.reports import Insight, SharePreview, TeamStatus, TeamStore, TeamSyncReport
from vibemem.team.sql import owner
from vibemem.team.sql.server import Server
from vibemem.team.syncing import Sync

_OWNERS_PATIENCE_SECONDS = 60  # erasing a member's history, or a migration, is one statement
_STILL_THERE = "The team's server still has it, until the next `vibemem team sync`."


class Team:
    """A team's shared memory, on a PostgreSQL server. It needs the `team` extra. Trouble there raises TeamError.

    `Memory.search` and `Memory.why` take `team=True`, and the methods that read a session take a hit's `reference`.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    # For the server's owner

    def init(self, url: str) -> TeamStore:
        """Make the store in that database, or bring it up to date."""
        with self._as_owner(url) as server:
            return owner.init(server)

    def admit(self, url: str, role: str) -> TeamStore:
        with self._as_owner(url) as server:
            return owner.admit(server, role)

    def dismiss(self, url: str, role: str, *, erase: bool = False) -> TeamStore:
        """Shut a role out at once. What it shared stays with the team, unless `erase`."""
        with self._as_owner(url) as server:
            return owner.dismiss(server, role, erase)

    # For a member

    @property
    def joined(self) -> bool:
        with self._connection.using_as_is() as db:
            return is_joined(db)

    def join(self, url: str) -> TeamStatus:
        """It shares nothing yet. A password in the URL is neither used nor kept."""
        require_person("join a team")
        with self._connection.using() as db, Server(url := address.without_password(url)) as server:
            sharing.join(db, self._settings, server, address.pinned(url, server.reached))
            return sharing.status(db, self._settings, server)

    def leave(self, *, force: bool = False) -> TeamSyncReport:
        """Take off all that this machine shares, and forget the server. `force` forgets one that cannot be used."""
        require_person("leave a team")
        with self._connection.using() as db:
            sharing.end(db, [share.project for share in membership.load(db).shares])
            try:
                report = self._withdraw() if membership.load(db).ended else TeamSyncReport()
            except TeamError as error:
                if not force:
                    raise TeamError(f"{error} Nothing more will be sent. To leave all the same, add --force.") from None
                report = TeamSyncReport(warnings=[f"What you shared is still on the server. {error}"])
            with db.transaction():
                membership.save(db, None)
            return report

    def preview_share(self, project: str, *, thinking: bool = False, tool_output: bool = False) -> SharePreview:
        """What `share` would send. It changes nothing, and does not reindex."""
        with self._connected() as (db, server):
            share = Share(sharing.place_of(db, self._settings, project), thinking, tool_output)
            return sharing.preview(db, self._settings, server, share)

    def share(
        self, project: str, *, thinking: bool = False, tool_output: bool = False, progress: OnProgress | None = None
    ) -> TeamSyncReport:
        """Send a project's sessions and notes, now and at every later sync. `project` is its name or its folder."""
        require_person("share a project")
        with self._connected() as (db, server), exclusive(db.path, "team", wait=True):
            share = Share(sharing.place_of(db, self._settings, project), thinking, tool_output)
            sharing.share(db, self._settings, server, share)
        return self.sync(progress=progress)

    def unshare(self, project: str) -> TeamSyncReport:
        """Take a project off the server, whichever of the user's machines sent it."""
        require_person("unshare a project")
        with self._connection.using() as db:
            was_shared = sharing.end(db, sharing.shared_as(db, self._settings, project))
        try:
            report = self._withdraw()
        except TeamError as error:
            raise TeamError(f"Nothing more of it will be sent. {_STILL_THERE} {error}") from None
        if not (was_shared or report.removed):
            raise NotFoundError(f"{project} is not shared. `vibemem team status` lists what is.")
        return report

    def sync(self, *, progress: OnProgress | None = None) -> TeamSyncReport:
        """Take off what was deleted or excluded, and send what is new. It does not reindex."""
        while True:
            with suppress(RulesChangedError), self._connected() as (db, server), exclusive(db.path, "team", wait=True):
                (run := Sync(db, self._settings, server)).run(progress)
                return run.report

    def status(self) -> TeamStatus:
        with self._connected() as (db, server):
            return sharing.status(db, self._settings, server)

    def insights(self, *, limit: int = 10) -> list[Insight]:
        """Up to `limit` files and as many errors that at least three members keep meeting, the worst first."""
        check_range("limit", limit, 1, 1000)
        with self._connected() as (db, server):
            return insights.insights(db, self._settings, server, limit)

    def note(self, reference: str) -> Note:
        """A teammate's, named as in a search: `MEMBER@NOTE`."""
        with self._connected() as (db, server):
            return notes.find(db, self._settings, server, reference)[0]

    def approve(self, reference: str, *, expect_revision: str | None = None) -> Note:
        """Keep a copy of a teammate's note among the user's own, so that it is briefed. Later changes do not follow."""
        require_person("approve a teammate's note")
        with self._connected() as (db, server):
            note, content = notes.find(db, self._settings, server, reference)
        with Notes(self._connection)._writing() as writer:
            return notes.adopt(writer, note, content, expect_revision)

    @property
    def _settings(self) -> Settings:
        return self._connection.settings

    def _as_owner(self, url: str) -> Server:
        require_person("manage a team's store")
        return Server(url, patience=_OWNERS_PATIENCE_SECONDS)

    @contextmanager
    def _connected(self) -> Iterator[tuple[Database, Server]]:
        with self._connection.using() as db, membership.connect(db) as server:
            yield db, server

    def _withdraw(self) -> TeamSyncReport:
        with self._connected() as (db, server):
            (run := Sync(db, self._settings, server)).withdraw()
            return run.report
