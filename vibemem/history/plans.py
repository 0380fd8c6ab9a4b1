"""What is left of the to-do list that an agent kept."""

import re
from collections.abc import Sequence

from vibemem.agents.tools import is_a
from vibemem.history.results import PlanItem
from vibemem.history.turns import ToolCall
from vibemem.text.clean import one_line

_ITEM = re.compile(r"^(?:todos: )?(?:\s*[-*] )?\[([\w -]+)\] (.+)", re.MULTILINE)
_CHECKBOXES = {" ": "pending", "x": "completed"}
_CLOSED = ("completed", "done", "cancelled", "canceled", "deleted")


def open_items(calls: Sequence[ToolCall]) -> list[PlanItem]:
    """Most agents write the whole list each time. Some change one item at a time."""
    plans = [call for call in calls if not call.failed and is_a("plan", call.tool)]
    tasks = [
        call for call in calls if not call.failed and (is_a("add_task", call.tool) or is_a("update_task", call.tool))
    ]
    if plans and (not tasks or plans[-1].index > tasks[-1].index):
        listed = [(_CHECKBOXES.get(mark.lower(), mark.lower()), text) for mark, text in _ITEM.findall(plans[-1].text)]
    else:
        listed = _replay(tasks)
    return [PlanItem(status, one_line(text, 300)) for status, text in listed if text and status not in _CLOSED]


def _replay(calls: Sequence[ToolCall]) -> list[tuple[str, str]]:
    tasks: dict[str, tuple[str, str]] = {}
    for call in calls:
        fields = dict(reversed(re.findall(r"^(subject|status|taskId): (.+)", call.text, re.MULTILINE)))
        if is_a("add_task", call.tool):
            number = re.search(r"#(\w+)", call.output)
            tasks[number[1] if number else str(len(tasks) + 1)] = ("pending", fields.get("subject", ""))
        elif task := tasks.get(fields.get("taskId", "")):
            tasks[fields["taskId"]] = (fields.get("status", task[0]), fields.get("subject", task[1]))
    return list(tasks.values())
