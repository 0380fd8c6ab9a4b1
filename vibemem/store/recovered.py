"""Prompts that were recovered from an agent's history, and how they give way to a transcript.

Their wording need not be the transcript's, so time decides: a transcript has all that was typed before it ends.
"""

from bisect import bisect_left
from dataclasses import replace

import orjson

from vibemem.base import times
from vibemem.store import flags
from vibemem.store.arranging import CLOCK_SLACK_MS
from vibemem.store.change import Change
from vibemem.store.copies import CopyWriter
from vibemem.store.database import Database
from vibemem.store.facts import PROMPTS_ONLY
from vibemem.store.rows import Row


def beyond_transcripts(db: Database, session: str, rows: list[Row]) -> list[Row]:
    """Those that are later than every transcript of the session, whichever machine read it."""
    ends = db.column(
        """SELECT (SELECT max(time) FROM message WHERE copy = copy.key) FROM copy
           WHERE session = (SELECT key FROM session WHERE id = ?) AND messages AND fidelity IS NOT ?""",
        session,
        PROMPTS_ONLY,
    )
    if not ends:
        return rows
    end = max(end or 0 for end in ends)
    return [row for row in rows if end and (row.time or 0) > end + CLOCK_SLACK_MS]


def hand_over(change: Change, copy: CopyWriter, host: str) -> None:
    """Make a copy that has only prompts ready for the transcript. They stay until `give_way` finds them in it."""
    db = change.db
    db.set_meta(_waiting(copy), orjson.dumps(db.column("SELECT id FROM message WHERE copy = ?", copy.key)))
    copy.set_facts(change, replace(copy.facts(db), fidelity=None, name=None, started=None, updated=None))
    copy.adopt(change, copy.generation(db), host, times.now())
    db.execute("UPDATE copy SET source = NULL WHERE key = ?", (copy.key,))


def give_way(change: Change, copy: CopyWriter, is_whole: bool) -> None:
    """Remove the recovered prompts that the transcript has, as far as it is read.

    If it ends early, as an old backup does, the rest stay as dropped. Should it grow after that, it may have gone
    another way, so one then goes only for a message with its words or its time.
    """
    db = change.db
    if not (saved := db.meta(_waiting(copy))):
        return
    ids = set(orjson.loads(saved))
    stored = db.rows("SELECT id, key, coalesce(time, 0), digest, flags FROM message WHERE copy = ?", copy.key)
    transcript = [row for row in stored if row[0] not in ids]
    moments = sorted(time for _, _, time, _, _ in transcript)
    last_said = {digest: time for _, _, time, digest, _ in sorted(transcript, key=lambda row: row[2])}
    superseded, left = [], {}
    for id, key, time, digest, bits in (row for row in stored if row[0] in ids):
        earliest = time - CLOCK_SLACK_MS
        following = moments[(place := bisect_left(moments, earliest)) : place + 1]
        is_met = following and (not bits & flags.DROPPED or following[0] <= time + CLOCK_SLACK_MS)
        if is_met or last_said.get(digest, earliest - 1) >= earliest:
            superseded.append(key)
        else:
            left[id] = key, bits
    copy.discard(change, superseded, last=[key for key, bits in left.values() if not bits & flags.DROPPED])
    if is_whole:
        copy.flag(change, [key for key, _ in left.values()], flags.DROPPED)
    db.set_meta(_waiting(copy), orjson.dumps(list(left)) if left else None)


def _waiting(copy: CopyWriter) -> str:
    return f"recovered:{copy.key}"
