"""What this machine has agreed to. It is kept in the archive, so that nothing on the server can widen it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b

import msgspec

from vibemem.base.errors import TeamError
from vibemem.projects import Place, comparable, project_name
from vibemem.store.database import Database
from vibemem.store.teams import TEAM
from vibemem.team.sql.server import Server


class Share(msgspec.Struct, frozen=True):
    place: Place
    thinking: bool
    output: bool
    key: str = ""
    """Of its row on the server. Once that is gone, so is the consent."""

    @property
    def name(self) -> str:
        return project_name(self.place.project_path) or self.place.project_path

    @property
    def project(self) -> str:
        """The same on each of the member's machines."""
        identity = self.place.remote or comparable(self.place.project_path)
        return blake2b(identity.encode(errors="replace"), digest_size=16).hexdigest()


class Membership(msgspec.Struct):
    url: str
    member: str
    shares: list[Share] = []
    ended: list[str] = []
    """The projects that are still to be taken off the server."""
    salt: bytes = msgspec.field(default_factory=lambda: os.urandom(16))
    patterns: str = ""
    """Stands for the redaction patterns that all of this machine's part has met."""
    synced: int | None = None

    def digest(self, *parts: object) -> str:
        """Others can read it, and a pattern may spell its secret out."""
        return blake2b(ascii(parts).encode(), digest_size=12, key=self.salt).hexdigest()


def connect(db: Database) -> Server:
    return Server(load(db).url, lambda: db.cancelled)


def load(db: Database) -> Membership:
    if not (saved := db.meta(TEAM)):
        raise TeamError("This machine is in no team. Join one with `vibemem team join URL`.")
    return msgspec.json.decode(saved, type=Membership)


def save(db: Database, membership: Membership | None) -> None:
    """Needs a transaction, in which it was also loaded."""
    db.set_meta(TEAM, membership and msgspec.json.encode(membership))


@contextmanager
def changing(db: Database) -> Iterator[Membership]:
    with db.transaction():
        yield (membership := load(db))
        save(db, membership)
