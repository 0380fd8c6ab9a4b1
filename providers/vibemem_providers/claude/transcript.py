"""Turning the records of a Claude Code transcript into messages."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from vibemem_providers.claude import side_files
from vibemem_providers.claude.content import classify, title_of_plan
from vibemem_providers.claude.threads import Thread
from vibemem_providers.claude.tool_use import ToolUse
from vibemem_providers.conflicts import split_at
from vibemem_providers.files import open_regular
from vibemem_providers.model import Blank, Event, Json, Message, Problem, Rewind, SessionInfo, Source
from vibemem_providers.records import load_object, type_name
from vibemem_providers.tally import TallyingParser, read_tallied, remember, state_of
from vibemem_providers.tools import images_in
from vibemem_providers.turns import headline, id_in, text_of
from vibemem_providers.values import as_object, as_objects, as_text, as_time, checksum

# fmt: off
_BOOKKEEPING = frozenset({
    "agent-color", "agent-name", "agent-setting", "api-request", "api-request-blob", "api-request-route",
    "api-request-shape", "artifact-autoreact-ledger", "artifact-comment-monitor", "atis-latch", "attribution-snapshot",
    "bridge-session", "call-started", "content-replacement", "continued-in", "cost-state", "file-history-delta",
    "file-history-snapshot", "fork-context-ref", "frame-link", "history-suppression", "isolation-latch", "last-prompt",
    "marble-origami-commit", "marble-origami-reset", "marble-origami-snapshot", "mode", "permission-mode", "pr-link",
    "progress", "queue-operation", "relocated", "session-owner", "speculation-accept", "tag", "task-summary",
    "tools-used", "worktree-state",
})
# fmt: on
_CONVERSATION = ("user", "assistant", "attachment", "system")
_WORDLESS_BLOCKS = ("image", "document", "redacted_thinking", "fallback")
# Claude Code's own helpers, which replay the conversation under a canned prompt.
_INTERNAL_AGENTS = ("agent-aprompt_suggestion-", "agent-acompact-")
_WARM_UP_BYTES = 1 << 15


def read_transcript(source: Source, checkpoint: Json | None) -> Iterator[Event]:
    if source.key.rpartition("/")[2].startswith(_INTERNAL_AGENTS) or _is_lone_reply(source):
        return iter([Blank()])
    return read_tallied(source.paths, checkpoint, partial(_Transcript, source))


def _is_nested(source: Source) -> bool:
    return bool(split_at(source.paths[-1][len(source.root) :], "subagents")[1])


def _is_lone_reply(source: Source) -> bool:
    """Some 2.0 versions record no sub-agent's prompt. A warm-up then shows only by ending with its first reply."""
    if "/" not in source.key or _is_nested(source):
        return False
    with open_regular(source.paths[-1]) as file:
        record = load_object(file.read(_WARM_UP_BYTES))
    return record is not None and record.get("type") == "assistant"


