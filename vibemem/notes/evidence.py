"""Citing code and messages, and finding out whether a citation still holds."""

import os
import re
import zlib
from functools import cache, cached_property
from itertools import islice
from typing import TYPE_CHECKING

from vibemem.base.errors import InvalidInputError, NotFoundError
from vibemem.notes import lineage, revisions
from vibemem.notes.content import Content, FileCitation, MessageCitation
from vibemem.notes.context import NoteContext
from vibemem.notes.models import Evidence, Validity
from vibemem.notes.project_files import ProjectFiles
from vibemem.notes.revisions import Revision
from vibemem.notes.sql.sessions import index_of, message_at
from vibemem.store import sessions

if TYPE_CHECKING:
    from vibemem.notes.grounding import Grounds

_NEIGHBOURS_READ = 40  # for a file that has been renamed


def cite_file(context: NoteContext, place: str) -> FileCitation:
    """`place` is `PATH`, `PATH:LINE`, `PATH:FIRST-LAST` or `PATH#symbol`, from this folder or the project's top."""
    files = ProjectFiles(context.checkout)
    lines = re.search(r"(?::|#L)([0-9]{1,9})(?:-L?([0-9]{1,9}))?$", place)
    is_a_file = any(os.path.isfile(os.path.join(start, place)) for start in (context.folder, context.checkout))
    name, symbol = (place[: lines.start()], "") if lines else (not is_a_file and split_symbol(place)) or (place, "")
    name = os.path.expanduser(name)
    paths = [files.inside(os.path.join(start, name)) for start in (context.folder, context.checkout)]
    if not any(paths):
        raise InvalidInputError(f"{name} is outside the project, {context.checkout}. Cite a file inside it.")
    path = next((path for path in paths if path and os.path.isfile(path)), None)
    if path is None:
        raise NotFoundError(
            f"There is no file {name!r} in {context.checkout}. Cite one as PATH, PATH:10-20 or PATH#symbol."
        )
    relative = os.path.relpath(path, context.checkout).replace(os.sep, "/")
    if not (lines or symbol):
        return FileCitation(context.project, relative, 0, 0, "")
    if (text := files.lines(relative)) is None:
        raise InvalidInputError(f"{name} cannot be read, or is over 8 MiB. Cite it without lines.")
    if lines is None:
        from vibemem.notes import symbol_citations  # noqa: PLC0415 - it loads the parser

        return symbol_citations.cite(context.project, relative, files.text(relative) or "", symbol)
    first, last = int(lines[1]), int(lines[2] or lines[1])
    if not 1 <= first <= last <= len(text):
        raise InvalidInputError(f"{name} has lines 1 to {len(text)}, so {first}-{last} cannot be cited.")
    if not any(cited := text[first - 1 : last]):
        raise InvalidInputError(f"Lines {first}-{last} of {name} are blank. Cite the lines that show it.")
    return FileCitation(context.project, relative, first, last, _hash(cited))


def split_symbol(place: str) -> tuple[str, str] | None:
    """The path and the symbol in `PATH#symbol`. `Class::method` and `Class#method` become `Class.method`."""
    found = re.fullmatch(r"(.+?\.\w+)#([\w$]+(?:(?:\.|::|#)[\w$]+){0,8}[?!]?)(?:\(\))?", place)
    return (found[1], re.sub("::|#", ".", found[2])) if found else None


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
        self._files_in = cache(ProjectFiles)

    def evidence(self, content: Content) -> list[Evidence]:
        return [*map(self._file, content.files), *map(self._message, content.messages)]

    def implied(self, shown: Revision) -> list[Evidence]:
        """The work that an agent's note rests on if it cites nothing. A failure is still true once it is undone."""
        content, author = shown.content, shown.content.author
        if not (author.kind == "agent" and author.session and content.project):
            return []
        history = revisions.of_note(self._context.db, shown.note)
        if content.kind in ("failure", "preference") or lineage.is_users(history):
            return []
        alike = (it for it in history if (it.content.text, it.content.author) == (content.text, author))
        worded = next(alike, shown)
        moment = content.created if worded in history[:1] else worded.time  # an imported note was written earlier
        return list(filter(None, [self._grounds.evidence(content.project, author.session, moment)]))

    @cached_property
    def _grounds(self) -> "Grounds":
        from vibemem.notes.grounding import Grounds  # noqa: PLC0415 - it loads all that reads a session's commands

        return Grounds(self._context, self._files_in)

    def _message(self, cited: MessageCitation) -> Evidence:
        for start in (cited.position, 0):  # it is nearly always where it was
            if (index := index_of(self._context.db, cited.session, cited.message, start)) is not None:
                validity: Validity = "valid" if index == cited.position else "moved"
                return Evidence(validity, session=cited.session, message=cited.message, index=index)
        return Evidence("unverifiable", session=cited.session, message=cited.message, index=cited.position)

    def _file(self, cited: FileCitation) -> Evidence:
        checkout = self._context.checkout_of(cited.project)
        files = self._files_in(checkout) if checkout else None
        if not files or not files.inside(cited.path) or "[redacted:" in cited.place:
            return cited.as_evidence("unverifiable")
        if cited.symbol:
            from vibemem.notes import symbol_citations  # noqa: PLC0415

            return symbol_citations.check(cited, files)
        if not files.exists(cited.path):
            return _in_another_file(cited, files) or cited.as_evidence("stale")
        if not cited.first:
            return cited.as_evidence("valid")
        if (lines := files.lines(cited.path)) is None:
            return cited.as_evidence("unverifiable")
        if _hash(lines[cited.first - 1 : cited.last]) == cited.hash:
            return cited.as_evidence("valid")
        return _moved(cited, cited.path, lines) or cited.as_evidence("stale")


def _in_another_file(cited: FileCitation, files: ProjectFiles) -> Evidence | None:
    folder, _, name = cited.path.rpartition("/")
    namesakes = [path for path in files.listed if f"/{path}".endswith(f"/{name}")]
    if not cited.first:
        return Evidence("moved", namesakes[0]) if len(namesakes) == 1 else None
    neighbours = (path for path in files.listed if path.rpartition("/")[0] == folder)
    for other in (*namesakes, *islice(neighbours, _NEIGHBOURS_READ)):
        if moved := _moved(cited, other, files.lines(other) or []):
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
