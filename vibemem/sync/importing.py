"""Merging one file that the user names."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from vibemem.base.errors import InvalidInputError
from vibemem.base.progress import OnProgress
from vibemem.config import Settings
from vibemem.store.database import Database
from vibemem.sync import keyring, layout, packs
from vibemem.sync.archives import Archive, BadFileError
from vibemem.sync.chats import import_chats
from vibemem.sync.delivering import workspace
from vibemem.sync.merging import Merge
from vibemem.sync.receiving import Inbox
from vibemem.sync.reports import MergeReport
from vibemem.sync.tables import SEALED_TABLES, TOMBSTONES
from vibemem_providers.exports import is_export


def import_file(
    db: Database,
    settings: Settings,
    path: Path,
    dry_run: bool,
    apply_purges: bool,
    own: bool,
    progress: OnProgress | None,
) -> MergeReport:
    if path.exists() and path.samefile(db.path):
        raise InvalidInputError(f"{path} is this machine's own database. Name an export, or another machine's.")
    if is_export(str(path)):
        return import_chats(db, settings, path, dry_run, progress)
    with _opened(db, path) as archive:
        subjects = {id.key for id in archive.catalog.rows if id.table is TOMBSTONES}
        merge = Merge(db, settings, dry_run, apply_purges, progress, subjects, own or _is_own_cockpit(path))
        merge.take([archive])
    merge.report.warnings += archive.catalog.warnings
    return merge.report


def _is_own_cockpit(path: Path) -> bool:
    """Where vibecockpit itself writes it."""
    return path.resolve() == (Path.home() / ".config/vibecockpit/cache/memory.db").resolve()


@contextmanager
def _opened(db: Database, path: Path) -> Iterator[Archive]:
    if not packs.key_of(path):
        with closing(Archive(path)) as archive:
            if not archive.has_deltas:
                yield archive
                return
    with workspace(db) as scratch, closing(_with_its_bases(db, path, scratch)) as pack:
        yield pack


def _with_its_bases(db: Database, path: Path, scratch: Path) -> packs.Pack:
    """A pack of a sync folder, under any key that this machine ever had. It is trusted no more than any other file."""
    keys = {id: key for each in keyring.load_all(db.path).values() for id, key in each.all_keys.items()}
    others = {other: stamp for other, stamp in layout.packs_in(path.parent).items() if other != path}
    beside = Inbox(others, keyring.Keyring(retired=keys), scratch)
    pack = beside.open(path)
    packs.link([pack, *beside.packs])
    if pack.segments.keys() - pack.catalog.copies.keys():
        raise BadFileError(path, "only adds to an earlier pack, which is not beside it", "Put that one there too.")
    pack.catalog.rows = {id: row for id, row in pack.catalog.rows.items() if id.table not in SEALED_TABLES}
    return pack
