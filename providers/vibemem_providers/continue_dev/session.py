"""A session's history. A reply's item also holds the results of its calls, and no message has an id or a time."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from vibemem_providers.calls import Edit, Outcome, WholeFile
from vibemem_providers.editors import path_of
from vibemem_providers.files import path_stamp
from vibemem_providers.messages import MessageMaker
from vibemem_providers.model import Blank, Event, Json, Message, Problem, Request, SessionInfo, Source
from vibemem_providers.records import type_name
from vibemem_providers.snapshot import Snapshot
from vibemem_providers.tools import Ending, ending_in, images_in, plan_in_checklist, replacing, writing
from vibemem_providers.turns import joined, lineage_of, text_of
from vibemem_providers.values import as_count, as_object, as_objects, as_text, as_time

_TYPED_ANSWER = re.compile(r'(?s)User (?:provided custom answer|answered): "(.*)"')
_UNTITLED = ("Untitled Session", "New Session")
_STATUSES: dict[Any, Outcome] = {"done": "ok", "errored": "failed", "canceled": "cancelled"}
_SIGNS: dict[Outcome, str] = {
    "denied": "Permission denied by user$|Command blocked by security policy$",
    "failed": r"(?:Error executing.*?: Error \(|Command failed with )exit code (\d{1,9})|Command (?:failed|timed)",
    "unknown": "Command is running in the background|Command executed$",
}


def read_session(source: Source) -> Iterator[Event]:
    path = source.paths[-1]
    snapshot = Snapshot.of(path, "history")
    if isinstance(snapshot, Problem):
        yield snapshot
        return
    fields, index = snapshot.fields, os.path.join(os.path.dirname(path), "sessions.json")
    title, reader = as_text(fields.get("title")), _Reader(source.key, path)
    yield SessionInfo(
        source.key,
        title=None if title in _UNTITLED else title or None,
        cwd=path_of(fields.get("workspaceDirectory")),
        started=_creation_times(index, path_stamp(index)).get(source.key),
        updated=as_time(source.modified),
    )
    yield from snapshot.events(reader.item)
    if not reader.has_requests:
        yield _request(source.key, source.key, as_object(fields.get("usage")))
    if reader.is_blank:
        yield Blank()


class _Reader:
    def __init__(self, session: str, path: str) -> None:
        self._chat, self._path = MessageMaker(session), path
        self.has_requests, self.is_blank = False, True
        self._is_traced = False
        self._unanswered: dict[Any, Message] = {}

    def item(self, item: Json) -> Iterator[Event]:
        chat, message = self._chat, item["message"]
        role, text, summary = message.get("role"), text_of(message.get("content")), item.get("conversationSummary")
        self.is_blank &= role == "system"
        if model := as_text(as_object(message.get("usage")).get("model")):
            yield SessionInfo(chat.session, model=model)
        if role == "user":
            yield from chat.say("user", text, images_in(message.get("content")))
        elif role == "thinking":
            yield from chat.say("thinking", text)
        elif role == "assistant":
            yield from chat.say("thinking", as_text(as_object(item.get("reasoning")).get("text")))
            yield from chat.say("assistant", "" if text == summary else text)
            yield from self._calls(item, message)
        elif role == "tool":  # mostly a repeat
            if call := self._unanswered.pop(message.get("toolCallId"), None):
                yield chat.result(call, text, Ending("unknown"))
        elif role != "system":
            yield Problem("unknown", self._path, type_name(role))
        yield from chat.say("summary", as_text(summary))
        if usage := as_object(message.get("usage")):
            self.has_requests = True
            yield _request(chat.session, chat.id_for(repr(message)), usage)

    def _calls(self, item: Json, message: Json) -> Iterator[Event]:
        states = {
            it.get("toolCallId"): it for it in as_objects(item.get("toolCallStates") or [item.get("toolCallState")])
        }
        for given in as_objects(message.get("toolCalls") or [state.get("toolCall") for state in states.values()]):
            function, state = as_object(given.get("function")), states.get(given.get("id"), {})
            call = self._chat.call(function.get("name"), function.get("arguments"))
            _interpret(call, call.input or {})
            if not self._is_traced:
                self._is_traced = True
                yield SessionInfo(call.session, lineage=lineage_of(given.get("id")))
            yield call
            if state.get("status") in _STATUSES:
                yield (result := self._result(call, state))
                if call.tool == "AskQuestion" and (answer := _TYPED_ANSWER.fullmatch(result.text)):
                    yield from self._chat.say("user", answer[1])
            if not state.get("output"):
                self._unanswered[given.get("id")] = call

    def _result(self, call: Message, state: Json) -> Message:
        outputs, outcome = as_objects(state.get("output")), _STATUSES[state["status"]]
        text = joined(*(as_text(output.get("content")) for output in outputs))
        told = joined(*(as_text(output.get("status")) for output in outputs)) or ("" if outcome == "ok" else text)
        if call.tool == "Bash" and outcome == "ok":  # also a command that failed, unless it wrote to stderr
            outcome = "unknown"
        result = self._chat.result(call, text, ending_in(told, _SIGNS) or Ending(outcome))
        if call.tool == "Read" and re.match(r"Content of .*:\n", text):
            ends_line = text.endswith("\n")
            result.whole_file = WholeFile("", head=1, foot=int(ends_line), final_newline=ends_line)
        elif call.edits and text.startswith("Successfully created file"):
            result.edits = (Edit(call.edits[0].path, created=True),)
        return result


def _interpret(call: Message, arguments: Json) -> None:
    path = as_text(arguments.get("filepath") or arguments.get("file_path"))
    match (call.tool or "").removeprefix("builtin_"):
        case "Bash" | "run_terminal_command":
            call.command = as_text(arguments.get("command")) or None
        case "Read" | "read_file" | "read_file_range" if path:
            call.reads = (path,)
        case "Write" | "create_new_file" if path:
            call.edits = (writing(path, arguments.get("content", arguments.get("contents"))),)
        case "Edit" | "MultiEdit" | "single_find_and_replace" | "multi_edit" | "edit_existing_file" if path:
            call.edits = tuple(
                replacing(path, each.get("old_string"), each.get("new_string"), each.get("replace_all"))
                for each in as_objects(arguments.get("edits")) or [arguments]
            )
        case "Checklist":
            call.plan = plan_in_checklist(arguments.get("checklist"))


def _request(session: str, id: str, usage: Json) -> Request:
    """The names are the API's or in camel case. Anthropic's count of the prompt leaves out the cache."""

    def folded(fields: Any) -> Json:
        return {name.replace("_", "").lower(): value for name, value in as_object(fields).items()}

    counts = folded(usage) | folded(folded(usage).get("prompttokensdetails"))
    prompt, output, read, written = (
        as_count(counts.get(f"{name}tokens")) for name in ("prompt", "completion", "cached", "cachewrite")
    )
    is_apart = "cachereadtokens" in counts or written or read > prompt
    return Request(session, id, None, None, prompt if is_apart else prompt - read, output, read, written)


@lru_cache(maxsize=2)
def _creation_times(index: str, stamp: str) -> dict[str, int | None]:
    """`stamp` only keeps the cache honest."""
    with suppress(OSError):
        if isinstance(listing := Snapshot.of(index, None), Snapshot):
            entries = map(as_object, listing.messages())
            return {as_text(entry.get("sessionId")): as_time(entry.get("dateCreated")) for entry in entries}
    return {}
