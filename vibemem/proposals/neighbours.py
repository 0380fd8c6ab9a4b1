"""Finding texts that have the same rare words, without comparing every pair."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)

_POSTINGS_READ = 1200
_COMPARED = 40


class WordIndex(Generic[Key]):
    def __init__(self) -> None:
        self.words: dict[Key, frozenset[str]] = {}
        self.holders: dict[str, list[Key]] = defaultdict(list)

    def add(self, key: Key, words: Collection[str]) -> None:
        self.words[key] = frozenset(words)
        for word in words:
            self.holders[word].append(key)

    def nearest(self, words: frozenset[str], limit: int) -> list[Key]:
        """The most alike first. The work is bounded: the rarest words are looked up, and the common ones are not."""
        shared: Counter[Key] = Counter()
        budget = _POSTINGS_READ
        for word in sorted(filter(self.holders.__contains__, words), key=lambda word: (len(self.holders[word]), word)):
            if budget <= 0:
                break
            shared.update(self.holders[word][-budget:])
            budget -= len(self.holders[word])
        likely = sorted(shared, key=shared.__getitem__, reverse=True)[:_COMPARED]
        return sorted(likely, key=lambda key: likeness(words, self.words[key]), reverse=True)[:limit]


def likeness(first: frozenset[str], second: frozenset[str]) -> float:
    """The share of all their words that both have."""
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared) if shared else 0.0
