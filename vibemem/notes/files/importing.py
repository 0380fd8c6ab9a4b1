"""Reading notes from files. Importing the same files again changes nothing."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from vibemem.errors import InvalidInputError, NotFoundError
from vibemem.notes import attributes, authority, derived, names, revisions
from vibemem.notes.content import Content
from vibemem.notes.files import bases, documents, other_tools, properties
from vibemem.notes.files.documents import Document
from vibemem.notes.models import Author, NoteAttributes
from vibemem.notes.reports import NoteImport, Skipped
from vibemem.notes.revisions import Revision
from vibemem.notes.writer import Writer
from vibemem.store import tombstones

_BATCH = 250  # notes in a transaction, so that other writers get their turn
_FOREIGN_FIELDS = {"text", "kind", "aliases", "tags", "due"}


class _Entry(NamedTuple):
    path: Path
    place: str
    document: Document
    is_copy: bool = False
    """It was made from another file, as after "Make a copy" in Obsidian."""


class _Rehearsed(Exception):
    """Rolls a dry run back."""


def import_files(
    writing: Callable[[], AbstractContextManager[Writer]],
    paths: Sequence[Path],
    scope: NoteAttributes,
    own: bool,
    dry_run: bool,
) -> NoteImport:
    report = NoteImport()
    entries = _with_copies_marked([entry for path in paths for entry in _entries(path, report)])
    size = max(1, len(entries)) if dry_run else _BATCH
    known: dict[str, list[str]] | None = None
    for start in range(0, len(entries), size):
        with suppress(_Rehearsed), writing() as writer:
            known = bases.imported(writer.db) if known is None else known
            importer = _Importer(writer, scope, own, report, known)
            for entry in entries[start : start + size]:
                importer.take(entry)
            if dry_run:
                raise _Rehearsed
    return report


def _entries(given: Path, report: NoteImport) -> Iterator[_Entry]:
    if not given.exists():
        raise NotFoundError(f"There is no file or folder {given}. Name Markdown files, a folder, or a .jsonl file.")
    top = given.resolve()
    for path in other_tools.files_in(top) if top.is_dir() else [top]:
        place = str(given / path.relative_to(top))
        try:
            if path.is_symlink() and not (path.exists() and path.resolve().is_relative_to(top)):
                raise InvalidInputError("It is a link that leads out of the folder.")
            if path.suffix.lower() in (".org", ".json", ".csv"):
                raise InvalidInputError("Only Markdown and JSON Lines (.jsonl) can be imported.")
            text = documents.read_text(path)
            if documents.is_lines(path):
                yield from _lines(path, place, text, report)
            else:
                yield _Entry(path, place, documents.parse_markdown(text))
        except InvalidInputError as error:
            report.skipped.append(Skipped(place, str(error)))


def _lines(path: Path, place: str, text: str, report: NoteImport) -> Iterator[_Entry]:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line := line.lstrip("\ufeff").strip():
                yield _Entry(path, f"{place}:{number}", documents.parse_line(line))
        except InvalidInputError as error:
            report.skipped.append(Skipped(f"{place}:{number}", str(error)))


def _with_copies_marked(entries: list[_Entry]) -> list[_Entry]:
    """Of a folder's files that name one revision and differ, that with the shortest name is the original."""

    def identity(entry: _Entry) -> tuple[Path, str]:
        return entry.path.parent, entry.document.value("revision")

    longest_first = sorted(entries, key=lambda entry: len(entry.path.name), reverse=True)
    originals = {identity(entry): entry.document for entry in longest_first}
    return [entry._replace(is_copy=originals[identity(entry)] != entry.document) for entry in entries]


