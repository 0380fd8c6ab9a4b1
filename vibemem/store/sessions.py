"""Listing sessions, and finding them by id."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from vibemem.base.errors import NotFoundError
from vibemem.base.session import Session
from vibemem.base.times import to_datetime
from vibemem.base.typed import bare_id, is_last, sessions_named, with_index
from vibemem.projects import project_name
from vibemem.store import marks, revivals
from vibemem.store.database import Database
from vibemem.store.facts import PROMPTS_ONLY
from vibemem.store.filters import Selection
from vibemem.store.ids import last, refuse_document, refuse_several
from vibemem.store.lists import IN_LIST, as_json
from vibemem.store.ownership import IS_FOREIGN
from vibemem.store.sources import IS_TRANSCRIPT
from vibemem.store.tombstones import EXCLUDED
from vibemem.text.clean import one_line

_COLUMNS = f"""
    s.key, s.id, s.provider, s.parent, s.title, s.project_path, s.cwd, s.checkout, s.branch, s.model, s.host,
    s.started, s.updated, s.headless, s.messages, s.input_tokens, s.output_tokens, s.cached_tokens,
    NOT EXISTS (SELECT 1 FROM copy JOIN source ON source.key = copy.source
                WHERE copy.session = s.key AND NOT gone AND {IS_TRANSCRIPT}),
    NOT EXISTS (SELECT 1 FROM copy WHERE copy.session = s.key AND messages AND fidelity IS NOT {PROMPTS_ONLY}),
    {revivals.MARK_OF_S}, {IS_FOREIGN}"""


def by_key(db: Database, keys: Iterable[int]) -> dict[int, Session]:
    """Deleted sessions too: the caller has chosen the keys."""
    select = f"SELECT {_COLUMNS} FROM any_entry s WHERE s.key {IN_LIST}"
    rows, marked = db.rows(select, as_json(keys)), defaultdict(list)
    for mark in marks.in_force(db, (row[1] for row in rows)):
        marked[mark.session].append(mark)
    return {row[0]: _session(marked[row[1]], db.members.get(row[0]), *row[1:]) for row in rows}


def in_order(db: Database, keys: Collection[int]) -> list[Session]:
    found = by_key(db, keys)
    return [found[key] for key in keys if key in found]


def newest(db: Database, selection: Selection, limit: int | None = None, offset: int = 0) -> list[Session]:
    return in_order(db, newest_keys(db, selection, limit, offset))


def newest_keys(
    db: Database, selection: Selection, limit: int | None = None, offset: int = 0, among: str = "active_session"
) -> list[int]:
    whole = selection.of_whole_sessions()
    select = f"SELECT s.key FROM {among} s WHERE {whole.where} ORDER BY s.updated DESC, s.id LIMIT ? OFFSET ?"
    return db.column(select, *whole.values, -1 if limit is None else min(limit, 1 << 62), min(offset, 1 << 62))


def starting_with(db: Database, prefix: str, among: str = "active_entry") -> list[tuple[int, str]]:
    """Keys and ids of the sessions that `prefix` names, by the rules of `typed.sessions_named`."""
    prefix = one_line(prefix)[:1000]
    found = db.rows(
        f"""SELECT id, key FROM {among} WHERE key IN (SELECT key FROM session WHERE instr(lower(id), lower(?)))""",
        bare_id(prefix).partition("/")[0],
    )
    keys = dict(found)
    return [(keys[id], id) for id in sessions_named(prefix, keys)]


def resolve(db: Database, prefix: str, *, documents: bool = False) -> int:
    """The key of the one session that `prefix` names. It may be `last`, or name one of the session's messages.

    With `documents` it may name one of those.
    """
    prefix, _ = split_index(db, prefix)
    prefix = last(db) if is_last(prefix) else prefix
    found = starting_with(db, prefix)
    if found:
        refuse_several(prefix, [id for _, id in found])
        if not documents:
            refuse_document(found[0][1])
        return found[0][0]
    if hidden := [key for key, _ in starting_with(db, prefix, "any_session")]:
        if not db.value(f"SELECT 1 FROM session WHERE key {IN_LIST} AND hidden != ?", as_json(hidden), EXCLUDED):
            raise NotFoundError(f"Session {prefix} is covered by `exclude` in the config.")
        raise NotFoundError(f"Session {prefix} is deleted. `vibemem restore {prefix}` brings it back.")
    raise NotFoundError(f"No session starts with {prefix!r}. `vibemem sessions` and `vibemem search` show ids.")


def is_known(db: Database, typed: str) -> bool:
    """Whether it names something here, be that shown or not."""
    prefix, _ = split_index(db, typed)
    return is_last(prefix) or bool(starting_with(db, prefix, "any_entry"))


def split_index(db: Database, typed: str) -> tuple[str, int | None]:
    """The session and the index in `SESSION:INDEX`. A whole id comes first, and then the start of one."""
    if not (parts := with_index(one_line(typed))) or db.value(
        "SELECT 1 FROM session WHERE provider = lower(?)", parts[0]
    ):
        return typed, None
    whole = "SELECT 1 FROM session WHERE ?1 IN (id, substr(id, length(provider) + 2))"
    is_id = db.value(whole, bare_id(one_line(typed))) or (
        not db.value(whole, parts[0]) and starting_with(db, typed, "session")
    )
    return (typed, None) if is_id else parts


def active_key(db: Database, id: str) -> int | None:
    key: int | None = db.value("SELECT key FROM active_session WHERE id = ?", id)
    return key


def is_stored(db: Database, id: str) -> bool:
    """With its text, be it shown or kept aside."""
    return bool(db.value("SELECT 1 FROM any_session WHERE id = ?", id))


def short_id(db: Database, id: str) -> str:
    """A short prefix that names only this session."""
    provider, _, native = id.partition(":")
    rivals = "SELECT id FROM session WHERE id >= ?1 AND id < ?1 || char(1114111) AND id GLOB ?2 AND id != ?3"
    for length in range(8, len(native), 5):
        first, *rest = (part[:length] for part in native.split("/"))
        short = "/".join([f"{provider}:{first}", *rest])
        if all(rival.startswith(f"{id}/") for rival in db.column(rivals, f"{provider}:{first}", _glob(short), id)):
            return short
    return id


def _glob(prefix: str) -> str:
    return re.sub(r"[*?\[]", r"[\g<0>]", prefix).replace("/", "*/", 2) + "*"


def children(db: Database, id: str) -> list[Session]:
    return in_order(db, db.column("SELECT key FROM active_session WHERE parent = ? ORDER BY started, id", id))


def _session(marked: list[marks.Mark], member: str | None, *row: Any) -> Session:
    id, provider, parent, title, path, cwd, checkout, branch, model, host, started, updated, headless, count, *rest = (
        row
    )
    *tokens, gone, prompts_only, lineage, foreign = rest
    input_tokens, output_tokens, cached_tokens = (number or 0 for number in tokens)
    return Session(
        session=id,
        provider=provider,
        parent=parent,
        title=title,
        project=project_name(path),
        project_path=path,
        cwd=cwd,
        checkout=checkout,
        branch=branch,
        model=model,
        host=host or "unknown",
        started=to_datetime(started),
        updated=to_datetime(updated),
        headless=bool(headless),
        message_count=count,
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cached_tokens=cached_tokens,
        source_gone=bool(gone),
        prompts_only=bool(prompts_only),
        starred=any(mark.kind == marks.STAR for mark in marked),
        tags=tuple(mark.value for mark in marked if mark.kind == marks.TAG),
        revived_from=link.original if (link := revivals.link_in(lineage)) else None,
        foreign=bool(foreign),
        member=member,
    )
