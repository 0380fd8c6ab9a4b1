"""A snapshot is one JSON object with every message in it. A large one is read a message at a time."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple

from vibemem_providers.decode import loads
from vibemem_providers.files import open_regular, stamp_of
from vibemem_providers.limits import LimitError
from vibemem_providers.model import Json, Problem
from vibemem_providers.structure import outline, read_range
from vibemem_providers.values import as_object, as_time

_READ_WHOLE_BYTES = 8 << 20


class Snapshot(NamedTuple):
    path: str
    stamp: str
    fields: Json
    places: list[range]
    """Where the messages are that `fields` has only as numbers."""

    @classmethod
    def of(cls, path: str) -> "Snapshot | Problem":
        try:
            with open_regular(path) as file:
                stat = os.fstat(file.fileno())
                fields, places = _load(file, stat.st_size)
        except LimitError as error:
            return Problem("oversize", path, f"a conversation {error}")
        except ValueError:
            fields, places = None, []
        if not isinstance(as_object(fields).get("messages"), list):
            return Problem("damaged", path, "not a whole JSON conversation")
        return cls(path, stamp_of(stat), fields, places)

    def progress(self) -> tuple[int, int]:
        return as_time(self.fields.get("lastUpdated")) or 0, len(self.fields["messages"])

    def messages(self) -> Iterator[Any]:
        """Each message, or the Problem that stands for it."""
        if not self.places:
            yield from self.fields["messages"]
            return
        with open_regular(self.path) as file:
            for number in self.fields["messages"]:
                if stamp_of(os.fstat(file.fileno())) != self.stamp:
                    raise OSError("it was rewritten while it was being read")
                try:
                    yield loads(read_range(file, self.places[number]))
                except LimitError as error:
                    yield Problem("oversize", self.path, f"a message {error}")
                except (ValueError, TypeError, IndexError):
                    yield Problem("damaged", self.path, "a message is not a JSON record")


def _load(file: IO[bytes], size: int) -> tuple[Any, list[range]]:
    if size <= _READ_WHOLE_BYTES:
        with suppress(LimitError):  # one message may be at fault
            return loads(file.read()), []
        file.seek(0)
    text, places = outline(file)
    return loads(text), places
