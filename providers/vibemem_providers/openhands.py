"""OpenHands: a folder for each conversation, with a file for each event."""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from vibemem_providers.branches import Branches
from vibemem_providers.calls import Edit
from vibemem_providers.conflicts import original
from vibemem_providers.decode import load_file
from vibemem_providers.files import path_stamp, sources_by_key, walk
from vibemem_providers.integration import McpEntry, Setup
from vibemem_providers.model import Blank, Event, Json, Launch, Machine, Problem, Provider, Request, SessionInfo, Source
from vibemem_providers.records import guarded, type_name
from vibemem_providers.steps import Step
from vibemem_providers.tools import Ending, ending_of, images_in, without_known_original
from vibemem_providers.turns import headline, joined, lineage_of, text_of
from vibemem_providers.values import as_count, as_object, as_objects, as_text, as_time

_ACTIONS = {
    **dict.fromkeys(("terminal", "execute_bash"), "run command"),
    "file_editor": "change path",
    "file_editor view": "read path",
    "file_editor create": "write path file_text",
    "file_editor str_replace": "replace path old_str new_str",
    "apply_patch": "patch patch",
    "task_tracker plan": "plan:title task_list",
}
_QUIET = (
    *("SystemPromptEvent", "ConversationStateUpdateEvent", "ConversationErrorEvent", "CondensationRequest"),
    *("PauseEvent", "InterruptEvent", "TokenEvent", "HookExecutionEvent", "LLMCompletionLogEvent"),
    "SecurityAnalysisEvent",
)
# It records these complaints to the model just as it does a prompt.
_NUDGES = (
    r"Your last response did not include a function call|Your previous response was blocked by the model"
    r"|Missing required parameters for function '|Function '\S+' not found in available tools"
    r"|Parameter '\S+' is (?:not allowed for function|expected to be)"
)
_TOKENS = ("prompt_tokens", "completion_tokens", "cache_read_tokens", "cache_write_tokens")


class OpenHands(Provider):
    name = "openhands"
    label = "OpenHands"
    variables = ("OPENHANDS_PERSISTENCE_DIR", "OPENHANDS_CONVERSATIONS_DIR")

    def roots(self, machine: Machine) -> list[str]:
        return [machine.folder("OPENHANDS_CONVERSATIONS_DIR", os.path.join(_home(machine), "conversations"))]

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        """An event's file is written once, so its folder tells of all news."""
        states = walk(roots, [""], ("base_state.json",), lambda name, depth: depth % 2 == 1 or name == "subagents")
        return sources_by_key(
            states, lambda file: _id_of(os.path.dirname(file.path)), lambda file: path_stamp(_events(file.path))
        )

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        return _Session(source).events()

    def resume(self, session: str, path: str) -> Launch:
        return Launch(("openhands", "--resume", session))

    def start(self, prompt: str, machine: Machine) -> Launch:
        return Launch(("openhands", "--task", prompt))

    def side_files(self, source: Source) -> list[str]:
        return [os.path.dirname(source.paths[0])]

    def setup(self, machine: Machine) -> Setup:
        return Setup(_home(machine), "openhands", McpEntry(os.path.join(_home(machine), "mcp.json")))


def _home(machine: Machine) -> str:
    return machine.folder("OPENHANDS_PERSISTENCE_DIR", ".openhands")


def _id_of(folder: str) -> str:
    name = original(os.path.basename(folder), "[0-9a-f]{32}")
    return re.sub(r"^(\w{8})(\w{4})(\w{4})(\w{4})(\w{12})$", r"\1-\2-\3-\4-\5", name)


def _events(state_file: str) -> str:
    return os.path.join(os.path.dirname(state_file), "events")


