"""Notes that say the same, in one project or in several, and notes that go against each other."""

from collections.abc import Iterator

from vibemem.proposals.claims import claim_of
from vibemem.proposals.comparing import conflict, repeats
from vibemem.proposals.findings import Finding, excerpt, mark, pair_mark
from vibemem.proposals.neighbours import likeness
from vibemem.proposals.note_set import NoteSet, NoteSummary, eldest_first, revisions_of
from vibemem.proposals.vocabulary import FAMILIES

_SERIES = 4  # so many notes that differ in one value are a table, and not a disagreement
_MERGES_PER_NOTE = 3
_LEAST_LIKENESS = 0.25
_LONG_NOTE_WORDS = 20
_SAME_CHOICE = 16  # notes looked at for each, in all projects


def duplicates(note_set: NoteSet, note: NoteSummary) -> Iterator[Finding]:
    alike = [
        other for other in _close(note_set, note) if note_set.shares_scope(note, other) and _can_merge(note, other)
    ]
    for other in alike[:_MERGES_PER_NOTE]:
        kept, dropped = notes = _best_first([note, other])
        if kept.scope and not dropped.scope:
            continue  # a global candidate must not be lost to a note of one project
        share = likeness(note_set.index.words[note.id], note_set.index.words[other.id])
        yield Finding(
            "duplicate",
            [pair_mark("duplicate", note.id, other.id)],
            f"Merge {excerpt(dropped.text)} into {excerpt(kept.text)}",
            f"They say much the same. {kept.slug} takes over the tags and evidence of the other, which is archived.",
            kept.content.project,
            [each.evidence for each in notes],
            revisions_of(notes),
            wording=kept.text,
            weight=share,
        )


def contradictions(note_set: NoteSet, note: NoteSummary) -> Iterator[Finding]:
    if note.content.kind == "todo":
        return
    near = [*_close(note_set, note), *_other_choices(note_set, note)]
    rivals = [it for it in near if it.content.kind != "todo" and note_set.shares_scope(note, it)]
    rivals = [other for other in rivals if conflict(note.text, other.text)]
    if len({note_set.index.words[each.id] for each in (note, *rivals)}) >= _SERIES:
        return
    is_pinned = note.content.pinned
    stakes = (
        "The first is pinned, and stays. Keeping only that archives the second."
        if is_pinned
        else "The second is the newer. Keeping one archives the other."
    )
    for other in rivals:
        first, second = notes = [note, other] if is_pinned else eldest_first([note, other])
        yield Finding(
            "contradiction",
            [pair_mark("contradiction", note.id, other.id)],
            f"Settle the contradiction between {excerpt(first.text)} and {excerpt(second.text)}",
            f"They differ in {conflict(first.text, second.text) or 'what they claim'}. {stakes}",
            first.content.project or second.content.project,
            [each.evidence for each in notes],
            revisions_of(notes),
            first_is_pinned=is_pinned,
        )


def shared_by_projects(note_set: NoteSet, note: NoteSummary) -> Iterator[Finding]:
    if not _can_be_global(note):
        return
    alike = [other for other in _close(note_set, note) if repeats(note.text, other.text, least=0.7)]
    holders = [note]
    for other in filter(_can_be_global, alike):
        if not any(note_set.shares_scope(other, holder) for holder in holders):
            holders.append(other)
    if len(holders) < 2 or any(_speaks_globally(other, note) for other in note_set.like(note.text)):
        return
    notes = _best_first(holders)
    names = sorted(each.content.project.name for each in notes if each.content.project)
    yield Finding(
        "global",
        [mark("global", each.id) for each in eldest_first(notes)],
        f"Make global: {excerpt(notes[0].text)}",
        f"{len(names)} projects hold it: {', '.join(names)}. One note would serve all, and the copies are archived.",
        None,
        [each.evidence for each in notes],
        revisions_of(notes),
        wording=notes[0].text,
        weight=len(notes),
    )


def _close(note_set: NoteSet, note: NoteSummary) -> list[NoteSummary]:
    """One sentence of a long note can go against a short note, though the two have little else in common."""
    words = note_set.index.words

    def is_close(other: NoteSummary) -> bool:
        one, two = words[note.id], words[other.id]
        return likeness(one, two) >= _LEAST_LIKENESS or len(one & two) > min(len(one), len(two), _LONG_NOTE_WORDS) / 2

    return list(filter(is_close, note_set.neighbours(note.id)))


def _other_choices(note_set: NoteSet, note: NoteSummary) -> list[NoteSummary]:
    """A note that only names a choice has no word in common with one that names another."""
    words = note_set.index.words[note.id]
    if len(words) != 1 or not (family := FAMILIES.get(min(words))):
        return []
    choices = [frozenset([word]) for word, its in FAMILIES.items() if its == family and word not in words]
    found = [id for it in choices for id in note_set.index.nearest(it, _SAME_CHOICE) if note_set.index.words[id] == it]
    return [note_set.get(id) for id in found if note_set.is_open(id)]


def _can_merge(first: NoteSummary, second: NoteSummary) -> bool:
    """A todo is not the fact that it will one day become."""
    return (first.content.kind == "todo") == (second.content.kind == "todo") and repeats(first.text, second.text)


def _can_be_global(note: NoteSummary) -> bool:
    content = note.content
    return bool(note.scope) and content.state == "active" and content.kind != "todo" and not content.files


def _speaks_globally(other: NoteSummary, note: NoteSummary) -> bool:
    """A global note already says this, or says otherwise."""
    is_global = not other.scope and other.content.state == "active"
    return is_global and (repeats(other.text, note.text) or bool(conflict(other.text, note.text)))


def _best_first(notes: list[NoteSummary]) -> list[NoteSummary]:
    """The one to keep: approved, reaching furthest, a person's, saying most, and then the eldest."""

    def merit(note: NoteSummary) -> tuple[int, ...]:
        content = note.content
        is_preference, is_a_persons = content.kind == "preference", content.author.kind == "person"
        return content.state == "active", not note.scope, is_preference, is_a_persons, len(claim_of(note.text).words)

    return sorted(eldest_first(notes), key=merit, reverse=True)