class _Transcript(TallyingParser):
    def __init__(self, source: Source, state: Json | None) -> None:
        folder, _, stem = source.key.rpartition("/")
        self._agent = stem.removeprefix("agent-") if "/" in source.key else ""
        state = state or {}
        # The main session's id. A sub-agent that lies beside the sessions only learns it from its first record.
        self._owner: str = state.get("owner") or (folder if _is_nested(source) else "" if self._agent else stem)
        self._threads = {agent: Thread(**saved) for agent, saved in state.get("threads", [])}
        self._tools = ToolUse(**state.get("tools", {}))
        self._may_be_fork = bool(self._agent) and _is_nested(source)
        self._inline_agents: dict[str, str] = dict(state.get("inline", []))
        self._latest: deque[str] = deque(state.get("latest", []), maxlen=16)
        self._titles: Mapping[str, str] | None = None
        self._told: dict[tuple[str, str], object] = {}

    def state(self) -> Json:
        return {
            "owner": self._owner,
            "threads": [[agent, state_of(thread)] for agent, thread in self._threads.items()],
            "tools": state_of(self._tools),
            "inline": [list(pair) for pair in self._inline_agents.items()],
            "latest": list(self._latest),
        }

    def parse(self, record: Json, path: str, line: int) -> Iterable[Event]:
        kind = record.get("type")
        if kind in _BOOKKEEPING:
            if self._inline_agents and "uuid" in record:
                self._thread_of(record)
            return ()
        if kind in _CONVERSATION:
            return self._conversation(record, kind, path, line)
        if kind in ("custom-title", "ai-title", "summary"):
            return () if self._agent else self._title(record, path)
        return [Problem("unknown", path, type_name(kind), line)]

    def _title(self, record: Json, path: str) -> Iterator[SessionInfo]:
        name, title = as_text(record.get("customTitle")), as_text(record.get("aiTitle"))
        if name and self._is_news(self._owner, "name", name):
            origin = side_files.title_origin(path, name)
            if origin == "auto":
                yield SessionInfo(self._owner, title=name)
            elif origin != "carried":
                yield SessionInfo(self._owner, name=name)
        elif title:
            yield SessionInfo(self._owner, title=title)
        elif id_in(record.get("leafUuid")) in self._latest:
            yield SessionInfo(self._owner, title=as_text(record.get("summary")) or None)

    def _is_news(self, session: str, fact: str, value: object) -> bool:
        if self._told.get((session, fact)) == value:
            return False
        self._told[session, fact] = value
        return True

    def _thread_of(self, record: Json) -> Thread:
        agent = self._agent or (self._inline_agent(record) if record.get("isSidechain") else "")
        if agent not in self._threads:
            self._owner = self._owner or as_text(record.get("sessionId")) or "unknown"
            self._threads[agent] = Thread(f"{self._owner}/{agent}", self._owner) if agent else Thread(self._owner)
        return self._threads[agent]

    def _inline_agent(self, record: Json) -> str:
        """Early sub-agents have no id and may run side by side, so each is named after the root of its chain."""
        uuid, follows = id_in(record.get("uuid")), id_in(record.get("parentUuid"))
        agent = as_text(record.get("agentId")) or self._inline_agents.get(follows)
        if not agent:
            broken_chain = follows and self._inline_agents
            agent = next(reversed(self._inline_agents.values())) if broken_chain else uuid or "sidechain"
        remember(self._inline_agents, uuid, agent, limit=128)
        return agent

    def _conversation(self, record: Json, kind: str, path: str, line: int) -> list[Event]:
        thread, uuid = self._thread_of(record), as_text(record.get("uuid"))
        id = id_in(uuid) or f"{line}-{checksum(repr(record.get('message')))}"
        original = self._original_of(record)
        if kind == "assistant":
            events = list(self._reply(record, thread, id, path))
        elif kind == "user":
            thread.prompted = True
            events = list(_from_user(record, thread, self._tools, id, path))
        else:
            events = list(_aside(record, thread, self._tools, id, path))
        if thread.muted:
            return []
        if not thread.parent:
            self._latest.append(id)
        if events:
            events[:0] = self._news(record, thread, original)
        if self._titles is None:
            self._titles = side_files.titles_by_leaf(path, as_text(record.get("version")))
        if uuid in self._titles:
            events.append(SessionInfo(thread.session, title=self._titles[uuid] or None))
        return events

    def _original_of(self, record: Json) -> str:
        """The session that this record was copied from. Each way of forking leaves a different trace."""
        if "forkedFrom" in record:
            original = as_object(record["forkedFrom"]).get("sessionId")
        else:
            original = record.get("requestSessionId") or record.get("sessionId")
        return "" if original == self._owner else as_text(original)

    def _news(self, record: Json, thread: Thread, original: str) -> list[SessionInfo]:
        facts = record.get("gitBranch"), record.get("entrypoint"), original, record.get("cwd")
        if not self._is_news(thread.session, "setting", facts):
            return []
        branch, entrypoint, _, cwd = map(as_text, facts)
        info = SessionInfo(thread.session, parent=thread.parent, folder=cwd or None)
        if "gitBranch" in record:
            info.branch = "" if branch == "HEAD" else branch
        if cwd and not thread.placed:  # later records follow every `cd`
            info.cwd, thread.placed = cwd, True
        if entrypoint:
            thread.attended = thread.attended or not entrypoint.startswith("sdk")
            info.headless = not thread.attended
        if original:
            info.copied_from = original + thread.session.removeprefix(self._owner)
        return [info]

    def _reply(self, record: Json, thread: Thread, id: str, path: str) -> Iterator[Event]:
        message, session = record["message"], thread.session
        model = as_text(message.get("model"))
        if thread.muted or model == "<synthetic>" or record.get("isApiErrorMessage"):
            return
        if model and self._is_news(session, "model", model):
            yield SessionInfo(session, model=model)
        if thread.lineage_wanted:
            yield from thread.lineage("assistant", message.get("id"))
        time, content = as_time(record.get("timestamp")), message["content"]
        if thread.prompted or not self._may_be_fork:  # a forked sub-agent opens with the reply that started it
            requests = thread.requests(message, id, time)
            yield from requests if self._is_news(session, "requests", requests) else ()
        for number, block in enumerate([{"type": "text", "text": content}] if isinstance(content, str) else content):
            block_id, kind = f"{id}.{number}" if number else id, as_text(as_object(block).get("type"))
            if kind.endswith("tool_use"):
                yield self._tools.call(block, session, block_id, time)
            elif kind == "text":
                text = as_text(block.get("text"))
                if thread.parent:
                    yield from _entitle(thread, text, path)
                yield Message(session, block_id, "assistant", text, time)
            elif kind == "thinking":
                yield Message(session, block_id, "thinking", as_text(block.get("thinking")), time)
            elif kind.endswith("tool_result"):
                yield from self._tools.result(block, record, Message(session, block_id, "tool_result", "", time), path)
            elif kind not in _WORDLESS_BLOCKS:
                yield Problem("unknown", path, f"assistant/{type_name(kind)}")


