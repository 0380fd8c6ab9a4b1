"""Messages in the form that is stored. `make_rows` is the only way in, and it redacts."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from xxhash import xxh3_64_intdigest

from vibemem.store import bodies, details, images
from vibemem.store.environments import UNKNOWN, Environment
from vibemem.store.fulltext import searchable_words
from vibemem.text.clean import storable
from vibemem.text.echoes import Said, without_echoes
from vibemem.text.scrub import Scrubber
from vibemem.text.structured import scrubbed_json, strings_in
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
    images: tuple[bytes, ...] = ()
    frame: bytes | None = None
    """The text, if it came packed."""

    @property
    def size(self) -> int:
        """About how much memory its contents take."""
        return len(self.text) + sum(map(len, (*strings_in(self.details), *self.images)))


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
    images: tuple[bytes, ...]


ROW_COLUMNS = Row._fields[: Row._fields.index("environment")]
"""Those that are stored as they are."""


def make_rows(scrubber: Scrubber, drafts: Sequence[Draft]) -> list[Row]:
    """Clean, redact, cut and pack messages.

    Each step runs over all of them before the next begins. Its tables then stay in the processor's cache, and the
    whole takes a third less time than message by message.
    """
    names = [scrubber.name(draft.tool) if draft.tool else None for draft in drafts]
    texts, fields = _contents(scrubber, drafts)
    packed = [bodies.pack(each.kind, text, _frame(each, text)) for each, text in zip(drafts, texts, strict=True)]
    words = list(map(searchable_words, names, texts))
    environments = {each: each.scrubbed(scrubber) for each in {draft.environment for draft in drafts}}

    def row(draft: Draft, name: str | None, text: bytes, body: str | bytes, words: bytes, fields: Json | None) -> Row:
        id = storable(draft.id)
        return Row(
            short_hash(id),
            id,
            draft.kind,
            draft.time,
            name,
            draft.call,
            draft.flags,
            digest_of(draft.kind, name, text),
            body,
            draft.exit_status,
            details.pack(fields, text) if fields else None,
            environments[draft.environment],
            words,
            _scrubbed(scrubber, draft.touches) if draft.touches else (),
            images.worth_keeping(draft.images) if draft.images else (),
        )

    return list(map(row, drafts, names, texts, packed, words, fields))


def short_hash(text: str) -> int:
    """A signed 32-bit number, which SQLite keeps in four bytes."""
    return zlib.crc32(text.encode(errors="replace")) - (1 << 31)


def digest_of(kind: object, tool: object, text: bytes) -> int:
    return xxh3_64_intdigest(text, seed=xxh3_64_intdigest(f"{kind} {tool}".encode())) - (1 << 63)


def _contents(scrubber: Scrubber, drafts: Sequence[Draft]) -> tuple[list[bytes], list[Json | None]]:
    """Their texts and their details, scrubbed."""
    texts = scrubber.messages([draft.text for draft in drafts])
    fields = [scrubbed_json(scrubber, draft.details) if draft.details else None for draft in drafts]
    said = [
        Said(draft.call, draft.text, draft.details, text, own)
        for draft, text, own in zip(drafts, texts, fields, strict=True)
    ]
    for number, contents in without_echoes(scrubber, said):
        texts[number], fields[number] = contents
    return texts, fields


def _frame(draft: Draft, scrubbed: bytes) -> bytes | None:
    """The one that it came in, if that still holds its text."""
    # U+FFFD may stand for bytes in the frame that are not UTF-8.
    return draft.frame if draft.frame and "\ufffd" not in draft.text and draft.text.encode() == scrubbed else None


def _scrubbed(scrubber: Scrubber, touches: Touches) -> Touches:
    return tuple(sorted({(written, scrubber.field(path)) for written, path in touches[:_MAX_FILES] if path}))
