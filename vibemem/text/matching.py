"""What rules are made of. They work on UTF-8 bytes, where RE2 is fastest."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from vibemem.text import marks

ENOUGH_TO_JUDGE = 200  # bytes of a value or of its surroundings; a bound keeps the time linear
PASSWORD = marks.redacted("password")
SECRET = marks.redacted("secret")

QUOTE = r"""\\*["'`]"""  # with the backslashes that it has inside JSON text


class Span(NamedTuple):
    start: int
    end: int
    mark: bytes


class Rule(NamedTuple):
    """The one capturing group that takes part in a match is replaced by `mark`; with no group, the whole match is."""

    mark: bytes
    pattern: str
    confirm: Callable[[str], bool] | None = None
    hint: str | None = None  # a simpler pattern that every match contains, to keep the first scan fast

    @property
    def trigger(self) -> str:
        return self.hint or self.pattern

    def find(self, data: bytes) -> Iterator[Span]:
        for match in compiled(self.pattern).finditer(data):
            start, end = match.span(match.lastindex or 0)
            if self.confirm is None or self.confirm(excerpt(data, start, end)):
                yield Span(start, end, self.mark)


class Reader(NamedTuple):
    """A rule that one pattern cannot express. `find` is given each text in which the pattern `trigger` occurs."""

    trigger: str
    find: Callable[[bytes], Iterator[Span]]


def options() -> Any:
    import re2  # noqa: PLC0415 - slow to load, and most commands store nothing

    chosen = re2.Options()
    chosen.log_errors = False
    chosen.encoding = re2.Options.Encoding.LATIN1  # match byte by byte
    return chosen


@cache
def compiled(pattern: str) -> Any:
    import re2  # noqa: PLC0415

    return re2.compile(pattern.encode(), options())


def excerpt(data: bytes, start: int, end: int) -> str:
    """As much of the text between two positions as it takes to judge it."""
    return data[start : min(end, start + ENOUGH_TO_JUDGE)].decode(errors="replace")


def line_before(data: bytes, position: int) -> str:
    return excerpt(data, max(position - ENOUGH_TO_JUDGE, 0), position).rpartition("\n")[2]
