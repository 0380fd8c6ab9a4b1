"""What is weighed: the query's words, each by its rarity, and the ways in which they may stand together."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from vibemem.search import english, weights
from vibemem.search.postings import TALK, TOOL, Index, Postings, is_short_prefix
from vibemem.search.terms import Phrase, Term, any_of, term
from vibemem.search.weights import PLENTY_OF_SESSIONS

_MOST_WORDS = 24  # of a pasted page, the rarest say enough
_RARE_IN_TOOL_TEXT = 1500  # messages; pairs of commoner words take long to find there and tell little
_TOGETHER = 3
_TRIED = 8  # of a session's matches, for the one whose kind counts most


class Word(NamedTuple):
    term: Term
    postings: Postings
    weight: float
    """Those of a query add up to 1."""


class Clue(NamedTuple):
    """A bonus for the messages that match."""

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
        """By session, what its first match earns: a quick stand-in for its best."""
        worth, mask, found = self.worth(), weights.KIND_MASK, self.postings.found
        return {session: worth[addresses[0] & mask] for session, addresses in (found[TOOL] | found[TALK]).items()}

    def best_worth(self, sessions: set[int]) -> dict[int, float]:
        worth, mask = self.worth(), weights.KIND_MASK
        return {
            session: max(worth[address & mask] for address in self.postings.addresses(session, _TRIED))
            for session in self.postings.sayers & sessions
        }


def weigh(index: Index, postings: Mapping[Term, Postings], shares: Mapping[Term, float]) -> list[Word]:
    """In the order of the query. `shares` holds the terms that count for less or more than their rarity."""
    rarity = {each: _rarity(index, found) * shares.get(each, 1) for each, found in postings.items() if found.is_said}
    rarest = set(sorted(rarity, key=rarity.__getitem__, reverse=True)[:_MOST_WORDS])
    total = sum(rarity[each] for each in rarity if each in rarest)
    return [Word(each, postings[each], rarity[each] / total) for each in rarity if each in rarest]


def gather(index: Index, words: list[Word], phrase: Term | None) -> list[Clue]:
    """`phrase` is the whole query, as if it were quoted."""
    clues = [
        Clue("as typed", index.matching(f'"{word.term.sign}"'), weights.AS_TYPED * word.weight, in_tool_text=1)
        for word in words
        if word.term.sign and not word.term.needs_sign
    ]
    whole = Postings()
    if phrase and words:
        clues.append(_phrase_clue(index, words, phrase))
        whole = clues[-1].postings
    if len(whole.found[TALK]) < PLENTY_OF_SESSIONS:
        clues += _closeness_clues(index, words, is_phrase_plentiful=_is_plentiful(whole))
    return [clue for clue in clues if clue.postings.is_said]


def whole_phrase(text: str, terms: list[Term]) -> Term | None:
    """The query as one phrase, stop words and all, if that says more than its terms do."""
    is_open = any(last.prefix and not is_short_prefix(last) for last in terms[-1:])
    phrase = term(text, quoted=True, prefix=is_open)
    return None if phrase is None or any(each.spelt == phrase.spelt for each in terms) else phrase


def _phrase_clue(index: Index, words: list[Word], phrase: Term) -> Clue:
    """Tool text, which is slow to search, is left out where nothing in it could come first."""
    typed = phrase.typed if any(word.term.is_literal or word.term.sign for word in words) else None
    found = index.matching(phrase.expression, [] if index.is_ruled_out(TALK, phrase) else [TALK])
    is_wanted = bool(typed) or not (_is_plentiful(found) or (index.hurried and _can_wait(words, phrase)))
    if is_wanted and not all(word.term.is_stop_word for word in words) and not index.is_ruled_out(TOOL, phrase):
        index.add_matches(found, _in_tool_text(words, phrase), TOOL)
    return Clue("phrase", found, weights.PHRASE, weights.PHRASE_IN_TOOL_TEXT, typed)


def _can_wait(words: list[Word], phrase: Term) -> bool:
    """Common words, with which the person is plainly in the middle of a sentence."""
    last = phrase.spelt[-1]
    return (last in english.STOP_WORDS or (len(last) == 1 and "a" <= last <= "z")) and TOOL not in _tables(words)


def _in_tool_text(words: list[Word], phrase: Term) -> str:
    """An unfinished word that counts as a whole one there does so in the phrase too."""
    is_narrowed = any(word.postings.narrowed and not word.term.starred for word in words)
    return Phrase(phrase.spelt).expression if is_narrowed else phrase.expression


def _closeness_clues(index: Index, words: list[Word], is_phrase_plentiful: bool) -> list[Clue]:
    """That the words share a message is the weakest. It is not asked where better ones have found plenty."""
    quick = [word for word in words if not is_short_prefix(word.term) and not word.term.is_stop_word]
    pairs = [list(_pair_clues(index, first, second)) for first, second in pairwise(quick)]
    clues = [clue for pair in pairs for clue in pair]
    is_read_whole = not any(word.postings.unread for word in quick)  # or only this would find the older sessions
    are_pairs_plentiful = is_read_whole and all(_is_plentiful(near.postings) for near, *_ in pairs)
    if pairs and not is_phrase_plentiful and not are_pairs_plentiful:
        rarest = sorted(quick, key=lambda word: -word.weight)[:_TOGETHER]
        together = index.matching(" AND ".join(word.term.expression for word in rarest), _tables(rarest))
        clues.append(Clue("together", together, weights.TOGETHER))
    return clues


def _is_plentiful(postings: Postings) -> bool:
    return len(postings.sayers) >= PLENTY_OF_SESSIONS


def _pair_clues(index: Index, first: Word, second: Word) -> Iterator[Clue]:
    # The first form of an unfinished word may lack the word itself: the index keeps `value` as `valu`.
    one, others = first.term.forms[0], second.term.forms[: None if second.term.prefix else 1]
    weight, tables = min(first.weight, second.weight), _tables([first, second])
    nearby = " OR ".join(f"NEAR({one.expression} {other.expression}, {weights.NEAR_WORDS})" for other in others)
    near = index.matching(nearby, tables)
    yield Clue("close", near, weights.NEAR * weight)
    if tables := [table for table in tables if near.found[table]]:
        yield Clue("close", index.matching(any_of(map(one.then, others)), tables), weights.ADJACENT * weight)


def _tables(words: list[Word]) -> list[str]:
    """A narrowed prefix was counted as a whole word, so its count says nothing of how rare it is."""
    is_rare = any(not word.postings.narrowed and word.postings.rows[TOOL] < _RARE_IN_TOOL_TEXT for word in words)
    return [TALK, TOOL] if is_rare else [TALK]


def _rarity(index: Index, postings: Postings) -> float:
    """Among messages and among sessions: the first underrates one session's topic, the second fails on long ones."""
    totals, (in_talk, in_tools) = index.totals, postings.rows.values()
    in_messages = (_idf(in_talk, totals.talk) + _idf(in_talk + in_tools, totals.messages)) / 2
    talkers = postings.found[TALK].keys() | postings.titled
    sessions = len(talkers) + 2 * weights.TOOL_SHARE * len(postings.found[TOOL].keys() - talkers)
    unread = postings.unread[TALK].below if TALK in postings.unread else 0
    return math.sqrt(in_messages * _idf(sessions, totals.sessions - unread))


def _idf(holding: float, among: float) -> float:
    return math.log(1 + (max(0, among - holding) + 0.5) / (holding + 0.5))
