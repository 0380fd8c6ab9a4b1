"""The messages inside one of Gemini CLI's records. Each starts from a `blank` that has the session, id and time."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from vibemem_providers.gemini.project import Project
from vibemem_providers.model import Json, Message
from vibemem_providers.turns import describe_plan, without
from vibemem_providers.values import as_object, as_objects, as_text, as_time, describe_call, read_side_file

_SHELL = "run_shell_command"
_INJECTED = (
    "<session_context>",
    "This is the Gemini CLI. We are setting up",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "System: Please continue.",
    "System: Potential loop detected",
)
_HOOK_OUTPUT = r"<(hook_context)>"
_ATTACHMENTS = "--- Content from referenced files ---"
_TYPED_COMMAND = re.compile(
    r"I ran the following shell command:\n```sh\n"
    r"(?>(.*?)\n```\s*This produced the following result:\n```\n)(.*?)\n?```",
    re.DOTALL,
)
_ESCAPED_BREAKS = re.compile(r"^(?:\\n)+$", re.MULTILINE)  # some models pad their thoughts with these
_SHORTENED = ("Output too large.", "<tool_output_masked>")
_SIDE_FILE = re.compile(r"(?:For full output see|Full output available at): .{0,1024}[/\\]tool-outputs[/\\](.+)")
_UNTRUSTED_TAG = re.compile(r"^</?untrusted_context>$\n?", re.MULTILINE)
_SHELL_HEAD = re.compile(r"(?:Command: .*?\nDirectory: [^\n]*\n)?(?:Output|Stdout): (?:\(empty\))?", re.DOTALL)
_SHELL_STATUS = re.compile(r"(Stderr|Error|Exit Code|Signal|Background PIDs|Process Group PGID): (.*)")


def text_of(content: Any) -> str:
    return "".join(as_text(part.get("text")) for part in _parts(content) if not part.get("thought"))


def prompt_messages(record: Json, blank: Message) -> list[Message]:
    """What a `user` record holds. Often nothing: the role also carries injected text and copies of tool results."""
    if any("functionResponse" in part for part in _parts(record.get("content"))):
        return []
    text = text_of(record.get("displayContent")) or text_of(record.get("content"))
    text = without(_HOOK_OUTPUT, text).partition(_ATTACHMENTS)[0].strip()
    if not text or text.startswith(_INJECTED):
        return []
    if "<state_snapshot>" in text and text.startswith(("<state_snapshot>", "<scratchpad>", "```xml")):
        summary = text.partition("<state_snapshot>")[2].partition("</state_snapshot>")[0]
        return [replace(blank, kind="summary", text=summary.strip())]
    if typed := _TYPED_COMMAND.fullmatch(text):
        return [
            replace(blank, kind="tool_call", text=typed[1], tool=_SHELL, call=blank.id),
            replace(blank, id=f"{blank.id}r", kind="tool_result", text=typed[2], call=blank.id),
        ]
    return [replace(blank, text=text)]


def reply_messages(record: Json, blank: Message, path: str) -> Iterator[Message]:
    """What a `gemini` record holds. In a restored history, thoughts and calls are parts of its content."""
    parts = _parts(record.get("content"))
    thoughts = [_thought(thought) for thought in as_objects(record.get("thoughts"))]
    thoughts = thoughts or [as_text(part.get("text")) for part in parts if part.get("thought")]
    if thoughts:
        yield replace(blank, id=f"{blank.id}t", kind="thinking", text="\n\n".join(thoughts))
    if text := text_of(parts):
        yield replace(blank, kind="assistant", text=text)
    calls = as_objects(record.get("toolCalls")) or as_objects([part.get("functionCall") for part in parts])
    for number, call in enumerate(calls):
        name = f"{blank.id}c{number}"
        yield _request(call, replace(blank, id=name, call=name))
        if call.get("result") or call.get("status") == "error":
            time = as_time(call.get("timestamp")) or blank.time
            yield _result(call, Message(blank.session, f"{name}r", "tool_result", "", time, call=name), path)


def _parts(content: Any) -> list[Json]:
    items = content if isinstance(content, list) else [content]
    return [{"text": item} if isinstance(item, str) else as_object(item) for item in items]


def _thought(thought: Json) -> str:
    description = _ESCAPED_BREAKS.sub("", as_text(thought.get("description"))).strip()
    return "\n".join(filter(None, (as_text(thought.get("subject")), description)))


def _request(call: Json, blank: Message) -> Message:
    tool, arguments = as_text(call.get("name")), as_object(call.get("args"))
    # Older versions name an MCP tool's server only in its label.
    server = re.search(r"\(([^(]+) MCP Server\)$", as_text(call.get("displayName")))
    if "absolute_path" in arguments:  # its name in early versions
        arguments = {"file_path" if key == "absolute_path" else key: value for key, value in arguments.items()}
    plan = describe_plan(arguments.get("todos"), "description") if tool == "write_todos" else ""
    message = replace(blank, kind="tool_call", text=plan or describe_call(arguments), tool=tool)
    if server and server[1] not in tool:
        message.tool = f"mcp_{server[1]}_{tool}"
    elif file := as_text(arguments.get("file_path")):
        if tool == "read_file":
            message.reads = (file,)
        elif tool in ("replace", "write_file") and call.get("status") not in ("error", "cancelled"):
            message.writes = (file,)
    elif tool == "read_many_files" and isinstance(named := arguments.get("paths") or arguments.get("include"), list):
        message.reads = tuple(file for file in named if as_text(file) and "*" not in file)
    return message


def _result(call: Json, message: Message, path: str) -> Message:
    parts = _parts(call.get("result"))
    answers = as_objects([part.get("functionResponse") for part in parts])
    # Some versions give each call the results of all the calls that ran with it.
    own = next((answer for answer in answers if answer.get("id") == call.get("id")), answers[0] if answers else {})
    response = as_object(own.get("response"))
    said = response.get("error") or response.get("output") or text_of(response.get("content"))
    text = "\n".join(filter(None, (as_text(said) or describe_call(said), text_of(parts))))
    message.failed = call.get("status") == "error" or (call.get("status") != "cancelled" and "error" in response)
    shown = as_text(call.get("resultDisplay"))
    if text.startswith(_SHORTENED):
        whole = _side_file(text, path)
        text, message.preview = whole or text, not whole
    text = _UNTRUSTED_TAG.sub("", text).rstrip()
    if call.get("name") == _SHELL:
        text, exited_badly = _shell_output(text)
        message.failed |= exited_badly
    # What the screen showed is whole in some runs where the result is not.
    message.text = shown if (message.preview and len(shown) > len(text)) or not (text or answers) else text
    return message


def _side_file(notice: str, transcript: str) -> str | None:
    """Look beside the transcript rather than at the path given: the folder may have moved, and a tool may lie."""
    named = _SIDE_FILE.search(notice)
    steps = re.split(r"[/\\:]", named[1].strip()) if named else []
    if not steps or ".." in steps:
        return None
    return read_side_file(os.path.join(Project(transcript).folder, "tool-outputs", *steps))


def _shell_output(text: str) -> tuple[str, bool]:
    """A command's output without the form that it is set in, and whether the command failed."""
    head = _SHELL_HEAD.match(text)
    body = text[head.end() :] if head else text
    status: dict[str, str] = {}
    while "\n" in body:
        before, _, last = body.rpartition("\n")
        field = _SHELL_STATUS.fullmatch(last)
        if not field or field[1] in status:
            break
        body, status[field[1]] = before, field[2]
    status.pop("Process Group PGID", None)
    news = {name: value for name, value in reversed(status.items()) if value not in ("0", "(none)", "(empty)")}
    return "\n".join([body, *(f"{name}: {value}" for name, value in news.items())]).strip("\n"), "Exit Code" in news
