"""The user's titles, stars and tags. The latest action on each wins, in whatever order actions arrive."""

from collections.abc import Iterable
from typing import NamedTuple

from vibemem.store.database import Database
from vibemem.store.lists import IN_LIST, as_json

TITLE, STAR, TAG = KINDS = ("title", "star", "tag")


class Mark(NamedTuple):
    """A row of `mark`."""

    id: str
    """The session, a space and the kind. A tag's goes on at random, so that redaction has only `value` to change."""
    session: str
    kind: str
    clock: int
    writer: str
    active: bool
    value: str

    @property
    def subject(self) -> tuple[str, str, str]:
        """What it is an action on. Machines that gave the same tag each have a row for it."""
        return self.session, self.kind, self.value.casefold() if self.kind == TAG else ""

    @property
    def version(self) -> tuple[int, str]:
        return self.clock, self.writer


def stored(db: Database, sessions: Iterable[str] | None = None) -> list[Mark]:
    """Of these sessions or of all, oldest first."""
    where, values = ("TRUE", []) if sessions is None else (f"session {IN_LIST}", [as_json(sessions)])
    return list(map(Mark._make, db.rows(f"SELECT * FROM mark WHERE {where} ORDER BY clock, writer, id", *values)))


def in_force(db: Database, sessions: Iterable[str] | None = None) -> list[Mark]:
    latest = {mark.subject: mark for mark in stored(db, sessions)}
    return [latest[subject] for subject in sorted(latest) if latest[subject].active]


def title_of(db: Database, session: str) -> str | None:
    title: str | None = db.value("SELECT value FROM mark WHERE id = ? AND active", f"{session} {TITLE}")
    return title


def is_news(db: Database, mark: Mark) -> bool:
    return not db.value("SELECT 1 FROM mark WHERE id = ? AND (clock, writer) >= (?, ?)", mark.id, *mark.version)


def starred(db: Database) -> list[str]:
    return db.column("SELECT session FROM mark WHERE kind = ? AND active", STAR)


def tagged(db: Database, tags: Iterable[str]) -> list[str]:
    """The sessions with any of them. As with notes, `inbox` covers `inbox/to-read`."""
    wanted = tuple(f"{tag.casefold()}/" for tag in tags_in(tags))
    return [
        mark.session for mark in in_force(db) if mark.kind == TAG and f"{mark.value.casefold()}/".startswith(wanted)
    ]


def tags_in(typed: Iterable[str]) -> list[str]:
    """A comma parts tags, a leading # is dropped, and spaces become hyphens."""
    tags = ("-".join(part.strip().lstrip("#").split()) for each in typed for part in each.split(","))
    return list(filter(None, tags))
