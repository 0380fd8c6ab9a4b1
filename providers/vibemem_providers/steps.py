"""Making the messages of a record that has an id of its own, and telling from a table what its calls do."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from vibemem_providers.calls import Edit
from vibemem_providers.model import Event, Image, Kind, Message, Restart, SessionInfo
from vibemem_providers.records import load_object, short_id
from vibemem_providers.tools import Ending, edits_in_patch, plan_of, replacing, writing
from vibemem_providers.values import as_text

Actions: TypeAlias = Mapping[str, str]
"""By a tool's name, alone or with its `command` or `mode`: a verb of `_describe`, then the arguments that it takes."""


class Step:
    def __init__(self, session: str, record: object, time: int | None, actions: Actions) -> None:
        self.session, self.id, self.time = session, short_id(str(record)), time
        self._actions = actions
        self._made: Counter[Kind] = Counter()

    def say(self, kind: Kind, text: Any, images: Sequence[Image] = ()) -> Message:
        self._made[kind] += 1  # by kind, since a reply that streams in may gain parts of any
        id = f"{self.id}.{kind}{self._made[kind]}"
        return Message(self.session, id, kind, as_text(text), self.time, images=tuple(images))

    def call(self, tool: Any, given: Any, call_id: Any = None) -> Message:
        """`given` is the arguments, perhaps as JSON text."""
        call = self.say("tool_call", "")
        if (arguments := load_object(given)) is None:
            arguments = {"input": given} if given else {}
        call.tool, call.call, call.input = as_text(tool) or "unknown", as_text(call_id) or self.id, arguments
        variant = as_text(arguments.get("command") or arguments.get("mode"))[:20]
        if action := self._actions.get(f"{call.tool} {variant}") or self._actions.get(call.tool):
            verb, *names = action.split()
            _describe(call, verb, *(arguments.get(name) for name in names))
        return call

    def result(self, call_id: Any, text: Any, ending: Ending, images: Sequence[Image] = ()) -> Message:
        result = self.say("tool_result", text, images)
        result.call = as_text(call_id) or self.id
        result.outcome, result.exit_status = ending
        return result


def _describe(call: Message, verb: str, first: Any, *others: Any) -> None:
    if verb.startswith("plan:") and isinstance(first, list):
        call.plan = plan_of(first, verb.removeprefix("plan:"))
    if not (subject := as_text(first)):
        return
    match verb:
        case "run":
            call.command, call.folder = subject, as_text(others[0]) or None if others else None
        case "read":
            call.reads = (subject,)
        case "write":
            call.edits = (writing(subject, *others),)
        case "replace":
            call.edits = (replacing(subject, *others),)
        case "change":
            call.edits = (Edit(subject),)
        case "patch":
            call.edits = edits_in_patch(subject)


def introduced(info: SessionInfo, events: Iterator[Event]) -> Iterator[Event]:
    """A log's events, after what the file beside it says of the session. Only a `Restart` comes earlier."""
    first = next(events)
    yield from (first, info) if isinstance(first, Restart) else (info, first)
    yield from events
