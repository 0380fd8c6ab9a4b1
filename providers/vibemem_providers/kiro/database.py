"""The earlier CLI's `data.sqlite3`. It also holds credentials, so no table is read but the conversations'."""

import os
from collections.abc import Iterator, Sequence

import apsw

from vibemem_providers.catalog import Catalog, Entries, Entry, has_table
from vibemem_providers.kiro.calls import ACTIONS, call_of, result_of
from vibemem_providers.messages import MessageMaker
from vibemem_providers.model import Blank, Event, Json, Problem, SessionInfo, Source
from vibemem_providers.records import guarded, load_object, type_name
from vibemem_providers.sqlite import decoded, read_only, rows_where
from vibemem_providers.steps import Step
from vibemem_providers.values import as_count, as_object, as_objects, as_text, as_time

_TABLE = "conversations_v2"
_FORMS = ("Prompt", "ToolUseResults", "CancelledToolUses", "Response", "ToolUse")


def conversations_in(roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
    catalog = Catalog(memo)
    for root in roots:
        for id, entry in catalog.chats(path := os.path.join(root, "data.sqlite3"), _scan).items():
            yield Source(id, root, (path,), entry.stamp, entry.size, entry.modified)
    yield from catalog.problems


def _scan(database: apsw.Connection, known: Entries) -> Entries:
    select = f"SELECT CAST(conversation_id AS BLOB), sum(octet_length(value)), max(updated_at) FROM {_TABLE} GROUP BY 1"
    rows = database.execute(select).fetchall() if has_table(database, _TABLE) else []
    return {
        decoded(id): Entry(f"{size}:{as_time(at)}", as_count(size), (as_time(at) or 0) / 1000) for id, size, at in rows
    }


def read_conversation(path: str, session: str) -> Iterator[Event]:
    with read_only(path) as database:
        rows = rows_where(database, _TABLE, ("key", "value", "updated_at"), "conversation_id", session)
    if not rows:  # it was deleted a moment ago, or its id is not text
        return
    row = max(rows, key=lambda row: as_time(row["updated_at"]) or 0)  # it has one for each folder that it ran in
    if (state := load_object(row["value"])) is None:
        yield Problem("damaged", path, "a conversation is not a JSON record")
        return
    model = as_text(as_object(state.get("model_info")).get("model_id")) or None
    yield SessionInfo(session, cwd=row["key"] or None, model=model, updated=as_time(row["updated_at"]))
    names = MessageMaker(session)
    if isinstance(summary := state.get("latest_summary"), list) and summary:
        yield from names.say("summary", as_text(summary[0]))
    for turn in as_objects(state.get("history")):
        yield from guarded(_turn(turn, names, path), path)
    if not state.get("history"):
        yield Blank()


def _turn(turn: Json, names: MessageMaker, path: str) -> Iterator[Event]:
    user, reply = as_object(turn.get("user")), as_object(turn.get("assistant"))
    names.time = as_time(user.get("timestamp")) or names.time
    for form, fields in (as_object(user.get("content")) | reply).items():
        if not isinstance(fields, dict):
            continue
        if form not in _FORMS:
            yield Problem("unknown", path, type_name(form))
            continue
        for each in as_objects(fields.get("tool_use_results")):
            step = Step(names.session, names.id_for(f"result {each.get('tool_use_id')}"), names.time, ACTIONS)
            parts = [part for block in as_objects(each.get("content")) for part in block.values()]
            yield result_of(step, each.get("tool_use_id"), parts, each.get("status"))
        yield from names.say("user", as_text(fields.get("prompt")))
        yield from names.say("assistant", as_text(fields.get("content")))
        for each in as_objects(fields.get("tool_uses")):
            step = Step(names.session, names.id_for(f"call {each.get('id')}"), names.time, ACTIONS)
            yield call_of(step, each.get("name"), each.get("args"), each.get("id"))
