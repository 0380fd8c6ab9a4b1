"""A message with its parts, in the shape of the first generation. The second's rows are translated into it."""

from collections.abc import Iterator
from typing import NamedTuple

from vibemem_providers.model import Json, Problem


class Turn(NamedTuple):
    """A prompt, or one response of the model."""

    id: str
    message: Json
    parts: list[tuple[str, Json]]
    undone: bool = False


def turn_from(records: list[tuple[str, Json | None, str]], undone: bool = False) -> Iterator[Turn | Problem]:
    """From the id, content and path of a message and then of each of its parts."""
    for name, record, path in records:
        if record is None:
            yield Problem("damaged", path, f"the record {name} is not JSON")
    if records:
        (name, message, _), *parts = records
        yield Turn(name, message or {}, [(key, part) for key, part, _ in parts if part], undone)
