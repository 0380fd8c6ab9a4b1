"""Notes that nobody has used for so long that they may be put away."""

from collections.abc import Iterator
from datetime import date
from itertools import islice

from vibemem.base import times
from vibemem.notes.sql.expressions import strength
from vibemem.proposals.findings import Finding, excerpt, mark
from vibemem.proposals.note_set import NoteSet, revisions_of

_FADED = 0.2  # below what one `stale` leaves of a fresh note
_MOST = 200  # the faintest, which is enough for many sittings


def faded(note_set: NoteSet) -> Iterator[Finding]:
    now, decided = times.now(), set(note_set.db.column("SELECT mark FROM decided"))
    rows = note_set.db.rows(
        f"""SELECT id, used, doubted, {strength()} AS strength FROM note
            WHERE state = 'active' AND kind != 'preference' AND coalesce(due < ?, TRUE) AND strength < {_FADED}
            ORDER BY strength, id""",
        date.today().isoformat(),
    )
    undecided = (row for row in rows if note_set.is_open(row[0]) and mark("faded", row[0]) not in decided)
    for id, used, doubted, force in islice(undecided, _MOST):
        note, days = note_set.get(id), (now - used) // times.DAY_MS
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
