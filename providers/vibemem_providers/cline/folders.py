"""Reading a session's folder, or a task's."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from heapq import merge
from itertools import accumulate
from operator import itemgetter
from typing import Any

from vibemem_providers.cline.discovery import ITEM, SHOWN, description_of
from vibemem_providers.cline.messages import Reader
from vibemem_providers.decode import load_file
from vibemem_providers.messages import MessageMaker
from vibemem_providers.model import Blank, Event, Json, Kind, Message, Problem, Request, SessionInfo, Source
from vibemem_providers.records import load_object
from vibemem_providers.snapshot import Snapshot
from vibemem_providers.turns import lineage_of
from vibemem_providers.values import as_count, as_object, as_text, as_time

_SHOWN_AS: dict[Any, Kind] = {
    "task": "user",
    "user_feedback": "user",
    "text": "assistant",
    "completion_result": "assistant",
    "reasoning": "thinking",
}
_LONGEST_OPTION = 500  # an answer that was only picked is a result
_REWORDED = re.compile(r"\n|(?<!\S)[@/]\S+")  # a mention or a command is expanded for the model


def read_session(source: Source) -> Iterator[Event]:
    path, (main, _, agent) = source.paths[-1], source.key.partition("/")
    snapshot, described = Snapshot.of(path), load_file(description_of(path))
    if isinstance(snapshot, Problem):
        yield snapshot
        return
    metadata = as_object(described.get("metadata"))
    yield SessionInfo(
        source.key,
        title=None if agent else as_text(metadata.get("title")) or None,
        cwd=as_text(described.get("cwd")) or None,
        branch=as_text(as_object(metadata.get("git")).get("branch")) or None,
        parent=main if agent else None,
        headless=described.get("interactive") is False and not agent,
    )
    reader = Reader(MessageMaker(source.key, bool(agent)), path, trusts_plain_text=True)

    def parse(message: Json) -> Iterator[Event]:
        yield from reader.message(message)
        if "inputTokens" in (used := as_object(message.get("metrics"))):
            id = as_text(message.get("id")) or reader.chat.id_for(source.key)
            counts = (used.get(f"{name}Tokens") for name in ("input", "output", "cacheRead", "cacheWrite"))
            yield _request(reader.chat, id, counts, has_cache=True)

    for first in snapshot.items[:1]:
        yield SessionInfo(source.key, lineage=lineage_of(as_object(first).get("id")))
    yield from snapshot.events(parse) if snapshot.items else [Blank()]


def read_task(source: Source, counts_cache_as_input: bool) -> Iterator[Event]:
    """The model's history has the calls. What was shown has the tokens, and the turns that the history lacks."""
    files = {name if (name := os.path.basename(path)) in (SHOWN, ITEM) else "": path for path in source.paths}
    item = load_file(files[ITEM]) if ITEM in files else {}
    parent = as_text(item.get("parentTaskId")) or None
    reader = Reader(MessageMaker(source.key, bool(parent)), source.paths[-1], trusts_plain_text=False)
    told = list(_each(files.get(""), reader.message))
    added = list(_each(files.get(SHOWN), _Shown(reader.chat, told, counts_cache_as_input).message))
    cwd = as_text(item.get("workspace")) or reader.folder or _listed_folder(source)
    times = [event.time for event in added if isinstance(event, Request) and event.time]  # early messages have none
    yield SessionInfo(
        source.key, cwd=cwd, parent=parent, started=min(times, default=None), updated=max(times, default=None)
    )
    yield from (event for _, event in merge(_timed(told), _timed(added), key=itemgetter(0)))
    if not told and not added:
        yield Blank()


class _Shown:
    def __init__(self, chat: MessageMaker, told: list[Event], counts_cache_as_input: bool) -> None:
        self._chat, self._counts_cache = chat, counts_cache_as_input
        messages = [event for event in told if isinstance(event, Message)]
        self._told = "\n".join(it.text for it in messages if it.kind != "tool_result" or len(it.text) < _LONGEST_OPTION)
        self._saves = [it for it in messages if it.kind == "tool_result" and it.edits]
        self._has_prompt, self._is_first = bool(messages), True

    def message(self, message: Json) -> Iterator[Event]:
        chat, kind, text = self._chat, message.get("say") or message.get("ask"), as_text(message.get("text"))
        chat.time = as_time(message.get("ts"))
        is_first, self._is_first = self._is_first, False
        if kind == "api_req_started":
            used, model = load_object(text) or {}, as_object(message.get("modelInfo"))
            counts = map(used.get, ("tokensIn", "tokensOut", "cacheReads", "cacheWrites"))
            request = _request(chat, chat.session, counts, self._counts_cache or model.get("providerId") == "openai")
            yield request._replace(model=as_text(model.get("modelId")) or None)
        elif kind == "tool" and (shown := load_object(text) or {}).get("tool") == "newFileCreated":
            saves = (it for it in self._saves if it.edits[0].path == shown.get("path"))
            if chat.time and (save := next((it for it in saves if (it.time or 0) >= chat.time), None)):
                save.edits = (replace(save.edits[0], created=True),)
        elif kind in _SHOWN_AS and not message.get("partial") and not (is_first and self._has_prompt):
            text = text.removesuffix("HAS_CHANGES")
            sample = max(_REWORDED.split(text), key=len).strip()
            if (sample[:40] if kind == "text" else sample) not in self._told:  # it is shown without its markup
                yield from chat.say("user" if is_first else _SHOWN_AS[kind], text)


def _each(path: str | None, parse: Callable[[Json], Iterator[Event]]) -> Iterator[Event]:
    if path:
        snapshot = Snapshot.of(path, None)
        yield from [snapshot] if isinstance(snapshot, Problem) else snapshot.events(parse)


def _timed(events: list[Event]) -> Iterator[tuple[int, Event]]:
    times = (getattr(event, "time", None) or 0 for event in events)
    return zip(accumulate(times, max), events, strict=True)


def _request(chat: MessageMaker, id: str, counts: Iterable[Any], has_cache: bool) -> Request:
    input, output, read, written = map(as_count, counts)
    uncached = input - read - written if has_cache and input >= read + written else input
    return Request(chat.session, f"{id}@{chat.time}", chat.time, None, uncached, output, read, written)


def _listed_folder(source: Source) -> str | None:
    """With several folders open, the task itself names them without their paths."""
    with suppress(OSError):
        listing = Snapshot.of(os.path.join(source.root, "state", "taskHistory.json"), None)
        for task in map(as_object, () if isinstance(listing, Problem) else listing.messages()):
            if task.get("id") == source.key:
                return as_text(task.get("cwdOnTaskInitialization")) or None
    return None
