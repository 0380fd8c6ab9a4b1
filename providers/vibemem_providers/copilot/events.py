"""Turning the events of a Copilot session into messages."""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import Any

from vibemem_providers.copilot.side_files import full_output, without_footer, workspace_of
from vibemem_providers.decode import loads
from vibemem_providers.files import open_regular
from vibemem_providers.model import Event, Json, Message, Problem, Rewind, SessionInfo, Source, Usage
from vibemem_providers.records import patched_files, type_name
from vibemem_providers.tally import TallyingParser, read_tallied
from vibemem_providers.turns import headline, id_in, lineage_of, text_of
from vibemem_providers.values import as_count, as_object, as_objects, as_text, as_time, checksum, describe_call

# fmt: off
_SILENT = frozenset({
    "abort", "assistant.intent", "assistant.turn_end", "assistant.turn_start", "assistant.usage", "hook.end",
    "hook.start", "permission.completed", "permission.requested", "session.compaction_start",
    "session.context_cleared", "session.error", "session.handoff", "session.idle", "session.info",
    "session.mode_changed", "session.plan_changed", "session.task_complete", "session.tools_updated",
    "session.truncation", "session.usage_info", "session.warning", "session.workspace_file_changed", "skill.invoked",
    "subagent.completed", "subagent.configured", "subagent.deselected", "subagent.failed", "subagent.selected",
    "system.message", "system.notification", "tool.execution_start",
})
# fmt: on
_SETTINGS = ("session.start", "session.resume", "session.context_changed", "session.model_change")
_FILE_TOOLS = ("view", "create", "edit", "str_replace", "str_replace_editor")
_HEADER_BYTES = 1 << 16


def read_events(source: Source, checkpoint: Json | None) -> Iterator[Event]:
    return read_tallied(source.paths, checkpoint, partial(_Events, source))


