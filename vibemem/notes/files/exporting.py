"""Writing notes to files, without ever losing what a person wrote there."""

import re
from collections.abc import Iterable
from pathlib import Path

from vibemem.base import files
from vibemem.base.errors import InvalidInputError, NotFoundError
from vibemem.notes import derived, lineage, names, revisions
from vibemem.notes.context import NoteContext
from vibemem.notes.files import bases, documents, properties
from vibemem.notes.files.documents import Document
from vibemem.notes.finding import NoteFilters, criteria
from vibemem.notes.results import NoteExport, Skipped
from vibemem.notes.sanitizer import Sanitizer
from vibemem.notes.sql import rows, selecting
from vibemem.store import tombstones
from vibemem_providers.registry import installed

_DEVICE = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")
_NOT_OURS = "It was not written by vibemem. Move it, or overwrite it with --force."
_EDITED = "It has been edited. Take the edit with `vibemem note import`, or overwrite it with --force."


class Exporter:
    def __init__(self, context: NoteContext, filters: NoteFilters, force: bool) -> None:
        self._context, self._force, self._sanitizer = context, force, Sanitizer(context.settings)
        self._report = NoteExport()
        chosen = selecting.oldest(context.db, criteria(context, filters))
        self._notes = [(row.slug, revisions.get(context.db, row.revision)) for row in chosen]

    def to_lines(self, path: Path) -> NoteExport:
        text = "".join(documents.as_line(properties.to_document(revision)) for _, revision in self._notes)
        if _text_of(path) == text:
            return NoteExport(unchanged=len(self._notes))
        if path.exists() and not self._force and (reason := self.reason_to_keep(path)):
            raise InvalidInputError(f"{path} was left as it is. {reason}")
        files.write_text(path, text)
        return NoteExport(written=len(self._notes))

    def to_folder(self, folder: Path) -> NoteExport:
        if folder.exists() and not folder.is_dir():
            raise InvalidInputError(f"{folder} is a file. Name a folder, or a file that ends in .jsonl.")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        wanted = {folder / name: document for name, document in self.by_file_name().items()}
        paths = {document.value("id"): path for path, document in wanted.items()}
        leftovers = [path for path in sorted(folder.glob("*.md")) if path not in wanted]
        for path, document in wanted.items():
            self._write(path, documents.as_markdown(document))
        for path in leftovers:
            self._tidy(path, paths)
        return self._report

    def by_file_name(self) -> dict[str, Document]:
        named: dict[str, Document] = {}
        for slug, revision in self._notes:
            is_free = f"{slug}.md" not in named and not _is_reserved(slug)
            name = slug if is_free else names.numbered(slug, revision.note[:8])
            named[f"{name}.md"] = properties.to_document(revision)
        return named

    def _write(self, path: Path, text: str) -> None:
        if path.is_symlink() or path.is_dir():
            self._report.skipped.append(Skipped(str(path), "It is a link or a folder. Move it."))
        elif _text_of(path) == text:
            self._report.unchanged += 1
        elif path.exists() and not self._force and (reason := self.reason_to_keep(path)):
            self._report.skipped.append(Skipped(str(path), reason))
        else:
            files.write_text(path, text)
            self._report.written += 1

    def _tidy(self, path: Path, paths: dict[str, Path]) -> None:
        """Remove an untouched file whose note is deleted or now has another file."""
        document = next(iter(_documents_in(path) or ()), None)
        if document is None or not document.is_ours or path.is_symlink():
            return
        id = document.value("id")
        action, row = tombstones.latest(self._context.db, derived.subject(id)), rows.find(self._context.db, id)
        is_gone = (action and action.deleted) or (row and row.twin_of)
        if not is_gone and id not in paths:
            return
        if id in paths and paths[id].exists() and path.samefile(paths[id]):  # macOS takes many spellings for one
            return
        if self.reason_to_keep(path) is None:
            path.unlink()
            self._report.removed.append(str(path))
        else:
            fate = "is deleted" if is_gone else f"is now in {paths[id].name}"
            self._report.skipped.append(Skipped(str(path), f"Its note {fate}, but it may hold edits. Check it."))

    def reason_to_keep(self, path: Path) -> str | None:
        found = _documents_in(path)
        if found is None or not all(document.is_ours for document in found):
            return _NOT_OURS
        source = bases.source_name(self._sanitizer, path.resolve())
        return next(filter(None, (self._unsaved(document, source) for document in found)), None)

    def _unsaved(self, document: Document, source: str) -> str | None:
        if extras := document.properties.keys() - properties.NAMES:
            return f"Its front matter has `{min(extras)}`, which a note cannot keep. Remove that, or use --force."
        base = bases.base_of(self._context.db, document, source)
        if base is None:
            return "It holds a revision that is not here. Import it, or overwrite it with --force."
        try:
            edits = bases.edits(self._context, self._sanitizer, base.content, document)
        except (InvalidInputError, NotFoundError):
            return _EDITED
        now = lineage.heads(revisions.of_note(self._context.db, base.note))[0].content
        return _EDITED if now.differences(now._replace(**edits)) else None


def _is_reserved(slug: str) -> bool:
    """Windows keeps some names for devices, and an agent takes others for its instructions."""
    obeyed = ["AGENTS.md", *filter(None, (agent.instruction_file for agent in installed().providers.values()))]
    return bool(_DEVICE.fullmatch(slug)) or f"{slug}.md" in map(str.lower, obeyed)


def _text_of(path: Path) -> str | None:
    """None if it is not there, or cannot be read."""
    try:
        return documents.read_text(path)
    except InvalidInputError:
        return None


def _documents_in(path: Path) -> Iterable[Document] | None:
    """None if it cannot be read."""
    try:
        text = documents.read_text(path)
        if documents.is_lines(path):
            return [documents.parse_line(line) for line in text.split("\n") if line.strip()]
        return [documents.parse_markdown(text)]
    except InvalidInputError:
        return None
