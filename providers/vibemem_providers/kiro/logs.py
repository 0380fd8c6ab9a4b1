"""The CLI's log, whose lines have a `kind`, and the later one that the editor shares, whose lines have a `payload`."""

from collections.abc import Iterator

from vibemem_providers.decode import load_file
from vibemem_providers.kiro.calls import ACTIONS, call_of, result_of
from vibemem_providers.model import Event, Image, Json, Kind, Problem, SessionInfo, Source
from vibemem_providers.records import type_name
from vibemem_providers.steps import Step, introduced
from vibemem_providers.tally import TallyingParser, read_tallied
from vibemem_providers.tools import Ending, images_in
from vibemem_providers.turns import text_of
from vibemem_providers.values import as_object, as_objects, as_text, as_time, describe_call

_OPERATIONS: dict[str, Kind] = {"Reasoning": "thinking", "Summary": "summary"}
_QUIET = (
    *("session_start", "session_metadata", "session_event", "turn_start", "turn_end", "usage_summary", "agent_note"),
    *("pending_interaction", "interaction_resolved", "tombstone"),
)


def read_log(source: Source, described_in: str, checkpoint: Json | None) -> Iterator[Event]:
    about = load_file(described_in)
    model = as_object(as_object(as_object(about.get("session_state")).get("rts_model_state")).get("model_info"))
    folders = about.get("workspacePaths")
    info = SessionInfo(
        source.key,
        title=as_text(about.get("title")) or None,
        cwd=as_text(folders[0] if folders and isinstance(folders, list) else about.get("cwd")) or None,
        model=as_text(model.get("model_id") or about.get("modelId")) or None,
        updated=as_time(about.get("updated_at")),
    )
    return introduced(info, read_tallied(source.paths, checkpoint, lambda state: _Parser(source.key, state)))


class _Parser(TallyingParser):
    def __init__(self, session: str, state: Json | None) -> None:
        self._session = session
        self._time: int | None = state["time"] if state else None

    def state(self) -> Json:
        return {"time": self._time}

    def parse(self, record: Json, path: str, line: int) -> Iterator[Event]:
        data = as_object(record.get("data"))
        # In the CLI's log only a prompt has a time.
        self._time = as_time(record.get("timestamp") or as_object(data.get("meta")).get("timestamp")) or self._time
        step = Step(self._session, record.get("id") or data.get("message_id") or line, self._time, ACTIONS)
        if "payload" in record:
            yield from _payload(record["payload"], step, path)
        elif (kind := record.get("kind")) in ("Prompt", "AssistantMessage", "ToolResults"):
            for block in as_objects(data.get("content")):
                yield _block(block, step, "user" if kind == "Prompt" else "assistant", path)
        elif kind == "Compaction" and as_text(data.get("summary")):
            yield step.say("summary", data["summary"])
        elif kind != "Clear":
            yield Problem("unknown", path, type_name(kind))


def _block(block: Json, step: Step, speaker: Kind, path: str) -> Event:
    kind, data = block.get("kind"), as_object(block.get("data"))
    if kind == "text":
        return step.say(speaker, block.get("data"))
    if kind == "thinking" and "text" in data:
        return step.say("thinking", data["text"])
    if kind == "image":
        return step.say(speaker, "", [Image("")])
    if kind == "toolUse":
        return call_of(step, data.get("name"), data.get("input"), data.get("toolUseId"))
    if kind == "toolResult":
        parts = [part.get("data") for part in as_objects(data.get("content")) if part.get("kind") != "image"]
        return result_of(step, data.get("toolUseId"), parts, data.get("status"))
    return Problem("unknown", path, f"block {type_name(kind)}")


def _payload(payload: Json, step: Step, path: str) -> Iterator[Event]:
    kind, content = payload.get("type"), payload.get("content")
    if kind == "user":
        yield step.say("user", text_of(content), images_in(payload.get("images")))
    elif kind == "assistant":
        if content != "...":  # thinking that is withheld
            yield step.say(_OPERATIONS.get(as_text(payload.get("operationType")), "assistant"), text_of(content))
    elif kind == "tool_call":
        yield call_of(step, payload.get("toolName"), payload.get("args"), payload.get("toolCallId"))
    elif kind == "tool_result":
        ending = Ending("unknown" if "success" not in payload else "ok" if payload["success"] else "failed")
        yield step.result(payload.get("toolCallId"), text_of(content) or describe_call(content), ending)
    elif kind == "sub_agent_start":
        yield step.call("task", {"prompt": payload.get("prompt")}, payload.get("subSessionId"))
    elif kind == "sub_agent_complete":
        yield step.result(payload.get("subSessionId"), payload.get("response"), Ending("ok"))
    elif kind not in _QUIET:
        yield Problem("unknown", path, type_name(kind))
