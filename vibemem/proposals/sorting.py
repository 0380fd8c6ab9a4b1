"""Notes that were given no kind, and read like something other than a fact."""

from collections.abc import Iterator

from vibemem.notes.kinds import kind_to_propose
from vibemem.proposals.findings import Finding, excerpt, mark
from vibemem.proposals.note_set import NoteSet, revisions_of
from vibemem.proposals.sql.notes import unsorted


def kinds(note_set: NoteSet) -> Iterator[Finding]:
    for note in map(note_set.get, filter(note_set.is_open, unsorted(note_set.db))):
        if kind := kind_to_propose(note.text, note.content.author):
            yield Finding(
                "kind",
                [mark("kind", note.id)],
                f"File under “{kind}”: {excerpt(note.text)}",
                "It was given no kind, so it is a fact. The kind decides how it is briefed and how soon it fades.",
                note.content.project,
                [note.evidence],
                revisions_of([note]),
                wording=kind,
            )
