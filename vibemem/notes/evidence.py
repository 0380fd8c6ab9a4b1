"""Citing lines and messages, and finding out whether a citation still holds."""

import os
import re
import zlib
from collections.abc import Iterator
from functools import cache
from itertools import islice

from vibemem.base.errors import InvalidInputError, NotFoundError
from vibemem.notes.content import Content, FileCitation, MessageCitation
from vibemem.notes.context import NoteContext
from vibemem.notes.models import Evidence, Validity
from vibemem.notes.sql.sessions import index_of, message_at
from vibemem.store import sessions

_MAX_FILE_BYTES = 8 << 20
_FILES_SEARCHED = 5_000  # for a file that has been moved
_NEIGHBOURS_READ = 40  # for one that has been renamed
_NOT_SOURCE = ("node_modules", "venv", "target", "build", "dist", "__pycache__")


def cite_file(context: NoteContext, place: str) -> FileCitation:
    """`place` is `PATH`, `PATH:LINE` or `PATH:FIRST-LAST`, from the current folder or the top of the project."""
    lines = re.search(r"(?::|#L)([0-9]{1,9})(?:-L?([0-9]{1,9}))?$", place)
    name = os.path.expanduser(place[: lines.start()] if lines else place)
    paths = [_inside(context.checkout, os.path.join(start, name)) for start in (context.folder, context.checkout)]
    if not any(paths):
        raise InvalidInputError(f"{name} is outside the project, {context.checkout}. Cite a file inside it.")
    path = next((path for path in paths if path and os.path.isfile(path)), None)
    if path is None:
        raise NotFoundError(f"There is no file {name!r} in {context.checkout}. Cite one as PATH or PATH:10-20.")
    relative = os.path.relpath(path, context.checkout).replace(os.sep, "/")
    if lines is None:
        return FileCitation(context.project, relative, 0, 0, "")
    if (text := _lines(path)) is None:
        raise InvalidInputError(f"{name} cannot be read, or is over 8 MiB. Cite it without lines.")
    first, last = int(lines[1]), int(lines[2] or lines[1])
    if not 1 <= first <= last <= len(text):
        raise InvalidInputError(f"{name} has lines 1 to {len(text)}, so {first}-{last} cannot be cited.")
    if not any(cited := text[first - 1 : last]):
        raise InvalidInputError(f"Lines {first}-{last} of {name} are blank. Cite the lines that show it.")
    return FileCitation(context.project, relative, first, last, _hash(cited))


def cite_message(context: NoteContext, place: str) -> MessageCitation:
    prefix, _, index = place.rpartition(":")
    if not prefix or not re.fullmatch(r"[0-9]{1,9}", index):
        raise InvalidInputError(f"{place!r} does not name a message. Use SESSION:INDEX, as in 8a1a837e:12.")
    session, count, message = message_at(context.db, sessions.resolve(context.db, prefix), int(index))
    if message is None:
        raise NotFoundError(f"{session} has no message {index}. Use 0 to {count - 1}.")
    return MessageCitation(session, message, int(index))


class CitationChecker:
    """Checks citations, reading each file once."""

    def __init__(self, context: NoteContext) -> None:
        self._context = context
        self._lines = cache(_lines)
        self._files = cache(lambda checkout: list(islice(_source_files(checkout), _FILES_SEARCHED)))

    def evidence(self, content: Content) -> list[Evidence]:
        return [*map(self._file, content.files), *map(self._message, content.messages)]

    def _message(self, cited: MessageCitation) -> Evidence:
        for start in (cited.position, 0):  # it is nearly always where it was
            if (index := index_of(self._context.db, cited.session, cited.message, start)) is not None:
                validity: Validity = "valid" if index == cited.position else "moved"
                return Evidence(validity, session=cited.session, message=cited.message, index=index)
        return Evidence("unverifiable", session=cited.session, message=cited.message, index=cited.position)

    def _file(self, cited: FileCitation) -> Evidence:
        as_cited = cited.path, cited.first or None, cited.last or None
        checkout = self._context.checkout_of(cited.project)
        path = checkout and _inside(checkout, os.path.join(checkout, cited.path))
        if not checkout or not path or "[redacted:" in cited.path:
            return Evidence("unverifiable", *as_cited)
        if not os.path.lexists(path):
            return self._in_another_file(cited, checkout) or Evidence("stale", *as_cited)
        if not cited.first:
            return Evidence("valid", *as_cited)
        if (lines := self._lines(path)) is None:
            return Evidence("unverifiable", *as_cited)
        if _hash(lines[cited.first - 1 : cited.last]) == cited.hash:
            return Evidence("valid", *as_cited)
        return _moved(cited, cited.path, lines) or Evidence("stale", *as_cited)

    def _in_another_file(self, cited: FileCitation, checkout: str) -> Evidence | None:
        folder, _, name = cited.path.rpartition("/")
        namesakes = [path for path in self._files(checkout) if f"/{path}".endswith(f"/{name}")]
        if not cited.first:
            return Evidence("moved", namesakes[0]) if len(namesakes) == 1 else None
        neighbours = (path for path in self._files(checkout) if path.rpartition("/")[0] == folder)
        for other in (*namesakes, *islice(neighbours, _NEIGHBOURS_READ)):
            path = _inside(checkout, os.path.join(checkout, other))
            if path and (moved := _moved(cited, other, self._lines(path) or [])):
                return moved
        return None


def _moved(cited: FileCitation, path: str, lines: list[str]) -> Evidence | None:
    """The nearest place that has the cited lines."""
    count = cited.last - cited.first + 1
    starts = [start for start, line in enumerate(lines) if _anchor(line) == cited.hash[:4]]
    for start in sorted(starts, key=lambda start: abs(start + 1 - cited.first)):
        if _hash(lines[start : start + count]) == cited.hash:
            return Evidence("moved", path, start + 1, start + count)
    return None


def _hash(lines: list[str]) -> str:
    """It starts with a little of the first line's own hash, so that moved lines are found in one pass."""
    return _anchor(lines[0]) + _crc("\n".join(lines)) if lines else ""


def _anchor(line: str) -> str:
    return _crc(line)[:4]


def _crc(text: str) -> str:
    """Enough to notice a change. Citations are stored with it."""
    return f"{zlib.crc32(text.encode()):08x}"


def _lines(path: str) -> list[str] | None:
    """Stripped, since neither line endings nor a new indentation make a note untrue."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > _MAX_FILE_BYTES:
            return None
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return [line.strip() for line in file]
    except OSError:
        return None


def _inside(checkout: str, path: str) -> str | None:
    """`path` with its links followed, unless that leaves the project."""
    real = "" if "\0" in path else os.path.realpath(path)
    return real if (real + os.sep).startswith(os.path.join(os.path.realpath(checkout), "")) else None


def _source_files(checkout: str) -> Iterator[str]:
    for folder, folders, files in os.walk(checkout):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _NOT_SOURCE)
        start = folder[len(checkout) :].replace(os.sep, "/")
        yield from (f"{start}/{name}".lstrip("/") for name in sorted(files))
