"""A session on its way to being a hit, and the reasons for its score."""

import math
from dataclasses import dataclass, field

_PARTS = {
    "id": "the query is its id",
    "window": "the words in its best message and the turns around it",
    "session": "how much the whole session uses the words",
    "every word": "it holds every word",
    "phrase": "it has the query as an exact phrase",
    "as typed": "it has the text letter for letter",
    "close": "the words stand close together",
    "title": "words in its title",
    "meaning": "closeness in meaning",
}
_FACTORS = {
    "date": "it is from the time that the query names",
    "automated": "it is a sub-agent or a headless run",
    "recency": "it is recent",
    "starred": "you starred it",
    "resumed": "you resumed it",
    "read": "you read it",
    "repeated": "a better hit says nearly the same",
}


@dataclass
class Candidate:
    session: int
    parts: dict[str, float] = field(default_factory=dict)
    factors: dict[str, float] = field(default_factory=dict)
    address: int | None = None
    """The middle of its best stretch, or else its nearest message in meaning."""

    @property
    def score(self) -> float:
        return sum(self.parts.values()) * math.prod(self.factors.values())

    def reasons(self) -> list[str]:
        parts = sorted(((value, name) for name, value in self.parts.items() if value >= 0.005), reverse=True)
        factors = [(value, name) for name, value in self.factors.items() if abs(value - 1) >= 0.005]
        return [f"+{value:.2f} {_PARTS[name]}" for value, name in parts] + [
            f"×{value:.2f} {_FACTORS[name]}" for value, name in factors
        ]
