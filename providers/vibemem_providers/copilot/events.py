"""Turning the events of a Copilot session into messages."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, partial

from vibemem_providers.copilot.calls import Calls
from vibemem_providers.copilot.lookback import Lookback
from vibemem_providers.copilot.side_files import workspace_of
from vibemem_providers.copilot.tokens import Tokens
from vibemem_providers.model import Event, Image, Json, Message, Problem, Request, Rewind, SessionInfo, Source
from vibemem_providers.records import type_name
from vibemem_providers.tally import TallyingParser, read_tallied, remember, state_of
from vibemem_providers.tools import images_in
from vibemem_providers.turns import headline, id_in, lineage_of, text_of
from vibemem_providers.values import as_object, as_objects, as_text, as_time, checksum

# fmt: off
_SILENT = frozenset({
    "assistant.intent", "assistant.turn_end", "assistant.turn_start", "assistant.usage", "session.auto_mode_resolved",
    "session.autopilot_objective_changed", "session.compaction_start", "session.completion_receipt",
    "session.context_cleared", "session.error", "session.handoff", "session.idle", "session.info",
    "session.mode_changed", "session.mode_notice_delivered", "session.model_deselected", "session.permission_recovery",
    "session.permissions_changed", "session.plan_changed", "session.remote_steerable_changed",
    "session.request_body_compression_disabled", "session.schedule_cancelled", "session.schedule_rearmed",
    "session.session_limits_changed", "session.task_complete", "session.tools_updated", "session.truncation",
    "session.usage_checkpoint", "session.usage_info", "session.warning", "session.workspace_file_changed",
    "subagent.completed", "subagent.configured", "subagent.deselected", "subagent.failed", "subagent.selected",
    "system.message", "tool_search.activated",
})
_SILENT_FAMILIES = (
    "assistant.fusion_", "external_tool.", "hook.", "mcp.", "permission.", "session.canvas.", "session.fusion_",
    "skill.",
)
# fmt: on
_SETTINGS = ("session.start", "session.resume", "session.context_changed", "session.model_change")
_INJECTED = ("skill", "system", "autopilot")  # how a prompt's `source` starts
_DELEGATED = ("agent-", "schedule-")


def read_events(source: Source, checkpoint: Json | None) -> Iterator[Event]:
    return read_tallied(source.paths, checkpoint, partial(_Events, source))


class _Events(TallyingParser):
    def __init__(self, source: Source, state: Json | None) -> None:
        state = deepcopy(state or {})
        self._main = source.key
        self._workspace, self._lookback = workspace_of(source.paths[-1]), Lookback(source.paths[-1])
        self._calls, self._tokens = Calls(**state.get("calls", {})), Tokens(**state.get("tokens", {}))
        self._titled: dict[str, bool] = state.get("titled", {})  # of every session that has begun
        self._has_lineage: bool = state.get("lineage", False)
        self._thought: str = state.get("thought", "")
        self._context_line: int = state.get("context", 0)
        self._asset_lines: dict[str, int] = state.get("assets", {})

    def state(self) -> Json:
        return {
            "calls": state_of(self._calls),
            "tokens": state_of(self._tokens),
            "titled": dict(self._titled),
            "lineage": self._has_lineage,
            "thought": self._thought,
            "context": self._context_line,
            "assets": dict(self._asset_lines),
        }

    def tally(self) -> Iterator[SessionInfo]:
        title = self._workspace.get("name") or self._workspace.get("summary") or None
        chosen = self._workspace.get("user_named") == "true"
        yield SessionInfo(self._main, name=title) if chosen else SessionInfo(self._main, title=title)

    @cached_property
    def _origin(self) -> Json:
        """The folder and branch in which the session started."""
        return self._workspace | as_object(self._lookback.data_at(1).get("context"))

    def parse(self, record: Json, path: str, line: int) -> Iterator[Event]:
        kind, data = as_text(record.get("type")), as_object(record.get("data"))
        if record.get("ephemeral") or kind in _SILENT:
            return
        if kind.startswith(_SILENT_FAMILIES) and kind != "permission.completed":
            return
        # Sub-agents write into their parent's log. Before they had ids, the call that started one named it.
        agent = as_text(record.get("agentId") or data.get("parentToolCallId"))
        if kind == "subagent.started":
            agent = agent or as_text(data.get("toolCallId"))
        session = f"{self._main}/{agent}" if agent else self._main
        id = id_in(record.get("id")) or f"{line}-{checksum(repr(data))}"
        blank = Message(session, id, "user", "", as_time(record.get("timestamp")))
        if session not in self._titled:
            yield from self._open(session, blank.time)
        if kind == "session.binary_asset":
            self._lookback.keep(line, data)
            remember(self._asset_lines, checksum(as_text(data.get("assetId"))), line)
        elif kind in _SETTINGS:
            yield self._settings(kind, data, session, line)
        elif (events := self._events(kind, data, blank)) is not None:
            yield from (event for event in events if not isinstance(event, Message) or _says_something(event))
        else:
            yield Problem("unknown", path, type_name(kind), line)

    def _events(self, kind: str, data: Json, blank: Message) -> Iterable[Event] | None:
        match kind:
            case "user.message":
                return self._prompt(data, blank)
            case "assistant.message":
                return self._reply(data, blank)
            case "assistant.reasoning":
                return self._thinking(as_text(data.get("content")), blank)
            case "session.schedule_created":
                typed = data.get("origin") != "model" and (data.get("displayPrompt") or data.get("prompt"))
                return [replace(blank, text=as_text(typed))]
            case "session.compaction_complete":
                return [replace(blank, kind="summary", text=as_text(data.get("summaryContent")))]
            case "session.snapshot_rewind":
                return [Rewind(blank.session, id_in(data.get("upToEventId")))]
            case "session.usage_record":
                return [self._tokens.of_record(as_object(data.get("usage")), _request(blank))]
            case "session.shutdown":
                return self._tokens.of_exit(as_object(data.get("modelMetrics")), _request(blank))
            case "session.title_changed" | "subagent.started":
                return self._title(blank.session, as_text(data.get("title") or data.get("agentDescription")))
        return self._tool_events(kind, data, blank)

    def _tool_events(self, kind: str, data: Json, blank: Message) -> Iterable[Event] | None:
        calls = self._calls
        match kind:
            case "tool.user_requested":
                return [calls.call(data, blank)]
            case "tool.execution_start":  # it repeats a request, unless Copilot made the call by itself
                native = as_text(data.get("toolCallId"))
                return [calls.call(data, blank)] if native and native not in calls.waiting else []
            case "tool.execution_complete":
                images = self._images(as_object(data.get("result")).get("binaryResultsForLlm"))
                return calls.result(data, replace(blank, images=images))
            case "system.notification":
                return calls.notification(as_object(data.get("kind")), blank)
            case "permission.completed":
                return calls.decision(data, blank)
            case "human_response.recorded":
                return calls.response(data, blank)
            case "abort":
                return calls.abort(blank)
        return None

    def _open(self, session: str, time: int | None) -> Iterator[SessionInfo]:
        self._titled[session] = False
        parent = None if session == self._main else self._main
        cwd, branch = as_text(self._origin.get("cwd")), as_text(self._origin.get("branch"))
        yield SessionInfo(session, cwd=cwd or None, branch=branch or None, parent=parent, started=time)
        if parent and self._context_line:
            yield _place(session, self._lookback.data_at(self._context_line))

    def _settings(self, kind: str, data: Json, session: str, line: int) -> SessionInfo:
        if kind == "session.resume":
            self._tokens.resume()
            self._calls = Calls()  # what ran has ended with the last run
        info = _place(session, data)
        if info.folder and session == self._main:
            self._context_line = line
            self._lookback.keep(line, data)
        return replace(info, model=as_text(data.get("selectedModel") or data.get("newModel")) or None)

    def _title(self, session: str, title: str | None) -> Iterator[SessionInfo]:
        if title:
            self._titled[session] = True
            yield SessionInfo(session, title=title)

    def _prompt(self, data: Json, blank: Message) -> Iterator[Event]:
        text, source, self._thought = text_of(data["content"]), as_text(data.get("source")), ""
        prompt = replace(blank, text=text, images=self._images(data.get("attachments")))
        if blank.session != self._main or source.startswith(_DELEGATED):
            if blank.session != self._main and not self._titled[blank.session]:
                yield from self._title(blank.session, headline(text))
            yield replace(prompt, kind="tool_call", tool="task", input={"prompt": text})
        elif not (source.startswith(_INJECTED) or data.get("isAutopilotContinuation")):
            if not self._has_lineage:
                self._has_lineage = True
                yield SessionInfo(blank.session, lineage=lineage_of(data.get("messageId")))
            yield prompt

    def _reply(self, data: Json, blank: Message) -> Iterator[Event]:
        if model := as_text(data.get("model")):
            yield SessionInfo(blank.session, model=model)
        yield from self._tokens.of_reply(data, _request(blank))
        yield from self._thinking(as_text(data.get("reasoningText")), replace(blank, id=f"{blank.id}.t"))
        yield replace(blank, kind="assistant", text=text_of(data.get("content")))
        for number, request in enumerate(as_objects(data.get("toolRequests"))):
            yield self._calls.call(request, replace(blank, id=f"{blank.id}.{number}"))

    def _thinking(self, text: str, blank: Message) -> Iterator[Message]:
        """Reasoning may be written both as an event and as a field of the reply."""
        if text and checksum(text) != self._thought:
            self._thought = checksum(text)
            yield replace(blank, kind="thinking", text=text)

    def _images(self, attachments: object) -> tuple[Image, ...]:
        """A picture's bytes are written once, in an event of their own."""
        lines = ((each, self._asset_lines.get(checksum(str(each.get("assetId"))))) for each in as_objects(attachments))
        return images_in([self._lookback.data_at(line) or each if line else each for each, line in lines])


def _place(session: str, data: Json) -> SessionInfo:
    """A folder that comes with no branch has none, unless git has yet to be asked."""
    context = as_object(data.get("context", data))
    folder, branch = as_text(context.get("cwd")), as_text(context.get("branch"))
    is_known = branch or (folder and not context.get("pendingGitContext"))
    return SessionInfo(session, folder=folder or None, branch=branch if is_known else None)


def _request(blank: Message) -> Request:
    return Request(blank.session, f"{blank.id} {blank.time}", blank.time)


def _says_something(message: Message) -> bool:
    return bool(message.text or message.images or message.call or message.tool or message.outcome)
