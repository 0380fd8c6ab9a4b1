"""The calls that `why` finds."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from vibemem.history.results import Commit
from vibemem.text.words import BREAK, indexed_words


@dataclass(frozen=True)
class WriteOrCommit:
    """A tool call that wrote a file or made a commit."""

    session: int
    index: int
    time: int
    """Failing its own, the session's. 0 if neither is known."""
    path: str | None = None
    commit: Commit | None = None
    is_certain: bool = True
    """Otherwise only its output is known, and not its command."""


class Findings(NamedTuple):
    calls: list[WriteOrCommit]
    notices: list[str]


def words_in(text: str) -> list[str]:
    """As the full-text index has them."""
    return re.findall(r"[^\W_]+", indexed_words(text).partition(BREAK)[0])
