"""The records of a log. Their parts and most tools are Gemini CLI's, from which Qwen Code descends."""

import os
import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import takewhile

from vibemem_providers.branches import Branches
from vibemem_providers.calls import Edit, Outcome, WholeFile
from vibemem_providers.decode import load_file
from vibemem_providers.gemini.calls import asked_edit
from vibemem_providers.gemini.parts import parts_of, text_of
from vibemem_providers.gemini.shell import SHELL, read_ending
from vibemem_providers.integration import RECALLED
from vibemem_providers.model import Event, Json, Kind, Message, Problem, Request, SessionInfo, Source
from vibemem_providers.records import short_id, type_name
from vibemem_providers.tally import TallyingParser, read_tallied, remember
from vibemem_providers.tools import hunks_of, images_in, plan_of, without_known_original
from vibemem_providers.turns import id_in, joined, lineage_of, without
from vibemem_providers.values import as_count, as_object, as_objects, as_text, as_time, describe_call, read_side_file

_TYPED = (None, "mid_turn_user_message", "realtime_message")
_NOT_TYPED = ("notification", "cron", "goal_runtime")
_INJECTED = r"<(system-reminder|qwen:user-prompt-submit-context)>"
_REFERENCED = "\n--- Content from referenced files ---"
_AFTER_A_SUMMARY = "\n\nResume the prior task using the summary above."
_SIDE_FILE = re.compile(r"Tool output was too large.*\n.*saved to: .*[/\\](\w+)[/\\](\w[\w.-]*)\n")
_REFUSED = re.compile(r"\[Operation Cancelled\] Reason: User (?:denied|did not allow)|.{0,200}permission was declined")


def read_log(source: Source, checkpoint: Json | None) -> Iterator[Event]:
    return read_tallied(source.paths, checkpoint, lambda state: _Parser(source, state))


