"""Codex's tool calls, from any of the shapes that they are written in."""

import re
import shlex
from dataclasses import replace
from typing import Any, NamedTuple

from vibemem_providers.calls import Edit, Task
from vibemem_providers.codex.content import decoded, is_ciphertext
from vibemem_providers.model import Image, Json
from vibemem_providers.tools import below, edits_in_patch, plan_of
from vibemem_providers.turns import describe_plan, joined
from vibemem_providers.values import as_text, checksum, describe_call

SHELLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
_SHELL_FLAGS = ("-c", "-lc", "-Command", "/c")
_KNOBS = frozenset({"yield_time_ms", "max_output_tokens", "timeout", "timeout_ms", "login", "tty", "type"})
_APPLYING = re.compile(r"(?m)(?:^|[;&(] *)(?:cd +(\S+|\"[^\"\n]+\"|'[^'\n]+') *&& *)?apply_?patch\b *(<<)?")


class Call(NamedTuple):
    """Its fields are those of `Message`."""

    tool: str
    text: str
    input: Json
    command: str | None = None
    folder: str | None = None
    edits: tuple[Edit, ...] = ()
    plan: tuple[Task, ...] | None = None
    reads: tuple[str, ...] = ()
    images: tuple[Image, ...] = ()


def call_in(item: Json, cwd_checksum: str) -> Call:
    """The call in a response item."""
    if "name" not in item:  # a built-in tool, known by the type of its item
        arguments = item.get("action") or item.get("arguments") or item.get("revised_prompt")
        call = call_of(item["type"].removesuffix("_call"), arguments, cwd_checksum)
        drawn = as_text(item.get("result")) if call.tool == "image_generation" else ""
        return call._replace(images=(Image("image/png", drawn),)) if drawn else call
    tool = as_text(item["name"])
    if (namespace := as_text(item.get("namespace"))).startswith("mcp__"):
        tool = f"{namespace.rstrip('_')}__{tool.lstrip('_')}"
    elif "__" in tool and not tool.startswith("mcp__"):
        tool = f"mcp__{tool}"
    return call_of(tool, item.get("input") or decoded(item.get("arguments")), cwd_checksum)


def call_of(tool: str, given: Any, cwd_checksum: str = "") -> Call:
    arguments = given if isinstance(given, dict) else {} if given is None else {"input": given}
    if tool == "apply_patch" and (patch := as_text(arguments.get("input"))):
        return Call(tool, patch, arguments, edits=edits_in_patch(patch))
    if "__" in tool or not isinstance(given, dict):
        return Call(tool, describe_call(given), arguments)
    if is_ciphertext(arguments.get("message")):
        arguments = {name: value for name, value in arguments.items() if name != "message"}
    fields = {name: value for name, value in arguments.items() if name not in _KNOBS}
    if tool in SHELLS:
        return _shell_call(tool, arguments, fields, cwd_checksum)
    if tool == "update_plan":
        text = joined(describe_plan(fields.get("plan"), "step"), as_text(fields.get("explanation")))
        return Call(tool, text, arguments, plan=plan_of(fields["plan"], "step") if "plan" in fields else None)
    path = as_text(fields.get("path") or fields.get("file_path")) if tool in ("read_file", "view_image") else ""
    return Call(tool, describe_call(fields), arguments, reads=(path,) if path else ())


def _shell_call(tool: str, arguments: Json, fields: Json, cwd_checksum: str) -> Call:
    words = fields.pop("cmd", None) or fields.pop("command", None)
    folder = as_text(fields.get("workdir") or fields.get("working_directory")) or None
    if folder and checksum(folder) == cwd_checksum:  # it would make every command match the project's name
        fields.pop("workdir", None)
    if isinstance(words, list) and words[:1] in (["apply_patch"], ["applypatch"]):
        patch = as_text(words[-1])
        return Call("apply_patch", joined(patch, describe_call(fields)), arguments, None, folder, edits_in_patch(patch))
    command = command_line(words)
    return Call(tool, joined(command, describe_call(fields)), arguments, command or None, folder, edits_in(command))


def edits_in(command: str) -> tuple[Edit, ...]:
    """Those of a command that runs `apply_patch`. Only a here-document gives the patch free of the shell's quoting."""
    before, opening, patch = command.partition("*** Begin Patch")
    if not opening or not (applying := _APPLYING.search(before)):
        return ()
    edits = tuple(edit if applying[2] else replace(edit, diff=None) for edit in edits_in_patch(patch))
    if not (folder := (applying[1] or "").strip("\"'")):
        return edits
    return tuple(
        replace(edit, path=below(folder, edit.path), moved_to=edit.moved_to and below(folder, edit.moved_to))
        for edit in edits
    )


def command_line(command: Any) -> str:
    """A command as a person would type it, without the `bash -lc` around it."""
    if not isinstance(command, list):
        return as_text(command)
    words = [str(word) for word in command]
    wrapped = len(words) in (3, 4) and words[-2] in _SHELL_FLAGS and re.search(r"(?:sh|shell|cmd)(?:\.exe)?$", words[0])
    return words[-1] if wrapped else shlex.join(words)
