"""Which message of a session to show: the one that settles a matter, more than the one that raised it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from vibemem.search import weights
from vibemem.search.bonuses import ScoreBonus
from vibemem.search.english import root
from vibemem.search.rarity import Word
from vibemem.search.texts import Texts
from vibemem.search.weights import KIND_MASK, SHOWN_BY_KIND
from vibemem.store.addresses import KIND_BITS

_PROMPT, _REPLY = KIND_BITS["user"], KIND_BITS["assistant"]
_ROWS_PER_WORD = 100
_MEASURED = 20  # messages, for their length
_READ = 5
_READ_CHARACTERS = 8000
_PLACES_PER_WORD = 10
_PASSAGE = 200  # characters
_OPENING = 300


class Answers:
    """It is asked only for the hits of a page, so it can afford to read a few messages of each."""

    def __init__(self, texts: Texts, words: list[Word], bonuses: list[ScoreBonus]) -> None:
        self._texts, self._words = texts, words
        self._bonuses = [bonus for bonus in bonuses if bonus.part != "together"]
        self._roots = [root(word.term.spelt[0]) for word in words]
        self._needs_text = len(words) > 1 or any(map(_is_marked, words))

    def best(self, session: int) -> int | None:
        """The address of a message that holds some of the words, if one does. Each step narrows the choice."""
        holders = [set(word.postings.addresses(session, _ROWS_PER_WORD)) for word in self._words]
        scores: dict[int, float] = defaultdict(float)
        for word, addresses in zip(self._words, holders, strict=True):
            for address in addresses:
                scores[address] += word.weight
        for bonus in self._bonuses:
            for address in bonus.postings.addresses(session, _ROWS_PER_WORD):
                if address & KIND_MASK != _PROMPT:  # a question comes in the words in which it was first asked
                    scores[address] += weights.SHOWN_BONUS * bonus.weight
        scores = _top({at: score + SHOWN_BY_KIND[at & KIND_MASK] for at, score in scores.items()}, _MEASURED)
        replies = {address for address in scores if address & KIND_MASK == _REPLY}
        for address, length in self._texts.lengths(replies).items():
            scores[address] -= weights.SHOWN_BRIEF * max(0, 1 - length / weights.FULL_REPLY_WORDS)
        scores = _top(scores, _READ)
        for address in scores if len(scores) > 1 and self._needs_text else ():
            scores[address] += self._by_text(address, [at for at, held in enumerate(holders) if address in held])
        return next(iter(_top(scores, 1)), None)

    def _by_text(self, address: int, held: list[int]) -> float:
        """What a message earns by where it has the query's words of these numbers, and by how they are written."""
        text, words = self._texts[address].text.lower(), self._words
        as_typed = sum(
            words[at].weight for at in held if _is_marked(words[at]) and words[at].term.typed.lower() in text
        )
        # The index has said that the words are there, so their first letters are enough to tell where.
        marks = sorted((place, at) for at in held for place in islice(_places(text, self._roots[at]), _PLACES_PER_WORD))

        def between(first: int, end: int) -> float:
            return sum(words[at].weight for at in {at for _, at in marks[first : bisect_right(marks, (end,))]})

        densest = max((between(first, place + _PASSAGE) for first, (place, _) in enumerate(marks)), default=0)
        return (
            weights.SHOWN_AS_TYPED * as_typed
            + weights.SHOWN_PASSAGE * densest
            + weights.SHOWN_OPENING * between(0, _OPENING)
        )


def _is_marked(word: Word) -> bool:
    return word.term.is_literal or bool(word.term.sign)


def _places(text: str, start: str) -> Iterator[int]:
    place = text.find(start, 0, _READ_CHARACTERS)
    while place >= 0:
        yield place
        place = text.find(start, place + 1, _READ_CHARACTERS)


def _top(scores: dict[int, float], count: int) -> dict[int, float]:
    """The best first, and of equals the earliest."""
    return {at: scores[at] for at in sorted(sorted(scores), key=scores.__getitem__, reverse=True)[:count]}
