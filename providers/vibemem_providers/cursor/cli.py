"""A chat of the CLI: a `store.db` of blobs named by their hashes, some JSON messages and some protobuf lists."""

import os
import re
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import replace

import apsw

from vibemem_providers.calls import Outcome
from vibemem_providers.catalog import has_table
from vibemem_providers.cursor import project
from vibemem_providers.cursor.calls import tool_call
from vibemem_providers.cursor.content import blocks_of, model_name, prompt, reply_text, result_text
from vibemem_providers.cursor.discovery import Chat, Copy
from vibemem_providers.decode import load_file
from vibemem_providers.limits import MAX_VALUES, pass_over
from vibemem_providers.model import Event, Json, Message, Problem, SessionInfo
from vibemem_providers.records import guarded, load_object, short_id, type_name
from vibemem_providers.sqlite import bounded, cell_bytes, decoded, read_only
from vibemem_providers.tools import images_in, outcome_of
from vibemem_providers.values import as_object, as_text, as_time

_MESSAGES, _INLINE_MESSAGE, _ARCHIVES = 1, 4, (11, 13)  # protobuf field numbers
_HASH_BYTES = 32
_DRAFT_BYTES = 1024  # no blob of a chat without messages is larger
_EXIT = re.compile(r"\s*Exit code: (-?\d{1,10})")
_CASES: dict[str, Outcome] = {
    "rejected": "denied",
    "permissionDenied": "denied",
    "error": "failed",
    "failure": "failed",
}


def read_cli_store(chat: Chat, copy: Copy) -> Generator[Event, None, None]:
    beside = load_file(os.path.join(os.path.dirname(copy.path), "meta.json"))
    with read_only(copy.path) as database:
        if not has_table(database, "blobs"):
            tables = database.execute("SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'meta'")
            # With no other table, it was created a moment ago.
            yield from (Problem("unknown", copy.path, f"table {type_name(name)}") for (name,) in tables.fetchall()[:1])
            return
        meta = _meta(database)
        names = _listed(database, as_text(meta.get("latestRootBlobId"))) or _by_age(database)
        title = as_text(beside.get("title")) or as_text(meta.get("name"))
        opening = (_blob(database, name).decode(errors="replace") for name in names[:8])
        yield SessionInfo(
            chat.id,
            title=title if title not in ("", "New Agent") else None,
            cwd=as_text(beside.get("cwd")) or project.of_cli_store(chat, copy.path, "\n".join(opening)),
            model="",
            parent=as_text(as_object(meta.get("subagentInfo")).get("parentAgentId")) or None,
            started=as_time(beside.get("createdAtMs")) or as_time(meta.get("createdAt")),
            updated=as_time(beside.get("updatedAtMs")) or as_time(copy.modified),
        )
        repeats = Counter[str]()
        calls: dict[str, Message] = {}
        for name in names:
            repeats[name] += 1
            if (message := _message(_blob(database, name))) is None:
                yield Problem("damaged", copy.path, f"the message {name[:12]} is missing or is not JSON")
                continue
            blank = Message(chat.id, short_id(f"{name} {repeats[name]}"), "user", "")
            yield from guarded(_events(message, blank, calls, copy.path), copy.path)
        if not names and database.execute("SELECT 1 FROM blobs WHERE octet_length(data) > ?", (_DRAFT_BYTES,)).get:
            yield Problem("unknown", copy.path, "blobs")
        yield SessionInfo(chat.id, model=model_name(meta.get("lastUsedModel")))


def _events(message: Json, blank: Message, calls: dict[str, Message], path: str) -> Iterator[Event]:
    """`calls` maps the model's call ids, which it may reuse, to ours."""
    role, blocks = message.get("role"), blocks_of(message.get("content"))
    if role == "user":
        blank = replace(blank, images=images_in(blocks))
        if typed := prompt("\n".join(as_text(block.get("text")) for block in blocks), blank):
            yield typed
    elif role in ("assistant", "tool"):
        for number, block in enumerate(blocks):
            part, kind = replace(blank, id=f"{blank.id}.{number}"), block.get("type")
            call = as_text(block.get("toolCallId"))
            if model := model_name(_options(block).get("modelName")):
                yield SessionInfo(blank.session, model=model)
            if kind == "tool-call":
                part.call = part.id
                calls[call] = tool_call(as_text(block.get("toolName")), block.get("args", block.get("input")), part)
                yield calls[call]
            elif kind == "tool-result" or (role == "tool" and kind == "text"):
                yield _result(block, as_object(_options(message).get("highLevelToolCallResult")), calls.get(call), part)
            elif kind in ("text", "reasoning"):
                if text := reply_text(as_text(block.get("text"))):
                    yield replace(part, kind="assistant" if kind == "text" else "thinking", text=text)
            elif kind not in ("redacted-reasoning", "image"):
                yield Problem("unknown", path, f"block {type_name(kind)}")
    elif role != "system":
        yield Problem("unknown", path, type_name(role))


