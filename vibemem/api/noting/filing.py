"""`Notes`: to and from files."""

import os
from typing import TYPE_CHECKING, Unpack

from vibemem.api.noting.view import View
from vibemem.errors import InvalidInputError
from vibemem.notes.authority import require_person
from vibemem.notes.finding import NoteFilters
from vibemem.places import as_path

if TYPE_CHECKING:
    from vibemem.notes.files.agents_md import AgentsBlock
    from vibemem.notes.reports import NoteExport, NoteImport


class Filing(View):
    def export_files(
        self, target: str | os.PathLike[str], *, force: bool = False, **filters: Unpack[NoteFilters]
    ) -> "NoteExport":
        """Write every note, or those that pass the filters, to a folder of Markdown or to a `.jsonl` file.

        A file that a person has edited, or that is not ours, is only overwritten with `force`.
        """
        from vibemem.notes.files.documents import is_lines
        from vibemem.notes.files.exporting import Exporter

        if force:
            require_person(self.author, "overwrite files that were edited")
        chosen: NoteFilters = {"all_projects": True, **filters, "state": filters.get("state") or "any"}
        with self._reading() as here:
            exporter, path = Exporter(here, chosen, force), as_path(target)
            return exporter.to_lines(path) if is_lines(path) else exporter.to_folder(path)

    def import_files(
        self,
        *paths: str | os.PathLike[str],
        project: str | None = None,
        is_global: bool = False,
        own: bool = False,
        dry_run: bool = False,
    ) -> "NoteImport":
        """Read an export back, edits included, or take in another tool's notes as candidates.

        `project` and `is_global` place the notes that are new. A file that cannot be taken is named in the report.
        An export of another memory is taken as someone else's, unless `own` says that it is the user's.
        """
        from vibemem.notes.files.importing import import_files

        self.require_enabled()
        if own:
            require_person(self.author, "say that a file is their own")
        given = [*map(as_path, paths)]
        for path in given:
            if path.exists() and path.samefile(self._memory.path):  # closing it again would drop SQLite's locks
                raise InvalidInputError(f"{path} is the database itself. Name Markdown or JSON Lines files.")
        return import_files(self._writing, given, {"project": project, "is_global": is_global}, own, dry_run)

    def agents_block(self, path: str | os.PathLike[str] | None = None) -> "AgentsBlock":
        """Plan this project's notes as a block of its AGENTS.md, or of `path`. Show its `diff`, then `write` it."""
        from vibemem.notes.files.agents_md import plan

        with self._reading() as here:
            return plan(here, as_path(path).absolute() if path else None)
