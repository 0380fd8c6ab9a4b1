"""Small pieces of wording that several agents' turns have in common."""

import re
from typing import Any

from vibemem_providers.records import short_id
from vibemem_providers.values import as_objects, as_text


def id_in(value: Any) -> str:
    """The short form of an id, or nothing if the field holds none."""
    return short_id(value) if value and isinstance(value, str) else ""


def lineage_of(identifier: Any) -> tuple[str, ...]:
    """Local models and proxies count their ids from 1, and such an id proves no kinship."""
    return (identifier,) if len(as_text(identifier)) >= 20 else ()


def headline(task: str) -> str | None:
    """The first line of a task, as a title. It is left uncut, since a cut could hide a secret from redaction."""
    return task.strip().partition("\n")[0].strip("#* \r") or None


def plan_title(plan: str) -> str | None:
    """The first heading of a plan, or else its first line."""
    return headline(heading[0] if (heading := re.search(r"(?m)^#+ .+", plan)) else plan)


def tagged(text: str, tag: str) -> str:
    """What lies between the first `<tag>` and the last `</tag>`."""
    _, _, rest = text.partition(f"<{tag}>")
    inside, closed, _ = rest.rpartition(f"</{tag}>")
    return inside if closed else rest


def without(opening: str, text: str) -> str:
    """Cut out the elements that the pattern `opening` starts and names. One that never closes is ordinary text."""
    kept, position = [], 0
    while "<" in text and (match := re.compile(opening).search(text, position)):
        closing = f"</{match[1]}>"
        end = text.find(closing, match.end())
        if end < 0:
            break
        kept.append(text[position : match.start()])
        position = end + len(closing)
    return "".join(kept) + text[position:]


def joined(*parts: str) -> str:
    return "\n".join([part for part in parts if part])


def text_of(content: Any) -> str:
    """A string as it is, or the text in a list of content blocks."""
    if isinstance(content, str):
        return content
    return joined(*[as_text(block.get("text")) for block in as_objects(content)])


def describe_plan(items: Any, text_field: str) -> str:
    """A plan or to-do list: a `[status] text` line for each item, with any other wording indented below it."""
    lines = []
    for item in as_objects(items):
        lines.append(f"[{item.get('status') or 'pending'}] {as_text(item.get(text_field))}")
        if (doing := as_text(item.get("activeForm"))) and doing != item.get(text_field):
            lines.append(f"    {doing}")
    return "\n".join(lines)
