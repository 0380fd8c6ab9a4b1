"""A thread's messages, in today's form and in that of versions before 0.3.0. They have no times."""

import re
from collections.abc import Iterator
from typing import Any

import zstandard

from vibemem_providers.calls import Edit, Outcome
from vibemem_providers.decode import loads
from vibemem_providers.limits import LimitError, check_size
from vibemem_providers.messages import MessageMaker
from vibemem_providers.model import Blank, Event, Image, Json, Message, Problem, Request, SessionInfo, Source
from vibemem_providers.records import guarded, type_name
from vibemem_providers.tools import Ending, ending_in, replacing, without_known_original, writing
from vibemem_providers.turns import joined
from vibemem_providers.values import as_count, as_object, as_objects, as_text, as_time
from vibemem_providers.zed.database import fetch

_TOKENS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_ERRORS: dict[Outcome, str] = {"denied": "Permission to run tool denied", "cancelled": "Tool canceled by user"}
_COMMANDS: dict[Outcome, str] = {
    "failed": r'(?s)Command ".*?" failed with exit code (-?\d{1,10})\.|Command (?:failed|terminated|".*?" timed out)',
    "ok": "```|Command executed successfully|Command output too long",
}


def read_thread(source: Source) -> Iterator[Event]:
    path, (row, data) = source.paths[-1], fetch(source)
    try:
        thread = _unpacked(data or b"", row.get("data_type"))
        messages = list(thread["messages"])
    except LimitError as error:
        yield Problem("oversize", path, f"a thread {error}")
        return
    except (ValueError, TypeError, KeyError, zstandard.ZstdError):
        yield Problem("damaged", path, "a thread is not a whole JSON conversation")
        return
    opened = as_objects(as_object(thread.get("initial_project_snapshot")).get("worktree_snapshots"))
    folders = [as_text(each.get("worktree_path")) for each in opened] + row.get("folder_paths", "").splitlines()
    updated, title, parent = as_time(row.get("updated_at")), row.get("summary"), row.get("parent_id") or None
    reader = _Reader(MessageMaker(source.key, bool(parent)), path, folders)
    yield SessionInfo(
        source.key,
        cwd=next(filter(None, folders), None),
        branch=as_text(as_object(opened[0].get("git_state")).get("current_branch")) if opened else None,
        model=as_text(as_object(thread.get("model")).get("model")) or None,
        parent=parent,
        started=as_time(row.get("created_at")),
        updated=updated,
    )
    for message in messages:
        yield from guarded(reader.message(message), path)
    yield SessionInfo(source.key, title=None if title == "New Thread" else title or None) if messages else Blank()
    yield Request(source.key, source.key, updated, None, *_tokens(thread))


def _unpacked(data: bytes, data_type: str | None) -> Any:
    if data_type == "zstd":  # the frame need not state its size
        pieces, size = [], 0
        for piece in zstandard.ZstdDecompressor().read_to_iter(data):
            check_size(size := size + len(piece))
            pieces.append(piece)
        data = b"".join(pieces)
    return loads(data)


def _tokens(thread: Json) -> list[int]:
    """Some versions leave the total at zero, and have only the last request of each prompt."""
    each = thread.get("request_token_usage")
    tables = (
        [as_object(thread.get("cumulative_token_usage"))],
        as_objects(list(each.values()) if isinstance(each, dict) else each),
    )
    return max(([sum(as_count(usage.get(name)) for usage in table) for name in _TOKENS] for table in tables), key=sum)


