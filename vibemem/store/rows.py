"""Messages in the form that is stored. `make_rows` is the only way in, and it redacts."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from xxhash import xxh3_64_intdigest

from vibemem.store import bodies, details
from vibemem.store.environments import UNKNOWN, Environment
from vibemem.store.fulltext import searchable_words
from vibemem.text.clean import storable
from vibemem.text.scrub import Scrubber
from vibemem.text.structured import scrubbed_json
from vibemem_providers.model import Json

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
    exit_status: int | None = None
    details: Json | None = None
    environment: Environment = UNKNOWN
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
    exit_status: int | None
    details: str | bytes | None
    environment: Environment
    words: bytes
    touches: Touches


ROW_COLUMNS = Row._fields[: Row._fields.index("environment")]
"""Those that are stored as they are."""


def make_rows(scrubber: Scrubber, drafts: Sequence[Draft]) -> list[Row]:
    """Clean, redact, cut and pack messages.

    Each step runs over all of them before the next begins. Its tables then stay in the processor's cache, and the
    whole takes a third less time than message by message.
    """
    if not drafts:
        return []
    ids, kinds, given, times, tools, calls, flags, touched, statuses, data, places, frames = zip(*drafts, strict=True)
    stored_ids = list(map(storable, ids))
    names = [scrubber.name(tool) if tool else None for tool in tools]
    texts = scrubber.messages(given)
    digests = list(map(digest_of, kinds, names, texts))
    packed = list(map(bodies.pack, kinds, texts, map(_if_unchanged, frames, given, texts)))
    words = list(map(searchable_words, names, texts))
    touches = [_scrubbed(scrubber, each) if each else () for each in touched]
    kept = [each and details.pack(scrubbed_json(scrubber, each), text) for each, text in zip(data, texts, strict=True)]
    environments = {place: place.scrubbed(scrubber) for place in set(places)}
    columns = names, calls, flags, digests, packed, statuses, kept, map(environments.get, places), words, touches
    return list(map(Row._make, zip(map(short_hash, stored_ids), stored_ids, kinds, times, *columns, strict=True)))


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
