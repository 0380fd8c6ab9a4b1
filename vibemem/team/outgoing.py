"""Which sessions and notes this machine shares now."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vibemem.config import Settings
from vibemem.notes import revisions
from vibemem.notes.context import NoteContext
from vibemem.notes.derived import subject
from vibemem.notes.finding import criteria
from vibemem.notes.revisions import Revision
from vibemem.notes.scopes import of_session
from vibemem.notes.sql import selecting
from vibemem.store import belonging, sessions, tombstones
from vibemem.store.database import Database
from vibemem.sync.checks import is_session_id
from vibemem.team.membership import Share
from vibemem.team.notes import is_a_teammates
from vibemem.team.sql import archive


class Outgoing(NamedTuple):
    subject: str
    """A session's id, or `note:` and a note's."""
    share: Share
    state: str
    """It changes whenever what goes of it does."""
    updated: int
    messages: int = 0
    key: int = 0
    copied: Sequence[tuple[int, int]] = ()
    """The stretches of addresses that another shared session said first."""
    copied_from: str | None = None
    """The session that said the last of those."""
    note: Revision | None = None


def outgoing(db: Database, settings: Settings, shares: Sequence[Share]) -> dict[str, Outgoing]:
    """The notes first, then the latest sessions."""
    return {each.subject: each for each in (*_notes(db, settings, shares), *_sessions(db, settings, shares))}


def _sessions(db: Database, settings: Settings, shares: Sequence[Share]) -> Iterator[Outgoing]:
    """A sub-agent's task was written by its parent, so it stays if that is here and stays."""
    outlines = {each.id: each for each in archive.outlines(db) if is_session_id(each.id)}
    named = {
        key: it for it in shares for key in archive.keys_among(db, belonging.to_project_at(db, settings, it.place))
    }

    def share_of(id: str) -> Share | None:
        line = tombstones.line_of(id, lambda id: outlines[id].parent if id in outlines else None)
        placed = [named.get(outlines[id].key) for id in line if id in outlines and outlines[id].is_placed]
        has_hidden_parent = line[-1] not in outlines and sessions.is_stored(db, line[-1])
        return placed[0] if placed and all(placed) and not has_hidden_parent else None

    going = {each.key: (each, share) for each in outlines.values() if (share := share_of(each.id))}
    copied, originals = defaultdict(list), {}
    for fork, original, first, last in archive.copied_stretches(db):
        if original in going:
            copied[fork].append((first, last))
            originals[fork] = going[original][0].id
    for key, (each, share) in going.items():
        repeated = copied[key], originals.get(key)
        yield Outgoing(each.id, share, f"{each.state}{repeated}", each.updated, each.messages, key, *repeated)


def _notes(db: Database, settings: Settings, shares: Sequence[Share]) -> Iterator[Outgoing]:
    """The active ones that were written or approved here, of the project alone."""
    context = NoteContext(db, settings, "~")
    active = criteria(context, {"state": "active", "all_projects": True})
    for share in shares if settings.notes_enabled else ():
        place = belonging.place_as_stored(settings, share.place)
        scopes = context.scopes_of(of_session(place.project_path, place.remote, db.meta("host")))
        for row in selecting.oldest(db, active._replace(scopes=scopes, with_global=False)):
            shown = revisions.get(db, row.revision)
            if shown.content.project and not shown.foreign and not is_a_teammates(shown.content):
                named = shown._replace(content=shown.content._replace(slug=row.slug))
                yield Outgoing(subject(row.id), share, named.body, shown.time, note=named)
