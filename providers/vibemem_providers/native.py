"""Making a transcript that an agent will resume. The adapter says what it holds, and vibemem writes it."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

import orjson


class Speech(NamedTuple):
    role: Literal["user", "assistant"]
    text: str
    time: int
    """Unix milliseconds."""

    @property
    def timestamp(self) -> str:
        return datetime.fromtimestamp(self.time / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Conversation(NamedTuple):
    """What a new transcript is to hold. Keep its texts and times: by them vibemem knows these turns from later ones."""

    title: str
    folder: str
    """The real path of the folder that it opens in."""
    messages: tuple[Speech, ...]
    """Prompts and replies by turns, ending with a reply. Tool activity is quoted in the prompts."""
    version: str = ""
    """What the adapter's `version_command` printed."""

    def exchanges(self) -> Iterator[tuple[Speech, Speech]]:
        return zip(self.messages[::2], self.messages[1::2], strict=True)


class NativeTranscript(NamedTuple):
    session: str
    """A new native id."""
    files: Mapping[str, bytes]
    """By absolute path, the transcript last. None may be there yet."""
    importer: tuple[str, ...] = ()
    """A command that takes the files in. They then have bare names, and their temporary paths are added to it."""


def json_lines(records: Iterable[Mapping[str, Any]]) -> bytes:
    return b"".join(orjson.dumps(record) + b"\n" for record in records)
