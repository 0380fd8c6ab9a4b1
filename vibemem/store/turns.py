"""A turn is a prompt and all that the agent did before the next. Each section of a document counts as one."""

from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from vibemem.base.session import DOCUMENT
from vibemem.store.database import Database
from vibemem.store.flags import DROPPED, POLL, REWOUND


class _Step(NamedTuple):
    idx: int
    kind: str
    taken_back: bool


def outline(db: Database, session: int) -> list[int]:
    """The indexes of the prompts, each with how its turn ended. A sub-agent's task counts as a prompt."""
    return sorted({index for turn in _turns(db, session, 0) for index in (turn[0].idx, *_ending(turn))})


def ending(db: Database, session: int, index: int) -> list[int]:
    """How it went on from a message. Prompts that were typed in a row share their answer."""
    return next(filter(None, map(_ending, _turns(db, session, index))), [])


def _ending(turn: list[_Step]) -> list[int]:
    """The last reply, and the last call if that came after it, since the reply was then only a remark."""
    last = {step.kind: step.idx for step in turn if turn[0].taken_back or not step.taken_back}
    reply, call = last.get("assistant", -1), last.get("tool_call", -1)
    return [index for index in (reply, call) if index >= max(reply, 0)]


def _turns(db: Database, session: int, start: int) -> Iterator[list[_Step]]:
    select = f"""SELECT idx, kind, flags & {REWOUND | DROPPED} != 0 FROM message
                 WHERE session = ?1 AND idx >= ?2 AND (idx = ?2 OR NOT flags & {POLL}) ORDER BY idx"""
    in_sections = db.value("SELECT provider FROM session WHERE key = ?", session) == DOCUMENT
    turn: list[_Step] = []
    with closing(db.execute(select, (session, start))) as rows:  # a caller may stop at the first turn
        for step in map(_Step._make, rows):
            if turn and (in_sections or step.kind == "user"):
                yield turn
                turn = []
            turn.append(step)
    if turn:
        yield turn
