"""Tool calls and their results. A result does not name its tool, so the calls that await one are kept."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from vibemem_providers.calls import Edit, Outcome, Task
from vibemem_providers.copilot.diffs import recorded_edits, viewed_file
from vibemem_providers.copilot.side_files import full_output, without_footer
from vibemem_providers.model import Json, Message
from vibemem_providers.records import load_object
from vibemem_providers.tally import remember
from vibemem_providers.tools import edits_in_patch, outcome_of
from vibemem_providers.turns import joined, text_of
from vibemem_providers.values import as_object, as_objects, as_text, checksum, describe_call

_SHELLS = ("bash", "powershell", "local_shell")
_POLL = re.compile(r"(?:read|write|stop)_(?:bash|powershell)")
_FILE_TOOLS = ("view", "create", "edit", "str_replace", "str_replace_editor")
_SHELL_NOTICE = re.compile(r"<command (?:started in [\w ]+ )?with (?:shellId|sessionId|id): ([^\s>]+)( stopped>)?")
_CHECKBOX = re.compile(r"^[ \t]*(?:[-*]|\d+\.) \[([ xX])\] (.*\S)", re.MULTILINE)
_ANSWER = re.compile(r"User (?:responded|selected):\s*+(?!The user is not available)(.+)", re.DOTALL)
_MAX_WAITING = 256


class _Waiting(NamedTuple):
    session: str
    call: str | None
    """For a poll, its command's."""
    role: str = ""
    """`shell`, `poll`, `view` of a whole file, `edit` or `question`."""
    refused: bool = False


@dataclass
class Calls:
    """All of it goes in the checkpoint."""

    waiting: dict[str, list[Any]] = field(default_factory=dict)
    shells: dict[str, str] = field(default_factory=dict)
    """The commands that were left running, by a checksum of the session and the shell's id."""

    def call(self, request: Json, blank: Message) -> Message:
        call, role = _call(request, blank)
        native = call.call
        if role == "poll":
            fields = as_object(call.input)
            command = self.shells.get(_shell_key(blank, fields.get("shellId") or fields.get("sessionId")))
            call.call, call.polls = command or native, bool(command)
        if native:
            remember(self.waiting, native, list(_Waiting(call.session, call.call, role)), _MAX_WAITING)
        return call

    def result(self, data: Json, blank: Message) -> Iterator[Message]:
        native = as_text(data.get("toolCallId"))
        call = _Waiting(*self.waiting.pop(native, (blank.session, native or None)))
        answer, error = as_object(data.get("result")), as_object(data.get("error"))
        output = text_of(answer.get("content")) or as_text(error.get("message"))
        output, status = (output, None) if call.role == "view" else without_footer(output)
        result = replace(blank, kind="tool_result", call=call.call, outcome="ok")
        result.text, result.preview = full_output(output)
        result.exit_status = as_object(data.get("shellExecution")).get("exitCode", status)
        changes, diff = data.get("fileEdits"), as_text(answer.get("detailedContent"))
        result.writes = tuple(filter(None, (as_text(change.get("path")) for change in as_objects(changes))))
        if data.get("success") is False:
            result.outcome = _failure(call, error.get("code"))
        elif result.exit_status is not None:
            result.outcome = outcome_of(result.exit_status)
            self.shells = {shell: command for shell, command in self.shells.items() if command != call.call}
        elif call.role in ("shell", "poll"):
            result.outcome = self._unfinished(result, output)
        elif call.role == "view":
            result.whole_file = viewed_file(result.text, diff)
        elif call.role == "edit" or changes:
            result.edits = recorded_edits(diff, changes)
        yield result
        if call.role == "question" and (typed := _ANSWER.match(output)):
            yield replace(blank, id=f"{blank.id}.u", text=typed[1], images=())

    def _unfinished(self, result: Message, output: str) -> Outcome:
        notice = _SHELL_NOTICE.match(output.rpartition("\n")[2])
        if notice and result.call:
            remember(self.shells, _shell_key(result, notice[1]), result.call)
        return "cancelled" if notice and notice[2] else "unknown"

    def notification(self, news: Json, blank: Message) -> Iterator[Message]:
        """A command in the background has ended, which nobody may ever ask about."""
        command, status = self.shells.get(_shell_key(blank, news.get("shellId"))), news.get("exitCode")
        if command and isinstance(status, int):
            yield replace(blank, kind="tool_result", call=command, outcome=outcome_of(status), exit_status=status)

    def decision(self, data: Json, blank: Message) -> Iterator[Message]:
        verdict = as_object(data.get("result"))
        self._amend(data, refused=as_text(verdict.get("kind")).startswith("denied"))
        yield replace(blank, text=as_text(verdict.get("feedback")))

    def response(self, data: Json, blank: Message) -> Iterator[Message]:
        """To a question or a plan. The result will repeat it."""
        self._amend(data, role="")
        if data.get("actor") != "host_automation":
            said = as_object(data.get("response"))
            parts = said.get("answer"), said.get("feedback"), *as_object(said.get("content")).values()
            yield replace(blank, text=joined(*map(describe_call, parts)))

    def abort(self, blank: Message) -> Iterator[Message]:
        """The calls that it cuts short get no result from Copilot. A sub-agent's abort ends only its own."""
        for number, (native, fields) in enumerate(list(self.waiting.items())):
            call = _Waiting(*fields)
            if f"{call.session}/".startswith(f"{blank.session}/"):
                del self.waiting[native]
                outcome: Outcome = "unknown" if call.call != native else "denied" if call.refused else "cancelled"
                id = f"{blank.id}.{number}"
                yield Message(call.session, id, "tool_result", "", blank.time, call=call.call, outcome=outcome)

    def _amend(self, data: Json, **news: Any) -> None:
        if fields := self.waiting.get(as_text(data.get("toolCallId"))):
            fields[:] = _Waiting(*fields)._replace(**news)


