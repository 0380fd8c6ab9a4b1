"""What could not be read from a damaged file, and how much of that a database still lacks."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

from vibemem.base.session import DOCUMENT
from vibemem.notes.derived import subject
from vibemem.store import tombstones
from vibemem.store.change import changing
from vibemem.store.database import Database
from vibemem.store.removal import is_pruned
from vibemem.text.phrases import counted

# The tables that hold no messages or notes and cannot be worked out again. The ledger has the deletes.
_RECORDS = {
    "touch": "which files the agents read and wrote",
    "source": "which transcript each session was read from",
    "mark": "the titles, stars and tags that you gave",
    "host": "the names of machines",
    "note_use": "how often notes were recalled",
    "note_feedback": "feedback on notes",
    "decided": "which proposals were settled",
    "sync_folder": "the folders that were synced with",
}


class _Gaps(NamedTuple):
    total: int
    """How many messages the session had."""
    indexes: list[range]


@dataclass
class Losses:
    sessions: dict[str, _Gaps]
    without_facts: dict[str, bool]
    """The sessions whose folder, branch and model are lost, and whether each was hidden."""
    revisions: dict[str, str]
    """The note of each revision that the file is known to have held."""
    torn: set[str]
    """The tables that lost a page."""

    @classmethod
    def of(cls, rescued: Database, bare: list[int], lost_revisions: Iterable[dict[str, Any]], torn: set[str]) -> Self:
        sessions = {}
        for id, shown, copy, expected in rescued.rows(
            """SELECT id, session.messages, copy.key, coalesce(copy.messages, 0)
               FROM session LEFT JOIN copy ON copy.session = session.key WHERE provider IS NOT ? ORDER BY id""",
            DOCUMENT,
        ):
            held = rescued.column("SELECT seq FROM message WHERE copy = ? ORDER BY seq", copy)
            if copy is None or copy in bare:
                expected = max(expected, shown)
            if gaps := [range(a + 1, b) for a, b in pairwise([-1, *held, expected]) if b > a + 1]:
                sessions[id] = _Gaps(max(shown, expected), gaps)
        hidden = "SELECT id, hidden != 0 FROM session JOIN copy ON copy.session = session.key WHERE copy.key = ?"
        revisions = dict(rescued.rows("SELECT id, note FROM note_revision UNION SELECT revision, id FROM note"))
        revisions |= {row["id"]: row["note"] for row in lost_revisions if row.get("id") and row.get("note")}
        return cls(sessions, dict(row for key in bare for row in rescued.rows(hidden, key)), revisions, torn)

    def text_missing_from(self, db: Database) -> list[str]:
        """A sentence on each session and note that `db` does not have whole."""
        return [*self._messages(db), *self._notes(db)]

    def rest_missing_from(self, db: Database) -> list[str]:
        """Sentences on what else may be lost."""
        sentences = [
            f"The folder, branch and model of {id} could not be read."
            + (" It was hidden, so it is now deleted, which `vibemem restore` undoes." * self.without_facts[id])
            for id in self._unplaced_in(db)
        ]
        for noun, tables in (("Sessions", {"session", "message"}), ("Notes", {"note", "note_revision"})):
            if tables <= self.torn:
                sentences.append(f"{noun} of which not even the id could be read may be lost.")
        if records := [words for table, words in _RECORDS.items() if table in self.torn]:
            sentences.append(f"The record of these could not be read in full: {'; '.join(records)}.")
        return sentences

    def keep_hidden(self, db: Database) -> None:
        """No `exclude` rule can cover a session whose folder is lost, so one that was hidden is deleted."""
        with changing(db) as change:
            for id in self._unplaced_in(db):
                if self.without_facts[id] and not tombstones.is_deleted(db, id):
                    tombstones.write(db, id, db.meta("host") or "", deleted=True)
                    change.touched.update(db.column("SELECT key FROM session WHERE id = ?", id))

    def _unplaced_in(self, db: Database) -> list[str]:
        return [id for id in self.without_facts if db.value("SELECT cwd IS NULL FROM any_session WHERE id = ?", id)]

    def _messages(self, db: Database) -> Iterator[str]:
        for id, (total, indexes) in self.sessions.items():
            missing = total - (db.value("SELECT messages FROM session WHERE id = ?", id) or 0)
            if missing > 0 and not (tombstones.is_purged(db, id) or is_pruned(db, id)):
                where = f" (index {_ranges(indexes)})" if missing == sum(map(len, indexes)) else ""
                yield f"{missing:,} of the {counted(total, 'message')} of {id} could not be read{where}."

    def _notes(self, db: Database) -> Iterator[str]:
        held = set(db.column("SELECT id FROM note_revision"))
        for note, count in Counter(note for id, note in self.revisions.items() if id not in held).items():
            if not tombstones.is_purged(db, subject(note)):
                yield f"{counted(count, 'revision')} of the note {note} could not be read."


def _ranges(runs: list[range]) -> str:
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
