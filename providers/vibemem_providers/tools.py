"""Reading what the tools of several agents have in common: patches, diffs, to-do lists and pictures."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import dropwhile
from typing import Any, NamedTuple

from xxhash import xxh3_64_hexdigest

from vibemem_providers.calls import Edit, Outcome, Task
from vibemem_providers.model import Image
from vibemem_providers.tally import remember
from vibemem_providers.values import as_object, as_objects, as_text, checksum

_PATCHED_FILE = re.compile(r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n?(?:\*\*\* Move to: (.+)\n?)?")
_END_OF_PATCH = re.compile(r"(?m)^\*\*\* End Patch")
_FIRST_HUNK = re.compile(r"(?m)^@@ ")
_DATA_URL = re.compile(r"data:(image/[\w.+-]+);base64,")
_STATUSES: dict[str, Any] = {
    **dict.fromkeys(("pending", "todo", "not_started", "open"), "pending"),
    **dict.fromkeys(("in_progress", "active"), "in_progress"),
    **dict.fromkeys(("completed", "done", "closed"), "completed"),
    **dict.fromkeys(("cancelled", "canceled", "deleted"), "cancelled"),
}


def below(folder: str, path: str) -> str:
    """Join them as the agent's system would, which may not be this one."""
    return path if re.match(r"[\\/~]|\w:", path) else f"{folder}/{path}"


class Ending(NamedTuple):
    outcome: Outcome
    exit_status: int | None = None


def ending_of(exit_status: int) -> Ending:
    return Ending("failed" if exit_status else "ok", exit_status)


def ending_in(text: str, signs: Mapping[Outcome, str]) -> Ending | None:
    """By the first of these patterns that a result's text starts with. A group in it is the exit status."""
    for outcome, sign in signs.items():
        if match := re.match(sign, text):
            return ending_of(int(match[match.lastindex])) if match.lastindex else Ending(outcome)
    return None


def edits_in_patch(patch: str) -> tuple[Edit, ...]:
    """Those of a text that starts with `*** Begin Patch`. Its hunks have no line numbers."""
    _, *parts = _PATCHED_FILE.split(_END_OF_PATCH.split(patch, maxsplit=1)[0])
    return tuple(
        Edit(
            path.strip(),
            diff=hunks or None,
            created=verb == "Add",
            deleted=verb == "Delete",
            moved_to=moved_to and moved_to.strip(),
        )
        for verb, path, moved_to, hunks in zip(*[iter(parts)] * 4, strict=True)
    )


def writing(path: str, content: Any) -> Edit:
    return Edit(path, content=content if isinstance(content, str) else None)


def replacing(path: str, old: Any, new: Any, everywhere: Any = False) -> Edit:
    is_told = old and isinstance(old, str) and isinstance(new, str)
    return Edit(path, old=old, new=new, everywhere=everywhere in (True, "true")) if is_told else Edit(path)


def hunks_of(diff: Any) -> str | None:
    """One file's unified diff, less its header."""
    return diff[first.start() :] if (first := _FIRST_HUNK.search(as_text(diff))) else None


def made_by(edit: Edit, original: str | None) -> str | None:
    """The file after an edit that gives its content or replaces a text. None if that does not follow."""
    if edit.content is not None or original is None or not edit.old or edit.new is None:
        return edit.content
    found = original.count(edit.old)
    return original.replace(edit.old, edit.new) if found == 1 or (found and edit.everywhere) else None


def without_known_original(edit: Edit, after: str | None, left: dict[str, str]) -> Edit:
    """An agent that records the whole file at each edit would have it stored again and again.

    `left` belongs in the checkpoint. It has hashes of the paths and of what the latest edits made of them.
    """
    before = left.pop(path := _hash(edit.path), None)
    if after is not None:
        remember(left, path, _hash(after))
    is_known = edit.original and before == _hash(edit.original)
    return replace(edit, original=None, as_left=True) if is_known else edit


def outcome_of(exit_status: int | None) -> Outcome:
    return "unknown" if exit_status is None else "failed" if exit_status else "ok"


def task_of(text: Any, status: Any, id: Any = None) -> Task:
    known = _STATUSES.get(as_text(status).lower().replace("-", "_"))
    return Task(as_text(text) or None, known, str(id) if isinstance(id, str | int) else None)


def plan_of(items: Any, text_field: str) -> tuple[Task, ...]:
    return tuple(task_of(item.get(text_field), item.get("status")) for item in as_objects(items))


def plan_in_checklist(markdown: Any) -> tuple[Task, ...]:
    items = re.findall(r"(?m)^[ \t]*(?:[-*] )?\[([ xX~-])\] +(.+)", as_text(markdown))
    statuses = {" ": "pending", "x": "completed"}
    return tuple(task_of(text.strip(), statuses.get(mark.lower(), "in_progress")) for mark, text in items)


def options_offered(questions: Any) -> list[str]:
    """Checksums of the answers that the person could pick. Several picks are joined by commas."""
    labels = [
        as_text(option.get("label")) for each in as_objects(questions) for option in as_objects(each.get("options"))
    ]
    return [checksum(part) for label in labels for part in label.split(", ")]


def typed_answer(answer: str, offered: list[str]) -> str:
    """What the person wrote. An option that they only picked is in the model's words."""
    return ", ".join(dropwhile(lambda part: checksum(part) in offered, answer.split(", ")))


def images_in(blocks: Any) -> tuple[Image, ...]:
    """The pictures among content blocks, in the forms of Anthropic's, OpenAI's and Google's APIs, and of MCP."""
    return tuple(image for block in as_objects(blocks) for image in _images(block))


def _images(block: dict[str, Any]) -> Iterator[Image]:
    inner = as_object(block.get("source") or block.get("inlineData") or block.get("image_url") or block.get("imageUrl"))
    inner = inner or block
    url = as_text(inner.get("url") or inner.get("image_url"))
    media_type = as_text(
        inner.get("media_type") or inner.get("mediaType") or inner.get("mimeType") or inner.get("mime")
    )
    if inline := _DATA_URL.match(url):
        yield Image(inline[1], url[inline.end() :])
    elif media_type.startswith("image/") or block.get("type") in ("image", "input_image", "image_url"):
        yield Image(media_type, as_text(inner.get("data")))


def _hash(text: str) -> str:
    return xxh3_64_hexdigest(text.encode(errors="surrogatepass"))
