"""Adding up sessions and what they touched, and finding the notes that link or cite."""

from collections.abc import Collection
from typing import Any, Literal

from vibemem.history.sql import FIRST_HAND, FOLDER, TAKEN_BACK, TOUCHES
from vibemem.notes.sql.expressions import LIVING
from vibemem.store.belonging import Condition
from vibemem.store.database import Database
from vibemem.store.filters import Selection
from vibemem.store.lists import IN_LIST, as_json

# The columns that name a group, and those that tell two groups apart.
_GROUPS = {
    "provider": ("provider", "provider"),
    "host": ("coalesce(host, 'unknown')", "host_id"),
    "model": ("coalesce(model, 'unknown')", "model"),
    "day": ("date(updated / 1000, 'unixepoch', 'localtime')", "1"),
}
# No time zone's midnight and no change of price falls within a quarter of an hour.
_QUARTER_MS = 900_000
_SIZE = "input + cache_read + cache_write"
_COPIES = "SELECT key FROM copy WHERE session IN (SELECT key FROM active_session s WHERE {})"
_WITHOUT_REQUESTS = "s.key IN (SELECT key FROM session WHERE input_tokens IS NULL)"
_HAS_TOKENS = "(s.input_tokens OR s.output_tokens OR s.cached_tokens)"


def totals(db: Database, selection: Selection) -> list[int]:
    """Sessions, messages, and input, output and cached tokens."""
    select = f"""SELECT count(*), total(messages), total(input_tokens), total(output_tokens), total(cached_tokens)
                 FROM active_session s WHERE {selection.where}"""
    return [int(total) for total in db.rows(select, *selection.values)[0]]


def grouped(db: Database, selection: Selection, by: Literal["provider", "host", "model", "day"]) -> list[Any]:
    """What names each group, and then its sessions and messages. This machine's come first, and then the eldest."""
    names, keys = _GROUPS[by]
    select = f"""SELECT {names}, count(*), sum(messages) FROM active_session s WHERE {selection.where}
                 GROUP BY {keys} ORDER BY max(host_id IS ?) DESC, min(started)"""
    return db.rows(select, *selection.values, db.meta("host"))


def workplaces(db: Database, selection: Selection) -> list[Any]:
    """Each session's key, project path, remote and host. This machine's come first, and then the eldest."""
    select = f"""SELECT key, coalesce(project_path, 'unknown'), remote, host_id FROM active_session s
                 WHERE {selection.where} ORDER BY host_id IS ? DESC, started"""
    return db.rows(select, *selection.values, db.meta("host"))


def message_counts(db: Database) -> dict[int, int]:
    return dict(db.rows("SELECT key, messages FROM session"))


def names(db: Database) -> dict[int, tuple[str, str]]:
    """Each session's id and title."""
    return {key: (id, title) for key, id, title in db.rows("SELECT key, id, title FROM active_session")}


def parents(db: Database) -> dict[int, int]:
    return dict(db.rows("SELECT s.key, p.key FROM active_session s JOIN active_session p ON p.id = s.parent"))


def models(db: Database, selection: Selection) -> list[str]:
    select = f"""SELECT DISTINCT model FROM environment
                 WHERE model NOT NULL AND copy IN ({_COPIES.format(selection.where)})"""
    return db.column(select, *selection.values)


def requests(db: Database, sessions: Selection, each: Selection, thresholds: Collection[int]) -> list[Any]:
    """Rows for `Spent`, of the requests in `sessions` that have the time, branch and model that `each` asks for."""
    tier = "".join(f", {_SIZE} > {threshold:d}" for threshold in thresholds)
    wanted = Selection()
    for column, values in (("e.branch", each.branches), ("e.model", each.models)):
        if values is not None:
            wanted.require(f"{column} {IN_LIST}", as_json(values))
    select = f"""
        SELECT s.key, e.branch, e.model, time, s.started, s.updated, size, input, output, read, written, for_an_hour
        FROM (
            SELECT copy, environment, min(time) AS time, max({_SIZE}) AS size, sum(input) AS input,
                   sum(output) AS output, sum(cache_read) AS read, sum(cache_write) AS written,
                   sum(min(cache_write_1h, cache_write)) AS for_an_hour
            FROM request WHERE counted AND copy IN ({_COPIES.format(sessions.where)})
            AND (time IS NULL OR time BETWEEN ? AND ?) GROUP BY copy, request.time / {_QUARTER_MS}, environment{tier}
        ) r CROSS JOIN copy ON copy.key = r.copy CROSS JOIN active_session s ON s.key = copy.session
        LEFT JOIN environment e ON (e.copy, e.number) = (r.copy, r.environment)
        WHERE (size OR output) AND {wanted.where}"""
    return db.rows(select, *sessions.values, each.since or 0, each.until or 1 << 62, *wanted.values)


def bare_totals(db: Database, selection: Selection) -> list[Any]:
    """Rows for `Spent`, of the sessions that have tokens but no requests."""
    whole = selection.of_whole_sessions()
    select = f"""SELECT key, branch, model, NULL, started, updated, NULL,
                        coalesce(input_tokens, 0), coalesce(output_tokens, 0), coalesce(cached_tokens, 0), 0, 0
                 FROM active_session s WHERE {_WITHOUT_REQUESTS} AND {_HAS_TOKENS} AND {whole.where}"""
    return db.rows(select, *whole.values)


def count_without_tokens(db: Database, selection: Selection) -> int:
    whole = selection.of_whole_sessions()
    select = f"""SELECT count(*) FROM active_session s
                 WHERE {_WITHOUT_REQUESTS} AND {_HAS_TOKENS} IS NOT TRUE AND {whole.where}"""
    return int(db.value(select, *whole.values))


def own_turns(db: Database, session: int) -> list[Any]:
    """Index, time and branch of the prompts and calls that were neither taken back nor copied by a fork."""
    select = f"""SELECT idx, time, (SELECT branch FROM environment WHERE copy = m.copy AND number = m.environment)
                 FROM message m WHERE session = ? AND idx NOT NULL AND kind IN ('user', 'tool_call')
                 AND NOT flags & {TAKEN_BACK} AND {FIRST_HAND}"""
    return db.rows(select, session)


def idle_calls(db: Database, session: int) -> set[int]:
    """Indexes of calls that plainly ran, wrote and planned nothing, as most reads and searches are."""
    select = """SELECT idx FROM message WHERE session = ? AND kind = 'tool_call'
                AND iif(typeof(details) = 'text' AND json_valid(details), json_remove(details, '$.input') = '{}', FALSE)
                AND NOT EXISTS (SELECT 1 FROM touch WHERE message = key AND written)"""
    return set(db.column(select, session))


def touches(db: Database, ours: Condition, name: str) -> list[Any]:
    """By session and path, of the sessions that are `ours` and of others that may have reached into a folder `name`."""
    condition, values = ours
    select = f"""SELECT touch.path, {FOLDER} AS folder, s.cwd, s.checkout, s.project_path, {condition} AS is_ours,
                        m.session, sum(NOT touch.written), sum(touch.written), max(coalesce(m.time, s.updated, 0))
                 FROM {TOUCHES} AND (is_ours OR instr(touch.path, ?) OR instr(s.cwd, ?))
                 GROUP BY m.session, touch.path, folder"""
    return db.rows(select, *values, name, name)


def notes_labelled(db: Database, sort: Literal["link", "file"]) -> list[str]:
    labelled = "SELECT note FROM note_label WHERE sort = ?"
    return db.column(f"SELECT id FROM note WHERE key IN ({labelled}) AND {LIVING} ORDER BY slug, id", sort)
