"""Matching tool calls with their results."""

from typing import NamedTuple

from vibemem.store import flags
from vibemem.store.database import Database

NEARBY = 64  # messages; nearly every call has ended within so many
LONG_RUNNING = 2000


class ToolMessage(NamedTuple):
    key: int
    idx: int
    kind: str
    call: int | None
    flags: int
    exit_status: int | None


def pair(db: Database, session: int, start: int, stop: int) -> list[tuple[ToolMessage, list[ToolMessage]]]:
    """Each call with an index from `start` up to `stop`, and its results. The last of them says how it ended.

    A command has the results of its polls too, and so has a poll those of the later ones.
    """
    calls: list[tuple[ToolMessage, list[ToolMessage]]] = []
    waiting: dict[int | None, list[list[ToolMessage]]] = {}
    near = stop + NEARBY
    for first, last in ((start, near), (near, near + LONG_RUNNING)):
        for message in _tool_messages(db, session, first, last):
            if message.kind == "tool_result":
                for results in waiting.get(message.call, ()):
                    results.append(message)
                continue
            if not message.flags & flags.POLL:
                waiting.pop(message.call, None)  # some models use one id again and again
            if message.idx < stop:
                calls.append((message, []))
                if message.call is not None:
                    waiting.setdefault(message.call, []).append(calls[-1][1])
        if not any(results and flags.is_running(results[-1].flags) for _, results in calls):
            break
    return calls


def origins(pairs: list[tuple[ToolMessage, list[ToolMessage]]]) -> dict[int, int]:
    """By the index of each poll and each result, that of the call which it goes back to."""
    found: dict[int, int] = {}
    commands: dict[int | None, int] = {}
    for call, results in pairs:
        if call.flags & flags.POLL and call.call in commands:
            found[call.idx] = commands[call.call]
        else:
            commands[call.call] = call.idx
        found |= {result.idx: commands[call.call] for result in results}
    return found


def with_whole_polls(db: Database, session: int, start: int, stop: int) -> range:
    """The range, widened to hold the whole of each call in it that was polled or has several results."""
    select = f"""SELECT min(idx), max(idx) FROM message
                 WHERE session = ?1 AND idx >= ?2 - {LONG_RUNNING} AND idx < ?3 + {LONG_RUNNING}
                   AND call IN (SELECT call FROM message WHERE session = ?1 AND idx >= ?2 AND idx < ?3)
                 GROUP BY call
                 HAVING max(flags & {flags.POLL}) OR sum(kind = 'tool_result') > sum(kind = 'tool_call')"""
    firsts, lasts = zip((start, stop - 1), *db.rows(select, session, start, stop), strict=True)
    return range(min(firsts), max(lasts) + 1)


def _tool_messages(db: Database, session: int, start: int, stop: int) -> list[ToolMessage]:
    select = """SELECT key, idx, kind, call, flags, exit_status FROM message
                WHERE session = ? AND idx >= ? AND idx < ? AND kind IN ('tool_call', 'tool_result') ORDER BY idx"""
    return list(map(ToolMessage._make, db.rows(select, session, start, stop)))
