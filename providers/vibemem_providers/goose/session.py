"""A session's messages, which have the same blocks in the database and in a log."""

import re
from collections.abc import Iterator
from typing import Any

from vibemem_providers.calls import Edit, Outcome
from vibemem_providers.decode import loads
from vibemem_providers.goose.database import Row, lasting_id, rows_of
from vibemem_providers.jsonl import read_all, read_each
from vibemem_providers.messages import MessageMaker
from vibemem_providers.model import Blank, Event, Json, Kind, Message, Problem, Request, SessionInfo, Source, Usage
from vibemem_providers.records import guarded, load_object, type_name
from vibemem_providers.tools import Ending, ending_in, ending_of, images_in, plan_in_checklist, replacing, writing
from vibemem_providers.turns import joined, without
from vibemem_providers.values import as_object, as_objects, as_text, as_time

_QUIET_BLOCKS = (
    *("image", "document", "redactedThinking", "toolConfirmationRequest", "actionRequired", "systemNotification"),
    *("error", "contextLengthExceeded", "summarizationRequested", "conversationCompacted"),
)
_INJECTED = r"<(turn-context|info-msg)>"
_AFTER_A_SUMMARY = ("Your context was compacted", "The previous message contains a summary")
_ERRORS: dict[Outcome, str] = {
    "denied": r"The user has declined to run this tool",
    "failed": r"(?s).*Command exited with code (-?\d{1,9})\s*$",
}


def read_session(source: Source) -> Iterator[Event]:
    yield Blank()  # it may hold nothing but context
    yield from _read_rows(source, source.hints["session"]) if source.hints else _read_log(source.key, source.paths[-1])


def _read_log(name: str, path: str) -> Iterator[Event]:
    first_said = next((record.get("created") for record in read_all(path)[0] if "role" in record), None)
    session = _Session(lasting_id(name, "", first_said), path)
    return read_each(path, lambda record: session.message(record) if "role" in record else session.about(record))


def _read_rows(source: Source, name: str) -> Iterator[Event]:
    described, messages, requests = rows_of(path := source.paths[-1], name)
    session = _Session(described["id"], path)
    # The totals serve only where no request is on record.
    yield from session.about({name: value for name, value in described.items() if not requests or "tokens" not in name})
    for row in messages:
        yield from guarded(session.row(row), path)
    for row in requests:
        id, time = f"goose:{source.key}:{row.get('id')}", as_time(row.get("created_timestamp"))
        yield Request(session.talk.session, id, time, row.get("model") or None, *_tokens(row))


def _tokens(fields: Json, prefix: str = "") -> tuple[int, int, int, int]:
    """Its count of the input has the cache in it."""
    written = (str(fields.get(f"{prefix}{name}_tokens")) for name in ("input", "output", "cache_read", "cache_write"))
    sent, output, read, cached = (int(count) if re.fullmatch("[0-9]{1,12}", count) else 0 for count in written)
    return max(0, sent - read - cached), output, read, cached


