"""Importing the data export of a chat service. Each chat is a source of its own, stored as a transcript is."""

import os
import zlib
from collections import Counter
from pathlib import Path

from vibemem.base.errors import InvalidInputError
from vibemem.base.progress import OnProgress, Progress
from vibemem.config import Settings
from vibemem.ingest.indexer import store_imported
from vibemem.ingest.scan import Pending
from vibemem.store import exclusions, sources, tombstones, versions
from vibemem.store.copies import CopyWriter
from vibemem.store.database import Database
from vibemem.store.ids import session_id
from vibemem.store.locks import exclusive
from vibemem.sync.reports import MergeReport
from vibemem.text.clean import one_line
from vibemem.text.phrases import counted
from vibemem_providers.exports import BadExportError, ChatList, lists_in
from vibemem_providers.limits import passed_over
from vibemem_providers.model import Event, Message, Problem, Provider, Rewind, SessionInfo, Source
from vibemem_providers.records import guarded
from vibemem_providers.registry import installed

_HELD_BYTES = 24 << 20
_CHAT_BYTES = 4_000  # what one weighs in memory besides its text
_MAX_WARNINGS = 20


def import_chats(
    db: Database, settings: Settings, path: Path, dry_run: bool, progress: OnProgress | None
) -> MergeReport:
    try:
        with lists_in(str(path)) as lists, exclusive(db.path, "reindex", wait=True):
            return _Import(db, settings, str(path), dry_run).run(lists, progress)
    except BadExportError as error:
        raise InvalidInputError(f"{path} {error}") from None
    except OSError as error:
        raise InvalidInputError(f"{error.filename or path} cannot be read: {error.strerror}.") from error


class _Import:
    def __init__(self, db: Database, settings: Settings, path: str, dry_run: bool) -> None:
        self._db, self._settings, self._path, self._dry_run = db, settings, path, dry_run
        self._is_folder = os.path.isdir(path)
        self._held: dict[str, Pending] = {}
        self._held_bytes = 0
        self._understood = False
        self._is_new: dict[str, bool] = {}
        self._deleted: set[str] = set()
        self._rules, self._excluded = exclusions.in_force(db), set[str]()
        self._problems: Counter[Problem] = Counter()

    def run(self, lists: list[ChatList], progress: OnProgress | None) -> MergeReport:
        done, total = 0, sum(each.size for each in lists)
        for each in lists:
            for chat, size in each.chats():
                self._take(chat, size, each.name)
                done += size
                if progress:
                    progress(Progress("Importing", min(done, total), total))
        self._store()
        if self._problems and not self._understood:
            first = next(iter(self._problems))
            remedy = "Name the zip as it was downloaded, or its conversations.json."
            raise InvalidInputError(f"{one_line(first.path)} cannot be imported: {first.detail}. {remedy}")
        return self._report()

    def _take(self, chat: object, size: int, file: str) -> None:
        provider, events = _read(chat)
        self._understood |= provider is not None
        self._problems.update(each._replace(path=file) for each in events if isinstance(each, Problem))
        events = [each for each in events if not isinstance(each, Problem)]
        if not provider or not (native := next((it.session for it in events if isinstance(it, Message)), None)):
            return
        db, id = self._db, session_id(provider.name, native)
        if self._rules.names(id):
            self._excluded.add(id)
            return
        if id in self._held or self._held_bytes > _HELD_BYTES:
            self._store()
        if (is_purged := tombstones.is_purged(db, id)) or tombstones.is_deleted(db, id):
            self._deleted.add(id)
        if is_purged:
            return
        path, key = file if self._is_folder else self._path, sources.IMPORTED + id
        stamp = f"{zlib.crc32(ascii(events).encode()):08x}"
        source = Source(key, "", (path,), stamp, size, 0, {sources.IMPORTED: events})
        if pending := _news(db, id, Pending(provider, source, sources.find(db, provider.name, key), True), events):
            self._is_new.setdefault(id, not versions.is_stored(db, id))
            self._held[id] = pending
            self._held_bytes += size + _CHAT_BYTES

    def _store(self) -> None:
        if self._held and not self._dry_run:
            stored = store_imported(self._db, self._settings, list(self._held.values()))
            self._problems.update(Problem("damaged", it.path, it.detail) for it in stored.problems if it.is_error)
        self._held, self._held_bytes = {}, 0

    def _report(self) -> MergeReport:
        shown = Counter(is_new for id, is_new in self._is_new.items() if id not in self._deleted)
        report = MergeReport(
            added=shown[True], updated=shown[False], excluded=len(self._excluded), dry_run=self._dry_run
        )
        report.complete = all(problem.kind == "unknown" for problem in self._problems)
        for (kind, path, detail, _), count in self._problems.most_common(_MAX_WARNINGS):
            what = f"a part of the unknown type {detail} was left out" if kind == "unknown" else detail
            report.warnings.append(f"{one_line(path)}: {what}{f' ({count:,} times)' * (count > 1)}.")
        if self._deleted:
            report.warnings.append(f"Deleted here, and not brought back: {counted(len(self._deleted), 'chat')}.")
        return report


def _read(chat: object) -> tuple[Provider | None, list[Event]]:
    if isinstance(chat, Problem):
        return None, [chat]
    for provider in installed().providers.values():
        with passed_over() as problems:
            if isinstance(chat, dict) and (events := provider.read_exported(chat)) is not None:
                return provider, guarded(events, "") + problems
    services = " or ".join(each.label for each in installed().providers.values() if each.chat_url)
    return None, [Problem("damaged", "", f"an entry is not a chat of {services} with its id")]


def _news(db: Database, id: str, pending: Pending, events: list[Event]) -> Pending | None:
    """What to store of a chat. An export older than the stored one only adds the turns that are missing, as rewound."""
    known, source = pending.known, pending.source
    if not known or not (copy := CopyWriter.find(db, id, db.meta("host"))):
        return pending
    if known.stamp == source.stamp and not known.failed:
        return None
    times = [it.updated for it in events if isinstance(it, SessionInfo)]
    times += [it.time for it in events if isinstance(it, Message)]
    if max(filter(None, times), default=0) >= (copy.facts(db).updated or 0):
        return pending
    stored = copy.message_ids(db)
    missing = [it for it in events if isinstance(it, Message) and it.id not in stored]
    added = [event for it in missing for event in (it, Rewind(it.session, it.id))]
    source = source._replace(stamp=known.stamp or "", hints={sources.IMPORTED: added})
    return pending._replace(source=source, from_start=False) if added else None
