"""What the text in a Codex message says, once the wrappers around it are taken off."""

import html
import re
from typing import Any

from vibemem_providers.decode import loads
from vibemem_providers.model import Json
from vibemem_providers.turns import joined, plan_title, tagged
from vibemem_providers.values import as_object, as_objects, as_text

_SUMMARY_OPENING = "Another language model started to solve this problem"
_INSTRUCTIONS = ("# AGENTS.md instructions", "<user_instructions>", "<environment_context>")
_NOTICES = ("Warning: ", _SUMMARY_OPENING, "You were originally given instructions from a user")
_INJECTED = (
    r"<(?:codex_internal_context|goal_context|heartbeat|hook_prompt|subagent_notification|task-notification)[ >]"
)
_PLAN_OPENING = "A previous agent produced the plan below"
_ELEMENT = r"(?s)<([a-z][\w-]*)[ >].*</\1>|<image\b[^\n]*>|</image>"
_REQUEST_HEADING = r"(?m)^## My request(?: for Codex)?:"
_WORKING_DIRECTORY = r"<cwd>([^<\n]+)</cwd>|Current working directory: (.+)"
_CIPHERTEXT = r"[\w+/=-]{100,}"


def prompt_sent(message: Json) -> str:
    """The person's words in a `user` item, the role under which Codex also sends its own context.

    A real prompt that looks like such context is not lost: its event has it too.
    """
    blocks = as_objects(message["content"]) or [{"text": message["content"]}]
    kinds = as_object(message.get("internal_chat_message_metadata_passthrough")).get("content_item_kinds")
    if isinstance(kinds, list) and len(kinds) == len(blocks):
        blocks = [block for block, kind in zip(blocks, kinds, strict=True) if as_text(kind).startswith("user.")]
    texts = [as_text(block.get("text")).strip() for block in blocks]
    return prompt_shown(joined(*[text for text in texts if not _is_context(text)]))


def _is_context(text: str) -> bool:
    return text.startswith(_INSTRUCTIONS + _NOTICES) or bool(re.fullmatch(_ELEMENT, text))


def prompt_shown(text: str) -> str:
    """The person's words in a prompt event. The editor extensions put open tabs and files ahead of them."""
    text = text.strip()
    if text.startswith("# ") and (heading := re.search(_REQUEST_HEADING, text)):
        return text[heading.end() :].strip()
    return "" if text.startswith(_INSTRUCTIONS) or re.match(_INJECTED, text) else text


def spoken(delegation: str) -> str:
    """The person's words in what the voice model hands over. Without a transcript, only its request is left."""
    _, *parts = re.split(r"(?m)^(user|assistant): ", tagged(delegation, "transcript_delta"))
    said = [words.strip() for role, words in zip(parts[::2], parts[1::2], strict=True) if role == "user"]
    return html.unescape(joined(*said) or tagged(delegation, "input"))


def title_of_plan(prompt: str) -> str | None:
    """Approving a plan can start a new thread, with the plan as its prompt."""
    return plan_title(prompt.partition("\n")[2]) if prompt.startswith(_PLAN_OPENING) else None


def reply_parts(text: str) -> list[str]:
    """A reply as the screen shows it: without citations, and with a proposed plan as a part of its own."""
    if "<oai-mem-citation>" in text:
        text = _without(text, "oai-mem-citation")
    if "</proposed_plan>" in text:
        return [_without(text, "proposed_plan"), tagged(text, "proposed_plan")]
    return [text]


def _without(text: str, tag: str) -> str:
    before, _, rest = text.partition(f"<{tag}>")
    _, closed, after = rest.rpartition(f"</{tag}>")
    return before + after if closed else text


def summary_text(message: str) -> str:
    return (message.partition("\n")[2] if message.startswith(_SUMMARY_OPENING) else message).strip()


def working_directory(context: str) -> str | None:
    found = re.search(_WORKING_DIRECTORY, context) if context.startswith("<environment_context>") else None
    return (found[1] or found[2]).strip() if found else None


def is_ciphertext(value: Any) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(_CIPHERTEXT, value))


def mail_text(content: Any) -> str:
    """The body of a message from one agent to another, as far as it is not encrypted."""
    blocks = as_objects(content) or [{"text": content}]
    parts = [as_text(block.get("text") or block.get("encrypted_content")) for block in blocks]
    text = joined(*[part for part in parts if not is_ciphertext(part)])
    return (text.partition("\nPayload:")[2] if text.startswith("Message Type:") else text).strip()


def decoded(text: Any) -> Any:
    """The value of JSON in a string. Models write broken JSON too, and that stays text."""
    try:
        return loads(text) if isinstance(text, str) else text
    except ValueError:
        return text
