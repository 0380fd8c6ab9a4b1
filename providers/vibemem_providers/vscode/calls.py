"""The calls of one request are recorded twice: as shown, in their places, and at its end as the model made them."""

from collections.abc import Iterator
from typing import Any

from vibemem_providers.calls import Edit, Outcome
from vibemem_providers.editors import path_of
from vibemem_providers.messages import MessageMaker
from vibemem_providers.model import Event, Json, Message, SessionInfo
from vibemem_providers.records import load_object, short_id
from vibemem_providers.tools import Ending, edits_in_patch, ending_in, ending_of, plan_of, replacing, writing
from vibemem_providers.turns import joined
from vibemem_providers.values import as_object, as_objects, as_text

_SIGNS: dict[Outcome, str] = {
    "cancelled": "The user cancelled the tool call",
    "denied": "The user chose to skip the tool call",
    "failed": "ERROR",
}
_REFUSALS = (False, {"type": 0}, {"type": 5})  # denied, and skipped


class Calls:
    def __init__(self, chat: MessageMaker, metadata: Json, parts: list[Json]) -> None:
        self._chat, self._results = chat, as_object(metadata.get("toolCallResults"))
        rounds = as_objects(metadata.get("toolCallRounds"))
        self._waiting = [call for each in rounds for call in as_objects(each.get("toolCalls"))]
        # Earlier versions show a call under an id of their own, so there only the order tells which it is.
        self._by_order = {part.get("toolCallId") for part in parts}.isdisjoint(map(_shown_id, self._waiting))
        self._changed: set[str] = set()
        self._latest = ""

    def shown_as(self, shown: Json, id: str) -> Iterator[Event]:
        if as_text(shown.get("toolId")).endswith("_internal"):
            return
        if started_by := as_text(shown.get("subAgentInvocationId")) or (shown.get("fromSubAgent") and self._latest):
            agent = MessageMaker(f"{self._chat.session}/{short_id(started_by)}")
            agent.time = self._chat.time
            yield SessionInfo(agent.session, parent=self._chat.session)
            yield from _stand_in(agent, shown, id)
            return
        self._latest = id
        ids = list(map(_shown_id, self._waiting))
        if shown.get("toolCallId") in ids:
            for _ in range(ids.index(shown["toolCallId"])):
                yield from self._next({})
        elif not (self._by_order and ids):
            yield from _stand_in(self._chat, shown, id)
            return
        yield from self._next(shown, id)

    def rest(self) -> Iterator[Event]:
        while self._waiting:
            yield from self._next({})

    def edit_without_call(self, shown: Json, id: str) -> Iterator[Event]:
        """In edit mode the model calls no tool."""
        if (file := path_of(as_object(shown.get("uri")).get("path"))) and _plain(file) not in self._changed:
            texts = [as_text(edit.get("text")) for group in shown.get("edits", ()) for edit in as_objects(group)]
            call = self._chat.call("edit", {"filePath": file, "text": joined(*texts)}, id)
            call.edits = (Edit(file),)
            yield from (call, self._chat.result(call, "", Ending("unknown" if shown.get("done") is False else "ok")))

    def _next(self, shown: Json, id: str = "") -> Iterator[Event]:
        made = self._waiting.pop(0)
        call = self._chat.call(made.get("name"), made.get("arguments"), id)
        _interpret(call, call.input or {})
        self._changed.update(_plain(path) for edit in call.edits for path in (edit.path, edit.moved_to or ""))
        yield call
        if self._by_order and call.command != _command_of(shown):
            shown = {}
        recorded = self._results.get(made.get("id", ""))
        text = joined(*(_text(each.get("value")) for each in as_objects(as_object(recorded).get("content"))))
        ending = ending_in(text, _SIGNS) or _shown_ending(shown) or _ending(call, text)
        yield self._chat.result(call, text or _output_of(shown), ending if recorded or shown else Ending("unknown"))
        if call.tool == "vscode_askQuestions":
            answers = as_object(as_object(load_object(text)).get("answers")).values()
            yield from self._chat.say("user", joined(*(as_text(as_object(it).get("freeText")) for it in answers)))


def _plain(path: str) -> str:
    return path.replace("\\", "/").casefold()


def _shown_id(call: Json) -> str:
    return as_text(call.get("id")).partition("__vscode")[0]


def _interpret(call: Message, arguments: Json) -> None:
    path = as_text(arguments.get("filePath"))
    match call.tool:
        case "run_in_terminal":
            call.command = as_text(arguments.get("command")) or None
        case "read_file" if path:
            call.reads = (path,)
        case "create_file" if path:
            call.edits = (writing(path, arguments.get("content")),)
        case "insert_edit_into_file" | "edit_notebook_file" if path:  # another model works out the change
            call.edits = (Edit(path),)
        case "replace_string_in_file" | "multi_replace_string_in_file":
            call.edits = tuple(
                replacing(as_text(each["filePath"]), each.get("oldString"), each.get("newString"))
                for each in as_objects(arguments.get("replacements") or [arguments])
                if each.get("filePath")
            )
        case "apply_patch":
            call.edits = edits_in_patch(as_text(arguments.get("input")))
        case "manage_todo_list" if arguments.get("todoList"):
            call.plan = plan_of(arguments["todoList"], "title")


def _ending(call: Message, text: str) -> Ending:
    if call.command or not text:
        return Ending("unknown")
    if call.edits and "successfully" not in text:
        return Ending("failed")
    return Ending("unknown" if call.edits and "String replacement failed" in text else "ok")  # only some were made


def _shown_ending(shown: Json) -> Ending | None:
    if shown.get("isConfirmed") in _REFUSALS:
        return Ending("denied")
    status = as_object(_terminal(shown).get("terminalCommandState")).get("exitCode")
    if isinstance(status, int):
        return ending_of(status)
    return Ending("failed") if as_object(shown.get("resultDetails")).get("isError") else None


def _stand_in(chat: MessageMaker, shown: Json, id: str) -> Iterator[Message]:
    """What was shown is all there is of a request that still runs or was cancelled, and of a sub-agent."""
    command, details = _command_of(shown), as_object(shown.get("resultDetails"))
    label = shown.get("invocationMessage")
    given = {"command": command} if command else details.get("input") or as_object(label).get("value", label)
    call = chat.call(shown.get("toolId"), given, id)
    result = chat.result(call, _output_of(shown), _shown_ending(shown) or Ending("unknown"))
    call.command, call.preview, result.preview = command, True, True
    yield from (call, result)


def _terminal(shown: Json) -> Json:
    return as_object(shown.get("toolSpecificData"))


def _command_of(shown: Json) -> str | None:
    return (
        as_text(as_object(_terminal(shown).get("commandLine")).get("original", _terminal(shown).get("command"))) or None
    )


def _output_of(shown: Json) -> str:
    return as_text(as_object(_terminal(shown).get("terminalCommandOutput")).get("text"))


def _text(value: Any) -> str:
    """A result is text, or the tree of elements that a prompt is rendered from."""
    pieces: list[str] = []
    pending = [as_object(value).get("node")]
    while pending:
        node = as_object(pending.pop())
        if text := as_text(node.get("text")):
            starts_line = node.get("lineBreakBefore") and pieces and not pieces[-1].endswith("\n")
            pieces.append(f"\n{text}" if starts_line and not text.startswith("\n") else text)
        pending += reversed(as_objects(node.get("children")))
    return as_text(value) or "".join(pieces)
