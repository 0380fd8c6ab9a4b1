"""Spreading out hits that say nearly the same, so that a page is not one answer five times."""

import math

from vibemem.search import weights
from vibemem.search.candidates import Candidate
from vibemem.search.texts import Texts

_COMPARED_CHARACTERS = 600
_SAME = 0.75  # the share of their words that two messages have in common


def demote_repeats(texts: Texts, best_first: list[Candidate]) -> int:
    """Each repeat of an answer counts for less than the one before. Returns how many different answers there are."""
    texts.load(candidate.address for candidate in best_first if candidate.address)
    answers: list[set[str]] = []
    repeats: list[int] = []
    for candidate in best_first:
        if candidate.address:
            words = set(texts[candidate.address].text[:_COMPARED_CHARACTERS].lower().split())
            same = _first_alike(words, answers)
            if same is None:
                answers.append(words)
                repeats.append(0)
            else:
                repeats[same] += 1
                candidate.factors["repeated"] = weights.REPEATED ** min(repeats[same], 4)
    return len(best_first) - sum(repeats)


def _first_alike(words: set[str], answers: list[set[str]]) -> int | None:
    least, most = _SAME * len(words), len(words) / _SAME
    # One that is alike lacks a quarter of the words at most, so it holds one of these. Long words are the rare ones.
    telling = set(sorted(words, key=len)[max(0, math.ceil(least) - 1) :])
    for number, other in enumerate(answers):
        may_be = least <= len(other) <= most and not (telling and telling.isdisjoint(other))
        if may_be and len(words & other) >= max(least, _SAME * len(other)):
            return number
    return None
