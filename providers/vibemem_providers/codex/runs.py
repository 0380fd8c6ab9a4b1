"""The events in which Codex tells of a command, a patch or an MCP call that has ended."""

import re
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import unquote

from vibemem_providers.calls import Edit
from vibemem_providers.codex.outputs import Output, exit_in
from vibemem_providers.codex.tools import Call, call_of, command_line, edits_in
from vibemem_providers.model import Json
from vibemem_providers.tools import Ending, ending_of, hunks_of, images_in
from vibemem_providers.turns import joined, tagged, text_of
from vibemem_providers.values import as_object, as_objects, as_text, describe_call


def _command(event: Json) -> tuple[Call, Output]:
    parts = as_objects(event.get("parsed_cmd"))
    reads = tuple(as_text(part["path"]) for part in parts if part.get("type") == "read" and part.get("path"))
    text, command = as_text(event.get("aggregated_output")) or _streams(event), command_line(event.get("command"))
    call = Call("exec_command", command, {"cmd": command}, command, _folder(event), edits_in(command))
    return call, Output(text, _ending(event), reads=reads)


def _folder(event: Json) -> str | None:
    cwd = as_text(event.get("cwd"))
    return (unquote(re.sub(r"^file:(?:///(?=\w:)|//(?=/))?", "", cwd)) if cwd.startswith("file:") else cwd) or None


def _patch(event: Json) -> tuple[Call, Output]:
    sections, edits = [], []
    for path, change in as_object(event.get("changes")).items():
        change = as_object(change)
        moved = f"*** Move to: {change['move_path']}" if change.get("move_path") else ""
        body = as_text(change.get("unified_diff") or change.get("content"))
        sections.append(joined(f"*** {as_text(change.get('type')).title() or 'Update'} File: {path}", moved, body))
        edits.append(_edit(path, change))
    patch, ending = joined(*sections), _ending(event)
    # The patch of the call already has all of a new file.
    recorded = tuple(replace(edit, content=None) for edit in edits) if ending.outcome == "ok" else ()
    return Call("apply_patch", patch, {"input": patch}, edits=tuple(edits)), Output(
        _streams(event), ending, edits=recorded
    )


def _edit(path: str, change: Json) -> Edit:
    content = change["content"] if isinstance(change.get("content"), str) else None
    if change.get("type") == "delete":
        return Edit(path, original=content, deleted=True)
    diff, moved_to = hunks_of(change.get("unified_diff")), as_text(change.get("move_path")) or None
    return Edit(path, content=content, diff=diff, created=change.get("type") == "add", moved_to=moved_to)


def _mcp(event: Json) -> tuple[Call, Output]:
    asked, answer = as_object(event.get("invocation")) or event, as_object(event.get("result"))
    result = as_object(answer.get("Ok", answer))
    error = as_text(answer.get("Err") or as_object(event.get("error")).get("message"))
    call = call_of(f"mcp__{asked.get('server')}__{asked.get('tool')}", asked.get("arguments"))
    text = error or text_of(result.get("content")) or describe_call(result.get("structuredContent"))
    ending = Ending("failed") if error or result.get("isError") else _ending(event)
    if error.startswith(("user rejected", "user cancelled")):
        ending = Ending("denied" if error.startswith("user rejected") else "cancelled")
    return call, Output(text, ending, images_in(result.get("content")))


def user_shell_run(text: str) -> tuple[Call, Output]:
    """A `!` command, as it is reported to the model."""
    asked, _, result = text.partition("</command>")
    header, _, output = tagged(result, "result").partition("\nOutput:\n")
    command = tagged(asked, "command").strip()
    return Call("exec_command", command, {"cmd": command}, command), Output(output, exit_in(header))


def _streams(event: Json) -> str:
    return joined(as_text(event.get("stdout")), as_text(event.get("stderr")))


def _ending(event: Json) -> Ending:
    if event.get("status") == "declined":
        return Ending("denied")
    if type(status := event.get("exit_code")) is int:
        return ending_of(status)
    return Ending("failed" if event.get("status") == "failed" or event.get("success") is False else "ok")


RUNS: dict[str, Callable[[Json], tuple[Call, Output]]] = {
    "exec_command_end": _command,
    "CommandExecution": _command,
    "patch_apply_end": _patch,
    "FileChange": _patch,
    "mcp_tool_call_end": _mcp,
    "McpToolCall": _mcp,
}
