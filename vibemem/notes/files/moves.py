"""Knowing an imported file again after it was moved or renamed, and perhaps edited too."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

_ALIKE_WITH_ITS_NAME = 0.2
_ALIKE = 0.6
_MOST_COMPARISONS = 1_000_000  # beyond that, only files of one name or one text are paired


class File(NamedTuple):
    source: str
    text: str

    @property
    def name(self) -> str:
        return os.path.basename(self.source).casefold()


def words_of(text: str) -> frozenset[str]:
    """Each character of a script that has no spaces counts as a word."""
    return frozenset(re.findall(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+", text.casefold()))


def likeness(first: frozenset[str], second: frozenset[str]) -> float:
    return 2 * len(first & second) / max(1, len(first) + len(second))


def pair(arrived: Sequence[File], left: Sequence[File], vaults: Mapping[str, Path]) -> dict[str, str]:
    """The old source of each file that has moved, by its new one. `vaults` has the top folder of each that arrived."""
    moves: dict[str, str] = {}
    taken: set[str] = set()
    for find in (_with_one_text, _alike):
        rest = [file for file in arrived if file.source not in moves], [it for it in left if it.source not in taken]
        for _, new, old in sorted(find(*rest, vaults), reverse=True):
            if new not in moves and old not in taken:
                moves[new] = old
                taken.add(old)
    return moves


def _with_one_text(arrived: list[File], left: list[File], _: Mapping[str, Path]) -> Iterator[tuple[float, str, str]]:
    by_text = defaultdict(list)
    for old in left:
        by_text[old.text].append(old)
    return ((new.name == old.name, new.source, old.source) for new in arrived for old in by_text[new.text])


def _alike(arrived: list[File], left: list[File], vaults: Mapping[str, Path]) -> Iterator[tuple[float, str, str]]:
    """A file that is still there has not moved. One from another vault must have both the name and most words."""
    left = [old for old in left if not os.path.lexists(old.source)]
    words = {file.source: words_of(file.text) for file in (*arrived, *left)} if left else {}
    by_name = defaultdict(list)
    for old in left:
        by_name[old.name].append(old)
    for new in arrived:
        vault, namesakes = os.path.join(vaults[new.source], ""), by_name[new.name]
        for old in left if len(arrived) * len(left) <= _MOST_COMPARISONS else namesakes:
            signs = old.source.startswith(vault) + (old in namesakes)
            alike = likeness(words[new.source], words[old.source]) if signs else 0
            if alike >= (_ALIKE_WITH_ITS_NAME if signs == 2 else _ALIKE):
                yield alike + signs, new.source, old.source
