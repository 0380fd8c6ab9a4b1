"""Turning OpenCode's messages and their parts into events."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from vibemem_providers.model import Blank, Event, Json, Message, Problem, Request, Rewind, SessionInfo, Source
from vibemem_providers.opencode.calls import Calls
from vibemem_providers.opencode.turn import Turn
from vibemem_providers.records import guarded, short_id, type_name
from vibemem_providers.tools import images_in
from vibemem_providers.turns import headline
from vibemem_providers.values import as_count, as_object, as_objects, as_text, as_time

# A `subtask` is repeated by the `task` call that it leads to. A `patch` lists other programs' changes too.
_NO_TEXT = ("step-start", "step-finish", "snapshot", "patch", "file", "agent", "retry", "compaction", "subtask")
_UNTITLED = re.compile(r"(?:New|Child) session - \d{4}-")
_QUOTED_BY_RUN = re.compile(r'"((?>(?:[^"]++|(?<=\\)")*))"\s*')  # Python 3.11.2 gets `(...)*+` wrong here


class SessionReader:
    def __init__(self, source: Source, session: Json, roots: Sequence[str]) -> None:
        self._name, self._path = source.key, source.paths[-1]
        self._info = _describe(source.key, session)
        self._revert = as_object(session.get("revert"))
        self._calls = Calls(roots)
        self._setting = SessionInfo(source.key)
        self._requests: Counter[int | str] = Counter()
        self._spoke = self._reverting = False
        self._first_undone: str | None = None

    def events(self, turns: Iterable[Turn | Problem]) -> Iterator[Event]:
        blank = True
        for turn in turns:
            for event in [turn] if isinstance(turn, Problem) else self._turn_events(turn):
                blank &= not isinstance(event, Message | Problem)
                yield event
        if self._first_undone:
            yield Rewind(self._name, self._first_undone)
        if blank:
            yield Blank()

    def _turn_events(self, turn: Turn) -> Iterator[Event]:
        if self._first_undone and not (turn.undone or self._reverting):
            yield Rewind(self._name, self._first_undone)
            self._first_undone = None
        time = as_time(as_object(turn.message.get("time")).get("created"))
        if self._take_setting(turn.message) and self._spoke:
            yield replace(self._setting)
        for name, part in _with_pictures(turn):
            self._reverting |= turn.id == self._revert.get("messageID") and self._revert.get("partID") in (None, name)
            blank = Message(self._name, short_id(name), "user", "", time)
            for event in guarded(self._part_events(part, turn.message, blank), self._path):
                if isinstance(event, Message):
                    if not self._spoke:
                        self._spoke = True
                        yield from (_opened_by(event, self._info), replace(self._setting))
                    if self._reverting or (turn.undone and turn.message.get("role") == "user"):
                        self._first_undone = self._first_undone or event.id
                yield event
        if self._spoke:
            yield from self._requests_of(turn, time)

    def _take_setting(self, message: Json) -> bool:
        """Whether the model or the folder has changed."""
        before = self._setting
        model = as_text(message.get("modelID")) or before.model
        folder = as_text(as_object(message.get("path")).get("cwd")) or before.folder
        self._setting = SessionInfo(self._name, model=model, folder=folder, cwd=before.cwd)
        if not (self._info.cwd or before.cwd):  # the oldest files have it only here
            self._setting.cwd = folder
        return self._setting != before

    def _requests_of(self, turn: Turn, time: int | None) -> Iterator[Request]:
        # An early message took several requests, and has the tokens of the last alone.
        steps = [part for _, part in turn.parts if part.get("type") == "step-finish" and part.get("tokens")]
        for record in steps if len(steps) > 1 else [turn.message]:
            if tokens := as_object(record.get("tokens")):
                self._requests[mark := time or turn.id] += 1  # a fork's copy has another id, but the same time
                cache = as_object(tokens.get("cache"))
                yield Request(
                    self._name,
                    f"{mark} {self._requests[mark]}",
                    time,
                    input=as_count(tokens.get("input")),
                    output=as_count(tokens.get("output")) + as_count(tokens.get("reasoning")),
                    cache_read=as_count(cache.get("read")),
                    cache_write=as_count(cache.get("write")),
                )

    def _part_events(self, part: Json, message: Json, blank: Message) -> Iterator[Event]:
        kind, text = part.get("type"), as_text(part.get("text"))
        if kind == "tool":
            yield from self._calls.messages(part, blank, _was_interrupted(message))
        elif kind == "shell-ended":
            yield from self._calls.late_result(part, blank)
        elif kind not in ("text", "reasoning"):
            if kind not in _NO_TEXT:
                yield Problem("unknown", self._path, type_name(kind))
        elif not (_is_said(part) or part.get("files")):
            return
        elif kind == "reasoning":
            yield replace(blank, kind="thinking", text=text)
        elif message.get("role") == "user":
            yield self._prompt(replace(blank, text=text, images=images_in(part.get("files"))))
        else:
            yield replace(blank, kind="summary" if message.get("summary") is True else "assistant", text=text)

    def _prompt(self, prompt: Message) -> Message:
        if " " in prompt.text and (quoted := _QUOTED_BY_RUN.fullmatch(prompt.text)):
            prompt.text = quoted[1].replace('\\"', '"')
        if self._info.parent:
            prompt.kind, prompt.tool, prompt.input = "tool_call", "task", {"prompt": prompt.text}
        return prompt


def _is_said(part: Json) -> bool:
    return bool(as_text(part.get("text")).strip()) and not (part.get("synthetic") or part.get("ignored"))


def _with_pictures(turn: Turn) -> list[tuple[str, Json]]:
    """Its parts. A prompt's pictures join the first words of it, as `files`."""
    files = [(name, part | {"source": None}) for name, part in turn.parts if part.get("type") == "file"]
    pictures = [(name, file) for name, file in files if images_in([file])]  # here a `source` only tells of its origin
    if not pictures or turn.message.get("role") != "user":
        return turn.parts
    first, words = next(((name, part) for name, part in turn.parts if _is_said(part)), (pictures[0][0], {}))
    prompt = {"type": "text", "text": words.get("text"), "files": [part for _, part in pictures]}
    return [(name, prompt if name == first else part) for name, part in turn.parts]


def _was_interrupted(message: Json) -> bool:
    error = as_object(message.get("error"))
    return error.get("name") == "MessageAbortedError" or error.get("type") == "aborted"


def _describe(name: str, session: Json) -> SessionInfo:
    title, parent = as_text(session.get("title")), as_text(session.get("parentID"))
    rules = as_objects(session.get("permission"))
    # `opencode run` forbids questions, because nobody is there to answer them.
    unattended = any(rule.get("permission") == "question" and rule.get("action") == "deny" for rule in rules)
    return SessionInfo(
        name,
        title=None if _UNTITLED.match(title) else title or None,
        cwd=as_text(session.get("directory")) or None,
        parent=parent or None,
        headless=unattended and not parent,
        copied_from=as_text(session.get("forkedFrom")) or None,
    )


def _opened_by(first: Message, info: SessionInfo) -> SessionInfo:
    """A fork gets new ids but keeps the times, so the first message is what its copies have in common."""
    return replace(
        info,
        title=info.title or (headline(first.text) if info.parent else None),
        lineage=(short_id(f"{first.time} {first.text}"),) if first.time and not info.parent else (),
    )