class _Importer:
    def __init__(
        self, writer: Writer, scope: NoteAttributes, own: bool, report: NoteImport, known: dict[str, list[str]]
    ) -> None:
        self._writer, self._db, self._by = writer, writer.db, writer.by
        self._scope, self._own, self._report, self._known = scope, own, report, known
        self._default = attributes.applied(writer.here, Content("", project=writer.here.project), scope)
        self._texts_from = cache(lambda source: {revisions.get(writer.db, id).content.text for id in known[source]})

    def take(self, entry: _Entry) -> None:
        source = bases.source_name(self._writer.vetter, entry.path)
        is_ours = entry.document.is_ours and not entry.is_copy
        self._writer.by = self._by if is_ours else Author("import", other_tools.tool_of(entry.path))
        document = entry.document if is_ours else other_tools.translated(entry.document, entry.path)
        try:
            if document:
                (self._take_ours if is_ours else self._take_foreign)(entry._replace(document=document), source)
                self._report.warnings += [Skipped(entry.place, document.warning)] if document.warning else []
        except (InvalidInputError, NotFoundError) as error:
            self._report.skipped.append(Skipped(entry.place, str(error)))
        finally:
            self._writer.by, self._writer.is_foreign = self._by, False

    def _take_ours(self, entry: _Entry, source: str) -> None:
        writer, document = self._writer, entry.document
        id, stated = document.value("id"), document.value("revision")
        self._refuse_deleted(id)
        # A file that this memory wrote names one of its revisions. Any other may be anyone's.
        history = revisions.of_note(self._db, id)
        writer.is_foreign = not self._own and not any(it.id == stated and not it.foreign for it in history)
        if self._own and (disowned := [it for it in history if it.foreign and it.source == source]):
            for revision in disowned:
                revisions.put(self._db, revision._replace(foreign=False))
            writer.settle(id, "approved")
        if not self._db.value("SELECT 1 FROM note WHERE id = ?", id):
            self._adopt(document, source)
        elif base := bases.base_of(self._db, document, source):
            self._update(base, bases.edits(writer.here, writer.vetter, base.content, document), source)
        else:  # exported by a machine that has seen more, so there is no telling which side changed what
            base = writer.current(id)._replace(id=stated)
            self._update(base, bases.edits(writer.here, writer.vetter, base.content, document), source, known=False)

    def _adopt(self, document: Document, source: str) -> None:
        """The first revision is the file as it is, so that importing it again shows no difference."""
        writer = self._writer
        content = properties.edited(writer.here, self._default, document)._replace(**properties.provenance(document))
        if self._by.kind != "person":
            content = content._replace(author=self._by)
        id, is_new = writer.create(
            content, id=document.value("id"), parents=[document.value("revision")], source=source
        )
        if is_new and any(self._scope.values()):
            first = writer.current(id)
            with suppress(InvalidInputError):  # another note there says the same
                writer.revise(first, first.content._replace(project=self._default.project), "rescoped")
        self._count_new(id, is_new)

    def _take_foreign(self, entry: _Entry, source: str) -> None:
        writer, document = self._writer, entry.document
        text = writer.vetter.text(document.text)
        if not documents.is_lines(entry.path) and (earlier := self._known.get(source)):
            base = revisions.get(self._db, earlier[-1])
            self._refuse_deleted(base.note)
            edits = bases.edits(writer.here, writer.vetter, base.content, document)
            self._update(base, {name: edits[name] for name in edits.keys() & _FOREIGN_FIELDS}, source)
        elif source in self._known and text in self._texts_from(source):
            self._report.unchanged += 1
        else:
            for id in self._db.column("SELECT id FROM note WHERE fingerprint = ? AND deleted", names.fingerprint(text)):
                self._refuse_deleted(id)
            own = None if any(self._scope.values()) else other_tools.claude_project(writer.here, entry.path)
            blank = self._default._replace(project=own or self._default.project, author=writer.by)
            self._count_new(*writer.create(properties.edited(writer.here, blank, document), source=source))

    def _update(self, base: Revision, edits: dict[str, Any], source: str, known: bool = True) -> None:
        """The file becomes a child of its base. If the note has moved on too, the two are merged, or else clash."""
        writer, current = self._writer, self._writer.current(base.note)
        if not current.content.differences(current.content._replace(**edits)):
            self._report.unchanged += 1
            return
        if writer.by.kind == "agent":
            authority.check_revision(current, base.id, writer.by)
        changes: dict[str, Any] = edits | ({"author": writer.by} if "text" in edits else {})
        if not writer.revise(base, base.content._replace(**changes), "imported", source=source):
            self._report.unchanged += 1
            return
        if writer.must_ask(base.note):
            self._report.proposed += 1
            return
        if base.id != current.id:
            theirs = base.content.differences(current.content)
            if known and all(theirs.get(name, value) == value for name, value in edits.items()):
                writer.join([current, writer.current(base.note)], current.content._replace(**changes))
            else:
                self._report.clashes.append(base.note)
        self._report.updated += 1
        self._report.candidates += self._awaits_approval(base.note)

    def _count_new(self, id: str, is_new: bool) -> None:
        self._report.added += is_new
        self._report.unchanged += not is_new
        self._report.candidates += is_new and self._awaits_approval(id)

    def _awaits_approval(self, id: str) -> bool:
        return bool(self._db.value("SELECT state = 'candidate' OR withheld FROM note WHERE id = ?", id))

    def _refuse_deleted(self, id: str) -> None:
        action = tombstones.latest(self._db, derived.subject(id))
        if (action and action.deleted) or tombstones.is_purged(self._db, derived.subject(id)):
            self._report.deleted += 1
            raise InvalidInputError(f"Its note is deleted. `vibemem note restore {id[:8]}` undoes that.")
