"""Tool calls. One entry holds a call and its result, and is written again as the call goes on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from vibemem_providers.calls import Edit, Task, WholeFile
from vibemem_providers.gemini.results import read_result
from vibemem_providers.gemini.shell import SHELL, background_process
from vibemem_providers.model import Json, Message
from vibemem_providers.records import load_object
from vibemem_providers.tally import remember
from vibemem_providers.tools import hunks_of, made_by, plan_of, task_of, without_known_original
from vibemem_providers.turns import describe_plan, joined
from vibemem_providers.values import as_count, as_object, as_text, as_time, describe_call

_MCP_LABEL = re.compile(r"\(([^(]+) MCP Server\)$")
_NOT_THE_FILE = re.compile(
    r"\s*(?:IMPORTANT: The file content has been truncated|\[File content (?:partially )?truncated"
    r"|Cannot display content of|Binary content |Tool execution succeeded\.)"
)
_PLAN_FEEDBACK = re.compile(r"Plan rejected\. User feedback: (.*)\n\nThe plan is stored at: ", re.DOTALL)
_NEW_TASK = re.compile(r"Created task (\w+):")


@dataclass
class Calls:
    """What the calls of a session have to know of the earlier ones. All of it goes in the checkpoint."""

    left: dict[str, str] = field(default_factory=dict)
    """See `without_known_original`."""
    edited: dict[str, bool] = field(default_factory=dict)
    """The latest results that changed a file. Written again, one would be compared with its own outcome."""
    running: dict[str, str] = field(default_factory=dict)
    """The calls that left a process in the background, by its number."""

    def messages(self, entry: Json, blank: Message, path: str) -> Iterator[Message]:
        call = _call(entry, blank)
        time = as_time(entry.get("timestamp")) or blank.time
        result = read_result(entry, Message(blank.session, f"{blank.id}r", "tool_result", "", time), path)
        if result and result.outcome in ("failed", "cancelled", "denied"):
            call.edits, call.plan, call.task = (), None, None
        elif call.tool == "read_background_output":
            started = self.running.get(str(as_object(call.input).get("pid")))
            call.call, call.polls = started or call.call, bool(started)
        yield call
        if not result or result.id in self.edited:
            return
        result.call = call.call
        if call.polls:
            result.outcome = "unknown"  # its log does not say whether the command has ended
        elif call.tool == SHELL and (process := background_process(result.text)):
            remember(self.running, process, call.id)
        elif result.outcome == "ok":
            self._complete(result, call, entry)
        yield result
        if typed := _typed_in_answer(call, result):
            yield Message(blank.session, f"{blank.id}u", "user", typed, time)

    def _complete(self, result: Message, call: Message, entry: Json) -> None:
        if call.edits:
            remember(self.edited, result.id, True)
            result.edits = self._recorded(call.edits[0], as_object(entry.get("resultDisplay")), result.text)
        elif call.tool == "read_file" and call.reads and _is_whole(result):
            result.whole_file = WholeFile(call.reads[0], final_newline=False)
        elif call.tool == "tracker_create_task" and (created := _NEW_TASK.match(result.text)):
            result.task = Task(id=created[1])

    def _recorded(self, asked: Edit, shown: Json, said: str) -> tuple[Edit, ...]:
        """Gemini CLI corrects a path or a text that does not fit, and the person may alter the change too."""
        path, after = as_text(shown.get("filePath")) or asked.path, shown.get("newContent")
        after = after if isinstance(after, str) else None
        if shown.get("isNewFile") or said.startswith(("Successfully created", "Created new file")):
            edit = Edit(path, created=True)
        elif isinstance(original := shown.get("originalContent"), str):
            edit = Edit(path, original=original)
        else:
            edit = Edit(path, diff=hunks_of(shown.get("fileDiff")))
        if after is not None and after != made_by(asked, edit.original):
            edit = replace(edit, content=after, diff=None)
        edit = without_known_original(edit, after, self.left)
        return (edit,) if edit != Edit(asked.path) else ()


def _call(entry: Json, blank: Message) -> Message:
    tool, given = as_text(entry.get("name")), as_object(entry.get("args"))
    # Early versions say `absolute_path`.
    arguments = {"file_path" if key == "absolute_path" else key: value for key, value in given.items()}
    call = replace(blank, kind="tool_call", text=describe_call(arguments), tool=tool, call=blank.id, input=given)
    file = as_text(arguments.get("file_path"))
    # Older versions name an MCP tool's server only in its label.
    if (server := _MCP_LABEL.search(as_text(entry.get("displayName")))) and server[1] not in tool:
        call.tool = f"mcp_{server[1]}_{tool}"
    elif tool == SHELL:
        call.command = as_text(arguments.get("command")) or None
        call.folder = as_text(arguments.get("dir_path") or arguments.get("directory")) or None
    elif tool == "read_file" and file:
        call.reads = (file,)
    elif tool in ("replace", "write_file") and file:
        call.edits = (asked_edit(file, arguments),)
    elif tool == "read_many_files" and isinstance(named := arguments.get("paths") or arguments.get("include"), list):
        call.reads = tuple(file for file in named if as_text(file) and "*" not in file)
    elif tool == "write_todos":
        call.text = describe_plan(arguments.get("todos"), "description") or call.text
        call.plan = plan_of(arguments.get("todos"), "description")
    elif tool == "tracker_create_task":
        call.task = task_of(arguments.get("title"), "pending")
    elif tool == "tracker_update_task":
        call.task = task_of(arguments.get("title"), arguments.get("status"), arguments.get("id"))
    return call


def asked_edit(path: str, arguments: Json) -> Edit:
    match arguments:
        case {"content": str(content)} | {"old_string": "", "new_string": str(content)}:
            return Edit(path, content=content)
        case {"old_string": str(old), "new_string": str(new)}:
            several = arguments.get("allow_multiple") is True or arguments.get("replace_all") is True
            several = several or as_count(arguments.get("expected_replacements")) > 1
            return Edit(path, old=old, new=new, everywhere=several)
    return Edit(path)


def _is_whole(result: Message) -> bool:
    """Whatever range was asked for, less than the whole file comes with a notice."""
    return not (result.preview or result.images or _NOT_THE_FILE.match(result.text))


def _typed_in_answer(call: Message, result: Message) -> str:
    if call.tool == "ask_user":
        return joined(*map(as_text, as_object(as_object(load_object(result.text)).get("answers")).values()))
    if call.tool == "exit_plan_mode" and (feedback := _PLAN_FEEDBACK.match(result.text)):
        return feedback[1]
    return ""
