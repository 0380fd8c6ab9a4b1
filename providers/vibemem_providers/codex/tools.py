"""Codex's tool calls and their outputs, from any of the shapes that they are written in."""

import re
import shlex
from typing import Any, NamedTuple

from vibemem_providers.codex.content import is_ciphertext
from vibemem_providers.decode import loads
from vibemem_providers.model import Json
from vibemem_providers.records import patched_files
from vibemem_providers.turns import describe_plan, joined, tagged, text_of
from vibemem_providers.values import as_object, as_objects, as_text, checksum, describe_call

_SHELLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
_SHELL_FLAGS = ("-c", "-lc", "-Command", "/c")
_KNOBS = frozenset({"yield_time_ms", "max_output_tokens", "timeout", "timeout_ms", "login", "tty", "type"})
_ENVELOPES = ("Chunk ID: ", "Command: ", "Exit code: ", "Wall time", "Script ")
_BAD_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) -?[1-9]|^Script failed", re.MULTILINE)
_REFUSAL = re.compile(
    r"(?:apply_patch verification|exec_command|write_stdin) failed|(?:exec command|patch) rejected|aborted\b"
    r"|failed (?:to parse function arguments|in sandbox)|execution error|unsupported (?:custom tool )?call"
    r"|tool call error|Script failed"
)
_SCRIPT_TOOL = r"\btools\.(\w+)\s*\("
_STRING = r'("[^"\\]*(?:\\.[^"\\]*)*")'
_SCRIPT_COMMAND = rf'tools\.\w+\(\s*\{{\s*"?(?:cmd|command)"?\s*:\s*{_STRING}\s*[,}}]'
_SCRIPT_PATCH = rf'(?<!\\)(?="\*\*\* Begin Patch){_STRING}'


class Call(NamedTuple):
    tool: str
    text: str
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()


class Output(NamedTuple):
    text: str
    failed: bool = False


def call_in(item: Json, cwd_checksum: str) -> Call:
    """The call in a response item."""
    if "name" not in item:  # a built-in tool, known by the type of its item
        tool, arguments = item["type"].removesuffix("_call"), item.get("action") or item.get("arguments")
        arguments = arguments or item.get("revised_prompt")
    else:
        tool, arguments = as_text(item["name"]), item.get("input") or _decoded(item.get("arguments"))
        if (namespace := as_text(item.get("namespace"))).startswith("mcp__"):
            tool = f"{namespace.rstrip('_')}__{tool.lstrip('_')}"
        elif "__" in tool and not tool.startswith("mcp__"):
            tool = f"mcp__{tool}"
    if isinstance(arguments, dict) and "__" not in tool:
        return _built_in_call(tool, arguments, cwd_checksum)
    text = describe_call(arguments)
    return Call(tool, text, writes=patched_files(text) if tool == "apply_patch" else ())


def _built_in_call(tool: str, arguments: Json, cwd_checksum: str) -> Call:
    fields = {name: value for name, value in arguments.items() if name not in _KNOBS}
    if tool in _SHELLS:
        return _shell_call(tool, fields, cwd_checksum)
    if tool == "update_plan":
        return Call(tool, joined(describe_plan(fields.get("plan"), "step"), as_text(fields.get("explanation"))))
    if tool == "apply_patch" and (patch := as_text(fields.get("input"))):
        return Call(tool, patch, writes=patched_files(patch))
    if is_ciphertext(fields.get("message")):
        del fields["message"]
    path = as_text(fields.get("path") or fields.get("file_path")) if tool in ("read_file", "view_image") else ""
    return Call(tool, describe_call(fields), reads=(path,) if path else ())


def _shell_call(tool: str, fields: Json, cwd_checksum: str) -> Call:
    command = fields.pop("cmd", None) or fields.pop("command", None)
    if isinstance(command, list) and command[:1] == ["apply_patch"]:
        tool, command = "apply_patch", command[-1]
    text, folder = command_line(command), as_text(fields.get("workdir"))
    if checksum(folder) == cwd_checksum:  # it would make every command match the project's name
        del fields["workdir"]
        folder = ""
    writes = patched_files(text) if "*** Begin Patch" in text else ()
    if folder:
        writes = tuple(path if re.match(r"[\\/]|\w:", path) else f"{folder}/{path}" for path in writes)
    return Call(tool, joined(text, describe_call(fields)) if fields else text, writes=writes)


