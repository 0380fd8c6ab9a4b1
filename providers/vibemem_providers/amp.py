"""Amp: a JSON document for each thread, written anew at every change."""

import os
import re
from collections.abc import Iterator, Sequence

from vibemem_providers.calls import Edit, Outcome, WholeFile
from vibemem_providers.conflicts import UUID, original
from vibemem_providers.editors import path_of
from vibemem_providers.files import sources_by_key, walk
from vibemem_providers.integration import Identity, McpEntry, Setup
from vibemem_providers.messages import MessageMaker
from vibemem_providers.model import (
    Blank,
    Event,
    Json,
    Kind,
    Launch,
    Machine,
    Message,
    Problem,
    Provider,
    Request,
    SessionInfo,
    Source,
)
from vibemem_providers.records import short_id, type_name
from vibemem_providers.snapshot import Snapshot
from vibemem_providers.tools import Ending, edits_in_patch, ending_of, images_in, plan_of, replacing, writing
from vibemem_providers.turns import text_of
from vibemem_providers.values import as_count, as_object, as_objects, as_text, as_time, describe_call

_OUTCOMES: dict[str, Outcome] = {
    "done": "ok",
    "error": "failed",
    "cancelled": "cancelled",
    "rejected-by-user": "denied",
}
_TOKENS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_NOT_THE_RESULT = ("discoveredGuidanceFiles", "lineRange")
_WIDEST_WHOLE_LINE = 500


class Amp(Provider):
    name = "amp"
    label = "Amp"
    name_is_a_word = True
    variables = ("XDG_DATA_HOME",)
    identity = Identity("AMP_CURRENT_THREAD_ID")

    def roots(self, machine: Machine) -> list[str]:
        usual = os.path.join(".local", "share")
        folders = [
            machine.folder("XDG_DATA_HOME", usual),
            machine.windows_home and os.path.join(machine.windows_home, usual),
        ]
        return [os.path.join(folder, "amp") for folder in folders if folder]

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        files = walk(roots, ["threads"], (".json",), lambda _name, _depth: False)
        return sources_by_key(files, lambda file: original(file.name.removesuffix(".json"), f"T-{UUID}"))

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        snapshot = Snapshot.of(source.paths[0])
        if isinstance(snapshot, Problem):
            yield snapshot
            return
        yield _about(source.key, snapshot.fields) if snapshot.items else Blank()
        talk = MessageMaker(source.key, is_sub_agent=bool(snapshot.fields.get("mainThreadID")))
        yield from snapshot.events(_Thread(talk, snapshot.path).message)

    def resume(self, session: str, path: str) -> Launch:
        return Launch(("amp", "threads", "continue", session))

    def setup(self, machine: Machine) -> Setup:
        folder = os.path.join(machine.folder("XDG_CONFIG_HOME", ".config"), "amp")
        file = machine.environ.get("AMP_SETTINGS_FILE") or os.path.join(folder, "settings.json")
        return Setup(folder, "amp", McpEntry(file, table="amp.mcpServers"))


def _about(session: str, thread: Json) -> SessionInfo:
    tree = next(iter(as_objects(as_object(as_object(thread.get("env")).get("initial")).get("trees"))), {})
    ref = as_text(as_object(tree.get("repository")).get("ref"))
    return SessionInfo(
        session,
        title=as_text(thread.get("title")) or None,
        cwd=path_of(tree.get("uri")),
        branch=ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else None,
        started=as_time(thread.get("created")),
        parent=as_text(thread.get("mainThreadID")) or None,
        copied_from=as_text(thread.get("originThreadID")) or None,
    )


