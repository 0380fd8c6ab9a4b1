"""Putting one session on the server, in a transaction of the caller's. Only the messages that differ travel."""

from array import array
from collections.abc import Iterable, Iterator

from vibemem.config import Settings
from vibemem.history.sql import copied_calls
from vibemem.search import vectors
from vibemem.store.database import Database
from vibemem.team import words
from vibemem.team.insights import struggles
from vibemem.team.nearness import label_of
from vibemem.team.outgoing import Outgoing
from vibemem.team.records import Record, records, session_row
from vibemem.team.sql import archive, sending
from vibemem.team.sql.server import Server

_BATCH_BYTES = 1 << 20
_BATCH_PASSAGES = 2000
_BATCH_VECTORS = 500


def upload(db: Database, settings: Settings, server: Server, session: Outgoing, machine: str, state: str) -> int:
    """Returns how many messages were sent."""
    row = session.share.key, session.subject, machine, state, session.copied_from, *session_row(db, session.key)
    key = sending.put_session(server, row)
    there, count = sending.digests(server, key), 0
    news = (it for it in records(db, session.key, session.share, session.copied) if there.get(it.place) != it.digest)
    for batch in _batches(news):
        sending.remove_messages(server, key, [each.place for each in batch if each.place in there])
        _add(server, key, batch)
        count += len(batch)
    sending.remove_messages(server, key, [index for index in there if index >= session.messages])
    repeated = copied_calls(db, session.key) if session.copied else set()
    sending.set_struggles(server, key, list(struggles(db, settings, session.key, session.share, repeated)))
    if server.pgvector and (model := vectors.model_in_use(db)):
        _add_vectors(db, server, session, key, model)
    return count


def _batches(news: Iterable[Record]) -> Iterator[list[Record]]:
    batch, size = [], 0
    for record in news:
        batch.append(record)
        if (size := size + record.size) >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _add(server: Server, key: int, batch: list[Record]) -> None:
    rows = [(key, each.place, each.address, each.digest, *each.turn) for each in batch]
    sending.add_messages(server, rows, sum(each.size for each in batch))
    passages = [
        (each.time, key, each.place, start, each.address, tsvector)
        for each in batch
        if each.text is not None
        for start, tsvector in words.passages(each.tool, each.text)
    ]
    for start in range(0, len(passages), _BATCH_PASSAGES):
        sending.add_passages(server, passages[start : start + _BATCH_PASSAGES])


def _add_vectors(db: Database, server: Server, session: Outgoing, key: int, model: str) -> None:
    there = sending.keep_vectors_of(server, key, label := label_of(model))
    new = [
        (index, str(array("b", packed).tolist()))
        for index, address, packed in archive.vectors(db, session.key, model)
        if index not in there and not any(first <= address <= last for first, last in session.copied)
    ]
    for start in range(0, len(new), _BATCH_VECTORS):
        sending.add_vectors(server, key, label, new[start : start + _BATCH_VECTORS])