class _Parser(TallyingParser):
    def __init__(self, source: Source, state: Json | None) -> None:
        self._source, self._session = source, source.key
        self._parent = source.key.rpartition("/")[0]
        self._state = state or {"has_begun": False, "left": {}, "written": {}}
        self._branches = Branches(self._state.get("branches"))
        self._setting: SessionInfo | None = None

    def state(self) -> Json:
        return deepcopy(self._state | {"branches": self._branches.state})

    def parse(self, record: Json, path: str, line: int) -> Iterator[Event]:
        if record.get("subtype") == "rewind":
            yield from self._branches.taken_back(self._session, record.get("parentUuid"))
        blank = Message(
            self._session, id_in(record.get("uuid")) or str(line), "user", "", as_time(record.get("timestamp"))
        )
        yield from self._branches.follow(
            record.get("uuid"), record.get("parentUuid"), self._record(record, blank, path)
        )

    def _record(self, record: Json, blank: Message, path: str) -> Iterator[Event]:
        kind, parts = record.get("type"), parts_of(as_object(record.get("message")).get("parts"))
        if kind == "system":
            yield from _aside(record.get("subtype"), as_object(record.get("systemPayload")), blank)
            return
        yield from self._news(record, path)
        if kind == "user":
            yield from self._prompt(record, parts, blank, path)
        elif kind == "assistant":
            for number, part in enumerate(parts):
                yield self._said(part, replace(blank, id=f"{blank.id}.{number}"))
            if usage := as_object(record.get("usageMetadata")):
                yield _request(usage, blank)
        elif kind == "tool_result":
            for number, answer in enumerate(as_objects([part.get("functionResponse") for part in parts])):
                result = replace(blank, id=f"{blank.id}.{number}", kind="tool_result")
                result.images = images_in(answer.get("parts")) + (() if number else images_in(parts))
                yield self._result(answer, as_object(record.get("toolCallResult")), result)
        else:
            yield Problem("unknown", path, type_name(kind))

    def _news(self, record: Json, path: str) -> Iterator[SessionInfo]:
        folder = as_text(record.get("cwd")) or None
        if not self._state["has_begun"]:
            self._state["has_begun"] = True
            forked = as_text(as_object(record.get("forkedFrom")).get("sessionId")) or None
            yield SessionInfo(self._session, cwd=folder, copied_from=forked, lineage=lineage_of(record.get("uuid")))
            if self._parent:
                about = load_file(f"{path.removesuffix('.jsonl')}.meta.json")
                model = as_text(as_object(about.get("persistedCliFlags")).get("model")) or None
                yield SessionInfo(self._session, title=as_text(about.get("description")) or None, model=model)
                yield SessionInfo(self._session, parent=self._parent)
        branch, model = as_text(record.get("gitBranch")), as_text(record.get("model")) or None
        if (setting := SessionInfo(self._session, folder=folder, branch=branch, model=model)) != self._setting:
            self._setting = setting
            yield setting

    def _prompt(self, record: Json, parts: list[Json], blank: Message, path: str) -> Iterator[Event]:
        subtype = record.get("subtype")
        if subtype in _NOT_TYPED or record.get("provenance", "real_user") != "real_user":
            return
        if subtype not in _TYPED:
            yield Problem("unknown", path, f"user/{type_name(subtype)}")
            return
        texts = (as_text(part.get("text")) for part in parts)
        # Earlier versions store a hook's text as one more part, with no tag around it.
        own = takewhile(lambda text: text != _REFERENCED and not text.startswith(RECALLED), texts)
        shown = as_text(as_object(record.get("systemPayload")).get("displayText"))
        text = shown or without(_INJECTED, joined(*own)).strip()
        if self._parent:
            yield replace(blank, kind="tool_call", tool="agent", input={"prompt": text})
        else:
            yield replace(blank, text=text, images=images_in(parts))

    def _said(self, part: Json, message: Message) -> Message:
        if not (asked := as_object(part.get("functionCall"))):
            kind: Kind = "thinking" if part.get("thought") else "assistant"
            return replace(message, kind=kind, text=as_text(part.get("text")), images=images_in([part]))
        tool, given = as_text(asked.get("name")), as_object(asked.get("args"))
        if tool == "tool_call":  # how it calls a tool that it had to look up
            tool, given = as_text(given.get("name")) or tool, as_object(given.get("arguments"))
        call = replace(message, kind="tool_call", tool=tool, call=id_in(asked.get("id")) or tool, input=given)
        file = as_text(given.get("file_path") or given.get("absolute_path"))
        if tool == SHELL:
            call.command, call.folder = as_text(given.get("command")) or None, as_text(given.get("directory")) or None
        elif tool == "read_file" and file:
            call.reads = (file,)
        elif tool in ("edit", "replace", "write_file") and file:
            call.edits = (edit := asked_edit(file, given),)
            remember(self._state["written"], str(call.call), short_id(repr(edit.content)))
        elif tool == "todo_write":
            call.plan = plan_of(given.get("todos"), "content")
        return call

    def _result(self, answer: Json, about: Json, result: Message) -> Message:
        tool, response, shown = answer.get("name"), as_object(answer.get("response")), about.get("resultDisplay")
        said = response.get("error") or response.get("output") or ""
        text = as_text(said) or describe_call(said)
        if saved := _SIDE_FILE.match(text):  # found from the root, since a tool may print any path
            whole = read_side_file(os.path.join(self._source.root, "tmp", *saved.groups()))
            text, result.preview = whole or text, not whole
        result.text, result.call = without(_INJECTED, text), id_in(answer.get("id")) or as_text(tool)
        result.outcome = _outcome(about, response, text)
        written = self._state["written"].pop(result.call, None)
        if tool == SHELL and result.outcome in ("ok", "failed") and "\nExit Code: " in text:
            has_failed, result.outcome = result.outcome == "failed", "ok"  # so that the exit status is read
            read_ending(result, "")
            result.outcome = "failed" if has_failed else result.outcome
        elif result.outcome != "ok":
            pass
        elif tool == SHELL:  # it runs in the background
            result.outcome = "unknown"
        elif tool == "read_file" and shown == "" and result.text == said and not result.images:
            result.whole_file = WholeFile("", final_newline=False)
        elif written:
            result.edits = self._recorded(as_object(shown), written, text)
        return result

    def _recorded(self, shown: Json, written: str, said: str) -> tuple[Edit, ...]:
        """What became of the file, since Qwen Code mends a text that does not quite fit, and a person may too."""
        path, before, after = as_text(shown.get("filePath")), shown.get("originalContent"), shown.get("newContent")
        if not path or not isinstance(after, str) or shown.get("truncatedForSession"):
            return ()
        created = said.startswith(("Successfully created", "Created new file"))
        edit = Edit(path, original=None if created or not isinstance(before, str) else before, created=created)
        edit = without_known_original(edit, after, self._state["left"])
        if written == short_id(repr(after)):
            return (edit,)
        return (Edit(path, diff=hunks_of(shown.get("fileDiff"))) if edit.as_left else replace(edit, content=after),)


def _aside(subtype: object, payload: Json, blank: Message) -> Iterator[Event]:
    """The few system records that are not bookkeeping, of which there are dozens."""
    if subtype == "custom_title":
        title = as_text(payload.get("customTitle")) or None
        is_made = payload.get("titleSource") == "auto"
        yield SessionInfo(blank.session, title=title) if is_made else SessionInfo(blank.session, name=title)
    elif subtype == "chat_compression":
        for first in as_objects(payload.get("compressedHistory"))[:1]:
            summary, is_marked, _ = text_of(first.get("parts")).partition(_AFTER_A_SUMMARY)
            if is_marked or "<state_snapshot>" in summary:  # otherwise it only dropped old results
                yield replace(blank, kind="summary", text=summary)


def _outcome(about: Json, response: Json, text: str) -> Outcome:
    if about.get("status") not in ("error", "cancelled") and "error" not in response:
        return "ok"
    if about.get("errorType") == "execution_denied" or _REFUSED.match(text):
        return "denied"
    return "cancelled" if about.get("status") == "cancelled" or text.startswith("[Operation Cancelled]") else "failed"


def _request(usage: Json, blank: Message) -> Request:
    names = ("prompt", "cachedContent", "candidates", "total")
    prompt, cached, reply, total = (as_count(usage.get(f"{name}TokenCount")) for name in names)
    # Whether the reply's count has the thinking in it depends on the model's API. The total always has.
    output = max(reply, total - prompt)
    return Request(blank.session, f"qwen:{blank.id}", blank.time, None, max(0, prompt - cached), output, cached)
