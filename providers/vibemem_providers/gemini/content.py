"""The messages inside one of Gemini CLI's records. Each starts from a `blank` that has the session, id and time."""

import re
from collections.abc import Iterator
from dataclasses import replace

from vibemem_providers.gemini.calls import Calls
from vibemem_providers.gemini.parts import parts_of, text_of
from vibemem_providers.gemini.shell import typed_command
from vibemem_providers.model import Json, Message
from vibemem_providers.tools import images_in
from vibemem_providers.turns import tagged, without
from vibemem_providers.values import as_objects, as_text

_INJECTED = (
    "<session_context>",
    "This is the Gemini CLI. We are setting up",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "Background execution update:\n<background_output>",
    "System: Please continue.",
    "System: Potential loop detected",
)
_HOOK_OUTPUT = r"<(hook_context)>"
_ATTACHMENTS = "--- Content from referenced files ---"
_STEERING = "User steering update:\n<user_input>"  # typed while the agent was at work
_ESCAPED_BREAKS = re.compile(r"^(?:\\n)+$", re.MULTILINE)  # some models pad their thoughts with these


def prompt_messages(record: Json, blank: Message) -> list[Message]:
    """What a `user` record holds. Often nothing: the role also carries injected text and copies of tool results."""
    parts = parts_of(record.get("content"))
    if (text := text_of(parts)).startswith(_STEERING):
        return [replace(blank, text=tagged(text, "user_input").strip())]
    if any("functionResponse" in part for part in parts):
        return []
    text = without(_HOOK_OUTPUT, text_of(record.get("displayContent")) or text).partition(_ATTACHMENTS)[0].strip()
    images = images_in(parts)
    if not (text or images) or text.startswith(_INJECTED):
        return []
    if "<state_snapshot>" in text and text.startswith(("<state_snapshot>", "<scratchpad>", "```xml")):
        summary = text.partition("<state_snapshot>")[2].partition("</state_snapshot>")[0]
        return [replace(blank, kind="summary", text=summary.strip())]
    return typed_command(text, blank) or [replace(blank, text=text, images=images)]


def reply_messages(record: Json, blank: Message, calls: Calls, path: str) -> Iterator[Message]:
    """What a `gemini` record holds. In a restored history, thoughts and calls are parts of its content."""
    parts = parts_of(record.get("content"))
    thoughts = [_thought(thought) for thought in as_objects(record.get("thoughts"))]
    thoughts = thoughts or [as_text(part.get("text")) for part in parts if part.get("thought")]
    if thoughts:
        yield replace(blank, id=f"{blank.id}t", kind="thinking", text="\n\n".join(thoughts))
    text, images = text_of(parts), images_in(parts)
    if text or images:
        yield replace(blank, kind="assistant", text=text, images=images)
    entries = as_objects(record.get("toolCalls")) or as_objects([part.get("functionCall") for part in parts])
    for number, entry in enumerate(entries):
        yield from calls.messages(entry, replace(blank, id=f"{blank.id}c{number}"), path)


def _thought(thought: Json) -> str:
    description = _ESCAPED_BREAKS.sub("", as_text(thought.get("description"))).strip()
    return "\n".join(filter(None, (as_text(thought.get("subject")), description)))
