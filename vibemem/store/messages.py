"""Reading a session's messages."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from vibemem.base.times import to_datetime
from vibemem.base.transcript import Message
from vibemem.store import details, flags
from vibemem.store.addresses import TOOL_KINDS
from vibemem.store.bodies import unpack
from vibemem.store.database import Database
from vibemem.store.environments import WITH_ENVIRONMENT
from vibemem.store.lists import IN_LIST, as_json
from vibemem.store.pairing import origins, pair

_IN_RANGE = "session = ? AND idx >= ? AND idx < ?"


class _Stored(NamedTuple):
    id: str
    idx: int
    kind: Any
    time: int | None
    body: str | bytes
    tool: str | None
    flags: int
    exit_status: int | None
    details: str | bytes | None
    branch: str | None
    folder: str | None
    model: str | None


def messages(
    db: Database, session: int, start: int, stop: int, center: int | None = None, only: Sequence[int] | None = None
) -> list[Message]:
    """The messages with an index from `start` up to `stop`, or `only` some of those."""
    where, values = (_IN_RANGE, []) if only is None else (f"{_IN_RANGE} AND idx {IN_LIST}", [as_json(only)])
    files: dict[tuple[int, int], list[str]] = {}
    touched = f"SELECT idx, written, path FROM message JOIN touch ON touch.message = key WHERE {where}"
    for index, written, path in db.rows(touched, session, start, stop, *values):
        files.setdefault((index, written), []).append(path)
    pairs = pair(db, session, start, stop)
    endings, calls = {call.idx: results[-1] for call, results in pairs if results}, origins(pairs)

    def message(row: _Stored) -> Message:
        text, ending = unpack(row.body), endings.get(row.idx, row)
        told = (details.unpack(row.details, text) if row.kind != "tool_result" else None) or {}
        arguments, command = told.get("input") if row.kind == "tool_call" else None, told.get("command")
        return Message(
            id=row.id,
            index=row.idx,
            kind=row.kind,
            time=to_datetime(row.time),
            text=text,
            tool=row.tool,
            failed=bool(ending.flags & flags.FAILED),
            rewound=bool(row.flags & (flags.REWOUND | flags.DROPPED)),
            files_read=tuple(files.get((row.idx, False), ())),
            files_written=tuple(files.get((row.idx, True), ())),
            is_center=row.idx == center,
            input=arguments if isinstance(arguments, dict) else None,
            command=command if isinstance(command, str) else None,
            outcome=flags.outcome(ending.flags) if row.kind in TOOL_KINDS else None,
            exit_status=ending.exit_status,
            call=calls.get(row.idx),
            branch=row.branch,
            folder=row.folder,
            model=row.model,
        )

    select = f"SELECT {', '.join(_Stored._fields)} FROM {WITH_ENVIRONMENT} WHERE {where} ORDER BY idx"
    return [message(_Stored(*row)) for row in db.rows(select, session, start, stop, *values)]