def _from_user(record: Json, thread: Thread, tools: ToolUse, id: str, path: str) -> Iterator[Event]:
    content = record["message"]["content"]
    if not isinstance(content, str | list):
        raise TypeError("content is neither text nor blocks")
    wordy, time = isinstance(content, str), as_time(record.get("timestamp"))
    for number, block in enumerate(as_objects(content)):
        kind = block.get("type")
        if kind == "tool_result":
            result = Message(thread.session, f"{id}.{number}" if number else id, "tool_result", "", time)
            yield from tools.result(block, record, result, path)
        elif kind in ("text", "image"):
            wordy = True
        elif kind not in _WORDLESS_BLOCKS:
            yield Problem("unknown", path, f"user/{type_name(kind)}")
    if wordy:
        shared = isinstance(content, list) and as_object(content[0]).get("type") == "tool_result"
        yield from _words(content, record, thread, tools, f"{id}.t" if shared else id, path)


def _aside(record: Json, thread: Thread, tools: ToolUse, id: str, path: str) -> Iterator[Event]:
    """The few attachments and system records that are not injected context."""
    attachment = as_object(record.get("attachment"))
    if attachment.get("type") == "queued_command":
        # A prompt typed while a tool runs gets no `user` record.
        queued = attachment | {"timestamp": record.get("timestamp")}
        yield from _words(attachment.get("prompt"), queued, thread, tools, id, path)
    elif record.get("subtype") == "away_summary":
        recap = as_text(record.get("content")).removesuffix(" (disable recaps in /config)")
        yield Message(thread.session, id, "summary", recap, as_time(record.get("timestamp")))


def _words(content: Any, record: Json, thread: Thread, tools: ToolUse, id: str, path: str) -> Iterator[Event]:
    text, images = text_of(content), images_in(content)
    said = classify(text, record, bool(images))
    if said is None:
        return
    session, time = thread.session, as_time(record.get("timestamp"))
    if said.kind == "summary":  # a fork made after a compaction starts here
        thread.lineage_wanted = ["user", "assistant"]
    yield from thread.lineage("user", record.get("uuid"))
    if thread.parent and (said.kind == "user" or (said.kind == "tool_result" and not thread.titled)):
        thread.muted = said.text == "Warmup"
        yield from _entitle(thread, said.text, path)
        yield Message(
            session, id, "tool_call", said.text, time, tool="Agent", input={"prompt": said.text}, images=images
        )
        return
    message = Message(session, id, said.kind, said.text, time, call=said.call, images=images)
    if said.kind == "user":
        if displaced := thread.displaced_by(id, id_in(record.get("parentUuid"))):
            yield Rewind(session, displaced)
        if not thread.titled and (title := title_of_plan(said.text)):
            yield SessionInfo(session, title=title)
        thread.titled = True
    elif said.kind == "tool_call":
        message.tool, message.command, message.input = "Bash", said.text, {"command": said.text}
    elif said.is_notification:
        tools.settle(message, text)
    elif said.kind == "tool_result":
        message.outcome = "unknown"
    yield message


def _entitle(agent: Thread, first_words: str, path: str) -> Iterator[SessionInfo]:
    if agent.titled or agent.muted:
        return
    if title := side_files.agent_description(path) or headline(first_words):
        agent.titled = True
        yield SessionInfo(agent.session, title=title)
