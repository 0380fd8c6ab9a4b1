"""What the tools of Cline and its forks do, and how their results say that they ended."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from vibemem_providers.calls import Edit, Outcome, WholeFile
from vibemem_providers.decode import loads
from vibemem_providers.model import Json, Message
from vibemem_providers.records import load_object
from vibemem_providers.tools import Ending, edits_in_patch, ending_in, ending_of, replacing, writing
from vibemem_providers.turns import joined, text_of
from vibemem_providers.values import as_count, as_object, as_objects, as_text

_SIGNS: dict[Outcome, str] = {
    "denied": r'The user denied this|\{"status":"denied"|.{0,80} was denied by user',
    "cancelled": "Task was interrupted before|Skipping tool|Tool .{0,80} was (?:interrupted|not executed)",
    "failed": r'The tool execution failed|\{"status":"error"|Missing value for required parameter',
}
_EXIT_STATUS = re.compile(r"(?i)exit(?:ed with)? code:? (-?\d{1,10})")
_SAVED = re.compile(r'successfully|"operation":|<operation>|The user made the following updates', re.IGNORECASE)
_CREATED = re.compile(r'File created successfully|\{"path":.{0,1000}?"operation":"created"')
_FINAL_FILE = re.compile(r'(?s)<final_file_content path="([^\n]*)">\n(.*)\n</final_file_content>')
_PATH = re.compile(r"<path>([^<\n]+)</path>")
_SEARCH = re.compile(r"(?m)^(?:<{3,}|-{3,}) SEARCH>?\r?\n(?:(?::\w+_line:.*\n)*-{7}\r?\n)?")
_DIVIDER = re.compile(r"(?m)^={7}\r?\n")
_REPLACE = re.compile(r"(?m)^(?:>{3,}|\+{3,}) REPLACE")


def interpret(call: Message, arguments: Json) -> None:
    path = as_text(arguments.get("path") or arguments.get("file_path") or arguments.get("absolutePath"))
    match call.tool:
        case "execute_command":
            call.command, call.folder = (as_text(arguments.get(name)) or None for name in ("command", "cwd"))
        case "run_commands":
            call.command = joined(*map(_command_line, _listed(arguments.get("commands", arguments)))) or None
        case "read_file" | "read_files":
            files = _listed(arguments.get("files") or arguments.get("paths") or arguments.get("file_paths"))
            named = (as_text(as_object(file).get("path", file)) for file in files)
            call.reads = tuple(filter(None, (path, *named, *_PATH.findall(as_text(arguments.get("args"))))))
        case "use_mcp_tool":
            call.tool = f"mcp__{arguments.get('server_name')}__{arguments.get('tool_name')}"
        case "apply_patch":
            call.edits = edits_in_patch(as_text(arguments.get("input") or arguments.get("patch")))
        case "apply_diff" if not path:
            _, *files = _PATH.split(as_text(arguments.get("args")))
            call.edits = tuple(edit for file in zip(files[::2], files[1::2], strict=True) for edit in _blocks(*file))
        case _ if path:
            call.edits = tuple(_edits(call.tool, path, arguments))


def _edits(tool: str | None, path: str, arguments: Json) -> Iterator[Edit]:
    match tool:
        case "write_to_file" | "new_rule":
            yield writing(path, arguments.get("content"))
        case "replace_in_file" | "apply_diff":
            yield from _blocks(path, as_text(arguments.get("diff")))
        case "editor" if arguments.get("insert_line") is None:
            old, new = arguments.get("old_text"), arguments.get("new_text")
            yield writing(path, new) if old is None else replacing(path, old, new)
        case "edit" | "edit_file" | "search_replace" | "search_and_replace":
            everywhere = arguments.get("replace_all") or as_count(arguments.get("expected_replacements")) > 1
            yield replacing(path, arguments.get("old_string"), arguments.get("new_string"), everywhere)
        case "editor" | "insert_content":
            yield Edit(path)


def _blocks(path: str, diff: str) -> list[Edit]:
    halves = (_DIVIDER.split(_REPLACE.split(block)[0]) for block in _SEARCH.split(diff)[1:])
    return [replacing(path, *both) if len(both) == 2 else Edit(path) for both in halves] or [Edit(path)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _command_line(given: Any) -> str:
    fields = as_object(given)
    command = as_text(fields.get("command") or fields.get("cmd") or fields.get("input") or given)
    return f"{command} {shlex.join(map(str, fields['args']))}" if fields.get("args") else command


def options(arguments: Json) -> list[str]:
    """The answers that a question offers."""
    offered = arguments.get("options") or arguments.get("follow_up")
    if isinstance(offered, str):
        with suppress(ValueError):
            offered = loads(offered)
    if isinstance(offered, str):
        return re.findall(r"<suggest[^<>]*>\s*([^<]*?)\s*</suggest>", offered)
    return [as_text(as_object(each).get("text", each)) for each in _listed(offered) if each]


def outputs(call: Message, content: Any) -> tuple[str, Ending] | None:
    """A session's tools answer with a record for each command or file that they were given."""
    records = as_objects(content) or [load_object(content) or {} if as_text(content).startswith('{"query"') else {}]
    if not all("success" in record for record in records):
        return None
    text = joined(*(text_of(each.get("result")) or as_text(each.get("error")) for each in records))
    errors = [as_text(record.get("error")) for record in records if not record["success"]]
    if call.command and len(records) == 1 and errors and (status := _EXIT_STATUS.search(errors[0])):
        return text, ending_of(int(status[1]))
    return text, Ending("failed" if errors else "ok")


def ending(call: Message, text: str, is_error: bool) -> Ending:
    if signed := ending_in(text, _SIGNS):
        return signed
    if is_error:
        return Ending("failed")
    if call.command:
        status = _EXIT_STATUS.search(text.partition("Output:")[0][:1000]) if text.startswith("Command ") else None
        return ending_of(int(status[1])) if status and "still running" not in text[:40] else Ending("unknown")
    if call.edits and not _SAVED.search(text[:1000]):
        return Ending("failed")
    return Ending("unknown" if call.edits and "But unable to apply all diff parts" in text else "ok")


def add_files(call: Message, result: Message) -> None:
    """The file as it was saved may differ from the call's, by the formatter's changes or the person's."""
    if len(call.reads) == 1 and result.outcome == "ok":
        result.whole_file = _whole_file(call, result.text)
    if not call.edits or result.outcome != "ok":
        return
    path = call.edits[0].path
    if (final := _FINAL_FILE.search(result.text)) and all(edit.path == path for edit in call.edits):
        result.edits = (Edit(path, content=final[2]),)
    elif _CREATED.match(result.text):
        result.edits = (Edit(path, created=True),)
    elif '"user_edits":' in result.text or "<user_edits>" in result.text:
        call.edits = (Edit(path),)


def _whole_file(call: Message, text: str) -> WholeFile | None:
    body, _, note = text.partition("\n\n")
    lines = body.split("\n")
    is_all = note == f"(File has {len(lines)} lines total.)" or (
        call.tool == "read_files" and not note and "_line'" not in repr(call.input)
    )
    is_numbered = all(line.lstrip().startswith(f"{number} | ") for number, line in enumerate(lines, 1))
    is_uncut = "[line truncated]" not in body
    return WholeFile("", foot=2 if note else 0, gutter=" | ") if is_all and is_numbered and is_uncut else None
