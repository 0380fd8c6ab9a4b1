"""What sync asks of this machine's database."""

from collections.abc import Iterable

from vibemem.base.filters import Filters
from vibemem.store import sessions
from vibemem.store.copies import CopyId, CopyWriter
from vibemem.store.database import Database
from vibemem.store.filters import select
from vibemem.store.tombstones import EXCLUDED, PURGED_ITSELF
from vibemem.sync.tables import Record, SyncedTable


def rows_of(db: Database, table: SyncedTable) -> Iterable[Record]:
    return db.execute(f"SELECT {table.column_list} FROM {table.name}")


def read_here(db: Database, id: CopyId) -> list[tuple[CopyWriter, bool]]:
    """The copy, if this machine read it from a transcript, and whether that is gone."""
    select = """SELECT session, copy.key, gone FROM copy JOIN source ON source.key = copy.source
                WHERE session = (SELECT key FROM session WHERE id = ?) AND writer = ?"""
    return [(CopyWriter(session, key), gone) for session, key, gone in db.rows(select, *id)]


def fidelities(db: Database, session: str) -> set[int | None]:
    """Of its copies that have messages."""
    select = "SELECT fidelity FROM copy WHERE session = (SELECT key FROM session WHERE id = ?) AND messages"
    return set(db.column(select, session))


def shown_message_counts(db: Database) -> dict[str, int]:
    return dict(db.rows("SELECT id, messages FROM active_session"))


def not_excluded(db: Database) -> set[str]:
    return set(db.column("SELECT id FROM session WHERE hidden != ?", EXCLUDED))


def sessions_passing(db: Database, filters: Filters) -> set[str]:
    """Hidden ones too."""
    selection = select(db, filters)
    keys = set(sessions.newest_keys(db, selection))
    keys.update(db.column(f"SELECT key FROM any_session s WHERE hidden AND {selection.where}", *selection.values))
    return {id for key, id in db.rows("SELECT key, id FROM session") if key in keys}


def seals(db: Database, note: str) -> str | None:
    """Of all its revisions, or None if none is stored."""
    joined: str | None = db.value("SELECT group_concat(seal ORDER BY id) FROM note_revision WHERE note = ?", note)
    return joined


def named_at(db: Database, host: str) -> int | None:
    named: int | None = db.value("SELECT named FROM host WHERE id = ?", host)
    return named


def has_tombstones(db: Database) -> bool:
    return bool(db.value("SELECT 1 FROM tombstone"))


def barred(db: Database) -> list[str]:
    return db.column("SELECT subject FROM purged UNION ALL SELECT subject FROM pruned")


def known_subjects(db: Database) -> set[str]:
    """The sessions and notes that are stored, or that the user chose not to keep."""
    stored = "SELECT id FROM session UNION SELECT 'note:' || note FROM note_revision UNION SELECT session FROM left_out"
    return {*db.column(f"{stored} UNION SELECT subject FROM tombstone WHERE deleted"), *barred(db)}


def applied_purges(db: Database) -> list[tuple[str, int]]:
    """The subject and the clock of each standing purge that this machine has applied."""
    return db.rows("SELECT subject, clock FROM purge_or_restore JOIN purged USING (subject) WHERE purge")


def own_restores(db: Database) -> list[tuple[str, int]]:
    """The same of each standing restore that was made here. One that a file only claims for us lifted no purge.

    It stands although a parent's purge has taken the session since: another machine may not know whose it is.
    """
    return db.rows(
        f"""SELECT subject, clock FROM purge_or_restore
            WHERE NOT purge AND writer = ? AND subject NOT IN ({PURGED_ITSELF})""",
        db.meta("host"),
    )


def standing_purges(db: Database) -> set[str]:
    return set(db.column("SELECT subject FROM purge_or_restore WHERE purge"))


def purged_elsewhere(db: Database, among: set[str] | None) -> dict[str, int]:
    """The subjects that another machine purged and this one has not, each with the clock of that purge."""
    purges = db.rows(
        """SELECT subject, standing.clock FROM purge_or_restore AS standing JOIN tombstone USING (subject)
           WHERE standing.purge AND tombstone.deleted
           AND subject NOT IN (SELECT subject FROM purged) ORDER BY subject"""
    )
    return {subject: clock for subject, clock in purges if among is None or subject in among}
