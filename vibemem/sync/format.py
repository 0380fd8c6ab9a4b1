"""The exchange format, which docs/sync.md describes, and the records that it holds."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any, NamedTuple, TypeAlias

import msgspec
from zstandard import frame_content_size

from vibemem.base.errors import DamagedError
from vibemem.store import details, flags
from vibemem.store.addresses import KIND_BITS
from vibemem.store.bodies import unpack, unpack_frame
from vibemem.store.environments import Environment
from vibemem.store.facts import FACT_COLUMNS, MAX_MARKS, PROMPTS_ONLY, Facts
from vibemem.store.requests import RequestRow
from vibemem.store.rows import Draft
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
_BEST_FIDELITY = 1 << 20


class CopyInfo(NamedTuple):
    """What is known of a copy without reading it."""

    key: int
    generation: int
    messages: int
    updated: int = 0

    @property
    def version(self) -> tuple[int, int, int]:
        return self.generation, self.messages, self.updated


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
            Facts(*map(_checked_fact, FACT_COLUMNS, self.facts.values())),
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
    exit_status: int | None = None
    details: str | bytes | None = None
    branch: str | None = None
    folder: str | None = None
    model: str | None = None
    requests: str | None = None
    images: str | None = None
    """Both are JSON."""

    @property
    def text(self) -> str:
        return unpack(self.body)

    @property
    def size(self) -> int:
        """About the length of its contents, without unpacking them. It must have been verified."""
        parts = filter(None, (self.body, self.details, self.images))
        return sum(len(part) if isinstance(part, str) else frame_content_size(part) for part in parts)

    def verify(self) -> None:
        """Raise MalformedError unless it can be stored."""
        if not all(map(isinstance, self, _TURN_TYPES)):
            raise MalformedError("a message has a value of the wrong type")
        if self.kind not in KIND_BITS:
            raise MalformedError("a message is of an unknown kind")
        try:
            for frame in (self.body, self.details):
                if isinstance(frame, bytes):
                    unpack_frame(frame)
        except DamagedError:
            raise MalformedError("a message cannot be unpacked, or would be far too large") from None
        self.request_rows()
        self.pictures()

    def draft(self) -> Draft:
        """With an id, a time and flags that are harmless."""
        id, text = clean(self.id), self.text
        if len(id) > _MAX_ID_LENGTH:
            id = f"{id[: _MAX_ID_LENGTH // 2]}{id[-_MAX_ID_LENGTH // 2 :]}"
        lists = ((True, self.files_written), (False, self.files_read))
        return Draft(
            id,
            self.kind,
            text,
            checks.moment(self.time),
            self.tool,
            self.call,
            self.flags & flags.KNOWN,
            tuple((written, path) for written, paths in lists if paths for path in paths.split("\n", 200) if path),
            self.exit_status,
            details.unpack(self.details, text),
            Environment(self.branch, self.folder, self.model),
            self.pictures(),
            frame=self.body if isinstance(self.body, bytes) else None,
        )

    def request_rows(self) -> list[RequestRow]:
        return [
            RequestRow._make((id, checks.moment(time), *map(as_count, tokens), Environment(branch, folder, model)))
            for id, time, *tokens, branch, folder, model in _decoded(_REQUESTS, self.requests)
        ]

    def pictures(self) -> tuple[bytes, ...]:
        return tuple(_decoded(_IMAGES, self.images))

    def carrying(self, requests: Sequence[RequestRow], images: Sequence[bytes]) -> "Turn":
        flat = [(*row[:-1], *row.environment) for row in requests]
        return self._replace(requests=_encoded(flat), images=_encoded(images))


_TURN_TYPES = tuple(Turn.__annotations__.values())
_Id: TypeAlias = Annotated[int, msgspec.Meta(ge=-(1 << 63), le=(1 << 63) - 1)]
_Name: TypeAlias = str | None
_REQUESTS = msgspec.json.Decoder(list[tuple[_Id, _Id | None, int, int, int, int, int, _Name, _Name, _Name]])
_IMAGES = msgspec.json.Decoder(list[bytes])


def _encoded(items: Sequence[object]) -> str | None:
    return msgspec.json.encode(items).decode() if items else None


def _decoded(decoder: "msgspec.json.Decoder[Any]", text: str | None) -> Any:
    try:
        return decoder.decode(text) if text else []
    except msgspec.DecodeError:
        raise MalformedError("the requests or pictures of a message cannot be read") from None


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


def _checked_fact(name: str, value: Any) -> Any:
    if value is None:
        return None
    match name:
        case "parent" | "copied_from":
            return value if checks.is_session_id(checks.text(value)) else None
        case "headless":
            return checks.flag(value)
        case "started" | "updated":
            return checks.moment(value)
        case "input_tokens" | "output_tokens" | "cached_tokens" | "parser":
            return as_count(value)
        case "lineage":
            marks = checks.text(value).split("\n", MAX_MARKS)[:MAX_MARKS]
            return "\n".join(one_line(mark)[:200] for mark in marks) or None
        case "fidelity":
            return max(PROMPTS_ONLY, min(checks.integer(value), _BEST_FIDELITY))
    return checks.text(value)
