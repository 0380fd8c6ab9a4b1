"""The documents in the files and folders that were named for import."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from vibemem.base.errors import InvalidInputError, NotFoundError
from vibemem.notes.files import conflicts, documents, other_tools
from vibemem.notes.files.documents import Document
from vibemem.notes.results import NoteImport, Skipped


class Entry(NamedTuple):
    path: Path
    top: Path
    """The file or folder that was named."""
    place: str
    document: Document
    is_copy: bool = False
    """It was made from another file, as after "Make a copy" in Obsidian."""
    folders: tuple[str, ...] | None = None
    """For one of the many notes in an agent's memory file: the folders that it is about."""

    @property
    def is_whole_file(self) -> bool:
        return self.folders is None and not documents.is_lines(self.path)

    @property
    def is_ours(self) -> bool:
        return self.document.is_ours and not self.is_copy


def read(paths: Sequence[Path], report: NoteImport) -> list[Entry]:
    found = [entry for path in paths for entry in _entries(path, report)]
    return _with_copies_marked(list(_without_conflict_copies(found, report)))


def _entries(given: Path, report: NoteImport) -> Iterator[Entry]:
    if not given.exists():
        raise NotFoundError(f"There is no file or folder {given}. Name Markdown files, a folder, or a .jsonl file.")
    top = given.resolve()
    for path in other_tools.files_in(top) if top.is_dir() else [top]:
        place = str(given / path.relative_to(top))
        try:
            text = _text_of(path, top)
            if documents.is_lines(path):
                yield from (Entry(path, top, *line) for line in _lines(place, text, report))
            elif (notes := other_tools.split(path, text)) is not None:
                for note in notes:
                    yield Entry(path, top, place, Document(note.text, {"kind": note.kind}), folders=note.folders)
            else:
                yield Entry(path, top, place, documents.parse_markdown(text))
        except InvalidInputError as error:
            report.skipped.append(Skipped(place, str(error)))


def _text_of(path: Path, top: Path) -> str:
    if path.is_symlink() and not (path.exists() and path.resolve().is_relative_to(top)):
        raise InvalidInputError("It is a link that leads out of the folder.")
    if path.suffix.lower() in (".org", ".json", ".csv"):
        raise InvalidInputError("Only Markdown and JSON Lines (.jsonl) can be imported.")
    if path.suffix == ".icloud":
        raise InvalidInputError("iCloud has not downloaded it. Download it, then import again.")
    if path.is_dir():
        raise InvalidInputError("It is a folder that cannot be read.")
    return documents.read_text(path)


def _lines(place: str, text: str, report: NoteImport) -> Iterator[tuple[str, Document]]:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line := line.lstrip("\ufeff").strip():
                yield f"{place}:{number}", documents.parse_line(line)
        except InvalidInputError as error:
            report.skipped.append(Skipped(f"{place}:{number}", str(error)))


def _without_conflict_copies(entries: list[Entry], report: NoteImport) -> Iterator[Entry]:
    files = {entry.path: entry.document for entry in entries if entry.is_whole_file}
    texts = {path: document.text for path, document in files.items()}
    for entry in entries:
        original = conflicts.original_of(entry.path, texts) if entry.path in files else None
        if original is None:
            yield entry
        elif files[original] == entry.document:
            report.unchanged += 1
        else:
            reason = f"It looks like a conflict copy of {original.name}, and differs from it. Merge the two"
            report.skipped.append(Skipped(entry.place, f"{reason}, or import this file by itself."))


def _with_copies_marked(entries: list[Entry]) -> list[Entry]:
    """Of a folder's files that name one revision and differ, that with the shortest name is the original."""

    def identity(entry: Entry) -> tuple[Path, str]:
        return entry.path.parent, entry.document.value("revision")

    longest_first = sorted(entries, key=lambda entry: len(entry.path.name), reverse=True)
    originals = {identity(entry): entry.document for entry in longest_first}
    return [entry._replace(is_copy=originals[identity(entry)] != entry.document) for entry in entries]
