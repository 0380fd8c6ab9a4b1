"""The messages in one of the editor's bubbles."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from vibemem_providers.calls import Outcome, WholeFile
from vibemem_providers.cursor.calls import answers_to, tasks_in, tool_call
from vibemem_providers.cursor.changes import Changes
from vibemem_providers.cursor.content import result_text
from vibemem_providers.model import Event, Image, Json, Message, Problem
from vibemem_providers.records import load_object, type_name
from vibemem_providers.tools import images_in, outcome_of
from vibemem_providers.values import as_object, as_objects, as_text, as_time

_EXIT_STATUS = ("exitCodeV2", "exitCode")


def is_prompt(bubble: Json) -> bool:
    return bubble.get("type") in (1, "user")


def bubble_time(bubble: Json) -> int | None:
    timing = as_object(bubble.get("timingInfo"))
    times = (bubble.get("createdAt"), timing.get("clientRpcSendTime"), timing.get("clientEndTime"))
    return next(filter(None, map(as_time, times)), None)


def bubble_messages(bubble: Json, blank: Message, changes: Changes, path: str) -> Iterator[Event]:
    """`blank` has the session, id and time."""
    text = as_text(bubble.get("text")) or as_text(bubble.get("rawText"))
    if is_prompt(bubble):
        tree = {} if text else as_object(load_object(bubble.get("richText")))
        text = text or _plain(tree.get("root", tree)).strip()
        images = tuple(Image("") for _ in as_objects(bubble.get("images")))  # their bytes are kept elsewhere
        if text or images:
            yield replace(blank, text=text, images=images)
        return
    if bubble.get("type") not in (2, "ai"):
        yield Problem("unknown", path, f"bubble {type_name(bubble.get('type'))}")
        return
    if thinking := as_text(bubble.get("thinking")) or as_text(as_object(bubble.get("thinking")).get("text")):
        yield replace(blank, id=f"{blank.id}t", kind="thinking", text=thinking)
    tool = as_object(bubble.get("toolFormerData"))
    if not tool.get("name"):  # beside a call, a code block is the whole of the edited file
        blocks = (as_text(block.get("content")).strip() for block in as_objects(bubble.get("codeBlocks")))
        text = "\n\n".join([text, *(f"```\n{code}\n```" for code in blocks if code not in text)]).strip()
    if text:
        yield replace(blank, kind="assistant", text=text)
    if tool.get("name"):
        yield from _call_and_result(tool, replace(blank, id=f"{blank.id}c", call=blank.id), changes)


def _call_and_result(tool: Json, blank: Message, changes: Changes) -> Iterator[Message]:
    raw, parameters = tool.get("rawArgs"), as_object(load_object(tool.get("params")))
    # `params` can embed whole search results, but newer tools fill nothing else.
    arguments = load_object(raw)
    call = tool_call(as_text(tool["name"]), (raw if arguments is None else arguments) or parameters, blank, parameters)
    answer, error = load_object(tool.get("result")), load_object(tool.get("error"))
    complaint = as_object(error).get("clientVisibleErrorMessage") or (tool.get("error") if error is None else error)
    text = result_text([tool.get("result") if answer is None else answer, complaint], call.text)
    fields = as_object(answer)
    result = replace(blank, id=f"{blank.id}r", kind="tool_result", text=text)
    result.images = images_in(as_object(load_object(fields.get("result"))).get("content"))  # of an MCP tool
    result.exit_status = next((fields[name] for name in _EXIT_STATUS if isinstance(fields.get(name), int)), None)
    result.outcome = _outcome(tool, fields, call, result.exit_status)
    if result.outcome in ("failed", "cancelled", "denied"):
        call.edits, call.plan = (), None
    elif result.outcome == "ok":
        if call.edits:
            changes.complete(call, result, tool, fields)
        elif call.reads:
            result.whole_file = _whole_file(call.reads[0], fields, text)
        elif fields.get("finalTodos"):
            call.plan = tasks_in(fields["finalTodos"])
    yield call
    if text or result.outcome != "unknown":
        yield result
    if typed := answers_to(call, fields):
        yield replace(blank, id=f"{blank.id}u", text=typed, call=None)


def _outcome(tool: Json, answer: Json, call: Message, exit_status: int | None) -> Outcome:
    states = tool.get("status"), as_object(tool.get("additionalData")).get("status")
    if "rejected" in (tool.get("userDecision"), *states) or answer.get("rejected"):
        return "denied"
    if "cancelled" in states or "ABORTED" in as_text(answer.get("endedReason")):
        return "cancelled"
    if "error" in states or tool.get("error") or answer.get("error") or answer.get("isError"):
        return "failed"
    if exit_status is not None:
        return outcome_of(exit_status)
    if not call.command:
        return "ok" if states[0] == "completed" or (answer and states[0] is None) else "unknown"
    # A status of 0 may be left out, as protobuf does with a default.
    in_background = answer.get("isRunningInBackground") or as_object(call.input).get("is_background")
    return "ok" if answer.get("notInterrupted") and not in_background else "unknown"


def _whole_file(path: str, answer: Json, text: str) -> WholeFile | None:
    contents = as_text(answer.get("contents"))
    has_all = contents.count("\n") + 1 == answer.get("totalLinesInFile") and not answer.get("didShortenCharRange")
    if has_all and contents and f"{text}\n".startswith(f"{contents}\n"):
        return WholeFile(path, foot=text.count("\n", len(contents)), final_newline=False)
    return None


def _plain(node: Any) -> str:
    """The text of a Lexical or ProseMirror tree."""
    node = as_object(node)
    children = as_objects(node.get("children") or node.get("content"))
    ends_line = node.get("type") in ("paragraph", "linebreak", "hardBreak")
    return as_text(node.get("text")) + "".join(map(_plain, children)) + ("\n" if ends_line else "")
