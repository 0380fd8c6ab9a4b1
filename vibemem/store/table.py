"""Many named tuples on their way to another process."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any, TypeVar

Record = TypeVar("Record", bound=tuple[Any, ...])


class Table(list[Record]):
    """A list of one kind of named tuple. It is pickled by column, which spares two Python calls for each of them."""

    def __reduce__(self) -> tuple[Any, ...]:
        return (from_columns, (type(self[0]), *zip(*self, strict=True))) if self else (Table, ())


def from_columns(kind: type[Record], *columns: Iterable[Any]) -> Table[Record]:
    return Table(map(tuple.__new__, repeat(kind), zip(*columns, strict=True)))
