"""The tables of search by meaning: `vector`, by the digest of a text, and `embedded`, a session's sketches."""

from collections.abc import Iterable, Mapping

from vibemem.store.addresses import SESSION_SHIFT, TOOL_BIT
from vibemem.store.database import Database
from vibemem.store.lists import IN_LIST, as_json

_STATE = """(SELECT session.messages || ' ' || shown || ' ' || generation FROM copy WHERE copy.key = session.shown)
            || coalesce((SELECT ' ' || clock FROM mark WHERE mark.id = session.id || ' title'), '')"""
_EMBEDDED_KINDS = "kind IN ('user', 'assistant')"


def state(db: Database, session: int) -> str | None:
    """It changes whenever the session's text does. None once the session is hidden or gone."""
    found: str | None = db.value(f"SELECT {_STATE} FROM session WHERE key = ? AND NOT hidden", session)
    return found


def sessions_behind(db: Database, model: str) -> dict[int, int]:
    """Those that have changed since they were embedded, newest first, each with about how many texts it has."""
    select = f"""SELECT s.key, session.talk + 1
                 FROM active_entry s JOIN session USING (key) LEFT JOIN embedded ON embedded.session = s.key
                 WHERE (embedded.model, embedded.state) IS NOT (?, {_STATE}) OR gist IS NULL
                 ORDER BY s.updated DESC, s.key DESC"""
    return dict(db.rows(select, model))


def digests_to_embed(db: Database, session: int) -> dict[int, int]:
    """Of its prompts and replies, by address."""
    select = f"SELECT address, digest FROM message WHERE address >= ? AND address < ? AND {_EMBEDDED_KINDS}"
    return dict(db.rows(select, session << SESSION_SHIFT, session << SESSION_SHIFT | TOOL_BIT))


def digests_at(db: Database, addresses: Iterable[int]) -> dict[int, int]:
    return dict(db.rows(f"SELECT address, digest FROM message WHERE address {IN_LIST}", as_json(addresses)))


def given_title(db: Database, session: int) -> str | None:
    """None if its title is only the start of its first prompt."""
    title: str | None = db.value("SELECT title FROM session WHERE key = ? AND titled", session)
    return title


def given_titles(db: Database) -> list[str]:
    return db.column("SELECT title FROM session WHERE titled")


def known_digests(db: Database, model: str, digests: Iterable[int]) -> set[int]:
    return set(db.column(f"SELECT digest FROM vector WHERE digest {IN_LIST} AND model = ?", as_json(digests), model))


def vectors(db: Database, model: str, dimensions: int, digests: Iterable[int]) -> dict[int, bytes]:
    select = f"SELECT digest, data FROM vector WHERE digest {IN_LIST} AND model = ? AND length(data) = ?"
    return dict(db.rows(select, as_json(digests), model, dimensions))


def store_vectors(db: Database, model: str, packed: Mapping[int, bytes]) -> None:
    db.executemany("INSERT OR REPLACE INTO vector VALUES (?, ?, ?)", [(model, *row) for row in packed.items()])


def sketches(db: Database, model: str, size: int) -> list[tuple[int, bytes, bytes, bytes | None]]:
    """Each session with its packed addresses, their sketches of `size` bytes, and its gist."""
    select = """SELECT session, addresses, sketches, gist FROM embedded
                WHERE model = ? AND length(addresses) > 0 AND length(sketches) * 8 = length(addresses) * ?"""
    return db.rows(select, model, size)


def store_sketches(
    db: Database, session: int, model: str, state: str, addresses: bytes, sketches: bytes, gist: bytes
) -> None:
    row = (session, model, state, addresses, sketches, gist)
    db.execute("INSERT OR REPLACE INTO embedded VALUES (?, ?, ?, ?, ?, ?)", row)


def delete_unused(db: Database, kept: Iterable[int]) -> None:
    """Delete the vectors that are neither of a message nor of a digest in `kept`, and the sketches of lost text."""
    delete = f"DELETE FROM vector WHERE digest NOT IN (SELECT digest FROM message) AND digest NOT {IN_LIST}"
    db.execute(delete, (as_json(kept),))
    db.execute(f"DELETE FROM embedded WHERE state IS NOT (SELECT {_STATE} FROM session WHERE key = embedded.session)")
    # Redaction rewrites another machine's copy without a new generation.
    db.execute(
        f"""DELETE FROM embedded WHERE session IN (SELECT session FROM message
            WHERE {_EMBEDDED_KINDS} AND address IS NOT NULL AND digest NOT IN (SELECT digest FROM vector))"""
    )


def delete_of(db: Database, model: str) -> None:
    for table in ("vector", "embedded"):
        db.execute(f"DELETE FROM {table} WHERE model = ?", (model,))


def delete_all(db: Database) -> None:
    db.execute("DELETE FROM vector; DELETE FROM embedded")
