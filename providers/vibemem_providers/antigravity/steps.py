"""The steps of a conversation. They are written out of order, and a result is known only by following its call."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from vibemem_providers.calls import Edit, Outcome, WholeFile
from vibemem_providers.decode import loads
from vibemem_providers.files import path_stamp
from vibemem_providers.jsonl import read_all
from vibemem_providers.messages import MessageMaker
from vibemem_providers.model import Event, Json, Message, Problem, SessionInfo, Source
from vibemem_providers.records import guarded, type_name
from vibemem_providers.tools import Ending, ending_in, replacing, writing
from vibemem_providers.turns import tagged
from vibemem_providers.values import as_count, as_object, as_objects, as_text, as_time

_INJECTED = ("CONVERSATION_HISTORY", "EPHEMERAL_MESSAGE", "ERROR_MESSAGE", "SYSTEM_MESSAGE", "CHECKPOINT")
_STATUSES: dict[Any, Outcome] = {"DONE": "ok", "ERROR": "failed"}
_SIGNS: dict[Outcome, str] = {
    "failed": r"The command failed with exit code: (-?\d{1,10})|Encountered error in step execution",
    "ok": "The command completed successfully",
}
_TIMES = re.compile(r"(?:(?:Created|Completed) At: \S+\n)*")
_INDENTED_LABEL = re.compile(r"(?m)^\t+(The command .*|(?:Output|Stdout|Stderr):\n)\t{0,4}")
_MODEL = re.compile(r"`Model Selection` from .{1,80}? to (.{1,80}?)(?: \(\w+\))?\.(?: |\n)")
_REPORT = re.compile(r"(?s)\s*\[Message\] timestamp=\S+ sender=(?!system )\S+ priority=\S+ content=(.*)")
_SAME_PROMPT_MS = 60_000


def read_steps(source: Source) -> Iterator[Event]:
    steps, problems = read_all(source.paths[-1])
    yield from problems
    latest = {(as_time(step.get("created_at")) or 0, as_count(step.get("step_index"))): step for step in steps}
    reader = _Reader(source)
    events = [event for place in sorted(latest) for event in guarded(reader.step(latest[place]), source.paths[-1])]
    messages = [event for event in events if isinstance(event, Message)]
    yield SessionInfo(source.key, cwd=_workspace(source, reader.parent, messages), parent=reader.parent)
    yield from events


class _Reader:
    def __init__(self, source: Source) -> None:
        self.parent: str | None = as_object(source.hints).get("parent")
        self._path, self._chat = source.paths[-1], MessageMaker(source.key, bool(self.parent))
        self._open: list[Message] = []

    def step(self, step: Json) -> Iterator[Event]:
        self._chat.time = as_time(step.get("created_at"))
        for event in self._events(step, f"{step['step_index']}.{(self._chat.time or 0) // 1000:x}"):
            if isinstance(event, Message):
                event.preview = bool(step.get("truncated_fields")) or step.get("status") == "RUNNING"
            yield event

    def _events(self, step: Json, id: str) -> Iterator[Event]:
        chat, kind, text = self._chat, step.get("type"), as_text(step.get("content"))
        if kind == "USER_INPUT":
            if model := _MODEL.search(tagged(text.rpartition("</USER_REQUEST>")[2], "USER_SETTINGS_CHANGE")):
                yield SessionInfo(chat.session, model=model[1].lower().replace(" ", "-"))
            yield from chat.say("user", tagged(text, "USER_REQUEST") if "<USER_REQUEST>" in text else text, id=id)
        elif kind == "PLANNER_RESPONSE":
            yield from chat.say("thinking", as_text(step.get("thinking")), id=f"{id}.thinking")
            yield from chat.say("assistant", text, id=id)
            self._open = [self._call(call, f"{id}.{n}") for n, call in enumerate(as_objects(step.get("tool_calls")))]
            yield from self._open
        elif self._open and kind == "ERROR_MESSAGE":
            yield chat.result(self._open.pop(0), text, Ending("failed"))
        elif text.startswith("Created At:") or (
            self._open and step.get("source") == "MODEL" and "tool_calls" not in step
        ):
            call = self._open.pop(0) if self._open else chat.call(kind, None)  # which may be yet to be written
            yield replace(self._result(call, text, step.get("status")), id=id)
        elif kind == "CHECKPOINT" and (objective := re.search(r"(?m)^# USER Objective:\n(.+)", text)):
            yield SessionInfo(chat.session, title=objective[1])
        elif kind == "SYSTEM_MESSAGE" and (report := _REPORT.match(tagged(text.partition("\n")[2], kind))):
            yield from chat.say("tool_result", report[1], id=id)
        elif kind not in _INJECTED:
            yield Problem("unknown", self._path, type_name(kind))

    def _call(self, given: Json, id: str) -> Message:
        arguments = as_object(given.get("args"))
        if "transcript_full" not in os.path.basename(self._path):
            arguments = {name: _decoded(value) for name, value in arguments.items()}
        call = self._chat.call(given.get("name"), arguments, id)
        path = as_text(arguments.get("TargetFile") or arguments.get("AbsolutePath"))
        match call.tool:
            case "run_command":
                call.command, call.folder = (as_text(arguments.get(name)) or None for name in ("CommandLine", "Cwd"))
            case "view_file" if path:
                call.reads = (path,)
            case "write_to_file" if path:
                call.edits = (writing(path, arguments.get("CodeContent")),)
            case "replace_file_content" | "multi_replace_file_content" if path:
                call.edits = tuple(
                    replacing(path, it.get("TargetContent"), it.get("ReplacementContent"), it.get("AllowMultiple"))
                    for it in as_objects(arguments.get("ReplacementChunks")) or [arguments]
                )
        if any(re.search(r"\n<truncated \d+ \w+>\n", edit.content or f"{edit.old}{edit.new}") for edit in call.edits):
            call.edits = (Edit(path),)
        return call

    def _result(self, call: Message, text: str, status: Any) -> Message:
        text = _TIMES.sub("", text, count=1).lstrip("\n")
        if text.startswith("\t"):
            text = _INDENTED_LABEL.sub(r"\1", text)
        by_status = _STATUSES.get(status, "unknown")
        ending = ending_in(text, _SIGNS) or Ending("unknown" if call.command and by_status == "ok" else by_status)
        result = self._chat.result(call, text, ending)
        result.whole_file = _whole_file(text) if call.reads else None
        return result


def _decoded(value: Any) -> Any:
    """The shorter log has each argument as JSON text, which may be cut."""
    with suppress(ValueError, TypeError):
        return loads(value)
    return value


def _whole_file(text: str) -> WholeFile | None:
    """Only if the numbered lines add up to the size that it states."""
    lines = text.split("\n")
    shown = [(at, match[1]) for at, line in enumerate(lines) if (match := re.fullmatch(r"(?s)\d+: (.*)", line))]
    content = "\n".join(line for _, line in shown)
    if not shown or f"\nTotal Bytes: {len(content.encode(errors='replace'))}\n" not in text[:2000]:
        return None
    ends_line = content.endswith("\n")
    return WholeFile("", shown[0][0], len(lines) - 1 - shown[-1][0] + ends_line, ": ", ends_line)


def _workspace(source: Source, parent: str | None, messages: list[Message]) -> str | None:
    """The prompt history names it, though by the conversation's id only from the second prompt on."""
    history = os.path.join(source.root, "history.jsonl")
    lines = _history(history, path_stamp(history))
    own = [line for line in lines if line.get("conversationId") in (source.key, parent or source.key)]
    for prompt in [message for message in messages if message.kind == "user"][:1]:
        same = (line for line in lines if as_text(line.get("display")).strip() == prompt.text)
        own += [it for it in same if abs((as_time(it.get("timestamp")) or 0) - (prompt.time or 0)) < _SAME_PROMPT_MS]
    folders = (*(as_text(line.get("workspace")) for line in own), *(message.folder for message in messages))
    return next((folder for folder in folders if folder and not re.search(r"\.gemini[\\/]antigravity", folder)), None)


@lru_cache(maxsize=2)
def _history(path: str, stamp: str) -> list[Json]:
    """`stamp` only keeps the cache honest."""
    with suppress(OSError):
        return read_all(path)[0]
    return []