class _Thread:
    def __init__(self, talk: MessageMaker, path: str) -> None:
        self._talk, self._path = talk, path
        self._calls: dict[str, Message] = {}
        self._count = 0

    def message(self, message: Json) -> Iterator[Event]:
        talk, role, blocks = self._talk, message["role"], as_objects(message["content"])
        usage, self._count = as_object(message.get("usage")), self._count + 1
        talk.time = as_time(as_object(message.get("meta")).get("sentAt") or usage.get("timestamp")) or talk.time
        if role not in ("user", "assistant", "info"):
            yield Problem("unknown", self._path, f"role {type_name(role)}")
            return
        if model := as_text(usage.get("model")):
            yield SessionInfo(talk.session, model=model)
        if role == "user":
            typed = text_of([each for each in blocks if each.get("type") == "text"])
            yield from talk.say("user", typed, images_in(blocks))
        for number, block in enumerate(blocks):
            # By its place, since a reply is saved while it still grows.
            yield from self._block(role, block, f"{message.get('messageId', self._count)}.{number}")
        if usage and as_object(message.get("state")).get("type") != "streaming":
            id = short_id(f"amp {self._count} {usage}")  # a fork repeats it
            yield Request(talk.session, id, talk.time, None, *(as_count(usage.get(name)) for name in _TOKENS))

    def _block(self, role: str, block: Json, id: str) -> Iterator[Event]:
        kind = block.get("type")
        if kind in ("text", "thinking"):
            said: Kind = "assistant" if kind == "text" else "thinking"
            yield from self._talk.say(said, as_text(block.get(kind)), id=id) if role == "assistant" else ()
        elif kind in ("tool_use", "server_tool_use"):
            if block.get("complete") is not False:
                call = self._calls[str(block.get("id"))] = self._talk.call(block.get("name"), block.get("input"), id)
                yield _described(call)
        elif kind == "tool_result":
            call = self._calls.get(str(block.get("toolUseID"))) or self._talk.call("", None, id)
            yield self._result(call, as_object(block.get("run")))
        elif kind == "manual_bash_invocation":
            yield (call := _described(self._talk.call("Bash", block.get("args"), id)))
            yield self._result(call, as_object(block.get("toolRun")))
        elif kind == "summary":
            yield from self._talk.say("summary", as_text(as_object(block.get("summary")).get("summary")))
        elif kind not in ("image", "redacted_thinking"):
            yield Problem("unknown", self._path, type_name(kind))

    def _result(self, call: Message, run: Json) -> Message:
        value, error = run.get("result"), run.get("error")
        fields = {name: item for name, item in as_object(value).items() if name not in _NOT_THE_RESULT}
        ending = Ending(_OUTCOMES.get(as_text(run.get("status")), "unknown"))
        if ending.outcome == "ok" and isinstance(status := fields.get("exitCode"), int):
            ending = ending_of(status)
        main = next((fields[name] for name in ("output", "content", "diff") if name in fields), fields or value)
        shown = "" if fields.get("isImage") else main or as_object(error).get("message") or error or run.get("reason")
        result = self._talk.result(call, as_text(shown) or describe_call(shown), ending)
        if (
            call.reads
            and ending.outcome == "ok"
            and "read_range" not in as_object(call.input)
            and _is_whole(result.text)
        ):
            result.whole_file = WholeFile(call.reads[0], gutter=": ")
        return result


def _is_whole(text: str) -> bool:
    """It leaves out the middle of a long file and the end of a long line."""
    return all(re.match(r"\d+: ", line) and len(line) < _WIDEST_WHOLE_LINE for line in text.split("\n"))


def _described(call: Message) -> Message:
    given = as_object(call.input)
    path = as_text(given.get("path"))
    if call.tool in ("Bash", "shell_command"):
        call.command = as_text(given.get("cmd") or given.get("command")) or None
        call.folder = as_text(given.get("cwd") or given.get("workdir")) or None
    elif call.tool == "todo_write" and "todos" in given:
        call.plan = plan_of(given["todos"], "content")
    elif call.tool == "apply_patch":
        call.edits = edits_in_patch(as_text(given.get("patchText")))
    elif path and call.tool in ("Read", "read_file"):
        call.reads = (path,)
    elif path and call.tool in ("create_file", "write_file"):
        call.edits = (writing(path, given.get("content")),)
    elif path and call.tool == "edit_file":
        call.edits = (replacing(path, given.get("old_str"), given.get("new_str"), given.get("replace_all")),)
    elif path and call.tool in ("undo_edit", "format_file"):
        call.edits = (Edit(path),)
    return call
