"""The notes as a dream sees them, and which of them it has yet to examine."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

from vibemem.notes import revisions, scopes
from vibemem.notes.content import Content
from vibemem.notes.sql import rows
from vibemem.proposals.claims import claim_of
from vibemem.proposals.findings import quote
from vibemem.proposals.models import Depth, ProposalEvidence
from vibemem.proposals.neighbours import WordIndex
from vibemem.proposals.sql.notes import living
from vibemem.store.database import Database

_NEIGHBOURS = 8


class NoteSummary(NamedTuple):
    id: str
    slug: str
    revision: str
    scope: str
    content: Content

    @property
    def text(self) -> str:
        return self.content.text

    @property
    def evidence(self) -> ProposalEvidence:
        return ProposalEvidence(quote(self.text), note=self.id, slug=self.slug)


class NoteSet:
    """The notes as they stood when it was made. Revisions never change, so it needs no open transaction for that.

    A note is read only if it has changed, or has words in common with something that has.
    """

    def __init__(self, db: Database) -> None:
        self.db = db
        self.get = cache(self._get)
        self.neighbours = cache(self._neighbours)
        self.same_scope = cache(scopes.same_scope)
        self._entries = living(db)

    def is_open(self, id: str) -> bool:
        """Whether a dream may propose anything about this note."""
        return id in self._entries and self._entries[id].is_open

    def has_lost_a_note(self) -> bool:
        """Whether one has been purged since. A note that is only deleted keeps its row and its revisions."""
        return not all(rows.find(self.db, id) for id in self._entries)

    def unexamined(self, depth: Depth) -> list[NoteSummary]:
        return [self.get(id) for id, entry in self._entries.items() if entry.is_open and depth not in entry.depths]

    def pins_to_check(self, depth: Depth) -> list[NoteSummary]:
        """All of them once any note has changed, since a pinned note is nobody's neighbour."""
        if all(depth in entry.depths for entry in self._entries.values()):
            return []
        return [self.get(id) for id, entry in self._entries.items() if entry.is_pin]

    def examined(self, depths: Sequence[Depth]) -> list[tuple[str, str, str, str]]:
        """Rows of `dreamt_note`, for when the findings of these depths are stored."""
        return [
            (id, entry.revision, " ".join(sorted({*entry.depths.split(), *depths})), " ".join(self.index.words[id]))
            for id, entry in self._entries.items()
            if any(depth not in entry.depths for depth in depths)
        ]

    def like(self, text: str) -> list[NoteSummary]:
        """In any state and project, the most alike first."""
        return [self.get(id) for id in self.index.nearest(claim_of(text).words, _NEIGHBOURS * 2)]

    def shares_scope(self, first: NoteSummary, second: NoteSummary) -> bool:
        """Whether an agent can be briefed with both."""
        return not first.scope or not second.scope or self.same_scope(first.scope, second.scope)

    @cached_property
    def index(self) -> WordIndex[str]:
        index: WordIndex[str] = WordIndex()
        for id, entry in self._entries.items():
            index.add(id, claim_of(self.get(id).text).words if entry.words is None else entry.words.split())
        return index

    def _neighbours(self, id: str) -> list[NoteSummary]:
        nearest = self.index.nearest(self.index.words[id], _NEIGHBOURS * 2)
        return [self.get(other) for other in nearest if other != id and self.is_open(other)][:_NEIGHBOURS]

    def _get(self, id: str) -> NoteSummary:
        entry = self._entries[id]
        shown = revisions.get(self.db, entry.revision)
        content = shown.content._replace(state="candidate") if shown.is_withheld else shown.content
        return NoteSummary(id, entry.slug, entry.revision, entry.scope, content)


def revisions_of(notes: Sequence[NoteSummary]) -> dict[str, str]:
    return {note.id: note.revision for note in notes}


def eldest_first(notes: Sequence[NoteSummary]) -> list[NoteSummary]:
    return sorted(notes, key=lambda note: (note.content.created, note.id))
