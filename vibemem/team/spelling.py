"""Completing or respelling a word that nothing in the team holds."""

from vibemem.search import names, spelling
from vibemem.search.query import Query
from vibemem.search.terms import Term, term
from vibemem.store.filters import Selection
from vibemem.team import words
from vibemem.team.sql import searching
from vibemem.team.sql.server import Server

_MOST_WORDS = 4


def corrections(server: Server, selection: Selection, query: Query, lacking: list[Term]) -> dict[Term, Term]:
    """Of the words that no selected session holds. One that the filters hide is no slip."""
    held = searching.held(server, list(map(words.tsquery, lacking)))
    unknown = [word for word, is_held in zip(lacking, held, strict=True) if not is_held]
    return {word: better for word in unknown[:_MOST_WORDS] if (better := _meant(server, selection, query, word))}


def _meant(server: Server, selection: Selection, query: Query, word: Term) -> Term | None:
    if (start := spelling.as_start(word, query)) and searching.held(server, [words.tsquery(start)])[0]:
        return start
    if names.is_name(word):
        groups, joined = names.ways_to_look(word)
        texts = searching.samples(server, selection, [*map(words.close_together, groups), words.tsphrase(joined)])
        if name := names.likeliest(word, texts):
            return name
    guesses = spelling.one_slip_from(word.typed.lower()) if spelling.may_be_misspelt(word) else {}
    stem = searching.commonest(server, guesses) if guesses else None
    return term(guesses[stem]) if stem else None
