"""Spreading out hits that say nearly the same, so that a page is not one answer five times."""

import math
from functools import lru_cache
from itertools import filterfalse
from typing import NamedTuple

from vibemem.search import weights
from vibemem.search.candidates import Candidate
from vibemem.search.texts import Texts

_COMPARED_CHARACTERS = 600
_SAME = 0.75  # the share of their words that two messages have in common


class _Wording(NamedTuple):
    words: frozenset[str]
    telling: frozenset[str]
    """So many of the longest, which tend to be rare, that a message which is alike holds one of them."""


def demote_repeats(texts: Texts, best_first: list[Candidate]) -> int:
    """Each repeat of an answer counts for less than the one before. Returns how many different answers there are."""
    texts.load(candidate.address for candidate in best_first if candidate.address)
    answers: list[frozenset[str]] = []
    repeats: list[int] = []
    for candidate in best_first:
        if candidate.address:
            wording = _wording(texts[candidate.address].text[:_COMPARED_CHARACTERS])
            same = _first_alike(wording, answers)
            if same is None:
                answers.append(wording.words)
                repeats.append(0)
            else:
                repeats[same] += 1
                candidate.factors["repeated"] = weights.REPEATED ** min(repeats[same], 4)
    return len(best_first) - sum(repeats)


@lru_cache(maxsize=256)
def _wording(text: str) -> _Wording:
    words = frozenset(text.lower().split())
    shared = math.ceil(_SAME * len(words))
    return _Wording(words, frozenset(sorted(words, key=len)[shared - 1 :]))


def _first_alike(wording: _Wording, answers: list[frozenset[str]]) -> int | None:
    words, telling = wording
    for other in filterfalse(telling.isdisjoint, answers) if words else answers:
        if len(words & other) >= _SAME * max(len(words), len(other)):
            return answers.index(other)
    return None
