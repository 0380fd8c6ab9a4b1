"""Finding damage, and telling what is stored from what can be derived again."""

from contextlib import closing

import apsw

from vibemem.base.errors import DamagedError
from vibemem.notes import maintenance as notes
from vibemem.store.database import Database
from vibemem.store.migrations import APPLICATION_ID, MIGRATIONS
from vibemem.store.rereading import is_intact
from vibemem.text.phrases import counted

SIGNS_OF_DAMAGE = (
    DamagedError,
    apsw.CorruptError,
    apsw.NotADBError,
    apsw.SQLError,
    apsw.TooBigError,
    UnicodeDecodeError,
)

_ORDINARY_TABLES = """
    SELECT name FROM sqlite_schema AS own WHERE type = 'table' AND rootpage AND name NOT LIKE 'sqlite%'
    AND NOT EXISTS (SELECT 1 FROM sqlite_schema WHERE type = 'table' AND NOT rootpage AND own.name GLOB name || '_*')"""

_INDEXED = {
    "SELECT rowid FROM talk_words UNION ALL SELECT rowid FROM tool_words": (
        "SELECT address FROM message WHERE address NOT NULL"
    ),
    "SELECT rowid FROM title_words": "SELECT key FROM session WHERE titled",
}


def ordinary_tables(db: apsw.Connection) -> list[str]:
    """All but the full-text tables and their parts."""
    return [name for (name,) in db.execute(_ORDINARY_TABLES)]


def damage_to_data(db: Database) -> list[str]:
    """What is wrong with the file or the stored text. Such a database is not written to, but replaced."""
    try:
        with db.snapshot():
            return damage_to_schema(db) or _bad_pages(db) or _bad_references(db) or _bad_text(db) or _bad_notes(db)
    except SIGNS_OF_DAMAGE as error:
        return [str(error)]


def damage_to_index(db: Database) -> list[str]:
    """What is wrong with the full-text tables, given that the data is sound."""
    try:
        with db.snapshot():
            tables = db.column("SELECT name FROM sqlite_schema WHERE type = 'table' AND NOT rootpage")
            faults = damage_to_tables(db, *tables)
            for indexed, stored in _INDEXED.items():
                for one, other, what in ((stored, indexed, "missing from"), (indexed, stored, "left over in")):
                    if count := db.value(
                        f"SELECT count(*) FROM (SELECT * FROM ({one}) EXCEPT SELECT * FROM ({other}))"
                    ):
                        faults.append(f"{counted(count, 'entry', 'entries')} {what} the index")
            return faults if notes.is_in_step(db) else [*faults, "the index of notes is not of what is stored"]
    except SIGNS_OF_DAMAGE as error:
        return [str(error)]


def damage_to_schema(db: Database) -> list[str]:
    """What the migrations made and the database lacks. Additions, such as a user's own view, do no harm."""
    if db.pragma("application_id") != APPLICATION_ID:
        return ["the header lacks vibemem's mark"]
    with closing(apsw.Connection(":memory:")) as model:
        for step in MIGRATIONS[: db.pragma("user_version")]:
            model.execute(step)
        return [f"{name} is missing or altered" for name, shape in _shapes(model) if shape != _shape(db, name)]


def _shapes(db: apsw.Connection) -> list[tuple[str, object]]:
    others = [name for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type != 'table' AND sql NOT NULL")]
    return [(name, _shape(db, name)) for name in ordinary_tables(db) + others]


def _shape(db: apsw.Connection, name: str) -> object:
    return db.execute(
        """SELECT tbl_name, columns.* FROM sqlite_schema
           LEFT JOIN pragma_table_info(?1) AS columns WHERE sqlite_schema.name = ?1""",
        (name,),
    ).fetchall()


def damage_to_tables(db: Database, *tables: str) -> list[str]:
    return [line for table in tables for line in _check(db, table)]


def _bad_pages(db: Database) -> list[str]:
    try:
        return [line for line in _check(db) if "fts5" not in line.lower()]
    except SIGNS_OF_DAMAGE:  # a full-text table that cannot be opened stops the whole check
        tables = db.column("SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage")
        return damage_to_tables(db, *tables)


def _check(db: Database, table: str | None = None) -> list[str]:
    results = db.column("SELECT * FROM pragma_integrity_check(?)", table or 20)
    return [line for result in results for line in result.splitlines() if line != "ok" and not line.startswith("***")]


def _bad_references(db: Database) -> list[str]:
    pairs = db.rows('SELECT DISTINCT "table", parent FROM pragma_foreign_key_check')
    return [f"rows of {table} refer to a {parent} that is missing" for table, parent in pairs]


def _bad_text(db: Database) -> list[str]:
    count = sum(not is_intact(*row) for row in db.execute("SELECT kind, tool, digest, body FROM message"))
    return [f"the text of {counted(count, 'message')} is not what was stored"] if count else []


def _bad_notes(db: Database) -> list[str]:
    return [f"revision {id} of note {note} does not match its checksum" for note, id in notes.damaged_revisions(db)]
