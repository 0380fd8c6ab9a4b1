"""`Memory.notes`."""

import builtins
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

from vibemem.agents.shell import current_agent, require_person
from vibemem.api.arguments import check_range
from vibemem.api.connection import Connection
from vibemem.base import paths
from vibemem.base.errors import ConfigError, InvalidInputError
from vibemem.config import Settings, config_file
from vibemem.notes import editing, excluding, feed, finding, history, links, reading, removal, usage
from vibemem.notes.context import NoteContext
from vibemem.notes.finding import NoteFilters
from vibemem.notes.mirror import location
from vibemem.notes.models import PERSON, Author, Note, NoteAttributes, NoteCounts, NoteHit, Verdict
from vibemem.notes.results import (
    NoteChanges,
    NoteDeletion,
    NoteExport,
    NoteImport,
    NoteLinks,
    NoteMirror,
    NoteRevision,
    SavedNote,
)
from vibemem.notes.search import notices, search
from vibemem.notes.sql import changes, rows
from vibemem.notes.writer import Writer, writing

if TYPE_CHECKING:
    from vibemem.notes.files.agents_md import AgentsBlock


class Notes:
    """What people and agents chose to remember. A note is named by its slug, an alias, or a unique start of its id.

        note = memory.notes.add("Deploys go out on Tuesdays", kind="decision", cite=["Makefile:10-12"])
        for hit in memory.notes.search("deploy"):
            print(hit.slug, hit.stale, hit.snippet)

    With `expect_revision`, a change to a note that is no longer at that revision raises OutdatedError. An agent has to
    give it to change a note that has another writer. What an agent does to a note that the user wrote or approved is
    only proposed: the note stays as it is, and the change waits in `Memory.reviews`.
    """

    def __init__(
        self, connection: Connection, author: Author | None = None, folder: str | None = None, within: str | None = None
    ) -> None:
        self._connection, self._folder, self._within = connection, folder, within
        agent = current_agent()
        self.author = author or (Author("agent", agent.provider, agent.session) if agent else PERSON)

    def seen_by(
        self, author: Author | None = None, *, folder: str | os.PathLike[str] | None = None, within: str | None = None
    ) -> Self:
        """The same notes for another author, such as `Author("agent", "my-bot")`, or from another project's folder.

        `within` is a project's name or folder, `.` for this one or `*` for all. It is then what is listed and searched
        by default, and no slug, link or change leads beyond it and the global notes.
        """
        folder = os.fspath(folder) if folder else self._folder
        return type(self)(self._connection, author or self.author, folder, within or self._within)

    @property
    def enabled(self) -> bool:
        """When it is False, `search` and `briefing` find nothing. All else raises ConfigError."""
        return self._settings.notes_enabled

    def require_enabled(self) -> None:
        if not self.enabled:
            raise ConfigError(
                f"Notes are turned off. To use them, remove `notes.enabled = false` from {config_file()}."
            )

    def get(self, note: str, *, deleted: bool = False) -> Note:
        """With `deleted`, a note that is deleted is found too."""
        with self._reading() as context:
            return reading.get(context, finding.resolve(context, note, "all" if deleted else "kept"))

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        strict: bool = False,
        typing: bool = False,
        **filters: Unpack[NoteFilters],
    ) -> builtins.list[NoteHit]:
        """As for sessions, and `tag:`, `state:`, `author:` and a note's `kind:` work too. Stale notes come last."""
        check_range("limit", limit, 1)
        if not self.enabled:
            return []
        with self._reading() as context:
            return search(context, query, filters, limit, strict, typing)

    def notices(self, query: str) -> builtins.list[str]:
        """What to tell whoever typed this query: each `name:value`, such as an unknown tag, that is taken for text."""
        with self._reading() as context:
            return notices(context, query)

    def briefing(self, limit: int = 20) -> builtins.list[Note]:
        """What an agent should know here: pins and preferences, then the rest by strength.

        No note in it is a candidate, archived, expired or stale. Being briefed is logged, but is not a use:
        otherwise a note that was once briefed would never fade.
        """
        check_range("limit", limit, 1)
        if not self.enabled:
            return []
        with self._reading() as context:
            notes = reading.briefing(context, limit)
            usage.log_recall(context.db, [note.id for note in notes], self.author.label, "briefed")
            return notes

    def recalled(self, notes: Iterable[Note]) -> None:
        """Count these as used, because someone asked and was given them. It never waits, and never fails."""
        if self.enabled and (ids := [note.id for note in notes]):
            with self._connection.using() as db:
                usage.recall(db, self._settings, ids, self.author)

    def history(self, note: str) -> builtins.list[NoteRevision]:
        """Newest first."""
        with self._reading() as context:
            return history.of_note(context.db, finding.resolve(context, note))

    def links(self, note: str) -> NoteLinks:
        """Where its [[wikilinks]] lead, and the notes that link to it."""
        with self._reading() as context:
            return links.of_note(context, finding.resolve(context, note))

    def changes(self, cursor: int = 0, *, limit: int = 50, all_projects: bool = False) -> NoteChanges:
        """What happened after `cursor`, oldest first, less what the author's own session did."""
        check_range("cursor", cursor, 0)
        check_range("limit", limit, 1)
        with self._reading() as context:
            return feed.changes_since(context, cursor, limit, all_projects, self.author)

    def cursor(self) -> int:
        """From this, `changes` tells only of what is still to happen."""
        with self._reading() as context:
            return changes.latest(context.db)

    def counts(self) -> NoteCounts:
        """Of all projects."""
        with self._reading() as context:
            return rows.counts(context.db)

    def add(
        self,
        text: str,
        *,
        supersedes: str | None = None,
        expect_revision: str | None = None,
        **attributes: Unpack[NoteAttributes],
    ) -> SavedNote:
        """Save a note, or answer a repeat with the note that says it. `supersedes` archives another in its favour."""
        from vibemem.notes.kinds import kind_to_propose

        with self._writing() as writer:
            excluding.check_folder(writer.context)
            saved = editing.add(writer, text, attributes, supersedes, expect_revision)
        is_unsorted = saved.outcome == "added" and not attributes.get("kind")
        return replace(saved, proposed_kind=kind_to_propose(saved.text, saved.author)) if is_unsorted else saved

    def edit(
        self,
        note: str,
        text: str | None = None,
        *,
        clear: Sequence[str] = (),
        expect_revision: str | None = None,
        **attributes: Unpack[NoteAttributes],
    ) -> SavedNote:
        """`clear` first empties any of tags, aliases, evidence, ttl and due. A person's new text settles a clash."""
        with self._writing() as writer:
            excluding.check_folder(writer.context)
            return editing.edit(writer, note, text, attributes, clear, expect_revision)

    def revert(self, note: str, revision: str | None = None, *, expect_revision: str | None = None) -> SavedNote:
        """Add a revision that says what an earlier one said: by default, the one before the current."""
        with self._writing() as writer:
            return editing.revert(writer, note, revision, expect_revision)

    def resolve(self, note: str, keep: str | None = None, *, expect_revision: str | None = None) -> SavedNote:
        """Settle a clash in favour of the revision `keep`: by default, the one shown. Only a person can."""
        with self._writing() as writer:
            return editing.resolve(writer, note, keep, expect_revision)

    def approve(self, note: str, *, expect_revision: str | None = None) -> SavedNote:
        """Make a candidate or an archived note active. Only a person can."""
        with self._writing() as writer:
            return editing.approve(writer, note, expect_revision)

    def archive(self, note: str, *, superseded_by: str | None = None, expect_revision: str | None = None) -> SavedNote:
        with self._writing() as writer:
            return editing.archive(writer, note, expect_revision, superseded_by)

    def feedback(self, note: str, verdict: Verdict, *, expect_revision: str | None = None) -> SavedNote:
        """`useful` strengthens it, `stale` demotes it until it is reworded or useful again, and `wrong` archives it."""
        with self._writing() as writer:
            return editing.feedback(writer, note, verdict, expect_revision)

    def delete(self, note: str, *, purge: bool = False, expect_revision: str | None = None) -> NoteDeletion:
        """Hide a note, here and on every machine that hears of it. `purge`, for a person only, also erases it here."""
        with self._writing(tombstones=True) as writer:
            report = (removal.purge if purge else removal.delete)(writer, note, expect_revision)
        self._connection.take_back_from_team()
        return replace(report, unfinished=self._connection.erase_traces(consented=True)) if purge else report

    def restore(self, note: str) -> Note | None:
        """Undo a delete. None if this machine lacks the text, which a sync or an import may then bring back."""
        with self._writing(tombstones=True) as writer:
            return removal.restore(writer, note)

    def export_files(
        self, target: str | os.PathLike[str], *, force: bool = False, **filters: Unpack[NoteFilters]
    ) -> NoteExport:
        """Write every note, or those that pass the filters, to a folder of Markdown or to a `.jsonl` file.

        A file that a person has edited, or that is not ours, is only overwritten with `force`.
        """
        from vibemem.notes.files.documents import is_lines
        from vibemem.notes.files.exporting import Exporter

        if force:
            require_person("overwrite files that were edited", is_agent=self.author.kind != "person")
        chosen: NoteFilters = {"all_projects": True, **filters, "state": filters.get("state") or "any"}
        with self._reading() as context:
            exporter, path = Exporter(context, chosen, force), Path(target)
            return exporter.to_lines(path) if is_lines(path) else exporter.to_folder(path)

    def import_files(
        self,
        *paths: str | os.PathLike[str],
        project: str | None = None,
        is_global: bool = False,
        own: bool = False,
        dry_run: bool = False,
    ) -> NoteImport:
        """Read an export back, edits included, or take in another tool's notes as candidates.

        `project` and `is_global` place the notes that are new. A file that cannot be taken is named in the report.
        An export of another memory is taken as someone else's, unless `own` says that it is the user's.
        """
        from vibemem.notes.files.importing import import_files

        self.require_enabled()
        if own:
            require_person("say that a file is their own", is_agent=self.author.kind != "person")
        given = [*map(Path, paths)]
        for path in given:
            if path.exists() and path.samefile(self._settings.db):  # closing it again would drop SQLite's locks
                raise InvalidInputError(f"{path} is the database itself. Name Markdown or JSON Lines files.")
        return import_files(self._writing, given, {"project": project, "is_global": is_global}, own, dry_run)

    @property
    def mirror_folder(self) -> Path | None:
        known = location.load(self._settings.db)
        return known.folder if known else None

    def mirror(self, folder: str | os.PathLike[str] | None = None) -> NoteMirror:
        """Bring the git repository of the active notes up to date. `folder` is remembered, and is made if need be."""
        from vibemem.notes.mirror import keeping

        self.require_enabled()
        with self._connection.using() as db:
            if folder is not None:
                require_person("say where the mirror is", is_agent=self.author.kind != "person")
                return keeping.start(db, self._settings, paths.absolute(folder))
            if report := keeping.update(db, self._settings):
                return report
        raise InvalidInputError("There is no mirror yet. Name a folder for it: vibemem note mirror DIR")

    def stop_mirror(self) -> None:
        """The folder stays as it is, and no later purge reaches it."""
        from vibemem.notes.mirror import keeping

        require_person("stop the mirror", is_agent=self.author.kind != "person")
        with self._connection.using() as db:
            keeping.stop(db)

    def agents_block(self, path: str | os.PathLike[str] | None = None) -> "AgentsBlock":
        """Plan this project's notes as a block of its AGENTS.md, or of `path`. Show its `diff`, then `write` it."""
        from vibemem.notes.files.agents_md import plan

        with self._reading() as context:
            return plan(context, Path(path).absolute() if path else None)

    def list(self, *, limit: int | None = None, offset: int = 0, **filters: Unpack[NoteFilters]) -> builtins.list[Note]:
        """Pinned notes first, then the most recently changed."""
        check_range("limit", limit or 0, 0)
        check_range("offset", offset, 0)
        with self._reading() as context:
            return reading.newest(context, filters, limit, offset)

    @property
    def _settings(self) -> Settings:
        return self._connection.settings

    @contextmanager
    def _reading(self) -> Iterator[NoteContext]:
        self.require_enabled()
        with self._connection.reading() as db:
            yield NoteContext(db, self._settings, self._folder, self._within)

    @contextmanager
    def _writing(self, tombstones: bool = False) -> Iterator[Writer]:
        self.require_enabled()
        with self._connection.using() as db:
            context = NoteContext(db, self._settings, self._folder, self._within)
            with writing(context, self.author, tombstones=tombstones) as writer:
                yield writer
