"""What the editor recorded of an edit. In 3.x the call has only a path, and the file's versions have rows."""

import re
from collections.abc import Callable
from dataclasses import replace
from difflib import unified_diff
from itertools import takewhile
from urllib.parse import unquote

from vibemem_providers.calls import Edit
from vibemem_providers.model import Json, Message
from vibemem_providers.tools import made_by, without_known_original
from vibemem_providers.turns import joined
from vibemem_providers.values import as_count, as_object, as_objects, as_text

_CONTENT = "composer.content."
_SIGNS = {"added": "+", "removed": "-", "deleted": "-", "unchanged": " "}
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_START = re.compile(r"(?<=[-+])\d+")
_CONTEXT_LINES = 3
_MAX_COMPARED_LINES = 5000  # comparing takes the square of it at worst


class Changes:
    """Those of one chat, in order. `row` gives the value of a key in the editor's database."""

    def __init__(self, composer: Json, row: Callable[[str], bytes | None]) -> None:
        self._row = row
        self._left: dict[str, str] = {}
        self._states = as_object(composer.get("originalFileStates"))
        self._originals: dict[str, Json] = {}

    def reach(self, bubble: str, starts_turn: bool) -> None:
        """A file's original is from before the first edit in a certain turn, and says nothing of a later turn."""
        if starts_turn:
            self._originals.clear()
        for uri, state in self._states.items():
            if as_object(state).get("firstEditBubbleId") == bubble:
                self._originals[unquote(uri).casefold()] = state

    def forget(self) -> None:
        """Taking turns back also puts the files back."""
        self._left.clear()

    def complete(self, call: Message, result: Message, tool: Json, answer: Json) -> None:
        """For a call that succeeded. If it does not tell the change, it is given the one that was recorded."""
        asked = call.edits[0]
        state = self._original_state(asked.path)
        if any(edit.path != asked.path for edit in call.edits):
            return
        before, after = self._content(answer.get("beforeContentId")), self._content(answer.get("afterContentId"))
        created = bool(state.get("isNewlyCreated") or asked.created)
        diff = _of_chunks(answer) or _of_lines(as_object(tool.get("additionalData")))
        if before is None and not created and _fits(diff, state.get("content")):
            before = state["content"]
        edit = Edit(asked.path, original=None if created else before, created=created)
        if asked == Edit(asked.path):
            diff = diff if before is None or after is None else _between(before, after)
            is_whole = after is not None and not (before and diff)
            call.edits = (Edit(asked.path, content=after) if is_whole else Edit(asked.path, diff=diff),)
            if (change := (after if is_whole else diff) or "") not in call.text:
                call.text = joined(call.text, change)
        elif after is not None and after != made_by(asked, before):
            edit = replace(edit, content=after)
        elif before is None and not created:
            edit = replace(edit, diff=diff)
        edit = without_known_original(edit, after, self._left)
        result.edits = (edit,) if edit != Edit(asked.path) else ()

    def _content(self, key: object) -> str | None:
        value = self._row(key) if isinstance(key, str) and key.startswith(_CONTENT) else None
        return None if value is None else value.decode(errors="replace")

    def _original_state(self, path: str) -> Json:
        ending = "/" + path.replace("\\", "/").lstrip("/").casefold()
        found = [uri for uri in self._originals if uri.endswith(ending)]
        states = [self._originals.pop(uri) for uri in found]
        return states[0] if len(states) == 1 else {}


def _fits(diff: str | None, original: object) -> bool:
    """Whether it has every line that the diff starts from. An edit that went unrecorded may lie between them."""
    if not isinstance(original, str):
        return False
    lines = {line[1:].rstrip("\r") for line in (diff or "").split("\n") if line.startswith((" ", "-"))}
    return lines <= set(original.replace("\r\n", "\n").split("\n"))


def _of_chunks(answer: Json) -> str | None:
    """In these a space follows each line's sign."""
    hunks = []
    for chunk in as_objects(as_object(answer.get("diff")).get("chunks")):
        lines = as_text(chunk.get("diffString")).split("\n")
        if any(line[:2] not in ("  ", "+ ", "- ") for line in lines):
            return None
        old, new = (as_count(chunk.get(name)) for name in ("oldStart", "newStart"))
        olds, news = (sum(line[0] != sign for line in lines) for sign in "+-")
        hunks += [f"@@ -{old},{olds} +{new},{news} @@\n", *(f"{line[0]}{line[2:]}\n" for line in lines)]
    return "".join(hunks) or None


def _of_lines(more: Json) -> str | None:
    """The lines that the editor shows. A gap in their numbers starts another hunk."""
    hunks, last = list[str](), dict[str, int]()
    for line in as_objects(as_object(more.get("precomputedDiff")).get("lines")):
        if not (sign := _SIGNS.get(as_text(line.get("type")))):
            continue
        numbers = {side: at for side in ("original", "modified") if (at := as_count(line.get(f"{side}LineNumber")))}
        if not hunks or any(at > last.get(side, at) + 1 for side, at in numbers.items()):
            hunks.append("@@\n")
            last = {}
        last |= numbers
        hunks.append(f"{sign}{as_text(line.get('content'))}\n")
    return "".join(hunks) or None


def _between(before: str, after: str) -> str | None:
    """None if they differ in nothing, or over too many lines."""
    old, new = _LINE.findall(before), _LINE.findall(after)
    start = max(_common_start(old, new) - _CONTEXT_LINES, 0)
    old, new = old[start:], new[start:]
    same_end = min(_common_start(old[::-1], new[::-1]), len(old) - _CONTEXT_LINES, len(new) - _CONTEXT_LINES)
    if (surplus := same_end - _CONTEXT_LINES) > 0:
        old, new = old[:-surplus], new[:-surplus]
    if max(len(old), len(new)) > _MAX_COMPARED_LINES:
        return None
    hunks = []
    for line in list(unified_diff(old, new, n=_CONTEXT_LINES))[2:]:
        if line.startswith("@@"):
            hunks.append(_START.sub(lambda number: str(int(number[0]) + start), line))
        else:
            hunks.append(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")
    return "".join(hunks) or None


def _common_start(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))
