"""Windsurf's Cascade. Its own store is encrypted, so this reads the transcripts that it writes for a hook."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers.calls import Edit
from vibemem_providers.conflicts import original
from vibemem_providers.editors import from_history, path_of
from vibemem_providers.files import sources_by_key, walk
from vibemem_providers.integration import Hooks, McpEntry, Setup
from vibemem_providers.jsonl import read_each
from vibemem_providers.messages import MessageMaker
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, SessionInfo, Source
from vibemem_providers.records import type_name
from vibemem_providers.tools import Ending, ending_of, without_known_original, writing
from vibemem_providers.values import as_object, as_text

_TOOLS = ("run_command", "view_file", "code_action", "list_directory", "find", "grep_search", "list_resources")
_OF_THE_RESULT = ("output", "content", "exit_code", "user_rejected", "original_content", "acknowledgement_type")
_ENDINGS = {"done": Ending("ok"), "error": Ending("failed")}


class Windsurf(Provider):
    name = "windsurf"
    label = "Windsurf"
    name_is_a_word = True

    def roots(self, machine: Machine) -> list[str]:
        return [os.path.join(home, ".windsurf", "transcripts") for home in (machine.home, machine.windows_home) if home]

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        logs = walk(roots, [""], (".jsonl",), lambda _name, _depth: False)
        return sources_by_key(logs, lambda file: original(file.name.removesuffix(".jsonl")))

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        return read_each(source.paths[0], _Transcript(source).step)

    def resume(self, session: str, path: str) -> Launch:
        return from_history("windsurf", self.label)

    def setup(self, machine: Machine) -> Setup:
        folder = os.path.join(machine.home, ".codeium", "windsurf")
        file, event = os.path.join(folder, "hooks.json"), "post_cascade_response_with_transcript"
        hooks = Hooks(file, start=None, end=event, grouped=False, bare=True, records=True)
        return Setup(folder, "windsurf", McpEntry(os.path.join(folder, "mcp_config.json")), hooks)


class _Transcript:
    def __init__(self, source: Source) -> None:
        self._talk, self._path = MessageMaker(source.key), source.paths[0]
        self._is_placed = False
        self._left: dict[str, str] = {}

    def step(self, record: Json) -> Iterator[Event]:
        kind = as_text(record.get("type"))
        fields = as_object(record.get(kind))
        if kind == "user_input":
            yield from self._talk.say("user", as_text(fields.get("user_response")))
        elif kind == "planner_response":
            yield from self._talk.say("assistant", as_text(fields.get("response")))
        elif kind in _TOOLS:
            yield from self._tool(kind, fields, _ENDINGS.get(as_text(record.get("status")), Ending("unknown")))
        else:
            yield Problem("unknown", self._path, type_name(kind))

    def _tool(self, tool: str, fields: Json, ending: Ending) -> Iterator[Event]:
        """A step holds both the call and its result."""
        call = self._talk.call(tool, {name: value for name, value in fields.items() if name not in _OF_THE_RESULT})
        if fields.get("user_rejected") or "REJECT" in as_text(fields.get("acknowledgement_type")):
            ending = Ending("denied")
        elif tool == "run_command" and ending.outcome != "failed":
            ending = ending_of(status) if isinstance(status := fields.get("exit_code"), int) else Ending("unknown")
        result = self._talk.result(call, as_text(fields.get("output") or fields.get("content")), ending)
        file, before = path_of(fields.get("path")), fields.get("original_content")
        if tool == "run_command":
            call.command, call.folder = as_text(fields.get("command")) or None, path_of(fields.get("cwd"))
            if call.folder and not self._is_placed:  # the only sign of the session's folder
                self._is_placed = True
                yield SessionInfo(call.session, cwd=call.folder)
        elif tool == "view_file" and file:
            call.reads = (file,)
        elif tool == "code_action" and file:
            call.edits = (edit := writing(file, fields.get("new_content")),)
            if ending.outcome == "ok" and isinstance(before, str):
                result.edits = (without_known_original(Edit(file, original=before), edit.content, self._left),)
        yield from (call, result)
