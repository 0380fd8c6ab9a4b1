"""Messages in the form that is stored. `make_rows` is the only way in, and it redacts."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from xxhash import xxh3_64_intdigest

from vibemem.store import bodies
from vibemem.store.fulltext import searchable_words
from vibemem.text.clean import storable
from vibemem.text.scrub import Scrubber

_MAX_FILES = 200

Touches: TypeAlias = tuple[tuple[bool, str], ...]
"""Whether a message wrote, and the path."""


class Draft(NamedTuple):
    """A message whose text is yet to be scrubbed."""

    id: str
    kind: str
    text: str
    time: int | None
    tool: str | None
    call: int | None
    flags: int
    touches: Touches
    frame: bytes | None = None
    """The text, if it came packed."""


class Row(NamedTuple):
    """The columns of `message` that say nothing of its place, then what goes to other tables."""

    id_hash: int
    id: str
    kind: str
    time: int | None
    tool: str | None
    call: int | None
    flags: int
    digest: int
    body: str | bytes
    words: bytes
    touches: Touches


ROW_COLUMNS = Row._fields[: Row._fields.index("words")]


def make_rows(scrubber: Scrubber, drafts: Sequence[Draft]) -> list[Row]:
    """Clean, redact, cut and pack messages.

    Each step runs over all of them before the next begins. Its tables then stay in the processor's cache, and the
    whole takes a third less time than message by message.
    """
    if not drafts:
        return []
    ids, kinds, given, times, tools, calls, flags, touched, frames = zip(*drafts, strict=True)
    stored_ids = list(map(storable, ids))
    names = [scrubber.name(tool) if tool else None for tool in tools]
    texts = scrubber.messages(kinds, given)
    digests = list(map(digest_of, kinds, names, texts))
    packed = list(map(bodies.pack, kinds, texts, map(_if_unchanged, frames, given, texts)))
    words = list(map(searchable_words, names, texts))
    touches = [_scrubbed(scrubber, each) if each else () for each in touched]
    hashes = map(short_hash, stored_ids)
    return list(map(Row, hashes, stored_ids, kinds, times, names, calls, flags, digests, packed, words, touches))


def short_hash(text: str) -> int:
    """A signed 32-bit number, which SQLite keeps in four bytes."""
    return zlib.crc32(text.encode(errors="replace")) - (1 << 31)


def digest_of(kind: object, tool: object, text: bytes) -> int:
    return xxh3_64_intdigest(text, seed=xxh3_64_intdigest(f"{kind} {tool}".encode())) - (1 << 63)


def _if_unchanged(frame: bytes | None, given: str, scrubbed: bytes) -> bytes | None:
    # U+FFFD may stand for bytes in the frame that are not UTF-8.
    return frame if frame and "\ufffd" not in given and given.encode() == scrubbed else None


def _scrubbed(scrubber: Scrubber, touches: Touches) -> Touches:
    return tuple(sorted({(written, scrubber.field(path)) for written, path in touches[:_MAX_FILES] if path}))
