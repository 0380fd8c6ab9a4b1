"""What a prompt is about: the words that set it apart, and how strongly a text echoes them.

A prompt is prose and not a query, so nothing in it is a filter or an operator.
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from vibemem.search.english import stem
from vibemem.search.parser import MAX_CHARACTERS
from vibemem.search.passage import Passage
from vibemem.search.terms import Term, fragments, term
from vibemem.text.clean import clean
from vibemem.text.words import camel_parts

STRONG = 1.5
"""The least strength that is worth offering. docs/install.md says how it was chosen."""

# What a cue counts for, in words.
_NAME = 3.0
_PAIR_OF_CHARACTERS = 0.5
_FEWEST_WORDS = 3

_MOST_CUES = 64
_STRETCH = 400  # characters; a long message holds any few words somewhere
_CHARACTERS_READ = 20_000
_PLACES_PER_CUE = 20
_UNSEEN_SESSIONS = 30  # or in a young project every word would be in most sessions

# How people steer an agent. A young project has too few sessions to show that these tell nothing.
_EVERYDAY = """
    add ahead already another branch bug change check code comment commit continue create current done error explain
    fail file find fine first fix get give go good great hello help hi instead issue keep know last latest let like
    local look main make merge need new next now ok okay one only open out please pr problem proceed project pull push
    put ready rebase repo review right run same second see show sound start still sure tell test thank thing think try
    up update use want way well work write yeah yep yes
"""
_EVERYDAY_STEMS = frozenset(map(stem, _EVERYDAY.split()))


class Echo(NamedTuple):
    """The stretch of a text that holds the most of a prompt."""

    strength: float
    start: int


class Cues:
    def __init__(self, holding: Mapping[Term, int], sessions: int) -> None:
        """`holding` says how many of the project's `sessions` talk of each cue."""
        among = sessions + _UNSEEN_SESSIONS
        self._sizes = {cue: _size(cue) for cue in holding}
        # What nobody has talked of weighs as much as the rarest word: it shows that the prompt is about something new.
        self.weights = {cue: self._sizes[cue] * (1 - math.log(max(1, holding[cue]), among)) for cue in holding}
        self._whole = sum(self.weights.values())

    def strength(self, held: Collection[Term]) -> float:
        """Their weight, times their share of the whole prompt's."""
        if sum(self._sizes[cue] for cue in held) < _FEWEST_WORDS:
            return 0
        return sum(self.weights[cue] for cue in held) ** 2 / self._whole

    def echo(self, text: str, among: Collection[Term] = ()) -> Echo:
        """`among` are the cues that it may hold, where the index has told."""
        passage = Passage(text[:_CHARACTERS_READ])
        found = ((start, cue) for cue in among or self.weights for start, _ in passage.find(cue, _PLACES_PER_CUE))
        places = sorted(found, key=lambda place: place[0])
        best, inside, first = Echo(0, 0), Counter[Term](), 0
        for start, cue in places:
            inside[cue] += 1
            while places[first][0] < start - _STRETCH:
                inside[places[first][1]] -= 1
                first += 1
            if (strength := self.strength(+inside)) > best.strength:
                best = Echo(strength, places[first][0])
        return best


def cues_in(prompt: str) -> list[Term]:
    """None if it has too few to go by."""
    cues: dict[tuple[str, ...], Term] = {}
    for word in filter(None, map(term, clean(prompt[:MAX_CHARACTERS].replace("\0", " ")).split())):
        for cue in fragments(word) or [word]:
            stems = tuple(map(stem, cue.spelt))
            if not (cue.is_stop_word or _EVERYDAY_STEMS.issuperset(stems) or "".join(stems).isdecimal()):
                cues.setdefault(stems, cue)
    first = list(cues.values())[:_MOST_CUES]
    return first if sum(map(_size, first)) >= _FEWEST_WORDS else []


def _size(cue: Term) -> float:
    """A name such as `refresh_token`, `refreshToken` or `token.py` is enough by itself."""
    if len(cue.typed) == 2 and len(cue.spelt) > 1:
        return _PAIR_OF_CHARACTERS
    is_joined = len(cue.spelt) > 1 and ("_" in cue.typed or "." in cue.typed) and len(cue.typed) > len("e.g.")
    return _NAME if is_joined or len(camel_parts(cue.typed)) > 1 else 1
