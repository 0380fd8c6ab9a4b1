"""The stretch of a session that answers a query best: a turn with its neighbours, or one tool message."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from vibemem.search import weights
from vibemem.search.bonuses import ScoreBonus
from vibemem.search.postings import Addresses
from vibemem.search.rarity import Word
from vibemem.search.sql.words import TALK, TOOL
from vibemem.search.texts import Texts
from vibemem.search.weights import BY_KIND, KIND_MASK, NEIGHBOURS
from vibemem.store.addresses import ORDINAL_SHIFT, TOOL_BIT

_CENTRES = 5  # how many of a session's messages are tried as the middle of its best stretch
_ROWS_PER_WORD = 30  # of one session and table; beyond that a word only adds to messages that rarer ones found
_REACH = len(NEIGHBOURS) - 1

_Holdings: TypeAlias = list[tuple[float, Addresses]]
"""Each word's weight, and the messages that hold it."""


class Window(NamedTuple):
    address: int
    """The message at its heart."""
    score: float
    closeness: float
    """What its words earn by standing close together."""


class _Centre(NamedTuple):
    address: int
    extra: float
    """What it earns by its other bonuses."""
    closeness: float
    around: _Holdings


def best_windows(
    texts: Texts, words: list[Word], bonuses: list[ScoreBonus], sessions: Iterable[int]
) -> dict[int, Window]:
    """A session that matches only in its title has none."""
    rarest_first = sorted(words, key=lambda word: -word.weight)
    priced = [(bonus, bonus.worth()) for bonus in bonuses]
    centres = {session: _centres(rarest_first, priced, session) for session in sessions}
    involved = set[int]().union(*[found for each in centres.values() for centre in each for _, found in centre.around])
    lengths = texts.lengths(involved)
    strength = {address: _strength(address, lengths.get(address, weights.TYPICAL_WORDS)) for address in involved}
    return {session: _best(each, strength) for session, each in centres.items() if each}


def _centres(words: list[Word], bonuses: list[tuple[ScoreBonus, dict[int, float]]], session: int) -> list[_Centre]:
    talk, tool = _holdings(words, session, TALK), _holdings(words, session, TOOL)
    promise = _promise(talk)
    if sum(weight for weight, _ in tool) * BY_KIND[TOOL_BIT] > max(promise.values(), default=0):
        promise |= _promise(tool)
    matched = [(bonus, worth, bonus.postings.addresses(session, _ROWS_PER_WORD)) for bonus, worth in bonuses]
    for _, worth, addresses in matched:
        for address in addresses:
            promise[address] = promise.get(address, 0.0) + worth[address & KIND_MASK]
    best = sorted(promise, key=promise.__getitem__, reverse=True)[:_CENTRES]
    extra, closeness = dict.fromkeys(best, 0.0), dict.fromkeys(best, 0.0)
    for bonus, worth, addresses in matched:
        if bonus.part != "together":
            earned = closeness if bonus.part == "close" else extra
            for address in earned.keys() & addresses:
                earned[address] += worth[address & KIND_MASK]
    return [_Centre(address, extra[address], closeness[address], _around(address, talk, tool)) for address in best]


def _holdings(words: list[Word], session: int, table: str) -> _Holdings:
    return [(weight, found) for _, postings, weight in words if (found := postings.found[table].get(session))]


def _promise(holdings: _Holdings) -> dict[int, float]:
    """The weight of the words that each message holds, by the weight of its kind."""
    held: dict[int, float] = {}
    for weight, addresses in holdings:
        known = {address: held[address] + weight for address in held.keys() & addresses} if held else {}
        held |= dict.fromkeys(addresses[:_ROWS_PER_WORD], weight)
        held |= known
    return {address: weight * BY_KIND[address & KIND_MASK] for address, weight in held.items()}


def _around(centre: int, talk: _Holdings, tool: _Holdings) -> _Holdings:
    holdings, reach = (tool, 0) if centre & TOOL_BIT else (talk, _REACH)
    ordinal = centre >> ORDINAL_SHIFT
    first, stop = (ordinal - reach) << ORDINAL_SHIFT, (ordinal + reach + 1) << ORDINAL_SHIFT
    return [
        (weight, near)
        for weight, found in holdings
        if (near := found[bisect_left(found, first) : bisect_left(found, stop)])
    ]


def _strength(address: int, words: int) -> float:
    return BY_KIND[address & KIND_MASK] / (1 + weights.MESSAGE_LENGTH * (words / weights.TYPICAL_WORDS - 1))


def _best(centres: list[_Centre], strength: dict[int, float]) -> Window:
    """The score is that of the best stretch. Its heart is the message that would do best with little help."""
    scores, hearts = [], []
    for centre, extra, closeness, around in centres:
        ordinal, score, own = centre >> ORDINAL_SHIFT, 0.0, 0.0
        for weight, near in around:
            count = 0.0
            for address in near:
                count += strength[address] * NEIGHBOURS[abs((address >> ORDINAL_SHIFT) - ordinal)]
            score += weight * count / (count + weights.WINDOW_SATURATION)
            if centre in near:
                own += weight
        scores.append(score)
        hearts.append((own * BY_KIND[centre & KIND_MASK] + score / 2 + extra + closeness, -centre))
    return Window(-max(hearts)[1], max(scores), max(centre.closeness for centre in centres))
