"""The data export of a chat service: JSON lists of chats, as files or in a zip, read one chat at a time."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any, NamedTuple

from vibemem_providers.decode import loads
from vibemem_providers.files import open_regular
from vibemem_providers.limits import LimitError, max_unpacked
from vibemem_providers.model import Problem
from vibemem_providers.structure import outline, read_range

_LIST_NAME = re.compile(r"conversations[^/]*\.json", re.IGNORECASE)
_SEPARATOR = re.compile(r"[/\\]")
_ENCRYPTED = 1
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


class BadExportError(Exception):
    """Its text can follow the file's name, and says what to do."""


class ChatList(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes]]

    def chats(self) -> Iterator[tuple[Any, int]]:
        """Each chat, or the Problem that stands for it, and its size."""
        try:
            with self.open() as file:
                for place in _places(file):
                    try:
                        yield loads(read_range(file, place)), len(place)
                    except LimitError as error:
                        yield Problem("oversize", self.name, f"a chat {error}"), len(place)
                    except ValueError:
                        yield Problem("damaged", self.name, "a chat is not a JSON record"), len(place)
        except (ValueError, *_BAD_ZIP):
            yield Problem("unreadable", self.name, "it is not a whole JSON list of chats, in UTF-8"), self.size


def is_export(path: str) -> bool:
    """By its looks alone, so that a damaged one is told what is wrong with it."""
    try:
        if os.path.isdir(path):
            return any(map(_LIST_NAME.fullmatch, os.listdir(path)))
        with open_regular(path) as file:
            head = file.read(64).lstrip(b"\xef\xbb\xbf \t\r\n")
    except (OSError, ValueError):
        return False
    return head.startswith((b"PK", b"[")) or (path.lower().endswith(".json") and not head.startswith(b"SQLite"))


@contextmanager
def lists_in(path: str) -> Iterator[list[ChatList]]:
    if os.path.isdir(path):
        yield [_plain(os.path.join(path, name)) for name in sorted(os.listdir(path)) if _LIST_NAME.fullmatch(name)]
        return
    with open_regular(path) as file:
        if file.read(2) != b"PK":
            yield [_plain(path)]
            return
        try:
            archive = zipfile.ZipFile(file)
        except _BAD_ZIP:
            raise BadExportError("is not a whole zip. Download it again.") from None
        yield [
            ChatList(os.path.join(path, each.filename), each.file_size, partial(archive.open, each))
            for each in _members(archive, os.fstat(file.fileno()).st_size)
        ]


def _plain(path: str) -> ChatList:
    return ChatList(path, os.path.getsize(path), partial(open_regular, path))


def _members(archive: zipfile.ZipFile, size: int) -> list[zipfile.ZipInfo]:
    # Windows PowerShell writes backslashes.
    named = {each: _SEPARATOR.split(each.filename) for each in archive.infolist()}
    named = {each: parts for each, parts in named.items() if _LIST_NAME.fullmatch(parts[-1])}
    if not named:
        raise BadExportError("holds no conversations.json. If it holds further zips or an export, unpack it first.")
    top = min(map(len, named.values()))  # any below are files that the person uploaded
    members = [each for each, parts in named.items() if len(parts) == top]
    # With other methods, zipfile does not bound what one read unpacks.
    if any(it.flag_bits & _ENCRYPTED or it.compress_type > zipfile.ZIP_DEFLATED for it in members):
        raise BadExportError("has a password or an unusual compression. Unpack it and import the folder.")
    limit = max_unpacked(min(size, sum(each.compress_size for each in members)))
    if sum(each.file_size for each in members) > limit:
        raise BadExportError(f"unpacks to over {limit >> 20:,} MiB. If you trust it, unpack it and import the folder.")
    return sorted(members, key=lambda each: each.filename)


def _places(file: IO[bytes]) -> list[range]:
    text, places = outline(file, 1)
    if not isinstance(entries := loads(text), list) or (entries and not places):
        raise ValueError
    return places
