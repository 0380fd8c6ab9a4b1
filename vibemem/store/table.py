"""Many named tuples at once, made and pickled with no Python call for each."""

from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any, TypeVar

Record = TypeVar("Record", bound=tuple[Any, ...])


class Table(list[Record]):
    """A list of one kind of named tuple. It is pickled by column."""

    def __reduce__(self) -> tuple[Any, ...]:
        return (from_columns, (type(self[0]), *zip(*self, strict=True))) if self else (Table, ())


def from_columns(kind: type[Record], *columns: Iterable[Any]) -> Table[Record]:
    return Table(from_rows(kind, zip(*columns, strict=True)))


def from_rows(kind: type[Record], rows: Iterable[Iterable[Any]]) -> Iterator[Record]:
    return map(tuple.__new__, repeat(kind), rows)
