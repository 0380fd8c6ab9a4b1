"""Spreading out hits that say nearly the same, so that a page is not one answer five times."""

from vibemem.search import weights
from vibemem.search.candidates import Candidate
from vibemem.search.texts import Texts

_COMPARED_CHARACTERS = 600
_SAME = 0.75  # the share of their words that two messages have in common


def demote_repeats(texts: Texts, best_first: list[Candidate]) -> int:
    """Each repeat of an answer counts for less than the one before. Returns how many different answers there are."""
    answers: list[frozenset[str]] = []
    repeats: list[int] = []
    for candidate in best_first:
        if candidate.address:
            words = frozenset(texts[candidate.address].text[:_COMPARED_CHARACTERS].lower().split())
            same = next((place for place, other in enumerate(answers) if _are_alike(words, other)), None)
            if same is None:
                answers.append(words)
                repeats.append(0)
            else:
                repeats[same] += 1
                candidate.factors["repeated"] = weights.REPEATED ** min(repeats[same], 4)
    return len(best_first) - sum(repeats)


def _are_alike(words: frozenset[str], others: frozenset[str]) -> bool:
    return len(words & others) >= _SAME * max(len(words), len(others))
