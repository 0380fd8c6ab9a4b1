"""Reading one session of Crush's."""

from collections.abc import Iterator
from dataclasses import replace

from vibemem_providers.calls import Edit, Outcome
from vibemem_providers.decode import loads
from vibemem_providers.model import Event, Image, Json, Message, Problem, SessionInfo, Source
from vibemem_providers.records import guarded, load_object, type_name
from vibemem_providers.sqlite import read_only, rows_where
from vibemem_providers.steps import Step
from vibemem_providers.tools import Ending, ending_in, ending_of, hunks_of, replacing, without_known_original, writing
from vibemem_providers.values import as_object, as_objects, as_text, as_time

_MESSAGE = ("id", "role", "parts", "model", "created_at", "is_summary_message")
_ACTIONS = {
    "bash": "run command working_dir",
    "view": "read file_path",
    "write": "write file_path content",
    "todos": "plan:content todos",
}
_ERRORS: dict[Outcome, str] = {
    "denied": "User denied permission|.*permission denied$",
    "cancelled": "Error: user cancelled|Tool execution cancell?ed",
}
_LAST_LINES: dict[Outcome, str] = {
    "failed": r"Exit code (-?\d{1,9})$",
    "cancelled": "Command was aborted before completion$",
    "unknown": "Use job_output tool",
}


def read_session(source: Source) -> Iterator[Event]:
    path, hints = source.paths[0], as_object(source.hints)
    with read_only(path) as database:
        described = rows_where(database, "sessions", ("title", "parent_session_id"), "id", hints["session"])
        rows = rows_where(database, "messages", _MESSAGE, "session_id", hints["session"])
    title, parent = (described[0].get(name) or None if described else None for name in ("title", "parent_session_id"))
    is_placeholder = title in ("New Session", "Untitled Session", "New Agent Session")
    yield SessionInfo(source.key, title=None if is_placeholder else title, cwd=hints["project"], parent=parent)
    session = _Session(source.key, path, is_sub_agent=bool(parent))
    for row in sorted(rows, key=lambda row: as_time(row.get("created_at")) or 0):
        yield from guarded(session.message(row), path)


class _Session:
    def __init__(self, id: str, path: str, is_sub_agent: bool) -> None:
        self._id, self._path, self._is_sub_agent = id, path, is_sub_agent
        self._calls: dict[str | None, Message] = {}
        self._left: dict[str, str] = {}

    def message(self, row: dict[str, str]) -> Iterator[Event]:
        step = Step(self._id, row["id"], as_time(row["created_at"]), _ACTIONS)
        if row["role"] not in ("user", "assistant", "tool", "system"):
            yield Problem("unknown", self._path, f"role {type_name(row['role'])}")
            return
        if row["role"] == "assistant" and row.get("model"):
            yield SessionInfo(self._id, model=row["model"])
        for part in loads(row["parts"]):
            kind, data = part.get("type"), as_object(part.get("data"))
            if kind == "text":
                yield from self._text(row, step, as_text(data.get("text")))
            elif kind == "reasoning":
                yield step.say("thinking", data.get("thinking"))
            elif kind == "tool_call":
                yield from [self._call(step, data)] if data.get("finished", True) else []
            elif kind == "tool_result":
                yield from self._result(step, data)
            elif kind == "shell_command":
                yield step.call("bash", {"command": data.get("command")})
                yield step.result(None, data.get("output"), ending_of(int(data["exit_code"])))
            elif kind == "binary" and (media_type := as_text(data.get("MIMEType"))).startswith("image/"):
                yield step.say("user", "", [Image(media_type, as_text(data.get("Data")))])
            elif kind not in ("finish", "binary", "image_url"):
                yield Problem("unknown", self._path, f"part {type_name(kind)}")

    def _text(self, row: dict[str, str], step: Step, text: str) -> Iterator[Message]:
        if row.get("is_summary_message") == "1":
            yield step.say("summary", text)
        elif row["role"] == "assistant":
            yield step.say("assistant", text)
        elif row["role"] == "user" and not text.startswith("The previous session was interrupted because it got too"):
            yield step.call("task", {"prompt": text}) if self._is_sub_agent else step.say("user", text)

    def _call(self, step: Step, data: Json) -> Message:
        call = step.call(data.get("name"), data.get("input"), data.get("id"))
        given = as_object(call.input)
        if call.tool in ("edit", "multiedit") and (file := as_text(given.get("file_path"))):
            call.edits = tuple(
                replacing(file, each["old_string"], each.get("new_string", ""), each.get("replace_all"))
                if each.get("old_string")
                else writing(file, each.get("new_string"))
                for each in as_objects(given.get("edits")) or [given]
            )
        self._calls[call.call] = call
        return call

    def _result(self, step: Step, data: Json) -> Iterator[Message]:
        text, ending = as_text(data.get("content")), Ending("ok")
        if data.get("is_error"):
            ending = ending_in(text, _ERRORS) or Ending("failed")
        elif data.get("name") == "bash":  # a command that fails is no error to it
            last_line = (text.rpartition("<cwd>")[0] or text).rstrip().rpartition("\n")[2]
            ending = ending_in(last_line, _LAST_LINES) or ending_of(0)
        result = step.result(data.get("tool_call_id"), text, ending)
        if (call := self._calls.pop(result.call, None)) and call.edits and ending.outcome == "ok":
            file, recorded = call.edits[0].path, load_object(data.get("metadata")) or {}
            before, after = (as_text(recorded.get(name)) or None for name in ("old_content", "new_content"))
            if recorded.get("edits_failed"):  # it made the others
                yield replace(call, edits=(writing(file, after),))
            diff, is_new = hunks_of(recorded.get("diff")), text.startswith("File created")
            edit = Edit(file, original=before, diff=None if before or is_new else diff, created=is_new)
            result.edits = (without_known_original(edit, after, self._left),)
        yield result
