"""Pairing Codex's calls with what became of them.

An event may repeat a call's output, tell of a call inside a script, or be the only trace of one. A long command
ends in the answer to a later poll. Text is present only as checksums, because all of this goes into the checkpoint.
"""

import json
from dataclasses import dataclass, field, replace
from typing import Any

from vibemem_providers.codex.dialogue import Place, Side
from vibemem_providers.codex.outputs import Output, answers_typed, output_in, printed, printed_exit, unpacked
from vibemem_providers.codex.scripts import read_script
from vibemem_providers.codex.tools import SHELLS, Call, call_of
from vibemem_providers.model import Json, Message
from vibemem_providers.tally import remember
from vibemem_providers.tools import Ending, options_offered
from vibemem_providers.values import as_text, checksum

_RUNNING_COMMANDS = (*SHELLS, "write_stdin")
_UNKNOWN = Ending("unknown")


@dataclass(eq=False)
class ToolUse:
    pending: dict[str, Json] = field(default_factory=dict)
    """By call id, what its output will need to know. See `_begin` and `run_script`."""
    cells: dict[str, Json] = field(default_factory=dict)
    """The same for the scripts that are still running."""
    processes: dict[str, str] = field(default_factory=dict)
    """The call of each command that was left running."""
    endings: dict[str, list[Any]] = field(default_factory=dict)
    """How the latest calls stand."""
    awaited: dict[str, str] = field(default_factory=dict)
    """The calls inside scripts whose events are due, each with its `_mark`."""
    events: int = 0
    """How many have told of a call that was not known."""
    user_command: str = ""
    """The checksum of a `!` command that an event told, and a response item is about to repeat."""

    def call(self, place: Place, call_id: str, call: Call, has_output: bool = True) -> Message:
        message, entry = self._begin(place, place.id(call_id), call_id, call)
        if has_output:
            remember(self.pending, call_id, entry)
        return message

    def _begin(self, place: Place, id: str, call_id: str, call: Call) -> tuple[Message, Json]:
        """`of` is the call that the output is a result of. Output alone does not show that a `command` went well."""
        entry: Json = {"of": call_id, "command": call.tool in _RUNNING_COMMANDS}
        if call.tool == "write_stdin":
            entry["of"] = self.processes.get(str(call.input.get("session_id")), call_id)
            entry["interrupts"] = "\x03" in as_text(call.input.get("chars"))
        elif call.tool == "wait":
            entry = self.cells.pop(str(call.input.get("cell_id")), entry)
        elif call.tool == "request_user_input":
            entry["offered"] = options_offered(call.input.get("questions"))
        elif call.tool == "create_goal":
            entry["sets_goal"] = True
        remember(self.endings, call_id, list(_UNKNOWN))
        message = _call(place, id, entry["of"], call)
        message.polls = entry["of"] != call_id
        return message, entry

    def run_script(self, place: Place, call_id: str, source: str, commands_have_events: bool) -> list[Message]:
        """The calls that a script makes, where they can be read off it, and the script unless events will tell all.

        Its entry has the ids of those `calls`, their entries as `parts` if each prints its own output, and `told_at`,
        what `events` will be once every call has had its event.
        """
        script, id = read_script(source), place.id(call_id)
        evented = ("apply_patch", "mcp__", *(SHELLS if commands_have_events else ()))
        silent = [tool for tool in script.tools if not tool.startswith(evented)]
        messages, parts, alone = [], [], len(script.tools) == 1
        for number, (tool, arguments) in enumerate(zip(script.tools, script.arguments or (), strict=False)):
            call, suffix = call_of(tool, arguments), "" if alone else f".{number}"
            message, part = self._begin(
                place, id + suffix, call_id + suffix, call._replace(text=call.command or call.text)
            )
            if tool.startswith(evented):
                remember(self.awaited, part["of"], _mark(call))
            messages.append(message)
            parts.append(part)
        if alone and parts:
            entry = parts[0] | {"prints_exit": ".exit_code" in source}
        else:
            entry = {"of": call_id, "command": any(tool in _RUNNING_COMMANDS for tool in silent)}
            entry["parts"] = parts if script.prints_each else []
            if silent or not parts:
                whole = Call(script.tools[0] if alone else "exec", source, {"input": source})
                messages.insert(0, _call(place, id, call_id, whole))
            if script.tools and not silent and not parts:  # its first event says the same more plainly
                messages[0].preview, entry["preview"] = True, id
        entry["sets_goal"] = "create_goal" in script.tools
        entry["calls"] = [part["of"] for part in parts]
        if script.tools and not silent:
            entry["told_at"] = self.events + len(script.tools) - len(parts)
        remember(self.pending, call_id, entry)
        return messages

    def is_setting_goal(self) -> bool:
        return any(entry.get("sets_goal") for entry in self.pending.values())

    def output(self, place: Place, call_id: str, written: Any) -> list[Message]:
        id, output = place.id(f"={call_id}"), output_in(written)
        if not (entry := self.pending.pop(call_id, None)):
            entry = {"of": call_id, "command": True}
            self.endings.pop(call_id, None)  # some models use one id again and again
        if "calls" in entry:
            return self._script_output(place, id, entry, output, printed(written))
        if "early" in entry:
            return self._after_event(place, id, entry, output)
        results = [self._result(place, id, entry, output)]
        if "offered" in entry and (typed := answers_typed(output.text, entry["offered"])):
            results.append(Message(place.session, f"{id}.u", "user", typed, place.time))
        return results

    def _after_event(self, place: Place, id: str, entry: Json, output: Output) -> list[Message]:
        """The event stands, unless the output is fuller or knows that the call was stopped."""
        early_id, length = entry["early"]
        if output.ending and output.ending.outcome in ("cancelled", "denied"):
            is_news = output.ending.outcome != self._ending(entry["of"]).outcome
            remember(self.endings, entry["of"], list(output.ending))
            if is_news and len(output.text) <= length:
                return [self._result(place, id, entry, output)]
        return [self._result(place, early_id or id, entry, output)] if len(output.text) > length else []

    def _script_output(self, place: Place, id: str, entry: Json, output: Output, texts: list[str]) -> list[Message]:
        if output.cell:
            remember(self.cells, output.cell, entry | {"parts": []} if output.text else entry)
            return [self._result(place, id, entry, output)] if output.text or "told_at" not in entry else []
        due = [call for call in entry["calls"] if call in self.awaited]
        for call in due:
            if not self.awaited[call].startswith("command"):  # which may outlast its script
                del self.awaited[call]
        all_told = not due and "told_at" in entry and self.events >= entry["told_at"]
        if all_told and (not output.ending or output.ending in map(self._ending, entry["calls"])):
            return []  # what the script printed is an escaped copy of its events
        if (parts := entry.get("parts")) and len(parts) == len(texts) and not output.ending and not output.images:
            results = [
                self._result(place, f"{id}.{number}", part, unpacked(text))
                for number, (part, text) in enumerate(zip(parts, texts, strict=True))
                if "told_at" not in entry or part["of"] in due
            ]
            whole = [] if "told_at" in entry else [self._result(place, id, {"of": entry["of"]}, Output(""))]
            return results + whole
        if entry.get("prints_exit") and not output.ending:
            output = output._replace(ending=printed_exit(texts))
        results = [self._result(place, id, entry, output)]
        if output.ending and output.ending.outcome == "cancelled":
            results += self._cancel(place, [call for call in entry["calls"] if call != entry["of"]])
        elif output.ending and "apply_patch verification failed" in output.text and due[:1] not in ([], [entry["of"]]):
            results.append(self._result(place, f"{id}.p", {"of": due[0]}, Output("", output.ending)))
        return results

    def event(self, place: Place, call_id: str, call: Call, output: Output) -> list[Message]:
        id = place.id(f"={call_id}")
        if entry := self.pending.get(call_id):
            # A fuller output takes its place, unless the edits would go with it.
            entry["early"] = ["" if output.edits else id, len(output.text)]
            return [replace(self._result(place, id, entry, output), preview=not output.edits)]
        if call_id in self.endings or call_id in self.processes.values():  # a long command has ended
            is_told = self._ending(call_id) != _UNKNOWN or any(each["of"] == call_id for each in self.pending.values())
            result = self._result(place, id, {"of": call_id}, output)
            return [] if is_told else [result]
        if awaited := self._claim(call):
            return [self._result(place, id, {"of": awaited}, output)]
        self.events += 1
        previewed = next((entry.pop("preview") for entry in self.pending.values() if "preview" in entry), None)
        message = _call(place, previewed or place.id(call_id), call_id, call._replace(reads=output.reads))
        return [message, self._result(place, id, {"of": call_id}, output._replace(edits=(), reads=()))]

    def _claim(self, call: Call) -> str | None:
        """The call inside a script that an event is about."""
        mark = _mark(call)
        running = {each for entry in (*self.pending.values(), *self.cells.values()) for each in entry.get("calls", ())}
        found = sorted((id for id, each in self.awaited.items() if each == mark), key=lambda id: id not in running)
        if not found and mark.startswith("mcp"):  # a connector may amend the arguments
            found = [id for id, each in self.awaited.items() if each.startswith("mcp")]
            found = found if len(found) == 1 else []
        if found:
            del self.awaited[found[0]]
        return found[0] if found else None

    def abort(self, place: Place) -> list[Message]:
        """The turn was interrupted. A command that was only being polled may well go on."""
        pending, self.pending = self.pending, {}
        own = [(id, entry) for id, entry in pending.items() if entry["of"] == id]
        return self._cancel(place, [call for id, entry in own for call in dict.fromkeys([id, *entry.get("calls", ())])])

    def _cancel(self, place: Place, calls: list[str]) -> list[Message]:
        unended = [call for call in calls if self._ending(call) == _UNKNOWN]
        return [
            self._result(place, place.id(f"!{call}"), {"of": call}, Output("", Ending("cancelled"))) for call in unended
        ]

    def user_shell(self, place: Place, side: Side, call: Call, output: Output) -> list[Message]:
        command = checksum(call.text.strip())
        repeated = side == "response" and command == self.user_command
        self.user_command = "" if side == "response" else command
        if repeated:
            return []
        id = place.id(call.text)
        return [_call(place, id, id, call), self._result(place, f"{id}=", {"of": id, "command": True}, output)]

    def _ending(self, call: str) -> Ending:
        return Ending(*self.endings.get(call, _UNKNOWN))

    def _result(self, place: Place, id: str, entry: Json, output: Output) -> Message:
        """The last result of a call says how it ended, so each repeats what is known of that."""
        call, news = entry["of"], output.ending or (_UNKNOWN if entry.get("command") else Ending("ok"))
        if "interrupts" in entry and news.exit_status is None:  # a poll's own failure is not its command's
            news = _UNKNOWN if call in self.processes.values() else news
        elif entry.get("interrupts") and news.outcome == "failed":
            news = news._replace(outcome="cancelled")
        known = self._ending(call)
        if known == _UNKNOWN or (known.outcome == "cancelled" and news == ("ok", 0)):
            remember(self.endings, call, list(known := news))
        elif entry.get("interrupts") and known.outcome == "failed":
            remember(self.endings, call, list(known := known._replace(outcome="cancelled")))
        if output.process and "interrupts" not in entry:
            remember(self.processes, output.process, call)
        result = Message(place.session, id, "tool_result", output.text, place.time, call=call or None)
        result.outcome, result.exit_status = known
        result.images, result.edits, result.reads = output.images, output.edits, output.reads
        return result


def _mark(call: Call) -> str:
    """What a call inside a script has in common with its event."""
    if call.tool == "apply_patch":
        return "patch"
    if call.tool in SHELLS:
        return f"command {checksum(call.command or '')}"
    return f"mcp {checksum(json.dumps(call.input, sort_keys=True))}"


def _call(place: Place, id: str, call_id: str, call: Call) -> Message:
    return Message(place.session, id, "tool_call", time=place.time, call=call_id or None, **call._asdict())
