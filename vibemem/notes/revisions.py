"""Revisions: immutable, named by their checksum, and linked to their parents.

The id covers the body through its digest, so a body can be redacted while the id and every descendant stay
valid. A body holds a random salt that redaction drops, so that the digest cannot be used to guess what is gone.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from hashlib import blake2b
from typing import NamedTuple

import orjson

from vibemem.base import times
from vibemem.base.errors import DamagedError
from vibemem.notes.content import Content, author_from, from_fields, to_fields, typed
from vibemem.notes.models import Author
from vibemem.notes.sql import records
from vibemem.notes.sql.records import Row
from vibemem.store.database import Database

MALFORMED = (ValueError, TypeError, LookupError)
SOMEONE_ELSE = Author("import", "file")

_BESIDE_CONTENT = ("editor", "action", "source", "salt", "proposed", "foreign")


class Revision(NamedTuple):
    id: str
    note: str
    parents: tuple[str, ...]
    time: int
    digest: str
    content: Content
    editor: Author
    action: str
    source: str | None
    salt: str
    """Empty once it has been redacted."""
    proposed: bool = False
    """It changes nothing unless the user accepts it."""
    foreign: bool = False
    """It came from someone else's file. The mark is added on arrival, outside the digest, and travels on with it."""

    def as_shown(self) -> "Revision":
        """The person in someone else's file is not the user, and their preferences are not the user's."""
        if not self.foreign:
            return self
        content = self.content
        author, editor = (SOMEONE_ELSE if each.kind == "person" else each for each in (content.author, self.editor))
        state = "candidate" if (content.kind, content.state) == ("preference", "active") else content.state
        return self._replace(content=content._replace(author=author, state=state), editor=editor)

    @property
    def is_withheld(self) -> bool:
        """Someone else's note that would lead a briefing, or reach every project, is not briefed until approved."""
        content = self.content
        return self.foreign and content.state == "active" and (content.pinned or content.project is None)

    @property
    def body(self) -> str:
        fields = {name: getattr(self, name) for name in _BESIDE_CONTENT if getattr(self, name)}
        return orjson.dumps(to_fields(self.content) | fields, default=list).decode()

    @property
    def row(self) -> Row:
        body = self.body
        return Row(self.id, self.note, " ".join(self.parents), self.time, self.digest, checksum(body), body)


def checksum(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()


def is_intact(row: Row) -> bool:
    return row.id == _id(row.note, row.parents, row.time, row.digest) and row.seal == checksum(row.body)


def new(
    db: Database,
    note: str,
    parents: Sequence[str],
    content: Content,
    editor: Author,
    action: str,
    source: str | None = None,
    proposed: bool = False,
) -> Revision:
    """It is later than every revision seen, however wrong this machine's clock is."""
    time = max([times.now(), *(row.time + 1 for row in records.revisions_of(db, note))])
    salt = os.urandom(16).hex()
    return named(Revision("", note, tuple(parents), time, "", content, editor, action, source, salt, proposed))


def named(draft: Revision) -> Revision:
    """With the id and the digest that follow from the rest."""
    digest = checksum(draft.body)
    return draft._replace(id=_id(draft.note, " ".join(draft.parents), draft.time, digest), digest=digest)


def from_row(row: Row) -> Revision:
    """Raises one of MALFORMED."""
    fields = typed(orjson.loads(row.body), dict)
    return Revision(
        row.id,
        row.note,
        tuple(row.parents.split()),
        row.time,
        row.digest,
        from_fields(fields),
        author_from(fields["editor"]),
        typed(fields["action"], str),
        typed(fields.get("source", ""), str) or None,
        typed(fields.get("salt", ""), str),
        typed(fields.get("proposed", False), bool),
        typed(fields.get("foreign", False), bool),
    )


def put(db: Database, revision: Revision) -> None:
    records.put_revision(db, revision.row)


def of_note(db: Database, note: str) -> list[Revision]:
    """As stored, oldest first. One that is damaged is passed over, and `doctor` names it."""
    return [from_row(row) for row in records.revisions_of(db, note) if is_intact(row)]


def get(db: Database, id: str, verify: bool = False) -> Revision:
    """As it is shown."""
    with suppress(*MALFORMED):
        row = records.revision(db, id)
        if not verify or is_intact(row):
            return from_row(row).as_shown()
    raise DamagedError(f"Revision {id} of a note is damaged. Run `vibemem doctor --repair`.")


def ids(revisions: Iterable[Revision]) -> list[str]:
    return [revision.id for revision in revisions]


def _id(note: str, parents: str, time: int, digest: str) -> str:
    return checksum(f"{note}\n{parents}\n{time}\n{digest}")
