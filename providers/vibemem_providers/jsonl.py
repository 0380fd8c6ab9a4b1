"""Reading logs of JSON lines in bounded pieces, and picking up where the last read stopped."""

import io
import os
import sys
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import IO, Any, NamedTuple

import zstandard

from vibemem_providers.decode import loads, salvage
from vibemem_providers.files import open_regular, path_stamp, stamp_of
from vibemem_providers.limits import MAX_RECORD_BYTES, LimitError, check_size, max_lines, max_unpacked
from vibemem_providers.model import Checkpoint, Event, Json, Problem, Restart

_CHUNK_BYTES = 4 << 20
_BUFFER_BYTES = 1 << 18
_SAMPLE_BYTES = 8192
_SAMPLES = 32


class LogParser(ABC):
    """Turns the records of one source into events."""

    @abstractmethod
    def parse(self, record: Json, path: str, line: int) -> Iterable[Event]:
        """The events of one record. An exception costs that record alone."""

    @abstractmethod
    def state(self) -> Json:
        """All that a new parser needs to go on from here. See `Checkpoint.state`."""


class _Mark(NamedTuple):
    """How far one file has been read."""

    offset: int = 0
    lines: int = 0
    stamp: str = ""
    sample: int = 0


def read_logs(
    paths: Sequence[str], checkpoint: Json | None, start: Callable[[Json | None], LogParser]
) -> Iterator[Event]:
    """Read `paths` as one log. `start` makes the parser from its saved state, or from None."""
    marks = [_Mark(*mark) for mark in checkpoint["marks"]] if checkpoint else []
    if checkpoint and not _only_grew(paths, marks):
        checkpoint, marks = None, []
        yield Restart()
    parser = start(checkpoint["parser"] if checkpoint else None)
    for number in range(max(len(marks) - 1, 0), len(paths)):
        resumed = marks[number] if number < len(marks) else _Mark()
        for item in _read_log(paths[number], resumed, parser):
            if isinstance(item, _Mark):
                marks[number:] = [item]
                state = {"marks": [list(mark) for mark in marks], "parser": parser.state()}
                yield Checkpoint(state, sum(mark.offset for mark in marks))
            else:
                yield item


def _only_grew(paths: Sequence[str], marks: list[_Mark]) -> bool:
    if len(marks) > len(paths):
        return False
    *finished, (path, mark) = zip(paths, marks, strict=False)
    if any(path_stamp(path) != mark.stamp for path, mark in finished):
        return False
    if path_stamp(path) == mark.stamp:
        return True
    if _is_packed(path) or os.path.getsize(path) <= mark.offset:
        return False
    with _open(path) as file:
        return _sample(file, mark.offset) == mark.sample


def _sample(file: IO[bytes], end: int) -> int:
    """A checksum of the first `end` bytes: all of a small file, and evenly spread pieces of a large one."""
    checksum = 0
    step = max(_SAMPLE_BYTES, end // _SAMPLES)
    for start in (*range(0, end, step), max(0, end - _SAMPLE_BYTES)):
        file.seek(start)
        checksum = zlib.crc32(file.read(min(_SAMPLE_BYTES, end - start)), checksum)
    return checksum


def _read_log(path: str, resumed: _Mark, parser: LogParser) -> Iterator[Event | _Mark]:
    offset, lines = resumed.offset, resumed.lines
    packed, opened = _is_packed(path), os.stat(path)
    end = max_unpacked(opened.st_size) if packed else sys.maxsize

    def mark() -> _Mark:
        return _Mark(offset, lines, _stamp_if_same(path, opened), 0 if packed else _sample(behind, offset))

    next_mark = offset + _CHUNK_BYTES
    # The second handle goes over what the first has passed, since an archive cannot be wound back.
    with _open(path, offset) as ahead, _open(path) as behind:
        file = io.BufferedReader(ahead, _BUFFER_BYTES)
        while line := file.readline(_CHUNK_BYTES):
            size, ended = len(line), line.endswith(b"\n")
            if size == _CHUNK_BYTES and not ended:
                line, size, ended = _long_line(file, behind, offset, end)
            if offset + size > end:
                yield Problem("oversize", path, f"the rest was skipped: it unpacks to over {end >> 20} MiB", lines + 1)
                break
            record = excess = None
            try:
                check_size(size)
                record = None if line.isspace() else loads(line)
            except LimitError as error:
                excess = f"a line {error}"
            except ValueError:
                pass
            if isinstance(record, dict):
                yield from _parse(parser, record, path, lines + 1)
            elif not ended and not packed:
                break  # still being written
            elif excess:
                yield Problem("oversize", path, excess, lines + 1)
            elif line.strip(b" \t\r\n\xef\xbb\xbf"):
                yield from _parse_damaged(parser, line, path, lines + 1)
            offset += size
            lines += ended
            if packed and lines > max_lines(opened.st_size):
                yield Problem("oversize", path, "the rest was skipped: it unpacks to endless lines", lines)
                break
            if offset >= next_mark:
                next_mark = offset + _CHUNK_BYTES
                yield mark()
        yield mark()


def _stamp_if_same(path: str, opened: os.stat_result) -> str:
    """A file that took this one's place while it was being read must not pass for read."""
    with suppress(OSError):
        if os.path.samestat(now := os.stat(path), opened):
            return stamp_of(now)
    return ""


def _long_line(file: IO[bytes], behind: IO[bytes], start: int, end: int) -> tuple[bytes, int, bool]:
    """Measure a line before holding it. Gives its bytes (none if over the limit), its size, and whether it ended."""
    size, ended = _CHUNK_BYTES, False
    while not ended and start + size <= end and (chunk := file.readline(_CHUNK_BYTES)):
        size, ended = size + len(chunk), chunk.endswith(b"\n")
    if size > MAX_RECORD_BYTES:
        return b"", size, ended
    behind.seek(start)
    return behind.read(size), size, ended


def _parse(parser: LogParser, record: Json, path: str, line: int) -> list[Event]:
    try:
        return list(parser.parse(record, path, line))
    except Exception as error:  # any field of any record may have any type
        return [Problem("damaged", path, f"a record has an unexpected shape ({type(error).__name__})", line)]


def _parse_damaged(parser: LogParser, data: bytes, path: str, line: int) -> Iterator[Event]:
    yield Problem("damaged", path, "not a JSON record", line)
    for record in salvage(data):
        # What looks like a record may be the inside of a cut one, which is no news of a format change.
        yield from (event for event in _parse(parser, record, path, line) if not isinstance(event, Problem))


def _is_packed(path: str) -> bool:
    return path.endswith(".zst")


def _open(path: str, offset: int = 0) -> Any:
    """Unbuffered, and unpacked if it is an archive."""
    file: Any = open_regular(path, buffering=0)
    if _is_packed(path):
        file = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
    file.seek(offset)
    return file


def read_each(path: str, take: Callable[[Json], Iterable[Event]]) -> Iterator[Event]:
    """Give `take` every record, for a log that makes sense only as a whole and so has no checkpoints."""

    class Taker(LogParser):
        def parse(self, record: Json, path: str, line: int) -> Iterable[Event]:
            return take(record)

        def state(self) -> Json:
            return {}

    return (event for event in read_logs([path], None, lambda _: Taker()) if not isinstance(event, Checkpoint))


def read_all(path: str) -> tuple[list[Json], list[Event]]:
    """The records, and what was wrong with the rest."""
    records: list[Json] = []

    def keep(record: Json) -> Iterable[Event]:
        records.append(record)
        return ()

    return records, list(read_each(path, keep))