class _Session:
    def __init__(self, source: Source) -> None:
        self._session, self._path = source.key, source.paths[0]
        above, folder, *_ = self._path.rsplit(os.sep, 3)
        self._parent = _id_of(above) if folder == "subagents" else None
        self._branches = Branches(None)
        self._times: dict[str, int | None] = {}
        """By the id of the model's response."""
        self._left: dict[str, str] = {}
        self._has_task = False

    def events(self) -> Iterator[Event]:
        state, folder = load_file(self._path), _events(self._path)
        cwd = as_text(as_object(state.get("workspace")).get("working_dir"))
        model = as_text(as_object(as_object(state.get("agent")).get("llm")).get("model"))
        yield SessionInfo(self._session, cwd=cwd or None, model=model or None, parent=self._parent)
        names = (
            re.match(r"event-(\d+)-.*\.json$", name) for name in (os.listdir(folder) if os.path.isdir(folder) else ())
        )
        seen = set()
        for *_, name in sorted((int(match[1]), len(match[0]), match[0]) for match in names if match):
            event = load_file(path := os.path.join(folder, name))
            if not (id := as_text(event.get("id"))):
                yield Problem("damaged", path, "not a JSON record")
            elif id not in seen:  # or it is a copy
                seen.add(id)
                if event.get("parent_id"):
                    yield from self._branches.taken_back(self._session, event["parent_id"])
                yield from self._branches.follow(id, event.get("parent_id"), guarded(self._event(event, path), path))
        yield from self._requests(as_object(as_object(state.get("stats")).get("usage_to_metrics")))
        if len(seen) < 2:  # its system prompt
            yield Blank()

    def _requests(self, metrics: Json) -> Iterator[Request]:
        for purpose, metric in metrics.items():
            time = None
            for number, usage in enumerate(as_objects(as_object(metric).get("token_usages"))):
                prompt, output, read, written = (as_count(usage.get(name)) for name in _TOKENS)
                fresh = prompt - read - written if prompt >= read + written else prompt
                response = as_text(usage.get("response_id"))
                id, time = (
                    f"{lineage_of(response) or self._session}:{purpose}:{number}",
                    self._times.get(response, time),
                )
                yield Request(
                    self._session, id, time, as_text(usage.get("model")) or None, fresh, output, read, written
                )

    def _event(self, event: Json, path: str) -> Iterator[Event]:
        kind, call = event.get("kind"), event.get("tool_call_id")
        time = as_time(datetime.fromisoformat(event["timestamp"]).timestamp())  # it is local, and names no zone
        step = Step(self._session, event["id"], time, _ACTIONS)
        self._times.setdefault(as_text(event.get("llm_response_id")), time)
        if kind == "MessageEvent":
            yield from self._message(event["llm_message"], event.get("source"), step)
        elif kind == "ActionEvent":
            yield from _action(event, step)
        elif kind == "ObservationEvent" and event.get("tool_name") not in ("finish", "think"):
            yield self._observation(event["observation"], call, step)
        elif kind == "UserRejectObservation":
            yield step.result(call, event.get("rejection_reason"), Ending("denied"))
        elif kind == "AgentErrorEvent":
            yield step.result(call, event.get("error"), Ending("failed"))
        elif kind == "Condensation":
            yield step.say("summary", event.get("summary"))
        elif kind not in (*_QUIET, "ObservationEvent"):
            yield Problem("unknown", path, type_name(kind))

    def _message(self, message: Json, source: object, step: Step) -> Iterator[Event]:
        text = text_of(message.get("content"))
        if source == "agent":
            yield from (step.say("thinking", _thinking(message)), step.say("assistant", text))
        elif source != "user" or re.match(_NUDGES, text):
            return
        elif self._parent:
            yield SessionInfo(self._session, title=None if self._has_task else headline(text))
            self._has_task = True
            yield step.call("task", {"prompt": text})
        else:
            images = [
                {"type": "image", "url": url}
                for it in as_objects(message.get("content"))
                for url in it.get("image_urls", ())
            ]
            yield step.say("user", text, images_in(images))

    def _observation(self, seen: Json, call: object, step: Step) -> Event:
        status = seen.get("exit_code")
        ending = Ending("failed" if seen.get("is_error") else "unknown" if status == -1 else "ok")  # -1: still running
        if isinstance(status, int) and status != -1 and not seen.get("is_error"):
            ending = ending_of(status)
        result = step.result(call, text_of(seen.get("content") or seen.get("output")), ending)
        file, before, after = as_text(seen.get("path")), seen.get("old_content"), seen.get("new_content")
        if file and isinstance(after, str) and ending.outcome == "ok":
            edit = Edit(
                file, original=before if isinstance(before, str) else None, created=not seen.get("prev_exist", True)
            )
            result.edits = (without_known_original(edit, after, self._left),)
        return result


def _thinking(holder: Json) -> str:
    blocks = (as_text(block.get("thinking")) for block in as_objects(holder.get("thinking_blocks")))
    return as_text(holder.get("reasoning_content")) or joined(*blocks)


def _action(event: Json, step: Step) -> Iterator[Event]:
    yield from (step.say("thinking", _thinking(event)), step.say("assistant", text_of(event.get("thought"))))
    tool, action = (
        event.get("tool_name"),
        {key: it for key, it in as_object(event.get("action")).items() if key != "kind"},
    )
    if tool in ("finish", "think") and action:
        yield (
            step.say("assistant", action.get("message"))
            if tool == "finish"
            else step.say("thinking", action.get("thought"))
        )
        return
    call = step.call(tool, as_object(event.get("tool_call")).get("arguments") or action, event.get("tool_call_id"))
    if action.get("is_input"):  # keys for a program that is running
        call.command = None
    yield call
