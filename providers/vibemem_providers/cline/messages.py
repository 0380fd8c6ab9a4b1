"""Messages in the form of Anthropic's API, in which calls, results and what was typed may all be marked-up text."""

import re
from collections.abc import Iterator
from typing import Any

from vibemem_providers.cline import calls, markup
from vibemem_providers.messages import MessageMaker
from vibemem_providers.model import Event, Image, Json, Message, Problem, SessionInfo
from vibemem_providers.records import load_object, type_name
from vibemem_providers.tools import images_in, plan_in_checklist
from vibemem_providers.turns import text_of, without
from vibemem_providers.values import as_object, as_objects, as_text, as_time

_REPLIES = {
    "attempt_completion": "result",
    "plan_mode_respond": "response",
    "act_mode_respond": "response",
    "submit_and_exit": "summary",
}
_SUMMARIES = ("summarize_task", "condense")
_WORDLESS = ("image", "file", "document", "redacted_thinking", "thoughtSignature")
_RESULT = re.compile(r"(?s)\[([a-z][\w-]*)(?: .*?)?\] Result:\s*")
_INJECTED_TAG = r"<(environment_details|explicit_instructions|mode_notice|hook_context)(?: [^<>\n]*)?>"
_INJECTED = ("[SYSTEM]", "[ERROR]", "[TASK RESUMPTION]", "# task_progress", "Warning: this is a legacy conversation")
# A file or a command's output may hold the same tags.
_BRINGS_TYPED = re.compile(
    r"The user (?:denied|(?:has )?provided)|Command is still running|You seem to be having|<(?:answer|user_message)>"
)
_FEEDBACK = re.compile(r'\{"status":"(?:approved|denied|guidance)"')
_FOLDER = re.compile(r"(?m)^# Current (?:Working|Workspace) Directory \(((?:/|\w:).*)\) Files")
_MODEL = re.compile(r"(?m)^<model>(.+)</model>$")


