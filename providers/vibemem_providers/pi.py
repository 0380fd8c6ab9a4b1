"""pi: a log for each session, whose entries form a tree."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace

from vibemem_providers.branches import Branches
from vibemem_providers.calls import Edit, Outcome, WholeFile
from vibemem_providers.conflicts import UUID, original
from vibemem_providers.files import sources_by_key, walk
from vibemem_providers.integration import Identity, McpEntry, Setup
from vibemem_providers.model import (
    Event,
    Json,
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
from vibemem_providers.tally import TallyingParser, read_tallied, remember
from vibemem_providers.tools import Ending, ending_in, ending_of, hunks_of, images_in, replacing, writing
from vibemem_providers.turns import text_of
from vibemem_providers.values import as_count, as_object, as_objects, as_text, as_time, distinct

_QUIET_ENTRIES = ("model_change", "thinking_level_change", "label", "custom", "custom_message", "context_edit")
_INJECTED_ROLES = ("system", "custom", "hookMessage")
_ATTACHED = r'(?s)^(?:<file name="[^"\n]*">.*?</file>\n)*'
_SKILL = r'(?s)<skill name="([^"]+)" location="[^"]+">\n.*?\n</skill>\s*'
_ERRORS: dict[Outcome, str] = {
    "failed": r"Command exited with code (-?\d{1,9})$",
    "cancelled": r"(?:Command|Operation) aborted$",
    "denied": r"Tool execution was blocked$",
}
_TOKENS = ("input", "output", "cacheRead", "cacheWrite", "cacheWrite1h")


class Pi(Provider):
    name = "pi"
    label = "pi"
    name_is_a_word = True
    variables = ("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR")
    identity = Identity("PI_SESSION_ID", ("PI_CODING_AGENT",))

    def roots(self, machine: Machine) -> list[str]:
        roots = [_home(machine), machine.environ.get("PI_CODING_AGENT_SESSION_DIR")]
        roots.append(machine.windows_home and os.path.join(machine.windows_home, ".pi", "agent"))
        return [root for root in roots if root]

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        # A root is the agent's folder, or one that it was told to keep its sessions in.
        found = (
            file
            for root in roots
            for file in walk(
                [root], ["sessions" if os.path.isdir(f"{root}/sessions") else ""], (".jsonl",), _is_project
            )
        )
        return sources_by_key(found, lambda file: _id_in(file.name))

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        return read_tallied(source.paths, checkpoint, lambda state: _Parser(source.key, state))

    def resume(self, session: str, path: str) -> Launch:
        return Launch(("pi", "--session", path))

    def start(self, prompt: str, machine: Machine) -> Launch:
        return Launch(("pi", prompt))

    def setup(self, machine: Machine) -> Setup:
        # Otherwise the model calls it from scripts, and its answers could not be left out of the archive.
        mcp = McpEntry(os.path.join(_home(machine), "mcp.json"), defaults={"exposure": "direct"})
        return Setup(_home(machine), "pi", mcp)


def _home(machine: Machine) -> str:
    return machine.folder("PI_CODING_AGENT_DIR", os.path.join(".pi", "agent"))


def _is_project(name: str, depth: int) -> bool:
    return depth == 1 and "--" in name


def _id_in(name: str) -> str:
    """The name is `<time>_<id>.jsonl`."""
    started, _, session = name.removesuffix(".jsonl").rpartition("Z_")
    return _lasting_id(original(session, UUID), started[-len("2026-05-04T09-00-00-000") :])


def _lasting_id(session: str, started: str) -> str:
    """One that was chosen with `--session-id` is unique only within its project."""
    is_unique = not session or re.fullmatch(UUID, session)
    return session if is_unique else distinct(session, re.sub(r"\D", "", started))


class _Parser(TallyingParser):
    def __init__(self, session: str, state: Json | None) -> None:
        self._state = state or {"session": session, "reads": {}}
        self._branches = Branches(self._state.get("branches"))

    def state(self) -> Json:
        return deepcopy(self._state | {"branches": self._branches.state})

    def parse(self, record: Json, path: str, line: int) -> Iterator[Event]:
        if record.get("type") == "session":
            told = _lasting_id(as_text(record.get("id")), as_text(record.get("timestamp")))
            session = self._state["session"] = told or self._state["session"]
            source = as_text(record.get("parentSession") or record.get("branchedFrom"))
            yield SessionInfo(session, cwd=as_text(record.get("cwd")) or None, copied_from=_id_in(source) or None)
            return
        if "parentId" in record:  # the first version of the format is a plain list
            yield from self._branches.taken_back(self._state["session"], record["parentId"])
        # An id has just eight digits, and a fork repeats it. The first version has none, and gains them when resumed.
        inner = as_object(record.get("message"))
        id = short_id(f"{record.get('timestamp')} {inner.get('role')} {inner.get('toolCallId') or _start_of(inner)}")
        blank = Message(self._state["session"], id, "user", "", as_time(record.get("timestamp")))
        yield from self._branches.follow(record.get("id"), record.get("parentId"), self._entry(record, blank, path))

    def _entry(self, entry: Json, blank: Message, path: str) -> Iterator[Event]:
        kind = entry.get("type")
        if kind == "message":
            yield from self._message(entry["message"], blank, path)
        elif kind in ("compaction", "branch_summary", "usage"):
            yield from _request(entry, blank)
            if summary := as_text(entry.get("summary")):
                yield replace(blank, kind="summary", text=summary)
        elif kind == "session_info":
            yield SessionInfo(blank.session, name=as_text(entry.get("name")) or None)
        elif kind not in _QUIET_ENTRIES:
            yield Problem("unknown", path, type_name(kind))

    def _message(self, message: Json, blank: Message, path: str) -> Iterator[Event]:
        role, content = message.get("role"), message.get("content")
        if role == "user":
            if not self._state.get("has_spoken"):
                self._state["has_spoken"] = True
                yield SessionInfo(blank.session, lineage=(f"pi:{blank.id}:{blank.time}",))
            yield replace(blank, text=_typed(text_of(content)), images=images_in(content))
        elif role == "assistant":
            yield SessionInfo(blank.session, model=as_text(message.get("model")) or None)
            for number, block in enumerate(as_objects(content)):
                yield self._block(block, replace(blank, id=f"{blank.id}.{number}"), path)
            yield from _request(message, blank)
        elif role == "toolResult":
            yield self._result(message, replace(blank, kind="tool_result", text=text_of(content)))
        elif role == "bashExecution":
            yield from _typed_command(message, replace(blank, call=blank.id))
        elif role not in _INJECTED_ROLES:
            yield Problem("unknown", path, f"role {type_name(role)}")

    def _block(self, block: Json, message: Message, path: str) -> Event:
        kind = block.get("type")
        if kind in ("text", "thinking"):
            text = "" if block.get("redacted") else as_text(block.get(kind))
            return replace(message, kind="assistant" if kind == "text" else "thinking", text=text)
        if kind != "toolCall":
            return Problem("unknown", path, f"block {type_name(kind)}")
        tool, given = as_text(block.get("name")), as_object(block.get("arguments"))
        call = replace(message, kind="tool_call", tool=tool, call=short_id(str(block.get("id"))), input=given)
        file = as_text(given.get("path"))
        if tool in ("bash", "powershell"):
            call.command = as_text(given.get("command")) or None
        elif tool == "read" and file:
            call.reads = (file,)
            remember(self._state["reads"], str(call.call), given.get("offset") in (None, 0, 1))
        elif tool == "write" and file:
            call.edits = (writing(file, given.get("content")),)
        elif tool == "edit" and file:
            changes = as_objects(given.get("edits")) or [given]
            call.edits = tuple(replacing(file, each.get("oldText"), each.get("newText")) for each in changes)
        return call

    def _result(self, message: Json, result: Message) -> Message:
        result.call, result.images = short_id(str(message.get("toolCallId"))), images_in(message.get("content"))
        last_line, is_from_the_top = result.text.rpartition("\n")[2], self._state["reads"].pop(result.call, False)
        if message.get("isError"):
            result.outcome, result.exit_status = ending_in(last_line, _ERRORS) or Ending("failed")
            return result
        result.outcome, result.exit_status = "ok", 0 if message.get("toolName") in ("bash", "powershell") else None
        patch = as_text(as_object(message.get("details")).get("patch"))
        if message.get("toolName") == "edit" and (named := re.match(r"--- (.+)", patch)):
            result.edits = (Edit(named[1], diff=hunks_of(patch)),)
        is_partial = re.match(r"\[(?:Showing lines|Line \d+ is|\d+ more lines)", last_line)
        if is_from_the_top and not (is_partial or result.images or result.text.startswith("Read image file")):
            result.whole_file = WholeFile("", final_newline=False)
        return result


def _start_of(message: Json) -> str:
    return text_of(message.get("content") or message.get("command"))[:200]


def _typed(text: str) -> str:
    """Less the files that `@` put before it, and with a skill's name in place of its text."""
    text = re.sub(_ATTACHED, "", text)
    return f"/skill:{skill[1]} {text[skill.end() :]}".strip() if (skill := re.match(_SKILL, text)) else text


def _typed_command(message: Json, blank: Message) -> Iterator[Message]:
    command, status = as_text(message.get("command")), message.get("exitCode")
    yield replace(blank, kind="tool_call", tool="bash", input={"command": command}, command=command)
    result = replace(blank, id=f"{blank.id}r", kind="tool_result", text=as_text(message.get("output")))
    unended = Ending("cancelled" if message.get("cancelled") else "unknown")
    result.outcome, result.exit_status = ending_of(status) if isinstance(status, int) else unended
    yield result


def _request(holder: Json, blank: Message) -> Iterable[Request]:
    usage, model = as_object(holder.get("usage")), as_text(holder.get("model")) or None
    counts = [as_count(usage.get(name)) for name in _TOKENS]
    return [Request(blank.session, f"pi:{blank.id}", blank.time, model, *counts)] if any(counts) else []
