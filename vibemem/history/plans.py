"""What is left of the to-do list that an agent kept."""

import re
from collections.abc import Sequence

from vibemem.history.results import PlanItem
from vibemem.history.turns import ToolCall
from vibemem.text.clean import one_line

_LIST_TOOLS = ("todowrite", "todo_write", "write_todos", "update_plan", "update_todo")
_ITEM = re.compile(r"^(?:todos: )?(?:\s*[-*] )?\[([\w -]+)\] (.+)", re.MULTILINE)
_CHECKBOXES = {" ": "pending", "x": "completed"}
_CLOSED = ("completed", "done", "cancelled", "canceled", "deleted")


def open_items(steps: Sequence[ToolCall]) -> list[PlanItem]:
    """Most agents write the whole list each time. Claude Code's task tools change one item at a time."""
    plans = [step for step in steps if not step.failed and step.tool.lower() in _LIST_TOOLS]
    tasks = [step for step in steps if not step.failed and step.tool in ("TaskCreate", "TaskUpdate")]
    if plans and (not tasks or plans[-1].index > tasks[-1].index):
        listed = [(_CHECKBOXES.get(mark.lower(), mark.lower()), text) for mark, text in _ITEM.findall(plans[-1].text)]
    else:
        listed = _replay(tasks)
    return [PlanItem(status, one_line(text, 300)) for status, text in listed if text and status not in _CLOSED]


def _replay(steps: Sequence[ToolCall]) -> list[tuple[str, str]]:
    tasks: dict[str, tuple[str, str]] = {}
    for step in steps:
        fields = dict(reversed(re.findall(r"^(subject|status|taskId): (.+)", step.text, re.MULTILINE)))
        if step.tool == "TaskCreate":
            number = re.search(r"#(\w+)", step.output)
            tasks[number[1] if number else str(len(tasks) + 1)] = ("pending", fields.get("subject", ""))
        elif task := tasks.get(fields.get("taskId", "")):
            tasks[fields["taskId"]] = (fields.get("status", task[0]), fields.get("subject", task[1]))
    return list(tasks.values())
