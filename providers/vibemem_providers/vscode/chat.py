"""A chat is a list of requests, each with the prompt, the parts of the response as shown, and the model's calls."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from vibemem_providers.decode import load_file
from vibemem_providers.editors import folder_of_workspace, path_of
from vibemem_providers.jsonl import read_each
from vibemem_providers.messages import MessageMaker
from vibemem_providers.model import Blank, Event, Image, Json, Message, Problem, Request, Rewind, SessionInfo, Source
from vibemem_providers.records import guarded, short_id, type_name
from vibemem_providers.snapshot import Snapshot
from vibemem_providers.turns import lineage_of
from vibemem_providers.values import as_count, as_object, as_objects, as_text, as_time
from vibemem_providers.vscode.calls import Calls
from vibemem_providers.vscode.log import Replay

# fmt: off
_DECORATION = frozenset({
    "autoModeResolution", "clearToPreviousToolInvocation", "codeblockUri", "command", "confirmation",
    "disabledClaudeHooks", "elicitation", "elicitationSerialized", "extensions", "hook", "info", "mcpServersStarting",
    "multiDiffData", "planReview", "prepareToolInvocation", "progressMessage", "progressTask",
    "progressTaskSerialized", "pullRequest", "questionCarousel", "systemNotification", "treeData", "undoStop",
    "warning", "workspaceEdit",
})
# fmt: on
_EDITS = ("textEditGroup", "notebookEditGroup", "externalEdit")
_PROSE = (None, "markdownContent", "markdownVuln", "inlineReference", *_EDITS)
_EMPTY_BLOCK = re.compile(r"(?m)^(`{3,})\w*\n+\1$")  # where the editor shows an edit


def read_chat(source: Source) -> Iterator[Event]:
    path, gone = source.paths[-1], {}
    if path.endswith(".jsonl"):
        replay = Replay(path)
        yield from read_each(path, replay.apply)
        fields, gone = replay.document, replay.taken_back()
        snapshot: Snapshot | Problem = Snapshot(path, "", fields, as_objects(fields.get("requests")), [])
    else:
        snapshot = Snapshot.of(path, "requests")
    if isinstance(snapshot, Problem):
        yield snapshot
        return
    fields, chat = snapshot.fields, MessageMaker(source.key)
    cwd = path_of(fields.get("workingDirectory")) or _folder(os.path.dirname(os.path.dirname(path)))
    yield SessionInfo(source.key, title=as_text(fields.get("customTitle")) or None, cwd=cwd)
    if "requests" in fields and not snapshot.items:
        yield Blank()
    last = len(snapshot.items) - 1
    for position, request in enumerate(snapshot.messages()):
        yield from _taken_back(chat, gone.pop(position, []), path)
        if isinstance(request, Problem):
            yield request
            continue
        if position == 0:
            yield SessionInfo(source.key, lineage=lineage_of(as_object(request).get("requestId")))
        yield from guarded(_turn(chat, request, path, position == last), path)
    for requests in gone.values():
        yield from _taken_back(chat, requests, path)


def _taken_back(chat: MessageMaker, requests: list[Json], path: str) -> Iterator[Event]:
    events = [event for request in requests for event in guarded(_turn(chat, request, path, False), path)]
    yield from events
    if first := next((event for event in events if isinstance(event, Message)), None):
        yield Rewind(chat.session, first.id)


def _turn(chat: MessageMaker, request: Json, path: str, is_last: bool) -> Iterator[Event]:
    message, result = request["message"], as_object(request.get("result"))
    prompt, metadata = as_text(as_object(message).get("text", message)), as_object(result.get("metadata"))
    name = as_text(request.get("requestId"))
    id = short_id(name) if name else chat.id_for(prompt)
    chat.time = as_time(request.get("timestamp"))
    model = as_text(metadata.get("resolvedModel") or request.get("modelId")).rpartition("/")[2]
    yield SessionInfo(chat.session, model=model or None)
    if request.get("isSystemInitiated"):
        yield from chat.say("tool_result", prompt, id=id)
    elif not request.get("confirmation"):  # the text of a button
        attached = as_objects(as_object(request.get("variableData")).get("variables"))
        images = [Image(as_text(each.get("mimeType"))) for each in attached if each.get("kind") == "image"]
        yield from chat.say("user", prompt, images, id)
    parts = [part for part in as_objects(request.get("response")) if part.get("kind") not in _DECORATION]
    is_running = is_last and not result and not request.get("isCanceled")
    for event in _response(chat, id, parts, Calls(chat, metadata, parts), path, is_running):
        if is_running and isinstance(event, Message):
            event.preview = True
        yield event
    for summary in as_objects(metadata.get("summaries") or [metadata.get("summary")]):
        yield from chat.say("summary", as_text(summary.get("text")))
    counts = {**metadata, **as_object(result.get("usage")), **{key: it for key, it in request.items() if it}}
    output = as_count(counts.get("completionTokens") or counts.get("outputTokens"))
    yield Request(chat.session, name or id, chat.time, input=as_count(counts.get("promptTokens")), output=output)


def _response(
    chat: MessageMaker, id: str, parts: list[Json], calls: Calls, path: str, is_running: bool
) -> Iterator[Event]:
    runs = [list(run) for _, run in groupby(parts, lambda part: part.get("kind") in _PROSE or object())]
    for number, run in enumerate(runs):
        part, name = run[0], f"{id}.{number}"
        edits = [each for each in run if each.get("kind") in _EDITS]
        if (kind := part.get("kind")) in _PROSE:
            if number == len(runs) - 1:
                yield from calls.rest()
            text = "".join(map(_prose, run))
            yield from chat.say("assistant", _EMPTY_BLOCK.sub("", text) if edits else text, id=name)
        elif kind == "thinking":
            yield from chat.say("thinking", "".join(_strings(part.get("value"))), id=name)
        elif kind == "toolInvocationSerialized":
            yield from calls.shown_as(part, name)
        else:
            yield Problem("unknown", path, type_name(kind))
        for at, edit in enumerate(() if is_running else edits):
            yield from calls.edit_without_call(edit, f"{name}.{at}")
    yield from calls.rest()


def _folder(storage: str) -> str | None:
    """Folders that were opened together and never saved as a workspace are listed among the editor's own files."""
    if folder := folder_of_workspace(storage):
        return folder
    listing = path_of(load_file(os.path.join(storage, "workspace.json")).get("workspace")) or ""
    paths = (as_text(each.get("path")) for each in as_objects(load_file(listing).get("folders")))
    return next((os.path.normpath(os.path.join(os.path.dirname(listing), path)) for path in paths if path), None)


def _prose(part: Json) -> str:
    if part.get("kind") != "inlineReference":
        return as_text(as_object(part.get("content", part)).get("value"))
    target = as_object(part.get("inlineReference"))
    path = as_text(as_object(target.get("uri", target)).get("path"))
    return as_text(part.get("name") or target.get("name")) or path.rpartition("/")[2]


def _strings(value: Any) -> Iterable[str]:
    return map(as_text, value if isinstance(value, list) else [value])
