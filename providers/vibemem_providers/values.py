"""Reading the values that every format has: times, ids, tool arguments and side files."""

import os
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from vibemem_providers.conflicts import or_its_copy
from vibemem_providers.files import NotRegularError, open_regular, unreadable
from vibemem_providers.limits import pass_over
from vibemem_providers.model import Json

PLAUSIBLE_TIMES = range(946_684_800_000, 4_102_444_800_000)  # 2000 to 2100; earlier is a zero or a time since launch
_SIDE_FILE_END_BYTES = 9 << 20
_MAX_REPEATED_LABEL = 64  # or a long name over a long list would multiply

# What a call is about, in the words of the various agents. It leads the text, with no label.
_SUBJECTS = ("command", "cmd", "pattern", "query", "url", "file_path", "filePath", "target_file", "path", "prompt")


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_count(value: Any) -> int:
    return value if isinstance(value, int) and 0 <= value < 1 << 40 else 0


def as_time(value: Any) -> int | None:
    """Unix milliseconds from an ISO string, seconds or milliseconds; None if missing or absurd."""
    try:
        if isinstance(value, str) and not value.isdigit():
            moment = datetime.fromisoformat(value)
            millis = round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)
        else:
            number = float(value)
            millis = round(number * 1000 if number < PLAUSIBLE_TIMES.start / 100 else number)
    except (TypeError, ValueError, OverflowError):
        return None
    return millis if millis in PLAUSIBLE_TIMES else None


def checksum(text: str) -> str:
    """Eight characters that stand for `text` in a made-up id or a checkpoint."""
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def distinct(session: str, detail: str) -> str:
    """An id that the agent gives out again in another place, with a mark made of a `detail` that never changes."""
    return f"{session}+{checksum(detail)}"


def as_the_agent_has_it(session: str) -> str:
    """The id without the mark that `distinct` adds."""
    own, plus, mark = session.rpartition("+")
    return own if plus and len(mark) == 8 else session


def describe_call(arguments: Any) -> str:
    """A tool's arguments as readable text: the command, path or query first, then `name: value` lines."""
    if isinstance(arguments, dict):
        for name in _SUBJECTS:
            if (subject := as_text(arguments.get(name))) != "":
                rest = {key: value for key, value in arguments.items() if key != name}
                return "\n".join([subject, *_lines(rest, "", 0)])
    return "\n".join(_lines(arguments, "", 0))


def _lines(value: Any, label: str, depth: int) -> Iterator[str]:
    if depth > 32:
        yield f"{label}[nested too deeply]"
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _lines(item, f"{key}: ", depth + 1)
    elif isinstance(value, list):
        for item in value:
            yield from _lines(item, label, depth + 1)
            label = label if len(label) <= _MAX_REPEATED_LABEL else ""
    elif value is not None and value != "":
        yield f"{label}{str(value).lower() if isinstance(value, bool) else value}"


def read_side_file(path: str) -> str | None:
    """A large tool output, or None if it is gone. Of a huge one, both ends: more than is ever stored."""
    path = or_its_copy(path)
    try:
        with open_regular(path) as file:
            data = file.read(_SIDE_FILE_END_BYTES)
            tail = max(len(data), os.fstat(file.fileno()).st_size - _SIDE_FILE_END_BYTES)
            file.seek(tail)
            data += (b"\n" if tail > len(data) else b"") + file.read(_SIDE_FILE_END_BYTES)
    except NotRegularError as error:
        pass_over(unreadable(path, error))
        return None
    except (OSError, ValueError):  # the path comes from a transcript, and may be none
        return None
    return data.decode(errors="replace")
