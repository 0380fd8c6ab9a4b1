"""Which messages hold a term, session by session."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from vibemem.search.sql.words import TALK, TOOL

Addresses: TypeAlias = Sequence[int]
"""In order."""


@dataclass
class Postings:
    """The addresses of the matching messages that the scope lets in, by table and by session."""

    found: dict[str, dict[int, Addresses]] = field(default_factory=lambda: {TALK: {}, TOOL: {}})
    titled: set[int] = field(default_factory=set)
    """Sessions whose title matches."""
    inherited: set[int] = field(default_factory=set)
    """Forks that match only in what they copied."""
    rows: dict[str, int] = field(default_factory=lambda: {TALK: 0, TOOL: 0})
    """How many messages of each table match, whatever the scope."""
    narrowed: bool = False
    """A prefix was taken for a whole word."""

    @property
    def sessions(self) -> set[int]:
        """Those that match in their own text or title."""
        return {*self.found[TALK], *self.found[TOOL], *self.titled}

    @property
    def holders(self) -> set[int]:
        """Forks that copied it too."""
        return self.sessions | self.inherited

    def addresses(self, session: int, most: int | None = None) -> Addresses:
        """Those of conversation first."""
        return [*self.found[TALK].get(session, [])[:most], *self.found[TOOL].get(session, [])[:most]][:most]
