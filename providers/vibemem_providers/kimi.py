"""Kimi Code: a folder for each session, with a log for each of its agents."""

import os
from collections.abc import Iterator, Sequence
from copy import deepcopy

from vibemem_providers.calls import Outcome
from vibemem_providers.conflicts import UUID, is_named, original, unmarked
from vibemem_providers.decode import load_file
from vibemem_providers.files import File, path_stamp, sources_by_key, walk
from vibemem_providers.integration import McpEntry, Setup
from vibemem_providers.model import (
    Event,
    Json,
    Launch,
    Machine,
    Problem,
    Provider,
    Request,
    Rewind,
    SessionInfo,
    Source,
)
from vibemem_providers.records import type_name
from vibemem_providers.steps import Step, introduced
from vibemem_providers.tally import TallyingParser, read_tallied
from vibemem_providers.tools import Ending, ending_in, images_in
from vibemem_providers.turns import headline, joined, tagged, text_of, without
from vibemem_providers.values import as_count, as_object, as_objects, as_text, as_time

_ACTIONS = {
    "Bash": "run command cwd",
    "Read": "read path",
    "Write": "write path content",
    "Write append": "change path",
    "Edit": "replace path old_string new_string replace_all",
    "TodoList": "plan:title todos",
}
# What comes before the dot in the types of records that repeat others, or only keep its books.
_QUIET = (
    *("agent", "config", "cron", "file_history", "forked", "full_compaction", "goal", "interaction", "llm", "mcp"),
    *("interruptionReminder", "metadata", "micro_compaction", "permission", "plan", "plan_mode", "plugin", "profile"),
    *("prompt", "runtime", "staleGuard", "swarm_mode", "task", "token_counting", "tools", "tower_mode", "turn"),
)
_INJECTED = (
    *("injection", "system_trigger", "task", "background_task", "cron_job", "cron_missed", "hook_result", "retry"),
    *("compaction_summary", "skill_activation"),
)
_ERRORS: dict[Outcome, str] = {
    "failed": r"Command failed with exit code: (-?\d{1,9})\.",
    "cancelled": r"Interrupted by user|Tool .* was not run because the approval request was cancelled",
    "denied": r"Tool .* was not run because the user rejected",
}
_TOKENS = ("inputOther", "output", "inputCacheRead", "inputCacheCreation")
_UNDOABLE_PROMPTS = 256


class Kimi(Provider):
    name = "kimi"
    label = "Kimi Code"
    variables = ("KIMI_CODE_HOME",)

    def roots(self, machine: Machine) -> list[str]:
        return [_home(machine), *([os.path.join(machine.windows_home, ".kimi-code")] if machine.windows_home else [])]

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        logs = walk(roots, ["sessions"], (".jsonl",), lambda name, depth: name == "agents" if depth == 3 else depth < 5)
        return sources_by_key(logs, _key_of, lambda file: path_stamp(_state_file(file.path)))

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        state = load_file(_state_file(source.paths[0]))
        info = SessionInfo(source.key, cwd=as_text(state.get("cwd") or state.get("workDir")) or None)
        if not (parent := source.key.partition("@")[2]):
            title = as_text(state.get("title"))
            info.title, info.copied_from = title if title != "New Session" else None, as_text(state.get("forkedFrom"))
            info.name = title if state.get("isCustomTitle") or state.get("titleKind") == "custom" else None
        info.parent = parent or None
        return introduced(info, read_tallied(source.paths, checkpoint, lambda saved: _Parser(source.key, saved)))

    def resume(self, session: str, path: str) -> Launch:
        return Launch(("kimi", "--session", session))

    def side_files(self, source: Source) -> list[str]:
        return [os.path.dirname(_state_file(source.paths[0]))]

    def setup(self, machine: Machine) -> Setup:
        return Setup(_home(machine), "kimi", McpEntry(os.path.join(_home(machine), "mcp.json")))


def _home(machine: Machine) -> str:
    return machine.folder("KIMI_CODE_HOME", ".kimi-code")


def _key_of(file: File) -> str | None:
    *_, folder, agents, agent, name = file.path.split(os.sep)
    if agents != "agents" or not is_named(name, "wire.jsonl"):
        return None
    session = original(folder, f"session_{UUID}")
    return session if is_named(agent, "main") else f"{unmarked(agent)}@{session}"


def _state_file(log: str) -> str:
    return os.path.join(log.rsplit(os.sep, 3)[0], "state.json")


