"""`Memory`, and the two functions that lead to one.

A feature's package that is slow to load is imported by the method that needs it, since most commands need one or two.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

from vibemem import config
from vibemem.agents.shell import current_agent, require_person
from vibemem.api.arguments import MAX_WINDOW, check_page, check_range
from vibemem.api.connection import Connection
from vibemem.base import audit_log, paths
from vibemem.base.errors import BusyError, InvalidInputError, NotFoundError
from vibemem.base.filters import Filters
from vibemem.base.progress import OnProgress
from vibemem.base.session import Session
from vibemem.base.transcript import Image, Message, Transcript
from vibemem.config import RulesChangedError, Settings
from vibemem.ingest.indexer import reindex
from vibemem.ingest.report import IndexReport
from vibemem.projects import as_typed, locate
from vibemem.search.request import Request, Sort
from vibemem.store import belonging, images, pairing, sessions, turns, visits
from vibemem.store.filters import known_values, select
from vibemem.store.messages import messages
from vibemem.store.traces import has_traces

if TYPE_CHECKING:
    from vibemem.api.files import Files
    from vibemem.api.marks import Marks
    from vibemem.api.notes import Notes
    from vibemem.api.results import Results
    from vibemem.api.team import Team
    from vibemem.deletion.reports import DeletePreview, DeleteReport, Excluded, RedactReport, RestoreReport, Retention
    from vibemem.handoff.results import Brief, Origins, Recall
    from vibemem.health.findings import Checkup
    from vibemem.notes.finding import NoteFilters
    from vibemem.proposals.models import DreamReport, Proposal
    from vibemem.reports.graph import NoteGraph
    from vibemem.reports.results import ProjectMap
    from vibemem.reports.stats import Stats
    from vibemem.reports.usage import By, Usage
    from vibemem.reports.work import Report
    from vibemem.resume.resumption import Resumption
    from vibemem.sync.reports import ExportReport, MergeReport

_ERASING = "erase what was purged elsewhere"


class Memory:
    """An open memory. Use it from one thread at a time; any number may be open at once.

    A session is named by any unique prefix of its id, or by `last`: the latest of the current folder's project.
    """

    def __init__(self, settings: Settings) -> None:
        self._connection = Connection(settings)
        self._using, self._reading = self._connection.using, self._connection.reading
        self._reading_session = self._connection.reading_session

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _settings(self) -> Settings:
        return self._connection.settings

    @property
    def path(self) -> Path:
        """The database file."""
        return self._settings.db

    def close(self) -> None:
        self._connection.db.close()

    def interrupt(self) -> None:
        """From another thread: make the call that is running raise CancelledError."""
        self._connection.db.cancelled = True
        self._connection.db.interrupt()

    # Indexing

    def reindex(self, *, full: bool = False, wait: bool = True, progress: OnProgress | None = None) -> IndexReport:
        """Read what is new in the transcripts, or with `full` all of them again. No session is ever lost by it.

        With `wait=False` it gives way to another writer at once, and the report says `busy`.
        """
        while True:
            with suppress(RulesChangedError), self._using() as db:
                was_owed, report = has_traces(db), reindex(db, self._settings, full, wait, progress)
                if wait and not was_owed and has_traces(db):  # of a secret that was recognised late
                    self._connection.erase_traces()
                return report

    def reindex_if_quick(self, folder: str | os.PathLike[str] | None = None, *, without: Sequence[str] = ()) -> bool:
        """Read what is new only if that is little and nobody else is writing. Says whether the index is up to date.

        With `folder` and `without` as for `brief`, it otherwise spends up to 8 seconds on that project's latest
        transcripts, ahead of any other reindex, and says whether a briefing now has the real last session.
        """
        from vibemem.handoff.refresh import catch_up_if_quick

        with self._using() as db:
            return catch_up_if_quick(db, self._settings, folder, _ids(without))

    def watch(
        self,
        stop: threading.Event,
        *,
        on_report: Callable[[IndexReport], None] | None = None,
        progress: OnProgress | None = None,
        on_notice: Callable[[str], None] | None = None,
    ) -> None:
        """Catch up, then index each change until `stop` is set. It blocks, and gives way to other writers.

        `on_report` is called once it has caught up, and then after each scan that finds the memory changed,
        by this process or another. `on_notice` is told, once, of each trouble that it works around.
        """
        from vibemem.ingest.watcher import Listeners, Watcher

        with self._using() as db:
            listeners = Listeners(on_report, progress, on_notice)
            Watcher(db, self._connection.follow_rules, stop, listeners, lambda s: self.embed_new(seconds=s)).run()

    def embed(self, *, progress: OnProgress | None = None) -> int:
        """Turn on search by meaning, and embed what is not yet. Returns how many texts that was.

        Calling it is the consent to download the model, or to send text to its endpoint. It goes newest first, and may
        be stopped and called again. Raises ConfigError if the `semantic` extra or the model cannot be had.
        """
        from vibemem.api import embedding

        with self._using() as db:
            return embedding.embed_all(db, self._settings, progress)

    def embed_new(self, *, seconds: float | None = None) -> int:
        """Embed what is new, for about `seconds` at most. Returns how many texts that was.

        It never downloads, and does nothing if search by meaning is off, lacks its model or is being embedded already.
        Raises ConfigError if the model's endpoint fails.
        """
        from vibemem.api import embedding

        with suppress(BusyError), self._using() as db:
            return embedding.embed_new(db, self._settings, seconds)
        return 0

    def stop_embedding(self) -> None:
        """Turn off search by meaning, and delete the vectors."""
        from vibemem.api import embedding

        with self._using() as db:
            embedding.stop(db)

    # Searching

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        offset: int = 0,
        strict: bool = False,
        typing: bool = False,
        sort: Sort = "relevance",
        explain: bool = False,
        lexical: bool = False,
        like: str | None = None,
        without: Sequence[str] = (),
        within: str | None = None,
        team: bool = False,
        **filters: Unpack[Filters],
    ) -> Results:
        """The best message of each session that matches `query`, which may be any text, and the best notes.

        It does not reindex, and counts as no use of a note: `notes.recalled` does that.

        `strict` allows only sessions that hold every word as it is spelt, and `lexical` leaves out search by meaning.
        A last word that nothing holds is taken as the start of one; with `typing` it always is. `like` names a session
        to find relatives of, which `query` then narrows.
        `without` lists whole ids of sessions to leave out, with their sub-agents. `within` is a folder:
        only its own project is searched, and the global notes. Unlike the `project` filter, it lets in no other
        repository that lies below the folder, or once lay there. `team` searches the team's server instead.
        """
        from vibemem.api import searching

        check_page(limit, offset)
        if sort not in ("relevance", "recent"):
            raise InvalidInputError(f"There is no sort order {sort!r}. Use relevance or recent.")
        request = Request(
            query, filters, limit, offset, strict, typing, sort, explain, lexical, like, _ids(without), within
        )
        with self._using() as db:
            if team:
                from vibemem.api import teammates

                return teammates.search(db, self._settings, request)
            return searching.search(db, self._settings, request)

    def find(self, session: str, query: str, *, typing: bool = False) -> list[int]:
        """The indexes of one session's messages that hold any word of `query`, ascending."""
        from vibemem.api import searching

        with self._reading_session(session, documents=True) as (db, key, _):
            return searching.find(db, key, query, typing)

    def highlights(self, text: str, query: str, *, typing: bool = False) -> list[tuple[int, int]]:
        """Where the words of `query` are in `text`, as half-open ranges of code points, in order."""
        from vibemem.api import searching

        with self._using() as db:
            return searching.highlights(db, text, query, typing)

    # Reading

    def sessions(self, *, limit: int | None = None, offset: int = 0, **filters: Unpack[Filters]) -> list[Session]:
        """Newest first."""
        check_range("limit", limit or 0, 0)
        check_range("offset", offset, 0)
        with self._reading() as db:
            return sessions.newest(db, select(db, filters, listing=True), limit, offset)

    def top_sessions(
        self,
        *,
        limit: int | None = None,
        offset: int = 0,
        without: Sequence[str] = (),
        within: str | None = None,
        **filters: Unpack[Filters],
    ) -> list[Session]:
        """As `sessions`, but with no sub-agents, and none of those whose whole ids are in `without`.

        `within` is as for `search`.
        """
        check_range("limit", limit or 0, 0)
        check_range("offset", offset, 0)
        with self._reading() as db:
            project = belonging.to_project_at(db, self._settings, locate(within)) if within else belonging.TO_ANY
            return sessions.newest(db, select(db, filters).of_top_sessions(project, _ids(without)), limit, offset)

    def session(self, session: str) -> Session:
        with self._reading_session(session, documents=True) as (db, key, _):
            return sessions.by_key(db, [key])[key]

    def subagents(self, session: str) -> list[Session]:
        """The sessions that this one started, oldest first."""
        with self._reading_session(session, documents=True, family=True) as (db, key, _):
            return sessions.children(db, sessions.by_key(db, [key])[key].session)

    def show(
        self,
        session: str,
        *,
        start: int = 0,
        stop: int | None = None,
        kind: str | Sequence[str] | None = None,
        outline: bool = False,
    ) -> Transcript:
        """A whole session, or its messages from index `start` up to `stop`, or those of some kinds.

        An `outline` has only the prompts, each with its `turn_ending`. With `SESSION:INDEX`, that is the centre.
        """
        with self._reading_session(session, documents=True) as (db, key, center):
            found, kinds = sessions.by_key(db, [key])[key], select(db, {"kind": kind}).kinds
            _check_index(found, center or 0)
            stop = found.message_count if stop is None else min(stop, found.message_count)
            shown = messages(db, key, start, stop, center, turns.outline(db, key) if outline else None)
            return Transcript(found, [message for message in shown if message.kind in kinds])

    def turn_ending(self, session: str, index: int) -> list[Message]:
        """How the turn ended, from that message on: the agent's last reply, and its last call if that came later."""
        with self._reading_session(session, documents=True) as (db, key, _):
            return [message for at in turns.ending(db, key, index) for message in messages(db, key, at, at + 1)]

    def polled_range(self, session: str, start: int, stop: int) -> range:
        """The range to `show` so that each command with a message from `start` up to `stop` has all its polls."""
        with self._reading_session(session, documents=True) as (db, key, _):
            return pairing.with_whole_polls(db, key, start, stop)

    def images(self, session: str) -> list[Image]:
        """The pictures that were kept with a session's messages, under the setting `images`."""
        with self._reading_session(session, documents=True) as (db, key, _):
            return images.of_session(db, key)

    def context(self, session: str, index: int | None = None, window: int = 3) -> Transcript:
        """The message at `index`, with `window` messages (0 to 50) on each side.

        Without `index` it is the one that `session` names as `SESSION:INDEX`, or else the last.
        """
        check_range("window", window, 0, MAX_WINDOW)
        with self._reading_session(session, documents=True) as (db, key, center):
            found = sessions.by_key(db, [key])[key]
            index = center if index is None else index
            index = found.message_count - 1 if index is None else index
            _check_index(found, index)
            return Transcript(found, messages(db, key, index - window, index + window + 1, center=index))

    def visited(self, session: str, *, resumed: bool = False) -> None:
        """Note that the user read or resumed a session, so that it ranks a little higher. No other method does.

        It never waits for a writer, and does nothing in an agent's shell or where the database cannot be written.
        """
        if not current_agent():
            with suppress(NotFoundError), self._using() as db:
                visits.record(db, sessions.resolve(db, session, documents=True), resumed)

    def resumption(
        self,
        session: str,
        *,
        agent: str | None = None,
        folder: str | os.PathLike[str] | None = None,
        revive: bool = False,
    ) -> Resumption:
        """How to reopen a session, in its own agent or in `agent`. Raises ResumeError if that cannot be done.

        Where the agent has no transcript of it, `revive` is the consent to write a new one; without that it raises
        RevivalNeededError. It opens in `folder`, or in this machine's checkout of the project, or raises NoFolderError.
        """
        from vibemem.resume.planning import Planner

        named = None if folder is None else os.path.realpath(paths.absolute(folder))
        if named and not os.path.isdir(named):
            raise InvalidInputError(f"{named} is not a folder. Name one that exists.")
        if revive:
            self.reindex()  # its latest turns, and any revival that is there already
        with self._reading_session(session, family=True) as (db, key, _):
            resumption = Planner(self._connection.db, self._settings, named, revive, record=db).plan(key, agent)
        if revive and resumption.revived:
            self.reindex()
        return resumption

    def stats(self, **filters: Unpack[Filters]) -> Stats:
        """Totals of the sessions that pass the filters, and of all notes."""
        from vibemem.reports.stats import gather

        notes = self.notes.counts() if self.notes.enabled else None
        with self._reading() as db:
            return gather(db, filters, notes)

    def usage(self, *, by: By = "day", **filters: Unpack[Filters]) -> Usage:
        """Tokens and their cost at list prices. Dates, branches and models are each request's. It does not reindex.

        `by` is `day`, `week`, `month`, `project`, `branch`, `model`, `provider` or `session`.
        """
        from vibemem.reports.usage import usage

        with self._reading() as db:
            return usage(db, self._settings, by, filters)

    def report(self, **filters: Unpack[Filters]) -> Report:
        """What was asked, committed, written and left open, by project and day. It does not reindex.

        With neither `since` nor `session`, it covers the seven days up to the latest session that passes.
        """
        from vibemem.reports.work import report

        with self._reading() as db:
            return report(db, filters)

    def short_id(self, session: str) -> str:
        """A prefix of a whole id that is easy to type and, for now, names that session alone."""
        with self._connection.using_as_is() as db:
            return sessions.short_id(db, session)

    def filter_values(self, name: str) -> list[str]:
        """What the `provider`, `project`, `host`, `branch`, `model`, `tag` or `kind` filter can match."""
        with self._reading() as db:
            return known_values(db, name)

    @property
    def marks(self) -> Marks:
        """The user's own titles, stars and tags."""
        from vibemem.api.marks import Marks

        return Marks(self._connection)

    @property
    def files(self) -> Files:
        """What the sessions changed, and files as they left them."""
        from vibemem.api.files import Files

        return Files(self._connection)

    # Handing off

    def brief(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        session: str | None = None,
        without: Sequence[str] = (),
        budget: int = 4096,
    ) -> Brief:
        """Where the project in `folder` stands: its notes, and how its last session left things. It does not reindex.

        `folder` is the current one unless given, and may be a project's name, or `*` for all, as the home folder is.
        `without` lists whole ids of sessions to pass over, such as the one that asks. The text takes at most
        `budget` bytes of UTF-8. With `session`, it is the handoff of that session alone.
        """
        from vibemem.handoff.briefing import brief, brief_of_session

        check_range("budget", budget, 0)
        if session is not None:
            with self._reading_session(session, family=True) as (db, key, _):
                return brief_of_session(db, key, budget)
        with self._reading() as db:
            return brief(db, self._settings, folder, _ids(without), budget)

    def recall(
        self,
        prompt: str,
        folder: str | os.PathLike[str] = ".",
        *,
        without: Sequence[str] = (),
        offered: Sequence[str] = (),
        **filters: Unpack[Filters],
    ) -> Recall:
        """Up to three notes and sessions of the project in `folder` that strongly echo a prompt, and usually none.

        `without` lists whole ids of sessions that ask, and `offered` the ids that they were given before.
        """
        from vibemem.handoff.recall import recall

        with self._reading() as db:
            return recall(db, self._settings, prompt, as_typed(os.fspath(folder)), _ids(without), offered, filters)

    def why(
        self,
        target: str | os.PathLike[str],
        *,
        folder: str | os.PathLike[str] | None = None,
        limit: int = 10,
        offset: int = 0,
        without: Sequence[str] = (),
        team: bool = False,
    ) -> Origins:
        """The sessions that wrote a file, or anything in a folder, or that made a commit. It does not reindex.

        The notes that cite the path come with them. A relative path, and a name such as HEAD, are taken from
        `folder`, which is as for `brief`. `team` asks the team's server instead.
        """
        if team:
            from vibemem.api.teammates import why
        else:
            from vibemem.handoff.why import why

        check_page(limit, offset)
        with self._reading() as db:
            return why(db, self._settings, folder, os.fspath(target), _ids(without), limit, offset)

    def project_map(self, folder: str | os.PathLike[str] | None = None) -> ProjectMap:
        """The project's files as a tree, with how much and how lately sessions and notes touched each.

        `folder` is as for `brief`, and a subfolder gives the whole project. Raises NotFoundError if it is neither on
        this machine nor known to a session. It does not reindex.
        """
        from vibemem.reports.project import project_map

        with self._reading() as db:
            return project_map(db, self._settings, folder)

    # Deleting

    def delete(self, *sessions: str, purge: bool = False) -> DeleteReport:
        """Hide sessions and their sub-agents, here and on every machine that hears of it, until `restore`.

        `purge` also erases their text from all of vibemem's files, and takes sessions that are already deleted.
        """
        from vibemem.deletion import deleting

        with self._using() as db:
            report = (deleting.purge if purge else deleting.delete)(db, self._settings, sessions)
        self._connection.take_back_from_team()
        return report

    def preview_delete(
        self, *sessions: str, purge: bool = False, covered_by_exclude: bool = False, **filters: Unpack[Filters]
    ) -> DeletePreview:
        """What `delete` would take: the sessions named, or else those that pass the filters. It changes nothing.

        `covered_by_exclude` is one more filter: sessions that were stored before an `exclude` rule covered them.
        """
        from vibemem.deletion.deleting import preview

        with self._reading() as db:
            return preview(db, sessions, filters, covered_by_exclude, purge)

    def purge_covered(self, **filters: Unpack[Filters]) -> DeleteReport:
        """Erase, on this machine alone, the sessions and notes that `exclude` keeps aside. Filters spare the notes."""
        from vibemem.deletion import deleting

        with self._using() as db:
            return deleting.purge_covered(db, self._settings, filters)

    def restore(self, *sessions: str) -> RestoreReport:
        """Undo a delete or a prune. A session that was purged here is read again, if its transcript is still there."""
        from vibemem.deletion import deleting

        with self._using() as db:
            return deleting.restore(db, self._settings, sessions)

    def excluded(self) -> list[Excluded]:
        """The deleted sessions, latest first. A sub-agent that only follows its parent is not listed."""
        from vibemem.deletion import deleting

        with self._reading() as db:
            return deleting.excluded(db)

    def redact(self, *, dry_run: bool = False, progress: OnProgress | None = None) -> RedactReport:
        """Apply today's patterns to all that is stored, and erase what they find as thoroughly as a purge does."""
        from vibemem.deletion.redact import redact

        with self._connection.using_as_is() as db:
            report = redact(db, self._connection.configured, dry_run, progress)
        if not dry_run:
            with self._using():
                self._connection.take_back_from_team()
        return report

    def prunable(self) -> list[Session]:
        """The sessions that only this machine read and whose transcripts are gone, newest first."""
        from vibemem.deletion.prune import orphans

        with self._reading() as db:
            return sessions.in_order(db, orphans(db, self._settings))

    def spared_by_prune(self) -> list[str]:
        """Sentences on the sessions that are not `prunable` only because their transcripts may be out of reach."""
        from vibemem.deletion.prune import spared

        with self._reading() as db:
            return spared(db, self._settings)

    def prune(self, *only: str) -> list[str]:
        """Remove what is `prunable` now, or those of it whose whole ids are given. Other machines keep theirs."""
        from vibemem.deletion.prune import prune

        with self._using() as db:
            pruned = prune(db, self._settings, set(only))
        self._connection.take_back_from_team()
        return pruned

    def apply_retention(self, *, dry_run: bool = False, unattended: bool = False) -> Retention:
        """Delete what is older than `retention.sessions`, and purge what has had its grace. It does not reindex."""
        from vibemem.deletion import retention

        with self._reading() if dry_run else self._using() as db:
            return retention.plan(db, self._settings) if dry_run else retention.apply(db, self._settings, unattended)

    # Exchanging and keeping

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        overwrite: bool = False,
        progress: OnProgress | None = None,
        **filters: Unpack[Filters],
    ) -> ExportReport:
        """Write the sessions and notes that pass `filters` to one file, with deletes and restores but no deleted text.

        It replaces an earlier export that has nothing which the memory lacks. Any other file raises
        FileInTheWayError, unless `overwrite` is set.
        An agent's files are never replaced.
        """
        from vibemem.sync.exporting import export

        if os.fspath(path) == "-":
            raise InvalidInputError("An export is an SQLite file, and cannot go to standard output. Name a file.")
        with self._using() as db:
            return export(db, self._settings, paths.absolute(path), filters, overwrite, progress)

    def import_file(
        self,
        path: str | os.PathLike[str],
        *,
        dry_run: bool = False,
        apply_purges: bool = False,
        own: bool = False,
        progress: OnProgress | None = None,
    ) -> MergeReport:
        """Merge an export, another machine's database, vibecockpit's memory.db or a chat service's data export.

        The file is only read. What was purged elsewhere is hidden and reported. With `apply_purges` it is erased here
        too. Notes that would speak for the user wait for approval, and sessions count as someone else's,
        unless `own` says that the file is the user's own.
        """
        from vibemem.sync.importing import import_file

        if apply_purges:
            require_person(_ERASING)
        if own:
            require_person("say that a file is the user's own")
        with self._using() as db, self._connection.passing_on_deletes():
            report = import_file(db, self._settings, paths.absolute(path), dry_run, apply_purges, own, progress)
        if apply_purges and not dry_run:
            report.warnings += self._connection.erase_traces()
        return report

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
    ) -> MergeReport:
        """Merge what other machines put into a shared folder, and put there what it lacks. `folder` is remembered.

        So is the key from `passphrase` or VIBEMEM_SYNC_PASSPHRASE; without one it raises PassphraseError. A folder
        with plain packs raises PlainFolderError until `encrypt` is given: True seals it, and False leaves it plain.
        `new_passphrase` shuts out every machine that is not given it.
        """
        from vibemem.sync.folder import Request as SyncRequest
        from vibemem.sync.folder import sync
        from vibemem.sync.unlocking import KeyOptions, preset_passphrase

        if apply_purges:
            require_person(_ERASING)
        if new_passphrase is not None:
            require_person("change the sync passphrase")
        given = None if folder is None else paths.absolute(folder)
        key_options = KeyOptions(passphrase or preset_passphrase(), encrypt, named=bool(given))
        request = SyncRequest(given, key_options, new_passphrase, dry_run, apply_purges, progress)
        with self._using() as db, self._connection.passing_on_deletes():
            report = sync(db, self._settings, request, self._connection.follow_rules)
        if not dry_run:
            unfinished = self._connection.erase_traces()
            report.warnings += unfinished
            report.complete &= not unfinished
        if given and given != self._settings.sync_folder and not dry_run:
            config.save("sync.folder", str(given))
            self._connection.configured = self._connection.configured._replace(sync_folder=given)
        return report

    def snapshot_if_due(self) -> bool:
        """Take the daily snapshot, unless there is one from the last 24 hours. Finishes a purge that was cut short.

        If that cannot be finished yet, it raises StoreError, once the snapshot is taken.
        """
        from vibemem.health.daily import snapshot_if_due

        with self._using() as db:
            return snapshot_if_due(db, self._settings)

    @property
    def team(self) -> Team:
        """The team's shared memory."""
        from vibemem.api.team import Team

        return Team(self._connection)

    # Notes

    @property
    def notes(self) -> Notes:
        """The notes as seen from the current folder: by a person, or by the agent in whose shell this runs.

        `notes.seen_by` gives another view.
        """
        from vibemem.api.notes import Notes

        return Notes(self._connection)

    def note_graph(
        self, note: str | None = None, *, folder: str | os.PathLike[str] | None = None, **filters: Unpack[NoteFilters]
    ) -> NoteGraph:
        """The notes that `notes.list` gives in `folder`, all that their [[wikilinks]] lead to, and the links.

        With `note` the filters play no part: it is that note, all that it leads to and all that lead to it.
        """
        from vibemem.reports import graph

        with self.notes.seen_by(folder=folder)._reading() as here:
            return graph.of_selection(here, filters) if note is None else graph.around(here, note)

    def dream(
        self, *, depths: Sequence[str] = ("light", "deep", "sessions"), progress: OnProgress | None = None
    ) -> DreamReport:
        """Add up to 20 proposals to the review queue, best first. It changes no note, and does not reindex.

        The depth `model` asks `model.command`. A failure of that is among the report's `warnings`.
        """
        from vibemem.proposals.dreamer import dream

        self.notes.require_enabled()
        with self._using() as db:
            return dream(db, self._connection.follow_rules, [depths] if isinstance(depths, str) else depths, progress)

    def dream_if_due(self) -> DreamReport | None:
        """Dream once a day, with the model if one is set. While an agent is active, only at the depth `light`."""
        from vibemem.proposals.dreamer import due_depths

        with self._reading() as db:
            depths = self._settings.notes_enabled and due_depths(db, self._settings)
        return self.dream(depths=depths) if depths else None

    def model_prompts(self) -> list[str]:
        """What a dream at the depth `model` would send now. It needs no model, and sends nothing."""
        from vibemem.proposals.asking.consulting import rehearse

        self.notes.require_enabled()
        with self._using() as db:
            return rehearse(db, self._settings)

    def reviews(self) -> list[Proposal]:
        """The proposals, changes, candidate notes and clashes of all projects, best first. None if notes are off."""
        from vibemem.proposals.reviewing import everything

        with self._reading() as db:
            return everything(db) if self._settings.notes_enabled else []

    def review_count(self) -> int:
        """How many `reviews` there are, at little cost."""
        from vibemem.proposals.sql.queue import waiting

        with self._reading() as db:
            return waiting(db) if self._settings.notes_enabled else 0

    def decide(self, id: str, choice: str, *, text: str | None = None) -> str:
        """Take one of a proposal's choices, by name, with `text` in place of its wording. Says what was done.

        Anything can be dismissed: that keeps both notes of a contradiction, and the shown version of a clash.
        Raises NotFoundError if the proposal has left the queue, and InvalidInputError in an agent's shell.
        """
        from vibemem.proposals.deciding import decide

        require_person("decide on a proposal")
        with self.notes._writing(tombstones=True) as writer:
            proposal, choice, done = decide(writer, id, choice, text)
        audit_log.record(self.path, writer.by.label, f"review {choice}", outcome=f"{proposal.kind} {proposal.id}")
        return done


def open(path: str | os.PathLike[str] | None = None) -> Memory:
    """Open the database at `path`, or the one that the settings name, creating it if need be.

    with vibemem.open() as memory:
        memory.reindex()
        for hit in memory.search("jwt refresh", limit=5).hits:
            print(hit.session, hit.index, hit.snippet)
    """
    return Memory(config.load(path))


def doctor(
    path: str | os.PathLike[str] | None = None, *, repair: bool = False, progress: OnProgress | None = None
) -> Checkup:
    """Check the database at `path`, or the one that the settings name, and the folders that it is filled from.

    `repair` first rebuilds what is derived. A damaged database is then replaced, which needs every memory closed.
    """
    from vibemem.health.doctor import examine

    return examine(config.load(path), repair, progress)


def _check_index(session: Session, index: int) -> None:
    if not 0 <= index < session.message_count:
        raise NotFoundError(f"{session.session} has no message {index}. Use 0 to {session.message_count - 1}.")


def _ids(without: Sequence[str]) -> tuple[str, ...]:
    """One id is a sequence too, of its letters."""
    return (without,) if isinstance(without, str) else tuple(without)
