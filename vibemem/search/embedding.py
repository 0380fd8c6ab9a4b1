"""Filling the vector tables. Prompts, replies, titles and notes are embedded; tool text would take days."""

import time
from collections.abc import Iterable, Mapping

import numpy as np

from vibemem.progress import OnProgress, Progress
from vibemem.search.model import MOST_CHARACTERS, Model, Vector, unit
from vibemem.search.vectors import SPOKEN, STATE, digest_of, sessions_behind
from vibemem.store.addresses import SESSION_SHIFT, TOOL_BIT
from vibemem.store.bodies import unpack
from vibemem.store.database import Database
from vibemem.store.lists import IN_LIST, as_json

TITLE = 0
"""Stands for the title among a session's addresses."""

_BATCH = 32  # texts between commits, which is all the work that an interruption can lose


def embed_sessions(db: Database, model: Model, seconds: float | None = None, progress: OnProgress | None = None) -> int:
    """Bring the sessions up to date, newest first, for about `seconds` at most. Returns how many texts were new."""
    deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
    behind = sessions_behind(db, model.name)
    sizes = dict(db.rows(f"SELECT key, talk + 1 FROM session WHERE key {IN_LIST}", as_json(behind)))
    embedded, done, total = 0, 0, sum(sizes.values())
    for session in behind:
        if time.monotonic() >= deadline:
            break
        with db.snapshot():
            state, digests = _state(db, session), digests_in(db, session)
            known = _packed(db, model, digests.values())
            missing = list({digest: address for address, digest in digests.items() if digest not in known}.items())
            texts = [(digest, _text(db, session, address)) for digest, address in reversed(missing)]
        for start in range(0, len(texts), _BATCH):
            if time.monotonic() >= deadline:
                return embedded
            batch = {digest: _pack(model.embed(text)) for digest, text in texts[start : start + _BATCH]}
            with db.transaction():
                # The session may have been purged or redacted while the model ran.
                current = set(digests_in(db, session).values()) if _state(db, session) != state else batch.keys()
                _store(db, model, {digest: data for digest, data in batch.items() if digest in current})
            known |= batch
            embedded += len(batch)
            if progress:
                progress(Progress("Embedding", done + sizes[session] * start // len(texts), total))
        _store_sketches(db, model, session, state, {address: known[digest] for address, digest in digests.items()})
        done += sizes.get(session, 0)
        if progress:
            progress(Progress("Embedding", done, total))
    return embedded


def embed_notes(db: Database, model: Model, behind: Mapping[int, str], seconds: float | None = None) -> int:
    """`behind` comes from `notes_behind`. Returns how many texts were new."""
    deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
    select = f"SELECT id, body ->> 'text' FROM note_revision WHERE id {IN_LIST} AND json_valid(body)"
    digests, embedded = {revision: digest for digest, revision in behind.items()}, 0
    revisions = list(digests)
    for start in range(0, len(revisions), _BATCH):
        if time.monotonic() >= deadline:
            break
        chosen = as_json(revisions[start : start + _BATCH])
        batch = {row: _pack(model.embed(row[1] or "")) for row in db.rows(select, chosen)}
        with db.transaction():  # a note may have been purged or redacted while the model ran
            _store(db, model, {digests[row[0]]: batch[row] for row in db.rows(select, chosen) if row in batch})
        embedded += len(batch)
    return embedded


def cached(db: Database, model: Model, digests: Iterable[int]) -> dict[int, Vector]:
    known = _packed(db, model, digests)
    return dict(zip(known, _unpack(model, known.values()), strict=True))


def digests_in(db: Database, session: int) -> dict[int, int]:
    """Of all that is embedded of a session, by address."""
    base = session << SESSION_SHIFT
    select = f"SELECT address, digest FROM message WHERE address >= ? AND address < ? AND {SPOKEN}"
    digests = dict(db.rows(select, base, base | TOOL_BIT))
    title = db.value("SELECT title FROM session WHERE key = ? AND titled", session)
    return digests | ({TITLE: digest_of(title)} if title else {})


def _state(db: Database, session: int) -> str | None:
    state: str | None = db.value(f"SELECT {STATE} FROM session WHERE key = ?", session)
    return state


def _text(db: Database, session: int, address: int) -> str:
    if address == TITLE:
        return str(db.value("SELECT title FROM session WHERE key = ?", session))
    return unpack(db.value("SELECT body FROM message WHERE address = ?", address))[:MOST_CHARACTERS]


def _packed(db: Database, model: Model, digests: Iterable[int]) -> dict[int, bytes]:
    select = f"SELECT digest, data FROM vector WHERE digest {IN_LIST} AND model = ? AND length(data) = ?"
    return dict(db.rows(select, as_json(digests), model.name, model.dimensions))


def _store(db: Database, model: Model, packed: Mapping[int, bytes]) -> None:
    db.executemany("INSERT OR REPLACE INTO vector VALUES (?, ?, ?)", [(model.name, *row) for row in packed.items()])


def _store_sketches(db: Database, model: Model, session: int, state: str | None, packed: Mapping[int, bytes]) -> None:
    addresses = np.array(list(packed), dtype="<i8").tobytes()
    sketches = np.packbits(_unpack(model, packed.values()) > 0, axis=1).tobytes()
    with db.transaction():
        if state and _state(db, session) == state:
            row = (session, model.name, state, addresses, sketches)
            db.execute("INSERT OR REPLACE INTO embedded VALUES (?, ?, ?, ?, ?)", row)


def _pack(vector: Vector) -> bytes:
    """Only the direction matters, so the largest number can take the whole range of a byte."""
    return bytes(np.round(vector * (127 / max(1e-9, np.abs(vector).max()))).astype(np.int8).tobytes())


def _unpack(model: Model, packed: Iterable[bytes]) -> Vector:
    return unit(np.frombuffer(b"".join(packed), dtype=np.int8).reshape(-1, model.dimensions).astype(np.float32))
