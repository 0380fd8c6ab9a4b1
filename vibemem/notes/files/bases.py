"""What a file was last in step with, which tells a person's edits from changes made in vibemem since."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vibemem.notes import revisions
from vibemem.notes.content import Content, Project
from vibemem.notes.context import NoteContext
from vibemem.notes.files import moves, other_tools, properties
from vibemem.notes.files.documents import Document
from vibemem.notes.files.entries import Entry
from vibemem.notes.revisions import Revision
from vibemem.notes.sanitizer import Sanitizer
from vibemem.notes.scopes import decoded
from vibemem.notes.sql import records, rows
from vibemem.store.database import Database


def followed(
    context: NoteContext, sanitizer: Sanitizer, entries: Sequence[Entry], into: Project | None
) -> dict[str, list[str]]:
    """The ids of the revisions that came from each file, oldest first, wherever the file was then."""
    known = records.by_source(context.db)
    files = {source_name(sanitizer, it.path): it for it in entries if it.is_whole_file and not it.is_ours}
    notes = {row.id: (row.source, decoded(row.project)) for row in rows.imported(context.db) if row.source}
    for source in files.keys() & known.keys():
        note = records.revision(context.db, known[source][-1]).note
        if (last := notes.get(note, (source,))[0]) != source and os.path.lexists(last):
            del known[source]  # its note moved away, and this is another file

    arrived = [
        moves.File(source, sanitizer.text(files[source].document.text)) for source in files.keys() - known.keys()
    ]
    vaults = {source: other_tools.top_of(files[source].path, files[source].top) for source, _ in arrived}
    tops, left = tuple({os.path.join(top, "") for top in vaults.values()}), []
    for source, project in notes.values() if arrived else ():
        is_near = source.startswith(tops) or (project == into and not other_tools.agent_of(Path(source)))
        if source in known and is_near and (source in files or not os.path.lexists(source)):
            text = revisions.get(context.db, known[source][-1]).content.text
            if source not in files or sanitizer.text(files[source].document.text) != text:
                left.append(moves.File(source, text))
    for new, old in moves.pair(arrived, left, vaults).items():
        known[new] = known.pop(old)
    return known


def base_of(db: Database, document: Document, source: str) -> Revision | None:
    """The revision that one of our documents names, or a later one that was imported from the same file."""
    history = revisions.of_note(db, document.value("id"))
    return next((it for it in reversed(history) if it.id == document.value("revision") or it.source == source), None)


def edits(context: NoteContext, sanitizer: Sanitizer, base: Content, document: Document) -> dict[str, Any]:
    return sanitizer.content(base).differences(sanitizer.content(properties.edited(context, base, document)))


def source_name(sanitizer: Sanitizer, path: Path) -> str:
    return sanitizer.field(str(path))
