"""Factory's Droid: a log for each session, and beside it a file with its model and its tokens."""

import os
import re
from collections.abc import Iterator, Sequence

from vibemem_providers.calls import Outcome
from vibemem_providers.conflicts import original
from vibemem_providers.decode import load_file
from vibemem_providers.files import path_stamp, sources_by_key, walk
from vibemem_providers.integration import McpEntry, Setup
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, SessionInfo, Source, Usage
from vibemem_providers.records import type_name
from vibemem_providers.steps import Step
from vibemem_providers.tally import TallyingParser, read_tallied
from vibemem_providers.tools import Ending, ending_in, images_in, plan_of, replacing, task_of
from vibemem_providers.turns import joined, text_of, without
from vibemem_providers.values import as_count, as_object, as_objects, as_text, as_time

_ACTIONS = {
    "Execute": "run command",
    "Read": "read file_path",
    "Create": "write file_path content",
    "Edit": "replace file_path old_str new_str change_all",
    "ApplyPatch": "patch input",
}
_QUIET = ("todo_state", "agent_turn_outcome", "session_end")
_ENDINGS: dict[Outcome, str] = {"ok": r"\[Process exited with code (-?\d{1,9})\]$"}
_ERRORS: dict[Outcome, str] = {"cancelled": r"(?:Error: )?(?:Tool execution|Command) (?:cancelled|was interrupted)"}
_NOT_TYPED = r"Contents of .+ \(lines \d|Request (?:interrupted|cancelled) by user$"
_TOKENS = ("inputTokens", "cacheCreationTokens", "outputTokens", "cacheReadTokens")


class Droid(Provider):
    name = "droid"
    label = "Droid"
    name_is_a_word = True
    variables = ("FACTORY_HOME_OVERRIDE",)

    def roots(self, machine: Machine) -> list[str]:
        return [_home(machine), *([os.path.join(machine.windows_home, ".factory")] if machine.windows_home else [])]

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        logs = walk(roots, ["sessions"], (".jsonl",), lambda _name, depth: depth == 1)
        return sources_by_key(logs, lambda file: _id_in(file.path), lambda file: path_stamp(_settings(file.path)))

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        settings = load_file(_settings(source.paths[0]))
        return read_tallied(source.paths, checkpoint, lambda state: _Parser(state or {"id": source.key}, settings))

    def resume(self, session: str, path: str) -> Launch:
        return Launch(("droid", "--resume", session))

    def start(self, prompt: str, machine: Machine) -> Launch:
        return Launch(("droid", prompt))

    def side_files(self, source: Source) -> list[str]:
        return [_settings(source.paths[0])]

    def setup(self, machine: Machine) -> Setup:
        servers = McpEntry(os.path.join(_home(machine), "mcp.json"), defaults={"type": "stdio"})
        return Setup(_home(machine), "droid", servers)


def _home(machine: Machine) -> str:
    return os.path.join(machine.folder("FACTORY_HOME_OVERRIDE"), ".factory")


def _id_in(path: str) -> str:
    return original(os.path.basename(path).removesuffix(".jsonl"))


def _settings(log: str) -> str:
    return os.path.join(os.path.dirname(log), f"{_id_in(log)}.settings.json")


class _Parser(TallyingParser):
    def __init__(self, state: Json, settings: Json) -> None:
        self._state, self._settings = state, settings

    def state(self) -> Json:
        return dict(self._state)

    def tally(self) -> Iterator[SessionInfo]:
        fresh, written, output, cached = (
            as_count(as_object(self._settings.get("tokenUsage")).get(it)) for it in _TOKENS
        )
        if fresh or written or output or cached:
            yield SessionInfo(self._state["id"], usage=Usage(fresh + written, output, cached))

    def parse(self, record: Json, path: str, line: int) -> Iterator[Event]:
        kind = record.get("type")
        step = Step(self._state["id"], record.get("id") or line, as_time(record.get("timestamp")), _ACTIONS)
        if kind == "session_start":
            yield self._start(record)
        elif kind == "message":
            yield from self._message(record["message"], step, path)
        elif kind == "compaction_state":
            yield step.say("summary", record.get("summaryText"))
        elif kind not in _QUIET:
            yield Problem("unknown", path, type_name(kind))

    def _start(self, record: Json) -> SessionInfo:
        info = SessionInfo(as_text(record.get("id")) or self._state["id"], cwd=as_text(record.get("cwd")) or None)
        titles = (as_text(record.get(field)) for field in ("sessionTitle", "title"))
        info.title = next((title for title in titles if title and title != "New Session"), None)
        info.name = info.title if record.get("isSessionTitleManuallySet") else None
        info.parent, info.copied_from = (as_text(record.get(it)) or None for it in ("callingSessionId", "parent"))
        self._state |= {"id": info.session, "is_sub_agent": bool(info.parent)}
        return info

    def _message(self, message: Json, step: Step, path: str) -> Iterator[Event]:
        role, content = message.get("role"), message.get("content")
        if role not in ("user", "assistant", "tool", "system"):
            yield Problem("unknown", path, f"role {type_name(role)}")
            return
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else as_objects(content)
        if role == "assistant" and (model := as_text(message.get("modelId") or self._settings.get("model"))):
            yield SessionInfo(step.session, model=model)
        for block in blocks:
            yield from _block(block, step, role == "assistant", path)
        if role == "user" and message.get("visibility") not in ("llm_only", "user_only"):
            texts = (without("<(system-reminder|system-notification)>", as_text(it.get("text"))) for it in blocks)
            typed = joined(*(text.strip() for text in texts if not re.match(_NOT_TYPED, text.strip())))
            is_task = typed and self._state.get("is_sub_agent")
            yield step.call("task", {"prompt": typed}) if is_task else step.say("user", typed, images_in(blocks))


def _block(block: Json, step: Step, is_reply: bool, path: str) -> Iterator[Event]:
    kind = block.get("type")
    if kind == "text" and is_reply:
        yield step.say("assistant", block.get("text"))
    elif kind == "thinking":
        yield step.say("thinking", block.get("thinking"))
    elif kind == "tool_use":
        call = step.call(block.get("name"), block.get("input"), block.get("id"))
        given = as_object(call.input)
        if call.tool == "MultiEdit" and (file := as_text(given.get("file_path"))):
            changes = as_objects(given.get("changes"))
            call.edits = tuple(
                replacing(file, it.get("old_str"), it.get("new_str"), it.get("change_all")) for it in changes
            )
        elif call.tool == "TodoWrite":  # a list, or in later versions numbered lines
            lines = re.findall(r"(?m)^(?:\d+\. |- )?\[(\w+)\] (.+)", as_text(given.get("todos")))
            call.plan = plan_of(given.get("todos"), "content") or tuple(task_of(text, status) for status, text in lines)
        yield call
    elif kind == "tool_result":
        text = text_of(block.get("content"))
        plain = (ending_in(text, _ERRORS) or Ending("failed")) if block.get("is_error") else Ending("ok")
        ending = ending_in(text.rstrip().rpartition("\n")[2], _ENDINGS) or plain
        yield step.result(block.get("tool_use_id"), text, ending, images_in(block.get("content")))
    elif kind not in ("text", "image", "redacted_thinking"):
        yield Problem("unknown", path, f"block {type_name(kind)}")
