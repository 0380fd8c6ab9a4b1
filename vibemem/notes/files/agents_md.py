"""One marked block of a project's AGENTS.md. Not a byte outside it is changed."""

import re
from dataclasses import dataclass
from pathlib import Path

from vibemem.base import files
from vibemem.base.errors import InvalidInputError
from vibemem.notes import history, reading
from vibemem.notes.context import NoteContext
from vibemem.notes.models import KINDS, Note
from vibemem_providers.files import is_irregular

_BEGIN, _END = "<!-- vibemem:notes:begin -->", "<!-- vibemem:notes:end -->"
_MARKER = re.compile(rf"(?:^|(?<=\A\xef\xbb\xbf))({_BEGIN}|{_END})(?=[ \t\r]*$)".encode(), re.MULTILINE)
_HEADING = "## Project notes\n\nRecorded with vibemem. `vibemem note export --agents-md` replaces this block.\n"
_MAX_BYTES = 8192
_NOTES_CONSIDERED = 500


@dataclass(frozen=True)
class AgentsBlock:
    """A change to AGENTS.md that is yet to be made."""

    path: Path
    diff: str
    """Empty if the file is up to date."""
    notes: int
    left_out: int
    """Those that did not fit."""
    before: bytes | None
    after: bytes

    def write(self) -> None:
        if _bytes_of(self.path) != self.before:
            raise InvalidInputError(f"{self.path} has changed since the preview. Run this again.")
        with files.replacing(self.path) as draft:
            draft.write_bytes(self.after)
            draft.chmod(0o644)


def plan(context: NoteContext, path: Path | None) -> AgentsBlock:
    """Global notes stay out, since they are personal and the file is usually shared."""
    path = path or Path(context.checkout)
    path = path / "AGENTS.md" if path.is_dir() else path
    notes = [note for note in reading.briefing(context.at(str(path.parent)), _NOTES_CONSIDERED) if note.project]
    chosen, room = [], _MAX_BYTES
    for note in notes:
        if (size := len(_entry(note).encode())) <= room:
            chosen.append(note)
            room -= size
    # Not by strength, which changes by itself and would reorder the file.
    entries = map(_entry, sorted(chosen, key=lambda note: (KINDS.index(note.kind), note.slug)))
    before = _bytes_of(path)
    after = _with_block(path, before or b"", f"{_BEGIN}\n{_HEADING}\n{''.join(entries)}{_END}", bool(chosen))
    diff = history.diff(*(text.decode(errors="replace") for text in (before or b"", after)))
    return AgentsBlock(path, diff, len(chosen), len(notes) - len(chosen), before, after)


def _entry(note: Note) -> str:
    text = note.text.replace("<!--", "&lt;!--").replace("\n", "\n  ")
    by = "" if note.author.kind == "person" else f", from {note.author.label}"
    return re.sub(r" +\n", "\n", f"- ({note.kind}{by.replace('<', '')}) {text}\n")


def _with_block(path: Path, before: bytes, block: str, has_notes: bool) -> bytes:
    if b"\0" in before:
        raise InvalidInputError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    newline = b"\r\n" if b"\r\n" in before else b"\n"
    new = block.encode().replace(b"\n", newline)
    markers = list(_MARKER.finditer(before))
    if not markers:
        gap = b"" if not before else newline if before.endswith(b"\n") else newline * 2
        return before + gap + new + newline if has_notes else before
    if [marker[1].decode() for marker in markers] != [_BEGIN, _END]:
        raise InvalidInputError(f"{path} must have one {_BEGIN} and then one {_END}, or neither. Correct that.")
    return before[: markers[0].start()] + new + before[markers[1].end() :]


def _bytes_of(path: Path) -> bytes | None:
    if is_irregular(path):
        raise InvalidInputError(f"{path} is not an ordinary file. Name another.")
    return path.read_bytes() if path.exists() else None
