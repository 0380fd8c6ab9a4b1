"""What the preview of a redaction shows: text as it will read, never the secret."""

import re
from collections import Counter

from vibemem.text.clean import one_line

_MARK = re.compile(r"\[redacted:([a-z0-9-]+)\]")
_ENOUGH = 10
_AROUND = 30


class Examples:
    def __init__(self) -> None:
        self.by_id: dict[str, str] = {}
        self._by_kind: dict[str, tuple[str, str]] = {}

    def offer(self, id: str, old: str, new: str) -> Counter[str]:
        """Returns the new marks."""
        # Marks that were there before stand where they stood, up to the first new one.
        marks = [mark for mark in _MARK.finditer(new) if old[mark.start() : mark.end()] != mark[0]]
        self.by_id.setdefault(id, _excerpt(new, *(marks[0].span() if marks else (0, 0))))
        added = new_marks(old, new)
        for mark in marks:
            if mark[1] in added and mark[1] not in self._by_kind:
                self._by_kind[mark[1]] = id, _excerpt(new, *mark.span())
        return added

    def chosen(self) -> list[tuple[str, str]]:
        """One of each kind comes first, or a pattern that finds much would hide one that finds the wrong thing."""
        of_kinds = dict.fromkeys(self._by_kind.values())
        return [*of_kinds | dict.fromkeys(self.by_id.items())][: max(_ENOUGH, len(of_kinds))]


def new_marks(old: str, new: str) -> Counter[str]:
    """By kind of secret."""
    return Counter(_MARK.findall(new)) - Counter(_MARK.findall(old))


def _excerpt(text: str, start: int, end: int) -> str:
    return one_line(text[max(0, start - _AROUND) : end + _AROUND])
