"""How `message.details` keeps a call's arguments, edits and the like: as JSON that repeats none of the message's text.

A string that the text holds is written `@START:LENGTH`, in bytes of that text. Any other that starts with `@` gets a
second one.
"""

import orjson

from vibemem.base.errors import DamagedError
from vibemem.store import bodies
from vibemem.text.structured import map_strings
from vibemem_providers.model import Json

_WORTH_A_REFERENCE = 12
_MAX_LOOKUPS = 1000  # each may read the whole text


def pack(fields: Json, text: bytes) -> str | bytes | None:
    """None for more than can be unpacked, which then counts as not recorded."""
    lookups = 0

    def refer(string: str) -> str:
        nonlocal lookups
        if _WORTH_A_REFERENCE <= len(string) <= len(text) and (lookups := lookups + 1) <= _MAX_LOOKUPS:
            data = string.encode()
            if (start := text.find(data)) >= 0:
                return f"@{start}:{len(data)}"
        return f"@{string}" if string.startswith("@") else string

    data = orjson.dumps(map_strings(refer, fields))
    return bodies.pack("details", data) if len(data) <= bodies.MAX_UNPACKED_BYTES else None


def unpack(packed: str | bytes | None, text: str) -> Json | None:
    """None too for what is damaged or, from someone's file, made to fill the memory. The text loses nothing by it."""
    if packed is None:
        return None
    data, room = text.encode(), 2 * bodies.MAX_UNPACKED_BYTES

    def resolve(string: str) -> str:
        nonlocal room
        if not string.startswith("@") or string.startswith("@@"):
            return string.removeprefix("@")
        start, length = map(int, string[1:].split(":"))
        if not 0 <= start <= start + length <= len(data) or (room := room - length) < 0:
            raise ValueError(string)
        return data[start : start + length].decode()

    try:
        fields = map_strings(resolve, orjson.loads(bodies.unpack(packed)))
    except (ValueError, RecursionError, DamagedError):
        return None
    return fields if isinstance(fields, dict) else None
