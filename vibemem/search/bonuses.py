"""Bonuses for the ways in which the query's words may stand together."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from vibemem.search import weights
from vibemem.search.index import Index
from vibemem.search.postings import Postings
from vibemem.search.rarity import Word
from vibemem.search.sql.words import TALK, TOOL
from vibemem.search.terms import Phrase, Term, any_of, term
from vibemem.search.weights import PLENTY_OF_SESSIONS

_RARE_IN_TOOL_TEXT = 1500  # messages; pairs of commoner words take long to find there and tell little
_TOGETHER = 3
_TRIED = 8  # of a session's matches, for the one whose kind counts most


class ScoreBonus(NamedTuple):
    """What the messages that match add to a part of their session's score."""

    part: str
    postings: Postings
    weight: float
    in_tool_text: float | None = None
    """Its share there, if not that of the message's kind."""
    typed: str | None = None
    """The whole query, if it has punctuation that is worth looking for in these messages."""

    def worth(self) -> dict[int, float]:
        """By `address & KIND_MASK`."""
        return {kind: self.weight * max(share, self.in_tool_text or 0) for kind, share in weights.BY_KIND.items()}

    def first_worth(self) -> dict[int, float]:
        """By session, what its first match earns: a pairable stand-in for its best."""
        worth, mask, found = self.worth(), weights.KIND_MASK, self.postings.found
        return {session: worth[addresses[0] & mask] for session, addresses in (found[TOOL] | found[TALK]).items()}

    def best_worth(self, sessions: set[int]) -> dict[int, float]:
        worth, mask = self.worth(), weights.KIND_MASK
        return {
            session: max(worth[address & mask] for address in self.postings.addresses(session, _TRIED))
            for session in self.postings.sessions & sessions
        }


def gather(index: Index, words: list[Word], phrase: Term | None) -> list[ScoreBonus]:
    """`phrase` is the whole query, as if it were quoted."""
    bonuses = [
        ScoreBonus("as typed", index.matching(f'"{word.term.sign}"'), weights.AS_TYPED * word.weight, in_tool_text=1)
        for word in words
        if word.term.sign and not word.term.needs_sign
    ]
    whole = Postings()
    if phrase and words:
        bonuses.append(_phrase_bonus(index, words, phrase))
        whole = bonuses[-1].postings
    if len(whole.found[TALK]) < PLENTY_OF_SESSIONS:
        bonuses += _closeness_bonuses(index, words, is_phrase_plentiful=_is_plentiful(whole))
    return [bonus for bonus in bonuses if bonus.postings.sessions]


def whole_phrase(text: str, terms: list[Term]) -> Term | None:
    """The query as one phrase, stop words and all, if that says more than its terms do."""
    is_open = any(last.prefix and not last.is_short_prefix for last in terms[-1:])
    phrase = term(text, quoted=True, prefix=is_open)
    return None if phrase is None or any(each.spelt == phrase.spelt for each in terms) else phrase


def _phrase_bonus(index: Index, words: list[Word], phrase: Term) -> ScoreBonus:
    """Tool text, which is slow to search, is left out where nothing in it could come first."""
    typed = phrase.typed if any(word.term.is_literal or word.term.sign for word in words) else None
    found = index.matching(phrase.expression, [TALK])
    if (typed or not _is_plentiful(found)) and not all(word.term.is_stop_word for word in words):
        index.add_matches(found, _in_tool_text(words, phrase), TOOL)
    return ScoreBonus("phrase", found, weights.PHRASE, weights.PHRASE_IN_TOOL_TEXT, typed)


def _in_tool_text(words: list[Word], phrase: Term) -> str:
    """An unfinished word that counts as a whole one there does so in the phrase too."""
    is_narrowed = any(word.postings.narrowed and not word.term.starred for word in words)
    return Phrase(phrase.spelt).expression if is_narrowed else phrase.expression


def _closeness_bonuses(index: Index, words: list[Word], is_phrase_plentiful: bool) -> list[ScoreBonus]:
    """That the words share a message is the weakest. It is not asked where better ones have found plenty."""
    pairable = [word for word in words if not word.term.is_short_prefix and not word.term.is_stop_word]
    pairs = [list(_pair_bonuses(index, first, second)) for first, second in pairwise(pairable)]
    bonuses = [bonus for pair in pairs for bonus in pair]
    are_pairs_plentiful = all(_is_plentiful(near.postings) for near, *_ in pairs)
    if pairs and not is_phrase_plentiful and not are_pairs_plentiful:
        rarest = sorted(pairable, key=lambda word: -word.weight)[:_TOGETHER]
        together = index.matching(" AND ".join(word.term.expression for word in rarest), _tables(rarest))
        bonuses.append(ScoreBonus("together", together, weights.TOGETHER))
    return bonuses


def _is_plentiful(postings: Postings) -> bool:
    return len(postings.sessions) >= PLENTY_OF_SESSIONS


def _pair_bonuses(index: Index, first: Word, second: Word) -> Iterator[ScoreBonus]:
    # The first form of an unfinished word may lack the word itself: the index keeps `value` as `valu`.
    one, others = first.term.forms[0], second.term.forms[: None if second.term.prefix else 1]
    weight, tables = min(first.weight, second.weight), _tables([first, second])
    nearby = " OR ".join(f"NEAR({one.expression} {other.expression}, {weights.NEAR_WORDS})" for other in others)
    near = index.matching(nearby, tables)
    yield ScoreBonus("close", near, weights.NEAR * weight)
    if tables := [table for table in tables if near.found[table]]:
        adjacent = any_of(f"{one.expression} + {other.expression}" for other in others)
        yield ScoreBonus("close", index.matching(adjacent, tables), weights.ADJACENT * weight)


def _tables(words: list[Word]) -> list[str]:
    """A narrowed prefix was counted as a whole word, so its count says nothing of how rare it is."""
    is_rare = any(not word.postings.narrowed and word.postings.rows[TOOL] < _RARE_IN_TOOL_TEXT for word in words)
    return [TALK, TOOL] if is_rare else [TALK]
