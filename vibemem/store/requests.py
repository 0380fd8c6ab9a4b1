"""Requests to models, with their tokens."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import apsw
from xxhash import xxh3_64_intdigest

from vibemem.store.database import Database
from vibemem.store.environments import Environment, Environments
from vibemem.store.lists import IN_LIST, as_json
from vibemem.store.showing import BEST_FIRST
from vibemem.text.scrub import Scrubber


class RequestRow(NamedTuple):
    id: int
    time: int | None
    input: int
    output: int
    cache_read: int
    cache_write: int
    cache_write_1h: int
    environment: Environment

    def scrubbed(self, scrubber: Scrubber) -> "RequestRow":
        return self._replace(environment=self.environment.scrubbed(scrubber))


_COLUMNS = ", ".join(RequestRow._fields)
_NEWS = ", ".join(f"excluded.{column}" for column in RequestRow._fields)
_PUT = f"""INSERT INTO request (copy, {_COLUMNS}) VALUES (?{", ?" * len(RequestRow._fields)})
           ON CONFLICT DO UPDATE SET ({_COLUMNS}) = ({_NEWS}) WHERE ({_COLUMNS}) IS NOT ({_NEWS})"""
_TOTALS = f"""UPDATE session SET (input_tokens, output_tokens, cached_tokens) = (
                  SELECT sum((input + cache_write) * counted), sum(output * counted), sum(cache_read * counted)
                  FROM request WHERE copy {IN_LIST})
              WHERE key = ?"""


def id_of(native: str) -> int:
    return xxh3_64_intdigest(native.encode(errors="surrogatepass")) - (1 << 63)


def of_copy(db: apsw.Connection, copy: int) -> list[RequestRow]:
    select = f"""SELECT {", ".join(RequestRow._fields[:-1])}, branch, folder, model FROM request
                 LEFT JOIN environment ON (environment.copy, number) = (request.copy, request.environment)
                 WHERE request.copy = ? ORDER BY time, id"""
    rows = db.execute(select, (copy,)).fetchall()
    return [RequestRow._make((*row[:-3], Environment._make(row[-3:]))) for row in rows]


def by_message(db: apsw.Connection, copy: int) -> dict[int, list[RequestRow]]:
    """A request travels with the last message that is not later than it. This gives them by that message's key."""
    messages = db.execute("SELECT key, coalesce(time, 0) FROM message WHERE copy = ? ORDER BY seq, key", (copy,))
    keys, times = list(zip(*messages, strict=True)) or ((), ())
    reached = list(accumulate(times, max))
    found: dict[int, list[RequestRow]] = {}
    for row in of_copy(db, copy) if keys else ():
        found.setdefault(keys[max(0, bisect_right(reached, row.time or 0) - 1)], []).append(row)
    return found


def lacking(theirs: Iterable[RequestRow], db: Database, copy: int) -> list[RequestRow]:
    """Those that the copy does not have."""
    held = set(db.column("SELECT id FROM request WHERE copy = ?", copy))
    return [row for row in theirs if row.id not in held]


def put(db: Database, copy: int, rows: Sequence[RequestRow]) -> bool:
    """They must have been scrubbed. Returns whether anything changed."""
    environments, before = Environments(db, copy), db.total_changes()
    latest = {row.id: row for row in rows}
    db.executemany(_PUT, [(copy, *row[:-1], environments.number(row.environment)) for _, row in sorted(latest.items())])
    return db.total_changes() > before


def keep_only(db: Database, copy: int, ids: Collection[int]) -> bool:
    """Whether there were others."""
    return bool(db.rows(f"DELETE FROM request WHERE copy = ? AND id NOT {IN_LIST} RETURNING 1", copy, as_json(ids)))


def count_once(db: Database, eldest_first: Sequence[int]) -> None:
    """Count each request in the best copy of the eldest session that has it. Then total each session's."""
    seen: set[int] = set()
    for session in eldest_first:
        copies = db.column(f"SELECT key FROM copy WHERE session = ? {BEST_FIRST}", session)
        for copy in copies:
            if len(eldest_first) == len(copies) == 1:  # as nearly always, and it may have thousands
                db.execute("UPDATE request SET counted = TRUE WHERE copy = ? AND NOT counted", (copy,))
                break
            counted = dict(db.rows("SELECT id, counted FROM request WHERE copy = ?", copy))
            wrong = [(copy, id) for id, is_counted in counted.items() if is_counted == (id in seen)]
            db.executemany("UPDATE request SET counted = NOT counted WHERE copy = ? AND id = ?", wrong)
            seen.update(counted)
        db.execute(_TOTALS, (as_json(copies), session))
