"""A stretch of a session as it is shown: polls folded into their command, and edits as diffs."""

import re
from dataclasses import dataclass, replace

from markdown_it import MarkdownIt

from vibemem import FileDiff, Memory, Message
from vibemem.render.reading import folded
from vibemem.tui.panes.changes import heading_and_hunks

_NEARBY = 64  # messages, between a call and its result


@dataclass(frozen=True)
class EditCall(Message):
    """Its text is the diff."""

    gist: str


def stretch(memory: Memory, session: str, start: int, stop: int, kept: int) -> list[Message]:
    """With gaps where polls were. The message at `kept` is not folded away."""
    whole = memory.polled_range(session, start, stop)
    messages = memory.show(session, start=whole.start, stop=whole.stop).messages
    shown = folded(replace(each, is_center=True) if each.index == kept else each for each in messages)
    return [each for each in shown if start <= each.index < stop]


def as_diff(call: Message, files: list[FileDiff]) -> EditCall:
    """Line numbers that the record does not have are left out."""
    shown = (file if file.exact else replace(file, patch=re.sub(r"(?m)^@@ .*", "@@", file.patch)) for file in files)
    parts = list(map(heading_and_hunks, shown))
    text = "\n".join(f"{heading}\n{hunks}" for heading, hunks in parts)
    return EditCall(**{**vars(call), "text": text}, gist=", ".join(heading for heading, _ in parts))


def message_at(memory: Memory, session: str, index: int) -> Message:
    return (stretch(memory, session, index, index + 1, index) or memory.context(session, index, 0).messages)[0]


def code_in(memory: Memory, session: str, index: int) -> list[str]:
    """The command that a message ran or is the output of, or else its code blocks."""
    message = memory.context(session, index, 0).messages[0]
    if message.kind.startswith("tool") and not message.command:
        start = min(index - _NEARBY, memory.polled_range(session, index, index + 1).start)
        before = {each.index: each for each in memory.show(session, start=start, stop=index + 1).messages}
        origin = before[index].call
        message = message if origin is None else before[origin]
    if message.command or message.kind.startswith("tool"):
        return [message.command] if message.command else []
    tokens = MarkdownIt().disable("inline").parse(message.text) if re.search("```|~~~|    ", message.text) else []
    return [code for token in tokens if token.type in ("fence", "code_block") and (code := token.content.rstrip("\n"))]
