"""Thinning out a match of very many sessions, which would take too long to score even roughly."""

from collections.abc import Mapping

from vibemem.search import weights
from vibemem.search.clues import Clue, Word
from vibemem.search.matching import Matches
from vibemem.search.postings import TALK, TOOL


def by_promise(matches: Matches, words: list[Word], clues: list[Clue], automated: set[int]) -> list[int]:
    """Every session that matches, by what it holds, with no regard to its length. Of equals the newest is first."""
    promise = dict.fromkeys(matches.sessions, 0.0)
    for earned in (
        *map(_by_mentions, words),
        *(dict.fromkeys(word.postings.titled, weights.TITLE * word.weight) for word in words),
        *(clue.first_worth() for clue in clues),
        dict.fromkeys(matches.whole, weights.EVERY_WORD / matches.size),
        dict.fromkeys(matches.named, weights.SESSION_ID),
    ):
        for session, worth in earned.items():
            if session in promise:
                promise[session] += worth
    for session in promise.keys() & automated:
        promise[session] *= weights.AUTOMATED
    return sorted(sorted(promise, reverse=True), key=promise.__getitem__, reverse=True)


def _by_mentions(word: Word) -> Mapping[int, float]:
    talk, tool = word.postings.found[TALK], word.postings.found[TOOL]
    counts: dict[int, float] = dict(zip(talk, map(len, talk.values()), strict=True))
    counts |= {session: counts.get(session, 0) + weights.TOOL_SHARE * len(found) for session, found in tool.items()}
    most = (weights.SESSION + weights.WINDOW) * word.weight
    worth = {count: most * count / (count + weights.SESSION_SATURATION) for count in set(counts.values())}
    return dict(zip(counts, map(worth.__getitem__, counts.values()), strict=True))
