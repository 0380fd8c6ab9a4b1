"""How much is taken from an agent's file at once, and the record of what had to be passed over."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from vibemem_providers.model import Problem

MAX_RECORD_BYTES = 128 << 20
"""Of whatever is read whole: a line, a side file, a database cell or one message of a snapshot."""
MAX_VALUES = 2_000_000
"""In one record. Each takes some hundred bytes of memory, however short it is in the file."""
MAX_DEPTH = 1024
"""orjson's own limit."""

_passed_over: ContextVar[list[Problem] | None] = ContextVar("passed_over", default=None)


class LimitError(ValueError):
    """Its text says which limit was passed, and can follow the name of what passed it."""


def check_size(size: int) -> None:
    if size > MAX_RECORD_BYTES:
        raise LimitError(f"of {size >> 20} MiB was skipped: the limit is {MAX_RECORD_BYTES >> 20} MiB")


def check_values(count: int) -> None:
    if count > MAX_VALUES:
        raise LimitError(f"with over {MAX_VALUES:,} values was skipped")


def max_unpacked(packed: int) -> int:
    """How many bytes are read from an archive of this size. Transcripts pack to a tenth or so."""
    return max(512 << 20, 100 * packed)


def max_lines(packed: int) -> int:
    """How many lines are read from an archive of this size. A record's time alone takes a few bytes in it."""
    return max(100_000, packed // 4)


@contextmanager
def passed_over() -> Iterator[list[Problem]]:
    """Collect what is given to `pass_over` meanwhile."""
    problems: list[Problem] = []
    outer = _passed_over.get()
    _passed_over.set(problems)
    try:
        yield problems
    finally:
        _passed_over.set(outer)


def pass_over(problem: Problem) -> None:
    """Report a side file or a value that a read goes on without. Those who fetch them yield no events.

    A problem with no path is the source's own.
    """
    if (problems := _passed_over.get()) is not None:
        problems.append(problem)
