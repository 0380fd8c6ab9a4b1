"""Notes that nobody has used for so long that they may be put away."""

from collections.abc import Iterator
from itertools import islice

from vibemem.base import times
from vibemem.proposals.findings import Finding, excerpt, mark
from vibemem.proposals.note_set import NoteSet, revisions_of
from vibemem.proposals.sql.notes import weaker_than
from vibemem.proposals.sql.queue import is_decided

_FADED = 0.2  # below what one `stale` leaves of a fresh note
_MOST = 200  # the faintest, which is enough for many sittings


def faded(note_set: NoteSet) -> Iterator[Finding]:
    db = note_set.db
    weak = (row for row in weaker_than(db, _FADED) if note_set.is_open(row[0]))
    undecided = (row for row in weak if not is_decided(db, [mark("faded", row[0])]))
    for id, used, doubted, force in islice(undecided, _MOST):
        note, days = note_set.get(id), (times.now() - used) // times.DAY_MS
        yield Finding(
            "faded",
            [mark("faded", id)],
            f"Archive the faded {note.content.kind} {excerpt(note.text)}",
            f"It has not been changed, found or read for {days:,} days{', and was called stale' * doubted}.",
            note.content.project,
            [note.evidence],
            revisions_of([note]),
            weight=round(1 - force, 2),
        )
