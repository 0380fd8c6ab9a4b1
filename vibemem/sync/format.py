"""The exchange format, which docs/sync.md describes, and the records that it holds."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from zstandard import frame_content_size

from vibemem.base.errors import DamagedError
from vibemem.store import flags
from vibemem.store.addresses import KIND_BITS
from vibemem.store.bodies import unpack, unpack_frame
from vibemem.store.facts import FACT_COLUMNS, Facts
from vibemem.store.showing import SECOND_HAND
from vibemem.sync import checks
from vibemem.sync.checks import MalformedError
from vibemem.text.clean import clean, one_line
from vibemem_providers.values import as_count

APPLICATION_ID = 0x76696278  # "vibx"
VERSION = 1
"""Rises only when an older reader would get a file wrong. Readers ignore tables and columns that they do not know."""
DELTA_VERSION = 2
"""Of a pack that holds a delta."""

_MAX_MESSAGES = 1 << 24  # what a session's addresses have room for
_MAX_ID_LENGTH = 2000
_MAX_MARKS = 64
_BEST_FIDELITY = 1 << 20


class CopyInfo(NamedTuple):
    """What is known of a copy without reading it."""

    key: int
    generation: int
    messages: int
    updated: int = 0


class CopyHeader(NamedTuple):
    """A copy, apart from its messages."""

    session: str
    writer: str
    generation: int
    host: str
    stamped: int
    messages: int
    facts: Facts

    def checked(self) -> "CopyHeader":
        """Its text is yet to be scrubbed."""
        if not 0 <= checks.integer(self.messages) < _MAX_MESSAGES:
            raise MalformedError("its number of messages is out of range")
        return CopyHeader(
            checks.session_id(self.session),
            checks.host_id(self.writer),
            checks.clock(self.generation),
            checks.host_id(self.host),
            checks.clock(self.stamped),
            self.messages,
            replace(self.facts, **{name: check(getattr(self.facts, name)) for name, check in _FACT_CHECKS.items()}),
        )


class Turn(NamedTuple):
    """A message as it travels."""

    id: str
    kind: str
    time: int | None
    tool: str | None
    call: int | None
    flags: int
    files_read: str | None
    files_written: str | None
    """Paths, one a line."""
    body: str | bytes

    @property
    def text(self) -> str:
        return unpack(self.body)

    @property
    def size(self) -> int:
        """About the length of its text, without unpacking it. It must have been verified."""
        return len(self.body) if isinstance(self.body, str) else frame_content_size(self.body)

    def verify(self) -> None:
        """Raise MalformedError unless it can be stored."""
        id, kind, time, tool, call, bits, files_read, files_written, body = self
        if not (
            isinstance(id, str)
            and isinstance(bits, int)
            and isinstance(body, (str, bytes))
            and (time is None or isinstance(time, int))
            and (call is None or isinstance(call, int))
            and (tool is None or isinstance(tool, str))
            and (files_read is None or isinstance(files_read, str))
            and (files_written is None or isinstance(files_written, str))
        ):
            raise MalformedError("a message has a value of the wrong type")
        if kind not in KIND_BITS:
            raise MalformedError("a message is of an unknown kind")
        try:
            if isinstance(body, bytes):
                unpack_frame(body)
        except DamagedError:
            raise MalformedError("a message cannot be unpacked, or would be far too large") from None

    def tidied(self) -> "Turn":
        """With an id, a time and flags that are harmless."""
        id = clean(self.id)
        if len(id) > _MAX_ID_LENGTH:
            id = f"{id[: _MAX_ID_LENGTH // 2]}{id[-_MAX_ID_LENGTH // 2 :]}"
        return Turn(id, self.kind, checks.moment(self.time), self.tool, self.call, self.flags & flags.KNOWN, *self[6:])


def verified(turns: Iterable[Turn], expected: int) -> Iterator[Turn]:
    count = 0
    for turn in turns:
        turn.verify()
        count += 1
        yield turn
    check_count(count, expected)


def check_count(messages: int, expected: int) -> None:
    if messages != expected:
        raise MalformedError("it does not have as many messages as it says")


def _related_session(value: Any) -> str | None:
    return value if checks.is_session_id(checks.text(value)) else None


def _marks(value: Any) -> str | None:
    marks = checks.text(value).split("\n", _MAX_MARKS)[:_MAX_MARKS]
    return "\n".join(one_line(mark)[:200] for mark in marks) or None


def _fidelity(value: Any) -> int:
    return max(SECOND_HAND, min(checks.integer(value), _BEST_FIDELITY))


_FACT_CHECKS = dict.fromkeys(FACT_COLUMNS, checks.optional(checks.text)) | {
    name: checks.optional(check)
    for names, check in (
        (("parent", "copied_from"), _related_session),
        (("headless",), checks.flag),
        (("started", "updated"), checks.moment),
        (("input_tokens", "output_tokens", "cached_tokens"), as_count),
        (("lineage",), _marks),
        (("fidelity",), _fidelity),
    )
    for name in names
}
"""A fact is text unless it is named here."""