class _Parser(TallyingParser):
    def __init__(self, session: str, state: Json | None) -> None:
        self._session = session
        self._state = state or {"prompts": [], "requests": 0}

    def state(self) -> Json:
        return deepcopy(self._state)

    def parse(self, record: Json, path: str, line: int) -> Iterator[Event]:
        kind, state, time = as_text(record.get("type")), self._state, as_time(record.get("time"))
        if kind == "context.append_message":
            message = record["message"]
            yield from self._message(message, self._step(message.get("id") or message, time), path)
        elif kind == "context.append_loop_event":
            event = record["event"]
            yield from _loop_event(event, self._step(event.get("uuid") or event.get("toolCallId") or line, time), path)
        elif kind == "context.apply_compaction":
            summary = record.get("summary") or record.get("contextSummary")
            yield self._step(kind, time).say("summary", as_text(summary) or text_of(as_object(summary).get("content")))
        elif kind == "context.undo":
            if (count := as_count(record.get("count"))) and (undone := state["prompts"][-count:]):
                del state["prompts"][-count:]
                yield Rewind(self._session, undone[0])
        elif kind == "llm.request":
            yield SessionInfo(self._session, model=as_text(record.get("model")) or None)
        elif kind == "usage.record":
            state["requests"] += 1
            id = f"kimi:{state.get('first', self._session)}:{time}:{state['requests']}"  # as in any fork
            yield Request(self._session, id, time, None, *(as_count(record["usage"].get(name)) for name in _TOKENS))
        elif kind.partition(".")[0] not in _QUIET and kind not in ("context.clear", "context.update_token_count"):
            yield Problem("unknown", path, type_name(kind))

    def _step(self, name: object, time: int | None) -> Step:
        return Step(self._session, f"{time} {name}", time, _ACTIONS)

    def _message(self, message: Json, step: Step, path: str) -> Iterator[Event]:
        origin, role = as_object(message.get("origin")), message.get("role")
        kind, text = origin.get("kind", "user"), text_of(message.get("content"))
        if role == "assistant":
            yield step.say("assistant", "" if kind in _INJECTED else text)
        elif role != "user":
            yield Problem("unknown", path, f"role {type_name(role)}")
        elif "@" in self._session and (kind == "user" or origin.get("name") == "subagent"):
            if self._state.setdefault("first", step.id) == step.id:
                yield SessionInfo(self._session, title=headline(without("<(git-context)>", text)))
            yield step.call("task", {"prompt": text})
        elif kind == "user" or origin.get("trigger") == "user-slash":
            prompt = step.say("user", _typed(message, origin), images_in(message.get("content")))
            self._state.setdefault("first", step.id)
            self._state["prompts"] = [*self._state["prompts"][-_UNDOABLE_PROMPTS:], prompt.id]
            yield prompt
        elif kind == "shell_command" and origin.get("phase") == "input":
            self._state["command"] = step.id
            yield step.call("Bash", {"command": _unescaped(text, "bash-input").strip()})
        elif kind == "shell_command":
            output = joined(_unescaped(text, "bash-stdout"), _unescaped(text, "bash-stderr"))
            yield step.result(self._state.get("command"), output, Ending("failed" if origin.get("isError") else "ok"))
        elif kind not in _INJECTED:
            yield Problem("unknown", path, f"origin {type_name(kind)}")


def _typed(message: Json, origin: Json) -> str:
    """With a skill's or a command's name in place of its text."""
    if name := as_text(origin.get("skillName") or origin.get("commandName")):
        return f"/{name} {as_text(origin.get('skillArgs') or origin.get('commandArgs'))}".strip()
    content, skills = message.get("content"), as_objects(origin.get("skillActivations"))
    return without("<(system-reminder)>", text_of(content[len(skills) :] if content else "")).strip()


def _unescaped(text: str, tag: str) -> str:
    return tagged(text, tag).replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", '"').replace("&amp;", "&")


def _loop_event(event: Json, step: Step, path: str) -> Iterator[Event]:
    kind = event.get("type")
    if kind == "content.part" and (kind := event["part"].get("type")) in ("text", "think"):
        yield step.say("assistant" if kind == "text" else "thinking", event["part"].get(kind))
    elif kind == "tool.call":
        yield step.call(event.get("name"), event.get("args"), event.get("toolCallId"))
    elif kind == "tool.result":
        output = event["result"].get("output")
        text = text_of(output)
        ending = Ending("unknown" if text.startswith("task_id: ") else "ok")  # it goes on in the background
        if event["result"].get("isError"):
            ending = ending_in(text.rstrip().rpartition("\n")[2], _ERRORS) or Ending("failed")
        yield step.result(event.get("toolCallId"), text, ending, images_in(output))
    elif kind not in ("step.begin", "step.end"):
        yield Problem("unknown", path, f"event {type_name(kind)}")
