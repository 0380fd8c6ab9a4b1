"""`Memory`: moving and merging between machines."""

import os
from typing import TYPE_CHECKING, Unpack

from vibemem import config
from vibemem.api.base import Connected
from vibemem.errors import InvalidInputError
from vibemem.filters import Filters
from vibemem.places import as_path
from vibemem.progress import OnProgress

if TYPE_CHECKING:
    from pathlib import Path

    from vibemem.sync.reports import ExportReport, MergeReport


class Exchanging(Connected):
    def export(
        self,
        path: str | os.PathLike[str],
        *,
        overwrite: bool = False,
        progress: OnProgress | None = None,
        **filters: Unpack[Filters],
    ) -> "ExportReport":
        """Write the sessions and notes that pass `filters` to one file, with deletes and restores but no deleted text.

        It replaces an earlier export. Any other file raises FileInTheWayError, unless `overwrite` is set.
        An agent's files are never replaced.
        """
        from vibemem.sync.exporting import export

        if os.fspath(path) == "-":
            raise InvalidInputError("An export is an SQLite file, and cannot go to standard output. Name a file.")
        with self._using() as db:
            return export(db, self._settings, _absolute(path), filters, overwrite, progress)

    def import_file(
        self,
        path: str | os.PathLike[str],
        *,
        dry_run: bool = False,
        apply_purges: bool = False,
        progress: OnProgress | None = None,
    ) -> "MergeReport":
        """Merge an export, another machine's database or vibecockpit's memory.db. The file is only read.

        What was purged elsewhere is hidden and reported. With `apply_purges` it is erased here too.
        """
        from vibemem.sync.merging import import_file

        with self._using() as db:
            return import_file(db, self._settings, _absolute(path), dry_run, apply_purges, progress)

    def sync(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        dry_run: bool = False,
        apply_purges: bool = False,
        progress: OnProgress | None = None,
    ) -> "MergeReport":
        """Merge what other machines put into a shared folder, and put there what it lacks. `folder` is remembered."""
        from vibemem.sync.folder import sync

        given = None if folder is None else _absolute(folder)
        with self._using() as db:
            report = sync(db, self._settings, given, dry_run, apply_purges, progress)
        if given and given != self._settings.sync_folder and not dry_run:
            config.save("sync.folder", str(given))
            self._settings = self._settings._replace(sync_folder=given)
        return report


def _absolute(path: str | os.PathLike[str]) -> "Path":
    return as_path(os.path.abspath(os.path.expanduser(path)))
