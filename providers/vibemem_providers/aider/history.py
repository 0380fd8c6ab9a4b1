"""Telling who wrote each line of a history. Aider ends its own lines and the person's with two spaces."""

import os
import re
import zlib
from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from vibemem_providers.aider.chat import Chat
from vibemem_providers.files import open_regular
from vibemem_providers.limits import LimitError, check_size
from vibemem_providers.model import Blank, Checkpoint, Event, Json, Problem, Restart
from vibemem_providers.values import as_time, checksum

Speaker = Literal["prompt", "notice", "reply"]

_START = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) *\r?\n")
_ONLY_WORKS_AIDER = re.compile(r"/(?!(?:ask|code|architect|context|help|run|test|git) |lint|commit)|<blank>$")
_ENDED_NOTICE = re.compile(r"(?m)^> .*  $")


def read_history(path: str, folder: str | None, checkpoint: Json | None) -> Iterator[Event]:
    """A later read starts over at the last chat, which may have gone on."""
    try:
        with open_regular(path) as file:
            check_size(os.fstat(file.fileno()).st_size)
            data = file.read()
    except LimitError as error:
        yield Problem("oversize", path, f"a history {error}")
        return
    offset = checkpoint["offset"] if checkpoint else 0
    if checkpoint and (len(data) <= checkpoint["size"] or zlib.crc32(data[: checkpoint["size"]]) != checkpoint["sum"]):
        offset = 0
        yield Restart()
    whole = data.rfind(b"\n") + 1  # the rest is still being written
    starts = list(_START.finditer(data, offset, whole))
    if data[offset : starts[0].start() if starts else whole].strip(b" \r\n\xef\xbb\xbf"):
        yield Problem("damaged", path, "text that belongs to no chat")
    yield Blank()  # a chat may end before its first prompt
    for start, end in zip(starts, [*(each.start() for each in starts[1:]), whole], strict=False):
        text = data[start.end() : end].decode(errors="replace").replace("\r\n", "\n")
        yield from _chat(start[1].decode(), list(_passages(text)), folder)
    yield Checkpoint({"offset": starts[-1].start() if starts else 0, "size": len(data), "sum": zlib.crc32(data)}, whole)


def _chat(started: str, passages: list[tuple[Speaker, str]], folder: str | None) -> Iterator[Event]:
    prompts = [text for speaker, text in passages if speaker == "prompt" and text]
    if prompts and not all(map(_ONLY_WORKS_AIDER.match, prompts)):
        # The same on another machine, and unlike that of a script's run in the next project in the same second.
        mark = checksum(os.path.basename(folder or "") + prompts[0].partition("\n")[0])
        chat = Chat(f"{re.sub('[-:]', '', started).replace(' ', '-')}-{mark}", _local_time(started), folder)
        for speaker, text in passages:
            yield from getattr(chat, speaker)(text)


def _local_time(written: str) -> int | None:
    try:
        return as_time(datetime.fromisoformat(written).timestamp())
    except (ValueError, OverflowError, OSError):
        return None


def _passages(text: str) -> Iterator[tuple[Speaker, str]]:
    ending = "  " if _ENDED_NOTICE.search(text) else ""  # an editor may have trimmed the lines
    speaker: Speaker = "notice"
    lines: list[str] = []
    is_open, previous = False, ""
    for line in text.split("\n"):
        is_ended = line.endswith(ending)
        may_start = speaker != "reply" or (is_ended and not previous)  # a reply has headings and quotations too
        new: Speaker | None = None
        if is_ended and may_start and (line + " ").startswith("#### ") and not (is_open and previous):
            new = None if speaker == "prompt" and previous else "prompt"
            said, is_open = line[5:].removesuffix(ending), False
        elif is_open:  # only the first line of a long notice is marked
            said, is_open = line, not is_ended
        elif may_start and (line + " ").startswith("> ") and (is_ended or previous or not lines):
            new, said, is_open = "notice", line[2:], not is_ended
        else:
            new, said = "reply" if line and not previous and speaker != "reply" else None, line
        if new:
            yield speaker, "\n".join(lines).strip()
            speaker, lines = new, []
        lines += [said] if lines or said or new else []
        previous = line
    yield speaker, "\n".join(lines).strip()
