"""Filling the vector tables. Prompts, replies, titles and notes are embedded; tool text would take days."""

import time
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from vibemem.base.progress import OnProgress, Progress
from vibemem.config import Settings, check_current
from vibemem.search import weights
from vibemem.search.model import MOST_CHARACTERS, Model, Vector, unit
from vibemem.search.sql import archive
from vibemem.search.sql import vectors as sql
from vibemem.search.texts import Texts
from vibemem.search.vectors import digest_of
from vibemem.store.addresses import KIND_BITS
from vibemem.store.database import Database

TITLE = 0
"""Stands for the title among a session's addresses."""

_BATCH = 32  # texts between commits, which is all the work that an interruption can lose


def embed_sessions(
    db: Database, settings: Settings, model: Model, seconds: float | None = None, progress: OnProgress | None = None
) -> int:
    """Bring the sessions up to date, newest first, for about `seconds` at most. Returns how many texts were new."""
    deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
    sizes = sql.sessions_behind(db, model.name)
    embedded, done, total = 0, 0, sum(sizes.values())
    for session, size in sizes.items():
        if time.monotonic() >= deadline:
            break
        with db.snapshot():
            state, digests = sql.state(db, session), digests_in(db, session)
            known = sql.vectors(db, model.name, model.dimensions, digests.values())
            missing = list({digest: address for address, digest in digests.items() if digest not in known}.items())
            texts = [(digest, _text(db, session, address)) for digest, address in reversed(missing)]
        for start in range(0, len(texts), _BATCH):
            if time.monotonic() >= deadline:
                return embedded
            if sql.state(db, session) is None:  # deleted or excluded meanwhile, so no server may be sent it
                break
            batch = _embedded(settings, model, dict(texts[start : start + _BATCH]), seconds)
            with db.transaction():
                # The session may have been purged or redacted while the model ran.
                current = set(digests_in(db, session).values()) if sql.state(db, session) != state else batch.keys()
                sql.store_vectors(db, model.name, {digest: data for digest, data in batch.items() if digest in current})
            known |= batch
            embedded += len(batch)
            if progress:
                progress(Progress("Embedding", done + size * start // len(texts), total))
        else:
            _store_sketches(db, model, session, state, {address: known[digest] for address, digest in digests.items()})
        done += size
        if progress:
            progress(Progress("Embedding", done, total))
    return embedded


def embed_texts(
    db: Database,
    settings: Settings,
    model: Model,
    digests: list[int],
    read: Callable[[list[int]], Mapping[int, str]],
    seconds: float | None = None,
) -> int:
    """Embed texts that are no session's. `read` gives those that still exist. Returns how many were new."""
    deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
    known = sql.known_digests(db, model.name, digests)
    missing, embedded = [digest for digest in digests if digest not in known], 0
    for start in range(0, len(missing), _BATCH):
        if time.monotonic() >= deadline:
            break
        texts = read(missing[start : start + _BATCH])
        batch = _embedded(settings, model, texts, seconds)
        with db.transaction():  # a text may have been purged or redacted while the model ran
            kept = [digest for digest, text in read(list(texts)).items() if text == texts[digest]]
            sql.store_vectors(db, model.name, {digest: batch[digest] for digest in kept})
        embedded += len(batch)
    return embedded


def cached(db: Database, model: Model, digests: Iterable[int]) -> dict[int, Vector]:
    known = sql.vectors(db, model.name, model.dimensions, digests)
    return dict(zip(known, unpack(model, known.values()), strict=True))


def digests_in(db: Database, session: int) -> dict[int, int]:
    """Of all that is embedded of a session, by address."""
    title = sql.given_title(db, session)
    return sql.digests_to_embed(db, session) | ({TITLE: digest_of(title)} if title else {})


def _embedded(settings: Settings, model: Model, texts: Mapping[int, str], seconds: float | None) -> dict[int, bytes]:
    check_current(settings)
    return dict(zip(texts, map(_pack, model.embed_all(list(texts.values()), seconds)), strict=True))


def _text(db: Database, session: int, address: int) -> str:
    if address == TITLE:
        return archive.titles(db, [session])[session]
    return Texts(db)[address].text[:MOST_CHARACTERS]


def _store_sketches(db: Database, model: Model, session: int, state: str | None, packed: Mapping[int, bytes]) -> None:
    addresses = np.array(list(packed), dtype="<i8").tobytes()
    vectors = unpack(model, packed.values())
    sketches = np.packbits(vectors > 0, axis=1).tobytes()
    lengths = Texts(db).lengths(packed.keys() - {TITLE})
    gist = _pack(np.array([_share_of_gist(at, lengths.get(at, 0)) for at in packed], dtype=np.float32) @ vectors)
    with db.transaction():
        if state and sql.state(db, session) == state:
            sql.store_sketches(db, session, model.name, state, addresses, sketches, gist)


def _share_of_gist(address: int, words: int) -> int:
    is_prompt = address & weights.KIND_MASK == KIND_BITS["user"]
    return min(words, weights.GIST_WORDS) * (weights.GIST_PROMPT if is_prompt else 1)


def _pack(vector: Vector) -> bytes:
    """Only the direction matters, so the largest number can take the whole range of a byte."""
    return bytes(np.round(vector * (127 / max(1e-9, np.abs(vector).max()))).astype(np.int8).tobytes())


def unpack(model: Model, packed: Iterable[bytes]) -> Vector:
    return unit(np.frombuffer(b"".join(packed), dtype=np.int8).reshape(-1, model.dimensions).astype(np.float32))