class _Session:
    def __init__(self, session: str, path: str) -> None:
        self.talk, self._path = MessageMaker(session), path
        self._calls: dict[str, Message] = {}
        self._is_delegated = False
        self._hidden = self._prompt = self._repeat = ""

    def about(self, fields: Json) -> Iterator[Event]:
        title = as_text(fields.get("name") or fields.get("description")) or None
        info = SessionInfo(self.talk.session, cwd=as_text(fields.get("working_dir")) or None)
        if fields.get("user_set_name") == "1":
            info.name = title
        elif title not in ("CLI Session", "New Chat"):
            info.title = title
        self._is_delegated = fields.get("session_type") == "sub_agent"
        info.parent = (self._is_delegated and as_text(fields.get("parent_session_id"))) or None
        info.headless = fields.get("session_type") == "scheduled" or None
        sent, output, read, written = _tokens(fields, "accumulated_")
        info.usage = Usage(sent + written, output, read) if sent or output else None
        yield info

    def row(self, row: Row) -> Iterator[Event]:
        record = {"content": loads(row["content_json"]), "metadata": load_object(row.get("metadata_json"))}
        yield from self.message(record | {"role": row["role"], "created": row["created_timestamp"]})

    def message(self, record: Json) -> Iterator[Event]:
        role, blocks, about = record["role"], as_objects(record["content"]), as_object(record.get("metadata"))
        self.talk.time = as_time(record.get("created"))
        if role not in ("user", "assistant"):
            yield Problem("unknown", self._path, f"role {type_name(role)}")
            return
        text = without(_INJECTED, joined(*(as_text(each.get("text")) for each in blocks if each.get("type") == "text")))
        if about.get("userVisible") is False:
            yield from self._unseen(role, text.strip())
            return
        if model := as_text(as_object(about.get("inference")).get("requestedModel")):
            yield SessionInfo(self.talk.session, model=model)
        if role == "user":
            yield from self._typed(text.strip(), blocks)
        for block in blocks:
            yield from self._block(role, block)

    def _unseen(self, role: str, text: str) -> Iterator[Event]:
        """A compaction hides the prompt that set it off, adds a summary and an order, and says the prompt again."""
        if role == "assistant" and text.startswith(_AFTER_A_SUMMARY):
            yield from self.talk.say("summary", self._hidden)
            self._repeat = self._prompt
        self._hidden = text

    def _typed(self, text: str, blocks: list[Json]) -> Iterator[Event]:
        if text and text == self._repeat:
            self._repeat = ""
        elif text and self._is_delegated:
            yield self.talk.call("delegate", {"prompt": text})
        else:
            self._prompt = text or self._prompt
            yield from self.talk.say("user", text, images_in(blocks))

    def _block(self, role: str, block: Json) -> Iterator[Event]:
        kind = block.get("type")
        if kind in ("text", "thinking", "reasoning"):
            if role == "assistant":
                self._repeat = ""
                said: Kind = "assistant" if kind == "text" else "thinking"
                yield from self.talk.say(said, as_text(block.get("thinking") or block.get("text")))
        elif kind in ("toolRequest", "frontendToolRequest"):
            asked = as_object(as_object(block.get("toolCall")).get("value"))
            call = self._calls[str(block.get("id"))] = self.talk.call(asked.get("name"), asked.get("arguments"))
            yield _described(call)
        elif kind == "toolResponse":
            call = self._calls.get(str(block.get("id"))) or self.talk.call("", block.get("id"))
            yield self._result(call, as_object(block.get("toolResult")))
        elif kind not in _QUIET_BLOCKS:
            yield Problem("unknown", self._path, type_name(kind))

    def _result(self, call: Message, answer: Json) -> Message:
        value = answer.get("value")
        content = as_objects(as_object(value).get("content", value))
        text = joined(*map(_text_for_model, content)) or as_text(answer.get("error"))
        status = as_object(as_object(value).get("structuredContent")).get("exit_code")
        if call.command and isinstance(status, int):
            ending = ending_of(status)
        elif answer.get("status") == "error" or as_object(value).get("isError"):
            ending = ending_in(text, _ERRORS) or Ending("failed")
        else:  # early versions kept no exit status, and called any command a success
            ending = ending_in(text, {"denied": _ERRORS["denied"]}) or Ending("unknown" if call.command else "ok")
        result = self.talk.result(call, text, ending)
        result.images = images_in(content)
        return result


def _text_for_model(block: Json) -> str:
    """A tool may say the same twice, for the model and for the screen."""
    audience: Any = as_object(block.get("annotations")).get("audience")
    return "" if audience == ["user"] else as_text(block.get("text") or as_object(block.get("resource")).get("text"))


def _described(call: Message) -> Message:
    tool, given = as_text(call.tool).removeprefix("developer__"), as_object(call.input)
    action, path = given.get("command") if tool == "text_editor" else tool, as_text(given.get("path"))
    if tool == "shell":
        call.command = as_text(given.get("command")) or None
    elif tool.endswith("todo_write"):
        call.plan = plan_in_checklist(given.get("content"))
    elif path and action in ("read", "view"):
        call.reads = (path,)
    elif path and tool == "write":
        call.edits = (writing(path, given.get("content")),)
    elif path and action == "write":  # this older tool ends every file with a line break
        text = given.get("file_text")
        call.edits = (writing(path, text.removesuffix("\n") + "\n" if isinstance(text, str) else None),)
    elif path and action in ("edit", "str_replace"):
        old, new = given.get("before", given.get("old_str")), given.get("after", given.get("new_str"))
        call.edits = (replacing(path, old, new),)
    elif path and tool == "text_editor":
        call.edits = (Edit(path),)
    return call
