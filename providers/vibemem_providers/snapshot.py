"""A snapshot is one JSON document with every message in it. A large one is read a message at a time."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple

from vibemem_providers.decode import loads
from vibemem_providers.files import open_regular, stamp_of
from vibemem_providers.limits import LimitError
from vibemem_providers.model import Event, Json, Problem
from vibemem_providers.records import guarded
from vibemem_providers.structure import outline, read_range
from vibemem_providers.values import as_object

_READ_WHOLE_BYTES = 8 << 20


class Snapshot(NamedTuple):
    path: str
    stamp: str
    fields: Json
    items: list[Any]
    places: list[range]
    """Where the messages are that `items` has only as numbers."""

    @classmethod
    def of(cls, path: str, field: str | None = "messages") -> "Snapshot | Problem":
        """`field` lists the messages. With None, the document itself is that list."""
        try:
            with open_regular(path) as file:
                stat = os.fstat(file.fileno())
                document, places = _load(file, stat.st_size, 2 if field else 1)
        except LimitError as error:
            return Problem("oversize", path, f"a conversation {error}")
        except ValueError:
            document, places = None, []
        items = as_object(document).get(field) if field else document
        if not isinstance(items, list):
            return Problem("damaged", path, "not a whole JSON conversation")
        return cls(path, stamp_of(stat), as_object(document), items, places)

    def messages(self) -> Iterator[Any]:
        """Each message, or the Problem that stands for it."""
        if not self.places:
            yield from self.items
            return
        with open_regular(self.path) as file:
            for number in self.items:
                if stamp_of(os.fstat(file.fileno())) != self.stamp:
                    raise OSError("it was rewritten while it was being read")
                try:
                    yield loads(read_range(file, self.places[number]))
                except LimitError as error:
                    yield Problem("oversize", self.path, f"a message {error}")
                except (ValueError, TypeError, IndexError):
                    yield Problem("damaged", self.path, "a message is not a JSON record")

    def events(self, parse: Callable[[Any], Iterable[Event]]) -> Iterator[Event]:
        """What the generator `parse` makes of each message. An exception costs that message alone."""
        for message in self.messages():
            yield from [message] if isinstance(message, Problem) else guarded(parse(message), self.path)


def _load(file: IO[bytes], size: int, depth: int) -> tuple[Any, list[range]]:
    if size <= _READ_WHOLE_BYTES:
        with suppress(LimitError):  # one message may be at fault
            return loads(file.read()), []
        file.seek(0)
    text, places = outline(file, depth)
    return loads(text), places
