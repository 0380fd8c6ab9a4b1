"""How a long job tells of its progress."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias


class Progress(NamedTuple):
    """How far a long job is, in units of its own choosing."""

    label: str
    done: int
    total: int


OnProgress: TypeAlias = Callable[[Progress], None]
