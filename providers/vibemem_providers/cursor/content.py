"""Prompts, replies and results, which read alike in all of Cursor's stores."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from vibemem_providers.model import Image, Json, Message
from vibemem_providers.records import load_object
from vibemem_providers.turns import tagged, without
from vibemem_providers.values import as_objects, as_text, as_time

_SUMMARY = "[Previous conversation summary]:"
_QUERY = re.compile(r"<user_query>(.*?)(?:</user_query>[ \t]*(?=[\r\n<]|\Z)|\Z)", re.DOTALL)
# Prompts have markup of their own, so only the blocks that Cursor is known to add are dropped.
_INJECTED = (
    r"<(timestamp|user_info|rules|git_status|project_layout|agent_transcripts|agent_skills|attached_files|image_files"
    r"|manually_attached_skills|cursor_commands|external_links|system_reminder|system_notification|hooks_context"
    r"|open_and_recently_viewed_files|additional_data|mcp_instructions|mcp_file_system|code_selection)"
    r"(?: [^<>]*)?>"
)
_NEXT_INJECTED = re.compile(rf"\s*{_INJECTED}.*?</\1>", re.DOTALL)
_TIMESTAMP = re.compile(
    r"<timestamp>\w+, (\w{3})\w* (\d+), (\d{4}),? (?:at )?(\d+):(\d+)\s*([AP]M)? \(UTC(?:([+-])(\d+)(?::(\d+))?)?\)"
)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_IMAGE_FILE = re.compile(r"^\s*\d+\. .*\.(\w{3,4})$", re.MULTILINE)
_HIDDEN_THINKING = re.compile(r"(?:^|(?<=\s))\[REDACTED\]\s*\Z")

_NOT_OUTPUT = {"type", "originalContents", "detailedLines", "signatures", "editor", "outputRaw", "endedReason"}
_NOT_OUTPUT |= {"severity", "outputMode", "mimeType", "data", "image", "resultForModel"}


def model_name(value: Any) -> str | None:
    return None if value == "default" else as_text(value) or None


def prompt(text: str, blank: Message) -> Message | None:
    """What was typed in a message that went to the model, if anything was."""
    if text.lstrip().startswith(_SUMMARY):
        return replace(blank, kind="summary", text=text.partition(_SUMMARY)[2].strip())
    rest = _after_injected(text)  # an injected block may itself mention the tag
    if queries := _QUERY.findall(rest):
        typed = "\n\n".join(query.strip() for query in queries)
    else:
        typed = "" if text.lstrip().startswith("<user_info>") else without(_INJECTED, rest).strip()
    listed = _IMAGE_FILE.findall(tagged(text.partition("<user_query>")[0], "image_files")) if typed else []
    images = blank.images or tuple(Image(f"image/{extension.lower()}") for extension in listed)
    return replace(blank, kind="user", text=typed, time=_stamped_time(text), images=images) if typed or images else None


def _after_injected(text: str) -> str:
    position = 0
    while block := _NEXT_INJECTED.match(text, position):
        position = block.end()
    return text[position:].lstrip()


def _stamped_time(text: str) -> int | None:
    if not (stamp := _TIMESTAMP.search(text)):
        return None
    month, day, year, hour, minute, half, sign, hours_off, minutes_off = stamp.groups()
    try:
        clock = int(hour) % 12 + (12 if half == "PM" else 0) if half else int(hour)
        local = datetime(int(year), _MONTHS.index(month) + 1, int(day), clock, int(minute), tzinfo=UTC)
        offset = timedelta(hours=int(hours_off or 0), minutes=int(minutes_off or 0))
        return as_time((local + offset if sign == "-" else local - offset).timestamp())
    except (ValueError, OverflowError):
        return None


def reply_text(text: str) -> str:
    return _HIDDEN_THINKING.sub("", text).strip()


def blocks_of(content: Any) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else as_objects(content)


def result_text(result: Any, call: str = "") -> str:
    """The strings in a result of any shape, less bookkeeping and what only echoes the call."""
    echoes = set(call.splitlines()[:1])
    return "\n".join(text for text in _strings(result, 0) if text and text not in echoes)


def _strings(value: Any, depth: int) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list) and depth < 32:
        for item in value:
            yield from _strings(item, depth + 1)
    elif isinstance(value, dict) and depth < 32:
        for key, item in value.items():
            if key == "result":  # an MCP answer is JSON in a string once more
                item = load_object(item) or item
            if (key not in _NOT_OUTPUT or not isinstance(item, str | list)) and not key.endswith(("Id", "Uuid")):
                yield from _strings(item, depth + 1)
