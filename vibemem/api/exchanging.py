"""`Memory`: moving and merging between machines."""

import os
from typing import TYPE_CHECKING, Unpack

from vibemem import config
from vibemem.agent_shell import require_person
from vibemem.api.base import Connected
from vibemem.errors import InvalidInputError
from vibemem.filters import Filters
from vibemem.places import as_path
from vibemem.progress import OnProgress

if TYPE_CHECKING:
    from pathlib import Path

    from vibemem.sync.reports import ExportReport, MergeReport

_ERASING = "erase what was purged elsewhere"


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
        own: bool = False,
        progress: OnProgress | None = None,
    ) -> "MergeReport":
        """Merge an export, another machine's database or vibecockpit's memory.db. The file is only read.

        What was purged elsewhere is hidden and reported. With `apply_purges` it is erased here too. Notes that would
        speak for the user wait for approval, unless `own` says that the file is from one of the user's machines.
        """
        from vibemem.sync.importing import import_file

        if apply_purges:
            require_person(_ERASING)
        if own:
            require_person("say that a file is the user's own")
        with self._using() as db:
            return import_file(db, self._settings, _absolute(path), dry_run, apply_purges, own, progress)

    def sync(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        passphrase: str | None = None,
        encrypt: bool | None = None,
        new_passphrase: str | None = None,
        dry_run: bool = False,
        apply_purges: bool = False,
        progress: OnProgress | None = None,
    ) -> "MergeReport":
        """Merge what other machines put into a shared folder, and put there what it lacks. `folder` is remembered.

        So is the key from `passphrase` or VIBEMEM_SYNC_PASSPHRASE; without one it raises PassphraseError. A folder
        with plain packs raises PlainFolderError until `encrypt` is given: True seals it, and False leaves it plain.
        `new_passphrase` shuts out every machine that is not given it.
        """
        from vibemem.sync.folder import Request, sync
        from vibemem.sync.unlocking import Wishes, preset_passphrase

        if apply_purges:
            require_person(_ERASING)
        if new_passphrase is not None:
            require_person("change the sync passphrase")
        given = None if folder is None else _absolute(folder)
        wishes = Wishes(passphrase or preset_passphrase(), encrypt, named=bool(given))
        with self._using() as db:
            report = sync(db, self._settings, Request(given, wishes, new_passphrase, dry_run, apply_purges, progress))
        if given and given != self._settings.sync_folder and not dry_run:
            config.save("sync.folder", str(given))
            self._configured = self._configured._replace(sync_folder=given)
        return report


def _absolute(path: str | os.PathLike[str]) -> "Path":
    return as_path(os.path.abspath(os.path.expanduser(path)))
