"""Reading notes from files. Importing the same files again changes nothing."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from vibemem.base.errors import InvalidInputError, NotFoundError
from vibemem.notes import attributes, authority, derived, excluding, names, revisions
from vibemem.notes.content import Content, Project
from vibemem.notes.files import bases, entries, other_tools, properties
from vibemem.notes.files.documents import Document
from vibemem.notes.files.entries import Entry
from vibemem.notes.models import Author, NoteAttributes
from vibemem.notes.results import NoteImport, Skipped
from vibemem.notes.revisions import Revision
from vibemem.notes.sql import records, rows
from vibemem.notes.writer import Writer
from vibemem.projects import is_outside_projects
from vibemem.store import tombstones

_BATCH = 250  # notes in a transaction, so that other writers get their turn
_OTHER_TOOLS_FIELDS = {"text", "kind", "aliases", "tags", "due"}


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
    found = [entry for entry in map(_in_our_terms, entries.read(paths, report)) if entry]
    size = max(1, len(found)) if dry_run else _BATCH
    known: dict[str, list[str]] | None = None
    for start in range(0, len(found), size):
        with suppress(_Rehearsed), writing() as writer:
            default = attributes.applied(writer.context, Content("", project=writer.context.project), scope)
            known = bases.followed(writer.context, writer.sanitizer, found, default.project) if known is None else known
            importer = _Importer(writer, default, any(scope.values()), own, report, known)
            for entry in found[start : start + size]:
                importer.take(entry)
            if dry_run:
                raise _Rehearsed
    return report


def _in_our_terms(entry: Entry) -> Entry | None:
    is_ready = entry.is_ours or entry.folders is not None
    document = entry.document if is_ready else other_tools.translated(entry.document, entry.path)
    return document and entry._replace(document=document)


class _Importer:
    def __init__(
        self,
        writer: Writer,
        default: Content,
        is_placed: bool,
        own: bool,
        report: NoteImport,
        known: dict[str, list[str]],
    ) -> None:
        self._writer, self._db, self._by = writer, writer.db, writer.by
        self._default, self._is_placed, self._own = default, is_placed, own
        self._report, self._known = report, known
        self._texts_from = cache(lambda source: {revisions.get(writer.db, id).content.text for id in known[source]})

    def take(self, entry: Entry) -> None:
        source = bases.source_name(self._writer.sanitizer, entry.path)
        self._writer.by = self._by if entry.is_ours else Author("import", other_tools.tool_of(entry.path))
        try:
            (self._take_ours if entry.is_ours else self._take_other_tools)(entry, source)
            if warning := entry.document.warning:
                self._report.warnings.append(Skipped(entry.place, warning))
        except (InvalidInputError, NotFoundError) as error:
            self._report.skipped.append(Skipped(entry.place, str(error), isinstance(error, excluding.UnwantedError)))
        finally:
            self._writer.by, self._writer.is_foreign = self._by, False

    def _take_ours(self, entry: Entry, source: str) -> None:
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
        if not rows.find(self._db, id):
            self._adopt(document, source)
            return
        known = bases.base_of(self._db, document, source)
        # With none, it was exported by a machine that has seen more, so there is no telling which side changed what.
        base = known or writer.current(id)._replace(id=stated)
        edits = bases.edits(writer.context, writer.sanitizer, base.content, document)
        self._update(base, edits, source, known=bool(known))

    def _adopt(self, document: Document, source: str) -> None:
        """The first revision is the file as it is, so that importing it again shows no difference."""
        writer = self._writer
        content = properties.edited(writer.context, self._default, document)._replace(**properties.provenance(document))
        if self._by.kind != "person":
            content = content._replace(author=self._by)
        id, is_new = writer.create(
            content, id=document.value("id"), parents=[document.value("revision")], source=source
        )
        if is_new and self._is_placed:
            first = writer.current(id)
            with suppress(InvalidInputError):  # another note there says the same
                writer.revise(first, first.content._replace(project=self._default.project), "rescoped")
        self._count_new(id, is_new)

    def _take_other_tools(self, entry: Entry, source: str) -> None:
        writer, document = self._writer, entry.document
        text = writer.sanitizer.text(document.text)
        if entry.is_whole_file and (earlier := self._known.get(source)):
            base = revisions.get(self._db, earlier[-1])
            self._refuse_deleted(base.note)
            edits = bases.edits(writer.context, writer.sanitizer, base.content, document)
            self._update(base, {name: edits[name] for name in edits.keys() & _OTHER_TOOLS_FIELDS}, source)
            self._follow_move(entry, base, source)
        elif source in self._known and text in self._texts_from(source):
            self._report.unchanged += 1
        else:
            for row in rows.with_fingerprint(self._db, names.fingerprint(text)):
                if row.deleted:
                    self._refuse_deleted(row.id)
            blank = self._default._replace(project=self._project_of(entry), author=writer.by)
            id, is_new = writer.create(properties.edited(writer.context, blank, document), source=source)
            if is_new and not document.value("kind"):
                records.set_unsorted(self._db, id, True)
            self._count_new(id, is_new)

    def _project_of(self, entry: Entry) -> Project | None:
        if entry.folders is not None:
            places = [self._writer.context.at(folder) for folder in entry.folders]
            for place in places:
                excluding.check_folder(place)
            in_projects = (place.project for place in places if not is_outside_projects(place.folder))
            return self._default.project if self._is_placed else next(in_projects, None)
        if not self._is_placed:
            return other_tools.agents_project(self._writer.context, entry.path) or self._default.project
        own = None
        with suppress(InvalidInputError):  # it is not on this machine
            own = other_tools.agents_project(self._writer.context, entry.path)
        excluding.check_note(self._db, Content("", project=own))
        return self._default.project

    def _follow_move(self, entry: Entry, base: Revision, source: str) -> None:
        """Another machine may have the vault at another path, which is no move once this one has been seen."""
        last = rows.get(self._db, base.note).source
        if last == source or self._writer.must_ask(base.note):
            return
        if base.source != source or Path(last or "").is_relative_to(other_tools.top_of(entry.path, entry.top)):
            self._writer.repeat(base, "moved", source)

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
        return (row := rows.find(self._db, id)) is not None and bool(row.awaits_approval)

    def _refuse_deleted(self, id: str) -> None:
        if excluding.is_aside(self._db, id):
            raise excluding.refusal("Its note's project")
        action = tombstones.latest(self._db, derived.subject(id))
        if (action and action.deleted) or tombstones.is_purged(self._db, derived.subject(id)):
            self._report.deleted += 1
            raise excluding.UnwantedError(f"Its note is deleted. `vibemem note restore {id[:8]}` undoes that.")