def command_line(command: Any) -> str:
    """A command as a person would type it, without the `bash -lc` around it."""
    if not isinstance(command, list):
        return as_text(command)
    words = [str(word) for word in command]
    wrapped = len(words) in (3, 4) and words[-2] in _SHELL_FLAGS and re.search(r"(?:sh|shell|cmd)(?:\.exe)?$", words[0])
    return words[-1] if wrapped else shlex.join(words)


def script_tools(script: str) -> list[str]:
    """The tools that the JavaScript of an `exec` call uses, once for each use."""
    return re.findall(_SCRIPT_TOOL, script)


def script_call(script: str, tools: list[str]) -> Call:
    """The one call that a script wraps, where that can be read off it. Otherwise the script itself."""
    if len(tools) != 1:
        return Call("exec", script)
    [tool] = tools
    literal = re.search(_SCRIPT_COMMAND if tool in _SHELLS else _SCRIPT_PATCH, script)
    text = as_text(_decoded(literal[1])) if literal else script
    return Call(tool, text, writes=patched_files(text))


def output_in(output: Any) -> Output:
    """The output in a response item, without the timings and chunk ids around it."""
    failed = False
    if isinstance(output, dict):
        output, failed = output.get("content"), output.get("success") is False
    text = text_of(output)
    if text.startswith(_ENVELOPES) and (timing := text.find("Wall time")) >= 0:
        if (end := text.find("\nOutput:", timing)) >= 0:
            failed = failed or bool(_BAD_EXIT.search(text, 0, end))
            text = text[end + len("\nOutput:") :].lstrip("\n")
    elif _REFUSAL.match(text):
        return Output(text, True)
    if text.startswith(('{"output":', '{"chunk_id":', '{"content":', '[{"type":', '[{"text":')):
        return _unpacked(text, failed)
    return Output(text, failed)


def _unpacked(text: str, failed: bool) -> Output:
    value = _decoded(text)
    fields = as_object(value)
    if isinstance(fields.get("output"), str) and ("metadata" in fields or "chunk_id" in fields):
        code = as_object(fields.get("metadata", fields)).get("exit_code")
        return Output(fields["output"], failed or bool(code))
    blocks = as_objects(fields.get("content", value))
    if blocks and all(block.get("type") in ("text", "image") for block in blocks):
        return Output(text_of(blocks), failed or bool(fields.get("isError")))
    return Output(text, failed)


def _decoded(text: Any) -> Any:
    """The value of JSON in a string. Models write broken JSON too, and that stays text."""
    try:
        return loads(text) if isinstance(text, str) else text
    except ValueError:
        return text


def command_run(event: Json) -> tuple[Call, Output]:
    parts = as_objects(event.get("parsed_cmd"))
    reads = tuple(as_text(part["path"]) for part in parts if part.get("type") == "read" and part.get("path"))
    text = as_text(event.get("aggregated_output")) or _streams(event)
    call = Call("exec_command", command_line(event.get("command")), reads)
    return call, Output(text, bool(event.get("exit_code")) or _went_wrong(event))


def patch_run(event: Json) -> tuple[Call, Output]:
    sections = []
    for path, change in as_object(event.get("changes")).items():
        change = as_object(change)
        moved = f"*** Move to: {change['move_path']}" if change.get("move_path") else ""
        body = as_text(change.get("unified_diff") or change.get("content"))
        sections.append(joined(f"*** {as_text(change.get('type')).title() or 'Update'} File: {path}", moved, body))
    patch = joined(*sections)
    return Call("apply_patch", patch, writes=patched_files(patch)), Output(_streams(event), _went_wrong(event))


def mcp_run(event: Json) -> tuple[Call, Output]:
    asked, outcome = as_object(event.get("invocation")) or event, as_object(event.get("result"))
    result = as_object(outcome.get("Ok", outcome))
    error = as_text(outcome.get("Err") or as_object(event.get("error")).get("message"))
    call = Call(f"mcp__{asked.get('server')}__{asked.get('tool')}", describe_call(asked.get("arguments")))
    text = error or text_of(result.get("content")) or describe_call(result.get("structuredContent"))
    return call, Output(text, bool(error or result.get("isError")) or _went_wrong(event))


def user_shell_run(text: str) -> tuple[Call, Output]:
    """A `!` command, as it is reported to the model."""
    asked, _, result = text.partition("</command>")
    header, _, output = tagged(result, "result").partition("\nOutput:\n")
    return Call("exec_command", tagged(asked, "command").strip()), Output(output, bool(_BAD_EXIT.search(header)))


def _streams(event: Json) -> str:
    return joined(as_text(event.get("stdout")), as_text(event.get("stderr")))


def _went_wrong(event: Json) -> bool:
    return event.get("status") in ("failed", "declined") or event.get("success") is False
