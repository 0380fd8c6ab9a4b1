"""Turning a `tool` part, which holds a call and its result, into messages."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from vibemem_providers.calls import Outcome
from vibemem_providers.model import Json, Message
from vibemem_providers.opencode import edits
from vibemem_providers.tools import images_in, plan_of
from vibemem_providers.turns import describe_plan, joined, tagged
from vibemem_providers.values import as_object, as_text, as_time, describe_call, read_side_file

_SHELLS = ("bash", "shell")
_SERVER_USED = re.compile(r"""\btools(?:\.|\[["'])([\w-]{1,64})""")
_SIDE_FILE = re.compile(
    r"[Ff]ull output saved to:? .{0,1024}[/\\](tool-output[/\\]tool_\w+|shell[/\\]\w+[/\\]sh_\w+\.out)"
)
_REFUSALS = ("The user rejected permission", "The user has specified a rule which prevents", "The user dismissed")
_INTERRUPTIONS = ("Tool execution aborted", "Tool execution interrupted", "Cancelled")
_FEEDBACK = " with the following feedback: "
_SHELL_NOTICE = re.compile(r"<(?:bash|shell)_metadata>([^<]*)</\w+>\s*\Z")
_REPORT = re.compile(r"(?s)<subagent [^>]*>(.*)</subagent>")
_INSTRUCTIONS = re.compile(r"(?<=\n</content>)\n\n<system-reminder>|(?<=\n</file>)\n\n<system-reminder>")


class Calls:
    """Those of one session. Side files are looked for below each of `roots`."""

    def __init__(self, roots: Sequence[str]) -> None:
        self._roots = roots
        self._left: dict[str, str] = {}
        self._in_background: dict[str, str] = {}

    def messages(self, part: Json, blank: Message, interrupted: bool) -> Iterator[Message]:
        tool, state = as_text(part.get("tool")), as_object(part.get("state"))
        if state.get("status") in ("pending", "streaming") and not as_object(state.get("input")):
            return  # the model is still writing it
        yield (call := _call(tool, state.get("input"), blank))
        if state.get("status") not in ("completed", "error"):
            if interrupted:
                yield replace(blank, id=f"{blank.id}r", kind="tool_result", call=blank.id, outcome="cancelled")
            return
        result, metadata = self._result(tool, state, blank, blank.id), as_object(state.get("metadata"))
        said = ""
        if result.outcome == "denied":
            result.text, _, said = result.text.partition(_FEEDBACK)
        elif result.outcome == "unknown" and (shell := as_text(metadata.get("shellID"))):
            self._in_background[shell] = blank.id
        elif result.outcome == "ok":
            self._complete(call, result, metadata)
            said = _answers(metadata) if tool == "question" else ""
        yield result
        if said:
            yield replace(blank, id=f"{blank.id}u", text=said, time=result.time)

    def late_result(self, part: Json, blank: Message) -> Iterator[Message]:
        state = as_object(part.get("state"))
        if call := self._in_background.pop(as_text(as_object(state.get("metadata")).get("shellID")), None):
            yield self._result("shell", state, blank, call)

    def _result(self, tool: str, state: Json, blank: Message, call: str) -> Message:
        metadata = as_object(state.get("metadata"))
        text = as_text(state.get("output")) or as_text(state.get("error"))
        if metadata.get("interrupted") and not state.get("output"):
            text = joined(text, as_text(metadata.get("output")))
        result = replace(blank, id=f"{blank.id}r", kind="tool_result", text=text, call=call)
        result.time = as_time(as_object(state.get("time")).get("end")) or blank.time
        result.exit_status = status if type(status := metadata.get("exit")) is int else None
        result.outcome = _outcome(tool, state, result)
        result.images = images_in(state.get("attachments"))
        if paths := side_files(state, self._roots):
            whole = next(filter(None, map(read_side_file, paths)), None)
            result.text, result.preview = whole or text, not whole
        return result

    def _complete(self, call: Message, result: Message, metadata: Json) -> None:
        if call.edits:
            result.edits = tuple(edits.recorded(call.tool or "", call.edits, metadata, result.text, self._left))
        elif call.plan:
            result.text = ""  # it is only echoed
        elif call.reads:
            result.text = _INSTRUCTIONS.split(result.text, maxsplit=1)[0]
            result.whole_file = None if metadata.get("truncated") else edits.whole_file(call.reads[0], result.text)
        elif call.tool in ("task", "subagent"):
            report = found[1] if (found := _REPORT.match(result.text)) else tagged(result.text, "task_result")
            result.text = report.strip() or result.text


def side_files(state: Json, roots: Sequence[str]) -> list[str]:
    """Where a result's whole text may be. Only the name is taken from it: folders move, and a tool may lie."""
    if as_object(state.get("metadata")).get("truncated") is False:
        return []
    notice = _SIDE_FILE.search(as_text(state.get("output")) or as_text(state.get("error")))
    return [os.path.join(root, *re.split(r"[/\\]", notice[1])) for root in roots] if notice else []


def _call(tool: str, given: object, blank: Message) -> Message:
    arguments = given if isinstance(given, dict) else {"input": given} if given else {}
    call = replace(blank, kind="tool_call", text=describe_call(given), tool=tool, call=blank.id, input=arguments)
    call.edits = edits.asked_for(tool, arguments)
    if tool in _SHELLS:
        call.command, call.folder = (as_text(arguments.get(name)) or None for name in ("command", "workdir"))
    elif tool == "read" and (path := edits.path_in(arguments)):
        call.reads = (path,)
    elif tool == "todowrite" and isinstance(todos := arguments.get("todos"), list):
        call.text, call.plan = describe_plan(todos, "content") or call.text, plan_of(todos, "content")
    elif tool == "execute" and len(servers := set(_SERVER_USED.findall(as_text(arguments.get("code"))))) == 1:
        call.tool = f"execute_{servers.pop()}"  # a script that uses one MCP server counts as a call to that
    return call


def _outcome(tool: str, state: Json, result: Message) -> Outcome:
    metadata, error, kind = as_object(state.get("metadata")), as_text(state.get("error")), state.get("errorType")
    error = error.removeprefix("Error: ")
    if as_text(kind).startswith("permission.") or error.startswith(_REFUSALS):
        return "denied"
    if kind in ("aborted", "tool.interrupted") or metadata.get("interrupted") or error in _INTERRUPTIONS:
        return "cancelled"
    if state.get("status") == "error" or tool == "invalid":
        return "failed"
    if metadata.get("status") == "running":
        return "unknown"
    if tool not in _SHELLS:
        return "failed" if result.exit_status else "ok"
    notice = found[1] if (found := _SHELL_NOTICE.search(result.text[-1000:])) else ""
    if "User aborted" in notice or metadata.get("state") == "cancelled":
        return "cancelled"
    if result.exit_status or "timeout" in notice or metadata.get("timeout") or metadata.get("signal"):
        return "failed"
    return "ok" if result.exit_status == 0 else "unknown"


def _answers(metadata: Json) -> str:
    """A line for each question that the person answered."""
    answers = metadata.get("answers")
    chosen = [each for each in answers if isinstance(each, list)] if isinstance(answers, list) else []
    return joined(*(", ".join(map(as_text, each)) for each in chosen))