class _Reader:
    def __init__(self, chat: MessageMaker, path: str, folders: list[str]) -> None:
        self._chat, self._path = chat, path
        self._folders = {re.split(r"[\\/]", folder)[-1]: folder for folder in folders if folder}
        self._calls: dict[Any, Message] = {}
        self._left: dict[str, str] = {}

    def message(self, message: Any) -> Iterator[Event]:
        match message:
            case {"User": {"content": content}}:
                yield from self._chat.say("user", "".join(map(_typed, content)), _images(content))
            case {"Agent": {"content": content, **rest}}:
                for block in content:
                    yield from self._block(block)
                yield from map(self._result, as_object(rest.get("tool_results")).values())
            case {"Compaction": compaction}:
                yield from self._chat.say("summary", as_text(as_object(compaction).get("Summary")))
            case {"role": "user" | "assistant"}:
                segments = [] if message.get("is_hidden") else as_objects(message.get("segments", [message]))
                for segment in segments:
                    is_thinking, text = segment.get("type") == "thinking", as_text(segment.get("text"))
                    yield from self._chat.say("thinking" if is_thinking else message["role"], text)
                yield from map(self._call, as_objects(message.get("tool_uses")))
                yield from map(self._result, as_objects(message.get("tool_results")))
            case "Resume" | {"role": "system"}:
                pass
            case _:
                yield self._unknown(as_object(message).get("role", message))

    def _block(self, block: Any) -> Iterator[Event]:
        match block:
            case {"Text": text}:
                yield from self._chat.say("assistant", text)
            case {"Thinking": {"text": text}}:
                yield from self._chat.say("thinking", text)
            case {"ToolUse": use}:
                yield self._call(use)
            case {"RedactedThinking": _}:
                pass
            case _:
                yield self._unknown(block)

    def _unknown(self, value: Any) -> Problem:
        return Problem("unknown", self._path, type_name(next(iter(as_object(value)), value)))

    def _call(self, use: Json) -> Message:
        given = use.get("input")
        if as_object(given).keys() == {"type", "value"}:
            given = as_object(given)["value"]
        call = self._calls[use.get("id")] = self._chat.call(use.get("name"), given or use.get("raw_input"))
        arguments = call.input or {}
        path = self._located(arguments.get("path") or arguments.get("source_path"))
        match call.tool:
            case "terminal":
                call.command = as_text(arguments.get("command")) or None
                call.folder = self._located(arguments.get("cd")) or None
            case "read_file" if path:
                call.reads = (path,)
            case "edit_file" | "write_file" if path:
                edits = (
                    replacing(path, it.get("old_text"), it.get("new_text")) for it in as_objects(arguments.get("edits"))
                )
                call.edits = tuple(edits) or (writing(path, arguments.get("content")),)
            case "delete_path" | "move_path" if path:  # either may be a folder
                call.writes = (path, self._located(arguments.get("destination_path")))
        return call

    def _located(self, given: Any) -> str:
        """A path starts with the name of one of the open folders."""
        first, *rest = re.split(r"[\\/]", as_text(given), maxsplit=1)
        return "/".join((self._folders[first], *rest)) if first in self._folders else as_text(given)

    def _result(self, given: Json) -> Message:
        call = self._calls.get(given.get("tool_use_id")) or self._chat.call(given.get("tool_name"), None)
        content = given["content"] if isinstance(given["content"], list) else [given["content"]]
        text = joined(*(as_text(as_object(each).get("Text", each)) for each in content))
        if given.get("is_error"):
            ending = ending_in(text, _ERRORS) or Ending("failed")
        else:
            ending = ending_in(text, _COMMANDS) or Ending("unknown") if call.command else Ending("ok")
        result, output = self._chat.result(call, text, ending), as_object(given.get("output"))
        result.images = _images(content)
        before, after = output.get("old_text"), output.get("new_text")
        if call.edits and ending.outcome == "ok" and isinstance(before, str) and isinstance(after, str):
            is_new = not before and (call.input or {}).get("mode") == "create"
            edit = Edit(call.edits[0].path, after, original=None if is_new else before, created=is_new)
            result.edits = (without_known_original(edit, after, self._left),)
        return result


def _typed(block: Json) -> str:
    """A mention stands for the file or the symbol, without what was attached."""
    if "Mention" not in block:
        return as_text(block.get("Text"))
    uri = block["Mention"]["uri"]
    target = as_object(next(iter(as_object(uri).values()), None))
    return "@" + as_text(target.get("name") or target.get("abs_path") or target.get("url") or uri)


def _images(content: list[Any]) -> tuple[Image, ...]:
    pictures = (as_object(block["Image"]) for block in as_objects(content) if "Image" in block)
    return tuple(Image("image/png", as_text(picture.get("source"))) for picture in pictures)
