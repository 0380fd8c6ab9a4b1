"""Text and queries for PostgreSQL's index. The words are the archive's own, so that a query means the same on both."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from vibemem.search import english
from vibemem.search.terms import Phrase, Term
from vibemem.store.fulltext import searchable_text
from vibemem.text.words import indexed_words

PASSAGE_CHARACTERS = 4000
_OVERLAP = 300  # so that a phrase is whole in one passage
_LONGEST_WORD = 200  # characters; PostgreSQL refuses 2 kB
_LAST_POSITION = 16383


def passages(tool: str | None, text: str) -> Iterator[tuple[int, str]]:
    """Where each starts in `text`, and its tsvector."""
    start = 0
    while True:
        end = start + PASSAGE_CHARACTERS
        if end < len(text):
            end = _word_start(text, end - _OVERLAP, end)
        if words := tsvector(searchable_text(None if start else tool, text[start:end])):
            yield start, words
        if end >= len(text):
            return
        start = _word_start(text, end - 2 * _OVERLAP, end - _OVERLAP)


def tsvector(text: str) -> str:
    words = stems(indexed_words(text))[:_LAST_POSITION]
    return " ".join([f"'{word}':{position}" for position, word in enumerate(words, 1)])


def tsquery(term: Term) -> str:
    forms = any_of(map(tsphrase, term.forms))
    return f"({tsphrase(Phrase((term.sign,)))} & {forms})" if term.sign and term.needs_sign else forms


def close_together(parts: Sequence[str]) -> str:
    """Each beside the next, in either order, or with one word between them."""
    pairs = pairwise(tsphrase(Phrase((part,))) for part in parts)
    return " & ".join(f"({one} <-> {next} | {one} <2> {next} | {next} <-> {one})" for one, next in pairs)


def any_of(queries: Iterable[str]) -> str:
    return f"({' | '.join(dict.fromkeys(queries))})"


def stems(folded: str) -> list[str]:
    """They hold only letters, digits and marks, so they need no escaping."""
    return [word[:_LONGEST_WORD] for word in english.stems(folded)]


def tsphrase(phrase: Phrase) -> str:
    words = stems(" ".join(phrase.words)) or ["-"]  # no text has that word
    return "(" + " <-> ".join(f"'{word}'" for word in words) + ":*" * phrase.prefix + ")"


def _word_start(text: str, earliest: int, latest: int) -> int:
    return max(text.rfind(" ", earliest, latest), text.rfind("\n", earliest, latest)) + 1 or latest
