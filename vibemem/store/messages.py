"""Reading a session's messages."""

from vibemem.base.times import to_datetime
from vibemem.base.transcript import Message
from vibemem.store import flags
from vibemem.store.bodies import unpack
from vibemem.store.database import Database
from vibemem.store.sessions import PARALLEL_CALLS


def messages(db: Database, session: int, start: int, stop: int, center: int | None = None) -> list[Message]:
    """The messages with an index from `start` up to `stop`."""
    in_range = "session = ? AND idx >= ? AND idx < ?"
    files: dict[tuple[int, int], list[str]] = {}
    touched = f"SELECT idx, written, path FROM message JOIN touch ON touch.message = key WHERE {in_range}"
    for index, written, path in db.rows(touched, session, start, stop):
        files.setdefault((index, written), []).append(path)
    failed_calls = _failed_calls(db, session, start, stop)
    select = f"SELECT id, idx, kind, time, body, tool, flags FROM message WHERE {in_range} ORDER BY idx"
    return [
        Message(
            id=id,
            index=index,
            kind=kind,
            time=to_datetime(time),
            text=unpack(body),
            tool=tool,
            failed=bool(bits & flags.FAILED) or index in failed_calls,
            rewound=bool(bits & (flags.REWOUND | flags.DROPPED)),
            files_read=tuple(files.get((index, False), ())),
            files_written=tuple(files.get((index, True), ())),
            is_center=index == center,
        )
        for id, index, kind, time, body, tool, bits in db.rows(select, session, start, stop)
    ]


def _failed_calls(db: Database, session: int, start: int, stop: int) -> set[int]:
    select = """SELECT idx, kind, call, flags FROM message
                WHERE session = ? AND idx >= ? AND idx < ? AND call IS NOT NULL ORDER BY idx"""
    asked, failed = {}, set()
    for index, kind, call, bits in db.rows(select, session, start, stop + PARALLEL_CALLS):
        if kind == "tool_call":
            asked[call] = index
        elif bits & flags.FAILED and call in asked:
            failed.add(asked[call])
    return failed
