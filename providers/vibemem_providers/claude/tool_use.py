"""Claude Code's tool calls and their results."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from vibemem_providers.calls import Task
from vibemem_providers.claude import files, outcomes, side_files
from vibemem_providers.claude.content import result_text
from vibemem_providers.model import Json, Message
from vibemem_providers.tally import remember
from vibemem_providers.tools import Ending, images_in, options_offered, plan_of, task_of
from vibemem_providers.turns import describe_plan
from vibemem_providers.values import as_object, as_text, describe_call

_TASK_CREATED = re.compile(r"Task #(\w+) created")
_NOTIFIED = re.compile(r"<task-id>([^<]*)</task-id>(?:\s*<tool-use-id>([^<]*)<)?")


@dataclass(eq=False)
class ToolUse:
    """All of it goes into the checkpoint."""

    waiting: dict[str, Json] = field(default_factory=dict)
    """By call id, what its result will need to know."""
    tasks: dict[str, list[Any]] = field(default_factory=dict)
    """By the id of a background task: [call id, outcome, exit status]."""
    left: dict[str, str] = field(default_factory=dict)

    def call(self, block: Json, session: str, id: str, time: int | None) -> Message:
        tool, given, call = as_text(block.get("name")), block.get("input"), as_text(block.get("id"))
        if server := as_text(block.get("server_name")):
            tool = f"mcp__{server}__{tool}"
        arguments = given if isinstance(given, dict) else {} if given is None else {"input": given}
        message = Message(session, id, "tool_call", describe_call(given), time, tool, call or None, input=arguments)
        expected = self._interpret(message, arguments)
        # Of two open calls with one id, there is no telling which a result belongs to.
        remember(self.waiting, call, {} if call in self.waiting else expected)
        return message

    def _interpret(self, call: Message, arguments: Json) -> Json:
        match call.tool:
            case "Bash" | "PowerShell" | "mcp__workspace__bash":
                call.command = as_text(arguments.get("command")) or None
            case "Read" | "NotebookRead" if path := files.path_in(arguments):
                call.reads = (path,)
                return {"reads_all": arguments.get("offset") in (None, 0, 1) and not arguments.get("limit")}
            case "Edit" | "MultiEdit" | "NotebookEdit" | "Write" if path := files.path_in(arguments):
                call.edits = files.edits_asked(path, arguments)
                return {"edits": files.checksum_of(call.edits)}
            case "TodoWrite" if isinstance(todos := arguments.get("todos"), list):
                call.plan, call.text = plan_of(todos, "content"), describe_plan(todos, "content") or call.text
            case "TaskCreate" if subject := arguments.get("subject"):
                call.task = task_of(subject, "pending")
                return {"adds_task": True}
            case "TaskUpdate" if number := arguments.get("taskId"):
                call.task = task_of(arguments.get("subject"), arguments.get("status"), number)
            case "AskUserQuestion":
                return {"offered": options_offered(arguments.get("questions"))}
            case "BashOutput" | "TaskOutput":
                if (task := as_text(arguments.get("task_id") or arguments.get("bash_id"))) in self.tasks:
                    call.polls, call.call = True, self.tasks[task][0]
                    return {"polls": task}
        return {}

    def result(self, block: Json, record: Json, message: Message, path: str) -> Iterator[Message]:
        """Fill in `message` and yield it, with whatever else the result tells."""
        content, call = block.get("content"), as_text(block.get("tool_use_id"))
        text, details = result_text(content), as_object(record.get("toolUseResult"))
        expected, typed = self.waiting.pop(call, {}), ""
        ending = outcomes.ending(text, bool(block.get("is_error")), record)
        if ending.outcome in ("denied", "cancelled"):
            text, typed = outcomes.split_refusal(text)
        if (task := expected.get("polls")) in self.tasks:
            call, ending = self._progress(task, outcomes.task_ending(text))
        elif ending.outcome == "ok" and (task := outcomes.task_started(text)) is not None:
            ending = Ending("unknown")
            remember(self.tasks, task, [call, *ending])
        elif ending.outcome == "ok":
            if "offered" in expected:
                typed = outcomes.answers_typed(text, details, expected["offered"])
            self._add_findings(message, text, details, expected, is_cut=_is_cut(content))
        if text.startswith("<persisted-output>"):
            text, message.preview = side_files.full_output(text, record, path)
        elif text.startswith("Async agent launched"):
            text = text.partition("\n")[0].partition(" (")[0]  # the rest is instructions for the model
        message.text, message.call, message.images = text, call or None, images_in(content)
        message.outcome, message.exit_status = ending
        yield message
        session, id, time = message.session, message.id, message.time
        if typed:
            yield Message(session, f"{id}.u", "user", typed, time)
        if (task := outcomes.task_stopped(text)) and task in self.tasks:
            call, _ = self._progress(task, Ending("cancelled"))
            yield Message(session, f"{id}.s", "tool_result", "", time, call=call, outcome="cancelled")

    def _add_findings(self, result: Message, text: str, details: Json, expected: Json, is_cut: bool) -> None:
        if "edits" in expected or "structuredPatch" in details:
            result.edits = files.edits_made(details, text, expected.get("edits", ""), self.left)
        elif "reads_all" in expected and not is_cut:
            result.whole_file = files.whole_file(text, details, expected["reads_all"])
        elif "adds_task" in expected and (created := _TASK_CREATED.match(text)):
            result.task = Task(id=created[1])

    def settle(self, result: Message, notification: str) -> None:
        """Make `result` that of the background task which the notification is about."""
        ending = outcomes.task_ending(notification)
        task, call = found.groups() if (found := _NOTIFIED.search(notification)) else (None, None)
        if task and task in self.tasks:
            call, ending = self._progress(task, ending)
        result.call, (result.outcome, result.exit_status) = call or None, ending

    def _progress(self, task: str, news: Ending) -> tuple[str, Ending]:
        """The task's call and how it stands. A poll that fails says nothing about that."""
        if news.outcome != "unknown":
            self.tasks[task][1:] = news
        call, *known = self.tasks[task]
        return call, Ending(*known)


def _is_cut(content: Any) -> bool:
    return not isinstance(content, str) or "<system-reminder>[Truncated" in content
