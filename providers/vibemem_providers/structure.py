"""The brackets and commas of JSON text, found a piece at a time and without building its values."""

import re
from array import array
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate
from typing import IO

from vibemem_providers.limits import MAX_VALUES, check_size, check_values

_CHUNK_BYTES = 1 << 20
_BRACKET = re.compile(rb"[\[\]{}]")
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")  # as signed bytes, 1 and -1
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[{]}"))


def most_values(data: bytes) -> int:
    """An upper bound, as it also counts within strings."""
    return data.count(b",") + data.count(b"[") + data.count(b"{")


def check_width(data: bytes) -> None:
    """Raises LimitError if parsing would build too many values."""
    if len(data) <= MAX_VALUES or most_values(data) <= MAX_VALUES:
        return
    count = 0
    for chunk in _without_strings(data[at : at + _CHUNK_BYTES] for at in range(0, len(data), _CHUNK_BYTES)):
        count += most_values(chunk)
        check_values(count)


def outline(file: IO[bytes], item_depth: int) -> tuple[bytes, list[range]]:
    """The text of a JSON document in which each item at that depth is just a number, and where those items are.

    It lets a file of any size be parsed one item at a time. Raises LimitError if the rest is too much.
    """
    items: list[range] = []
    depth = start = offset = 0
    for chunk in _without_strings(iter(partial(file.read, _CHUNK_BYTES), b"")):
        steps = array("b", chunk.translate(_STEPS, _NOT_BRACKETS))
        if min(accumulate(steps, initial=depth)) > item_depth:  # all within one item, and perhaps all brackets
            depth, offset = depth + sum(steps), offset + len(chunk)
            continue
        for bracket in _BRACKET.finditer(chunk):
            if bracket[0] in b"[{":
                if depth == item_depth:
                    start = offset + bracket.start()
                depth += 1
            elif (depth := depth - 1) == item_depth:
                items.append(range(start, offset + bracket.end()))
        offset += len(chunk)
        check_values(len(items))
    check_size(offset - sum(map(len, items)))
    text, position = bytearray(), 0
    for number, item in enumerate(items):
        text += read_range(file, range(position, item.start)) + b"%d" % number
        position = item.stop
    return bytes(text + read_range(file, range(position, offset))), items


def read_range(file: IO[bytes], place: range) -> bytes:
    check_size(len(place))
    file.seek(place.start)
    return file.read(len(place))


def _without_strings(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The same chunks with every string blanked out."""
    inside = escaped = False
    for chunk in chunks:
        plain = (b"_" + chunk[1:] if escaped else chunk).replace(b"\\\\", b"__").replace(b'\\"', b"__")
        pieces = plain.split(b'"')
        strings = slice(0 if inside else 1, None, 2)
        pieces[strings] = [bytes(len(piece)) for piece in pieces[strings]]
        inside ^= len(pieces) % 2 == 0
        escaped = plain.endswith(b"\\")
        yield b" ".join(pieces)
