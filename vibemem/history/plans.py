"""What is left of the to-do list that an agent kept."""

from collections.abc import Iterable

from vibemem.history.calls import ToolCall
from vibemem.history.results import PlanItem
from vibemem.text.clean import one_line
from vibemem_providers.calls import Task


def open_items(calls: Iterable[ToolCall]) -> list[PlanItem]:
    """Most agents write the whole list each time. Some change one item at a time."""
    tasks: dict[object, Task] = {}
    for call in calls:
        if call.outcome in ("failed", "cancelled", "denied"):
            continue
        if (plan := call.details.plan) is not None:
            tasks = {task.id or place: task for place, task in enumerate(plan)}
        elif task := call.details.task:
            given = (result.details.task.id for result in call.results if result.details and result.details.task)
            key = task.id or next(given, None) or call
            earlier = tasks.get(key, Task())
            tasks[key] = Task(task.text or earlier.text, task.status or earlier.status)
    return [
        PlanItem(task.status or "pending", one_line(task.text, 300))
        for task in tasks.values()
        if task.text and task.status not in ("completed", "cancelled")
    ]