def _result(block: Json, verdict: Json, call: Message | None, blank: Message) -> Message:
    said = block.get("result") or block.get("output") or block.get("text")
    result = replace(blank, kind="tool_result", text=result_text(said), call=call.call if call else None)
    result.images = images_in(block.get("experimental_content")) or images_in(said)
    is_shell = call is None or call.command is not None
    result.exit_status = int(exited[1]) if is_shell and (exited := _EXIT.match(result.text)) else None
    if case := next((case for case in as_object(verdict.get("output")) if case in _CASES), None):
        result.outcome = _CASES[case]
    elif block.get("isError") or verdict.get("isError"):
        result.outcome = "failed"
    else:
        result.outcome = outcome_of(result.exit_status) if is_shell else "ok"
    return result


def _options(holder: Json) -> Json:
    return as_object(as_object(holder.get("providerOptions")).get("cursor"))


def _meta(database: apsw.Connection) -> Json:
    if has_table(database, "meta"):
        for (value,) in database.execute(f"SELECT {bounded('value')} FROM meta WHERE key = '0'").fetchall():
            data = cell_bytes(value) or b""
            with suppress(ValueError):
                data = bytes.fromhex(data.decode())
            return load_object(data) or {}
    return {}


def _blob(database: apsw.Connection, name: str) -> bytes:
    query = f"SELECT {bounded('data')} FROM blobs WHERE id = ? LIMIT 1"
    return cell_bytes(database.execute(query, (name,)).get) or b""


def _listed(database: apsw.Connection, root: str) -> list[str]:
    """The messages in order: those that a summary has replaced, then the present ones."""
    fields = _fields(_blob(database, root))
    archives = [
        _blob(database, value.hex()) if len(value) == _HASH_BYTES else value
        for number, value in fields
        if number in _ARCHIVES
    ]
    present = _hashes(fields)
    archived = [name for archive in archives for name in _hashes(_fields(archive))]
    still_listed = set(present)
    return [name for name in archived if name not in still_listed and _message(_blob(database, name))] + present


def _hashes(fields: list[tuple[int, bytes]]) -> list[str]:
    return [value.hex() for number, value in fields if number == _MESSAGES and len(value) == _HASH_BYTES]


def _by_age(database: apsw.Connection) -> list[str]:
    """For want of a list, every message in the order that it was stored."""
    names = [decoded(name) for (name,) in database.execute("SELECT CAST(id AS BLOB) FROM blobs ORDER BY rowid")]
    return [name for name in names if "role" in as_object(load_object(_blob(database, name)))]


def _message(blob: bytes) -> Json | None:
    inline = (load_object(value) for number, value in _fields(blob) if number == _INLINE_MESSAGE)
    return load_object(blob) or next(inline, None)


def _fields(data: bytes) -> list[tuple[int, bytes]]:
    """The length-delimited fields of a protobuf message, as far as it is well formed."""
    fields, position = [], 0
    with suppress(IndexError):
        for _ in range(MAX_VALUES):
            tag, position = _varint(data, position)
            match tag & 7:
                case 0:
                    _, position = _varint(data, position)
                case 1:
                    position += 8
                case 2:
                    size, position = _varint(data, position)
                    fields.append((tag >> 3, data[position : position + size]))
                    position += size
                case 5:
                    position += 4
                case _:
                    break
        else:
            pass_over(Problem("oversize", "", f"a value was cut off after {MAX_VALUES:,} fields"))
    return fields


def _varint(data: bytes, position: int) -> tuple[int, int]:
    value = 0
    for length in range(10):
        byte = data[position + length]
        value |= (byte & 0x7F) << (7 * length)
        if byte < 0x80:
            return value, position + length + 1
    raise IndexError("a varint has at most ten bytes")