class _Events(TallyingParser):
    def __init__(self, source: Source, state: Json | None) -> None:
        state = state or {}
        self._main, self._path = source.key, source.paths[-1]
        self._workspace = workspace_of(self._path)
        self._tokens: dict[str, list[int]] = dict(state.get("tokens", {}))
        self._untitled: list[str] = list(state.get("untitled", []))
        self._has_usage_records: bool = state.get("usage_records", False)
        self._has_lineage: bool = state.get("lineage", False)
        self._thought: str = state.get("thought", "")

    def state(self) -> Json:
        return {
            "tokens": dict(self._tokens),
            "untitled": list(self._untitled),
            "usage_records": self._has_usage_records,
            "lineage": self._has_lineage,
            "thought": self._thought,
        }

    def tally(self) -> Iterator[SessionInfo]:
        title = self._workspace.get("name") or self._workspace.get("summary") or None
        chosen = self._workspace.get("user_named") == "true"
        yield SessionInfo(self._main, name=title) if chosen else SessionInfo(self._main, title=title)
        yield from (
            SessionInfo(session, usage=Usage(*tokens)) for session, tokens in self._tokens.items() if any(tokens)
        )

    @cached_property
    def _origin(self) -> Json:
        """The folder and branch in which the session started. A checkpoint holds no such text."""
        try:
            with open_regular(self._path) as file:
                header = as_object(loads(file.readline(_HEADER_BYTES)))
        except (OSError, ValueError):
            header = {}
        return self._workspace | as_object(as_object(header.get("data")).get("context"))

    def parse(self, record: Json, path: str, line: int) -> Iterator[Event]:
        kind, data = as_text(record.get("type")), as_object(record.get("data"))
        if kind in _SILENT or record.get("ephemeral"):
            return
        # Sub-agents write into their parent's log. Before they had ids, the call that started one named it.
        agent = as_text(record.get("agentId") or data.get("parentToolCallId"))
        if kind == "subagent.started":
            agent = agent or as_text(data.get("toolCallId"))
        session = f"{self._main}/{agent}" if agent else self._main
        id = id_in(record.get("id")) or f"{line}-{checksum(repr(data))}"
        time = as_time(record.get("timestamp"))
        if session not in self._tokens:
            yield self._open(session, time)
        if kind == "user.message":
            yield from self._prompt(data, session, id, time)
        elif kind == "assistant.message":
            yield from self._reply(data, session, id, time)
        elif kind == "assistant.reasoning":
            yield from self._thinking(as_text(data.get("content")), session, id, time)
        elif kind == "tool.user_requested":
            yield _call(data, session, id, time)
        elif kind == "tool.execution_complete":
            yield _result(data, session, id, time)
        elif kind == "session.compaction_complete":
            yield Message(session, id, "summary", as_text(data.get("summaryContent")), time)
        elif kind == "session.snapshot_rewind":
            yield Rewind(session, id_in(data.get("upToEventId")))
        elif kind in ("session.usage_record", "session.shutdown"):
            self._count(data, session)
        elif kind in ("session.title_changed", "subagent.started"):
            yield from self._title(session, as_text(data.get("title") or data.get("agentDescription")))
        elif kind in _SETTINGS:
            branch = as_text(as_object(data.get("context", data)).get("branch"))
            model = as_text(data.get("selectedModel") or data.get("newModel"))
            yield SessionInfo(session, branch=branch or None, model=model or None)
        else:
            yield Problem("unknown", path, type_name(kind), line)

    def _open(self, session: str, time: int | None) -> SessionInfo:
        self._tokens[session] = [0, 0, 0]
        parent = None if session == self._main else self._main
        if parent:
            self._untitled.append(session)
        cwd, branch = as_text(self._origin.get("cwd")), as_text(self._origin.get("branch"))
        return SessionInfo(session, cwd=cwd or None, branch=branch or None, parent=parent, started=time)

    def _title(self, session: str, title: str | None) -> Iterator[SessionInfo]:
        if title:
            self._untitled = [other for other in self._untitled if other != session]
            yield SessionInfo(session, title=title)

    def _prompt(self, data: Json, session: str, id: str, time: int | None) -> Iterator[Event]:
        text, self._thought = text_of(data["content"]), ""
        if session != self._main:
            yield from self._title(session, headline(text) if session in self._untitled else None)
            yield Message(session, id, "tool_call", text, time, tool="task")
        elif not as_text(data.get("source")).startswith(("skill", "system", "autopilot")):
            if not self._has_lineage:
                self._has_lineage = True
                yield SessionInfo(session, lineage=lineage_of(data.get("messageId")))
            yield Message(session, id, "user", text, time)

    def _reply(self, data: Json, session: str, id: str, time: int | None) -> Iterator[Event]:
        if model := as_text(data.get("model")):
            yield SessionInfo(session, model=model)
        yield from self._thinking(as_text(data.get("reasoningText")), session, f"{id}.t", time)
        if text := text_of(data.get("content")):
            yield Message(session, id, "assistant", text, time)
        for number, request in enumerate(as_objects(data.get("toolRequests"))):
            yield _call(request, session, f"{id}.{number}", time)

    def _thinking(self, text: str, session: str, id: str, time: int | None) -> Iterator[Message]:
        """Reasoning may be written both as an event and as a field of the reply."""
        if text and checksum(text) != self._thought:
            self._thought = checksum(text)
            yield Message(session, id, "thinking", text, time)

    def _count(self, data: Json, session: str) -> None:
        """Add a response's usage. Versions that record none only have the totals that they write on exit."""
        if "usage" in data:
            self._has_usage_records = True
            self._tokens[session] = _sum([self._tokens[session], _tokens_in(data["usage"])])
        elif not self._has_usage_records and (models := as_object(data.get("modelMetrics"))):
            self._tokens[session] = _sum(_tokens_in(as_object(model).get("usage")) for model in models.values())


def _tokens_in(usage: Any) -> list[int]:
    sent, received, cached = (
        as_count(as_object(usage).get(f"{name}Tokens")) for name in ("input", "output", "cacheRead")
    )
    return [max(sent - cached, 0), received, cached]


def _sum(counts: Iterable[list[int]]) -> list[int]:
    return [sum(column) for column in zip(*counts, strict=True)]


def _call(request: Json, session: str, id: str, time: int | None) -> Message:
    tool, arguments = as_text(request.get("name") or request.get("toolName")), request.get("arguments")
    if server := as_text(request.get("mcpServerName")):
        tool = f"mcp__{server}__{as_text(request.get('mcpToolName')) or tool}"
    call = as_text(request.get("toolCallId")) or None
    message = Message(session, id, "tool_call", describe_call(arguments), time, tool, call)
    fields = as_object(arguments)
    if tool == "apply_patch":
        message.writes = patched_files(message.text)
    elif tool in _FILE_TOOLS and (path := as_text(fields.get("path"))):
        viewing = "view" in (tool, fields.get("command"))
        message.reads, message.writes = ((path,), ()) if viewing else ((), (path,))
    return message


def _result(data: Json, session: str, id: str, time: int | None) -> Message:
    output = text_of(as_object(data.get("result")).get("content")) or as_text(
        as_object(data.get("error")).get("message")
    )
    output, bad_exit = without_footer(output)
    text, preview = full_output(output)
    failed = bad_exit or data.get("success") is False or bool(as_object(data.get("shellExecution")).get("exitCode"))
    writes = tuple(filter(None, (as_text(edit.get("path")) for edit in as_objects(data.get("fileEdits")))))
    call = as_text(data.get("toolCallId")) or None
    return Message(session, id, "tool_result", text, time, None, call, failed, writes=writes, preview=preview)
