"""Links between notes that name the same rare things."""

import re
from collections.abc import Iterator

from vibemem.notes import names
from vibemem.notes.sanitizer import MAX_CHARACTERS
from vibemem.notes.sql import rows
from vibemem.proposals.claims import NUMBER, Term, claim_of
from vibemem.proposals.comparing import conflict, repeats
from vibemem.proposals.findings import Finding, excerpt, pair_mark
from vibemem.proposals.note_set import NoteSet, NoteSummary, eldest_first, revisions_of
from vibemem.proposals.vocabulary import GENERIC

_CODE_NAME = re.compile(r"\w[_/]\w|[a-z][A-Z]|[a-z]{2}\.[a-z]|[a-z]{2}-[a-z]+-\w")


def links(note_set: NoteSet, note: NoteSummary) -> Iterator[Finding]:
    """To the one note that has most in common with this: a name from the code, or several words that no other has."""
    for other in note_set.neighbours(note.id):
        if not note_set.shares_scope(note, other) or {note.content.state, other.content.state} != {"active"}:
            continue
        shared = _rare_terms(note_set, note, other)
        weight = sum(3 if _CODE_NAME.search(term.spelling) else 2 if term.is_name else 1 for term in shared)
        if weight < 3 or repeats(note.text, other.text, least=0.5) or conflict(note.text, other.text):
            continue
        # A global note cannot link into a project, and otherwise the newer links to the elder.
        target, source = sorted(eldest_first([note, other]), key=lambda each: bool(each.scope))
        if not _are_linked(note_set, note, other) and len(source.text) < MAX_CHARACTERS - 100:
            yield Finding(
                "link",
                [pair_mark("link", note.id, other.id)],
                f"Link {excerpt(source.text)} to [[{target.slug}]]",
                f"Both mention {', '.join(term.spelling for term in shared[:4])}, which few other notes do.",
                source.content.project,
                [source.evidence, target.evidence],
                revisions_of([source, target]),
                weight=weight,
            )
        return


def _rare_terms(note_set: NoteSet, note: NoteSummary, other: NoteSummary) -> list[Term]:
    index = note_set.index
    shared = index.words[note.id] & index.words[other.id]
    rare = {word for word in shared - GENERIC if len(index.holders[word]) <= 3 and len(word) > 2}
    # Two long notes have a few words in common by chance.
    if not rare or len(shared) * 8 < min(len(index.words[note.id]), len(index.words[other.id])):
        return []
    elder = eldest_first([note, other])[0]
    terms = {term.word: term for term in claim_of(elder.text).terms if term.word in rare and term.family != NUMBER}
    return list(terms.values())


def _are_linked(note_set: NoteSet, first: NoteSummary, second: NoteSummary) -> bool:
    return any(
        {target.slug, *rows.other_names(note_set.db, target.id)}.intersection(names.links(source.text))
        for source, target in ((first, second), (second, first))
    )