class Reader:
    def __init__(self, chat: MessageMaker, path: str, trusts_plain_text: bool) -> None:
        self.chat, self._path, self._trusts_plain_text = chat, path, trusts_plain_text
        self._may_have_xml = not trusts_plain_text or chat.session.isdigit()  # a task, or a session made from one
        self.folder: str | None = None
        self._open: list[tuple[Any, Message]] = []
        """The calls of the latest reply, with their ids. One that has its result goes to the end."""

    def message(self, message: Json) -> Iterator[Event]:
        chat, role, content = self.chat, message.get("role"), message.get("content")
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else as_objects(content)
        model, metadata = as_object(message.get("modelInfo")), as_object(message.get("metadata"))
        chat.time = as_time(message.get("ts"))
        if name := as_text(model.get("modelId") or model.get("id")):
            yield SessionInfo(chat.session, model=name)
        if message.get("isSummary") or metadata.get("kind") == "compaction_summary":
            yield from chat.say("summary", text_of([block for block in blocks if block.get("type") == "text"][:1]))
        elif message.get("type") == "reasoning":
            yield from chat.say("thinking", as_text(message.get("text")) or text_of(message.get("summary")))
        elif role == "assistant":
            self._open = []
            yield from chat.say("thinking", as_text(message.get("reasoning_content")))
            for block in blocks:
                yield from self._from_model(block)
        elif role != "user":
            yield Problem("unknown", self._path, type_name(role))
        elif not message.get("isTruncationMarker") and metadata.get("displayRole") not in ("system", "status"):
            yield from self._to_model(blocks, is_plain=metadata.get("userRunSpan") != 0)

    def _from_model(self, block: Json) -> Iterator[Event]:
        kind = block.get("type")
        if kind == "text":
            for tag, piece in markup.pieces(as_text(block.get("text")), self._may_have_xml):
                if isinstance(piece, str):
                    yield from self.chat.say("thinking" if tag else "assistant", piece)
                else:
                    yield from self._call(None, tag, piece)
        elif kind in ("thinking", "reasoning"):
            yield from self.chat.say("thinking", as_text(block.get("thinking") or block.get("text")))
        elif kind == "tool_use":
            yield from self._call(block.get("id"), as_text(block.get("name")), block.get("input"))
        elif kind not in _WORDLESS:
            yield Problem("unknown", self._path, type_name(kind))

    def _call(self, id: Any, tool: str, given: Any) -> Iterator[Event]:
        call = self.chat.call(tool, given)
        arguments = call.input or {}
        self._open.append((id, call))
        if tool in _REPLIES:
            yield from self.chat.say("assistant", as_text(arguments.get(_REPLIES[tool])))
        elif tool in _SUMMARIES:
            yield from self.chat.say("summary", as_text(arguments.get("context")))
        else:
            calls.interpret(call, arguments)
            call.plan = plan_in_checklist(arguments.get("task_progress") or arguments.get("todos")) or None
            yield call

    def _to_model(self, blocks: list[Json], is_plain: bool) -> Iterator[Event]:
        images, pending = images_in(blocks), blocks[::-1]
        said: list[Event] = []
        while pending:
            block = pending.pop()
            kind, text = block.get("type"), as_text(block.get("text"))
            if kind == "tool_result":
                said += self._result(self._answered(block.get("tool_use_id"), None), block)
            elif kind == "text" and (header := _RESULT.match(text)):
                if header.end() == len(text) and pending and "text" in pending[-1]:  # it was a block of its own
                    text += "\n" + as_text(pending.pop()["text"])
                said += self._result(self._answered(None, header[1]), {"content": text}, images)
                images = ()
            elif kind == "text" and text.startswith("<environment_details>"):
                yield from self._surroundings(text)
            elif kind == "text" and (typed := self._typed(text, is_plain)):
                said += self.chat.say("user", typed, images)
                images = ()
            elif kind != "text" and kind not in _WORDLESS:
                yield Problem("unknown", self._path, type_name(kind))
        yield from (*said, *self.chat.say("user", "", images))

    def _surroundings(self, details: str) -> Iterator[Event]:
        if not self.folder and (folder := _FOLDER.search(details)):
            self.folder = folder[1]
        if model := _MODEL.search(details):
            yield SessionInfo(self.chat.session, model=model[1])

    def _typed(self, text: str, is_plain: bool) -> str:
        text = without(_INJECTED_TAG, text).strip()
        if self._trusts_plain_text and not text.startswith(_INJECTED) and not markup.TYPED.match(text):
            return text if is_plain else ""
        return "" if text.startswith(("<file_content", "<folder_content", "[read_file")) else markup.typed(text)[0]

    def _answered(self, id: Any, tool: str | None) -> Message:
        for entry in self._open:
            if entry[1].tool == tool if tool else entry[0] == id:
                self._open.remove(entry)
                self._open.append(entry)
                return entry[1]
        return self.chat.call(tool, None)

    def _result(self, call: Message, block: Json, images: tuple[Image, ...] = ()) -> Iterator[Event]:
        content = block.get("content")
        images += images_in(content)
        text, ending = calls.outputs(call, content) or (text_of(content), None)
        text = text[header.end() :] if (header := _RESULT.match(text)) else text
        typed, text = _typed_in_result(call, text, bool(block.get("is_error")))
        if typed and typed.strip() in calls.options(call.input or {}):  # only picked, so in the model's words
            typed, text = "", typed.strip()
        if call.tool not in _REPLIES and call.tool not in _SUMMARIES:
            result = self.chat.result(call, text, ending or calls.ending(call, text, bool(block.get("is_error"))))
            result.images, images = images, ()
            calls.add_files(call, result)
            yield result
        yield from self.chat.say("user", typed, images)


def _typed_in_result(call: Message, text: str, is_error: bool) -> tuple[str, str]:
    """An answer, or what the person said on allowing or refusing the call; and the rest of the result."""
    if _FEEDBACK.match(text):
        first, _, rest = text.partition("\n")
        told = load_object(first) or {}
        return as_text(told.get("feedback")), rest.lstrip("\n") if told.get("status") == "approved" else text
    if not call.reads and _BRINGS_TYPED.match(text):
        return markup.typed(text)
    return (text, "") if call.tool == "ask_question" and not is_error else ("", text)