def _shell_key(message: Message, shell: object) -> str:
    return checksum(f"{message.session} {shell}")


def _failure(call: _Waiting, code: object) -> Outcome:
    if call.role == "poll":
        return "unknown"  # it says nothing of the command
    if call.refused or code in ("denied", "rejected"):
        return "denied"
    return "cancelled" if code in ("aborted", "cancelled") else "failed"


def _call(request: Json, blank: Message) -> tuple[Message, str]:
    """With its role."""
    tool, given = as_text(request.get("name") or request.get("toolName")), request.get("arguments")
    if server := as_text(request.get("mcpServerName")):
        tool = f"mcp__{server}__{as_text(request.get('mcpToolName')) or tool}"
    fields = load_object(given)
    if fields is None:
        fields = {} if given is None else {"input": given}
    call = replace(blank, kind="tool_call", text=describe_call(given), tool=tool, input=fields)
    call.call = as_text(request.get("toolCallId")) or None
    if tool in _SHELLS:
        call.command = as_text(fields.get("command")) or None
        return call, "shell"
    if tool == "apply_patch":
        call.edits = edits_in_patch(as_text(fields.get("input") or fields.get("patch")))
    elif tool in _FILE_TOOLS and (path := as_text(fields.get("path"))):
        if "view" in (tool, fields.get("command")):
            call.reads = (path,)
            return call, "view" if fields.get("view_range") in (None, [1, -1]) else ""
        call.edits = (_asked(path, fields),)
    elif tool == "update_todo":
        boxes = _CHECKBOX.findall(as_text(fields.get("todos")))
        call.plan = tuple(Task(text, "pending" if mark == " " else "completed") for mark, text in boxes)
    return call, "edit" if call.edits else "poll" if _POLL.fullmatch(tool) else "question" if tool == "ask_user" else ""


def _asked(path: str, fields: Json) -> Edit:
    match fields:
        case {"file_text": str(content)}:
            return Edit(path, content=content)
        case {"old_str": str(old)}:
            return Edit(path, old=old, new=as_text(fields.get("new_str")))
    return Edit(path)
