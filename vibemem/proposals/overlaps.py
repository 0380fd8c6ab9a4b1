"""Notes that say the same, in one project or in several, and notes that go against each other."""

from collections.abc import Iterator

from vibemem.proposals.claims import claim_of
from vibemem.proposals.comparing import conflict, repeats
from vibemem.proposals.findings import Finding, excerpt, mark, pair_mark
from vibemem.proposals.neighbours import likeness
from vibemem.proposals.shelf import Card, Shelf, eldest_first, revisions_of
from vibemem.proposals.vocabulary import FAMILIES

_SERIES = 4  # so many notes that differ in one value are a table, and not a disagreement
_MERGES_PER_NOTE = 3
_LEAST_LIKENESS = 0.25
_LONG_NOTE_WORDS = 20
_SAME_CHOICE = 16  # notes looked at for each, in all projects


def duplicates(shelf: Shelf, card: Card) -> Iterator[Finding]:
    alike = [other for other in _close(shelf, card) if shelf.shares_scope(card, other) and _can_merge(card, other)]
    for other in alike[:_MERGES_PER_NOTE]:
        kept, dropped = cards = _best_first([card, other])
        if kept.scope and not dropped.scope:
            continue  # a global candidate must not be lost to a note of one project
        share = likeness(shelf.index.words[card.id], shelf.index.words[other.id])
        yield Finding(
            "duplicate",
            [pair_mark("duplicate", card.id, other.id)],
            f"Merge {excerpt(dropped.text)} into {excerpt(kept.text)}",
            f"They say much the same. {kept.slug} takes over the tags and evidence of the other, which is archived.",
            kept.content.project,
            [each.evidence for each in cards],
            revisions_of(cards),
            wording=kept.text,
            weight=share,
        )


def contradictions(shelf: Shelf, card: Card) -> Iterator[Finding]:
    if card.content.kind == "todo":
        return
    near = [*_close(shelf, card), *_other_choices(shelf, card)]
    rivals = [it for it in near if it.content.kind != "todo" and shelf.shares_scope(card, it)]
    rivals = [other for other in rivals if conflict(card.text, other.text)]
    if len({shelf.index.words[each.id] for each in (card, *rivals)}) >= _SERIES:
        return
    is_pinned = card.content.pinned
    stakes = (
        "The first is pinned, and stays. Keeping only that archives the second."
        if is_pinned
        else "The second is the newer. Keeping one archives the other."
    )
    for other in rivals:
        first, second = cards = [card, other] if is_pinned else eldest_first([card, other])
        yield Finding(
            "contradiction",
            [pair_mark("contradiction", card.id, other.id)],
            f"Settle the contradiction between {excerpt(first.text)} and {excerpt(second.text)}",
            f"They differ in {conflict(first.text, second.text) or 'what they claim'}. {stakes}",
            first.content.project or second.content.project,
            [each.evidence for each in cards],
            revisions_of(cards),
            first_is_pinned=is_pinned,
        )


def shared_by_projects(shelf: Shelf, card: Card) -> Iterator[Finding]:
    if not _can_be_global(card):
        return
    alike = [other for other in _close(shelf, card) if repeats(card.text, other.text, least=0.7)]
    holders = [card]
    for other in filter(_can_be_global, alike):
        if not any(shelf.shares_scope(other, holder) for holder in holders):
            holders.append(other)
    if len(holders) < 2 or any(_speaks_globally(other, card) for other in shelf.like(card.text)):
        return
    cards = _best_first(holders)
    names = sorted(each.content.project.name for each in cards if each.content.project)
    yield Finding(
        "global",
        [mark("global", each.id) for each in eldest_first(cards)],
        f"Make global: {excerpt(cards[0].text)}",
        f"{len(names)} projects hold it: {', '.join(names)}. One note would serve all, and the copies are archived.",
        None,
        [each.evidence for each in cards],
        revisions_of(cards),
        wording=cards[0].text,
        weight=len(cards),
    )


def _close(shelf: Shelf, card: Card) -> list[Card]:
    """One sentence of a long note can go against a short note, though the two have little else in common."""
    words = shelf.index.words

    def is_close(other: Card) -> bool:
        one, two = words[card.id], words[other.id]
        return likeness(one, two) >= _LEAST_LIKENESS or len(one & two) > min(len(one), len(two), _LONG_NOTE_WORDS) / 2

    return list(filter(is_close, shelf.neighbours(card.id)))


def _other_choices(shelf: Shelf, card: Card) -> list[Card]:
    """A note that only names a choice has no word in common with one that names another."""
    words = shelf.index.words[card.id]
    if len(words) != 1 or not (family := FAMILIES.get(min(words))):
        return []
    choices = [frozenset([word]) for word, its in FAMILIES.items() if its == family and word not in words]
    found = [id for it in choices for id in shelf.index.nearest(it, _SAME_CHOICE) if shelf.index.words[id] == it]
    return [shelf.card(id) for id in found if shelf.is_open(id)]


def _can_merge(first: Card, second: Card) -> bool:
    """A todo is not the fact that it will one day become."""
    return (first.content.kind == "todo") == (second.content.kind == "todo") and repeats(first.text, second.text)


def _can_be_global(card: Card) -> bool:
    content = card.content
    return bool(card.scope) and content.state == "active" and content.kind != "todo" and not content.files


def _speaks_globally(other: Card, card: Card) -> bool:
    """A global note already says this, or says otherwise."""
    is_global = not other.scope and other.content.state == "active"
    return is_global and (repeats(other.text, card.text) or bool(conflict(other.text, card.text)))


def _best_first(cards: list[Card]) -> list[Card]:
    """The one to keep: approved, reaching furthest, a person's, saying most, and then the eldest."""

    def merit(card: Card) -> tuple[int, ...]:
        content = card.content
        is_preference, is_a_persons = content.kind == "preference", content.author.kind == "person"
        return content.state == "active", not card.scope, is_preference, is_a_persons, len(claim_of(card.text).words)

    return sorted(eldest_first(cards), key=merit, reverse=True)
