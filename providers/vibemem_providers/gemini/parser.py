"""Gemini CLI's records.

A log describes the model's present context, so replaying it faithfully would lose whatever was compressed away.
Every message ever written is kept instead, and the records that only restate or remove messages are passed over.
"""

from collections.abc import Iterator
from typing import Self

from vibemem_providers.gemini.calls import Calls
from vibemem_providers.gemini.content import prompt_messages, reply_messages
from vibemem_providers.gemini.names import stem_of
from vibemem_providers.gemini.parts import text_of
from vibemem_providers.gemini.project import Project
from vibemem_providers.jsonl import LogParser
from vibemem_providers.model import Event, Json, Message, Problem, Request, Rewind, SessionInfo
from vibemem_providers.records import guarded, short_id, type_name
from vibemem_providers.tally import state_of
from vibemem_providers.turns import headline
from vibemem_providers.values import as_count, as_object, as_objects, as_text, as_time, checksum

_NOTICES = ("info", "warning", "error")
_MARK_LENGTH = len(checksum(""))


class Parser(LogParser):
    def __init__(self) -> None:
        self._session = ""
        self._subagent = False
        self._spoke = False
        self._model = ""  # its checksum, since a checkpoint is not redacted
        self._calls = Calls()
        self._seen: dict[str, None] = {}  # checksums of message ids and of prompts, to tell copies from news
        self._recopying = False  # compression writes the turns that it keeps a second time, under new ids

    def state(self) -> Json:
        return {
            "session": self._session,
            "subagent": self._subagent,
            "spoke": self._spoke,
            "model": self._model,
            "calls": state_of(self._calls),
            "seen": "".join(self._seen),
            "recopying": self._recopying,
        }

    def restored(self, state: Json | None) -> Self:
        if state:
            self._session, self._subagent, self._spoke = state["session"], state["subagent"], state["spoke"]
            self._model, self._recopying = state["model"], state["recopying"]
            self._calls = Calls(**{name: dict(table) for name, table in state["calls"].items()})
            seen = state["seen"]
            self._seen = dict.fromkeys(seen[at : at + _MARK_LENGTH] for at in range(0, len(seen), _MARK_LENGTH))
        return self

    @property
    def blank(self) -> bool:
        """It began a session and met nothing but notices and injected text."""
        return bool(self._session) and not self._spoke

    def parse(self, record: Json, path: str, line: int) -> Iterator[Event]:
        is_header = "sessionId" in record and "type" not in record
        if not self._session or (is_header and line == 1):  # a header further down only marks a resume
            yield from self.begin(record if is_header else {}, path)
        if is_header:
            yield from self._copies(record, path)
        elif "$set" in record:
            yield from self._title(record["$set"])
            yield from self._copies(record["$set"], path)
        elif "$rewindTo" in record:
            self._calls.left.clear()  # the files may have been put back too
            yield Rewind(self._session, short_id(record["$rewindTo"]))
        elif "$patch" in record:
            self._recopying = False
        else:
            yield from self.message(record, path, line)

    def begin(self, header: Json, path: str) -> Iterator[Event]:
        """Start a file. If its header was lost, the id is what the file's name has of it."""
        project = Project(path)
        stem = stem_of(path)
        session = as_text(header.get("sessionId")) or (stem if project.parent else stem[-8:])
        parent = project.parent
        if header.get("kind") == "subagent" and parent in (None, session):
            # Before sub-agents had ids of their own, they were recorded under their parent's.
            session, parent = f"{session}/{checksum(as_text(header.get('startTime')))}", session
        self._session, self._subagent, self._model = session, parent is not None, ""
        self._calls = Calls()
        cwd = project.cwd(as_text(header.get("projectHash")))
        yield SessionInfo(session, cwd=cwd, parent=parent, started=as_time(header.get("startTime")))
        yield from self._title(header)

    def message(self, record: Json, path: str, line: int | None = None) -> Iterator[Event]:
        kind = record.get("type")
        if kind in _NOTICES:
            return
        if kind not in ("user", "gemini"):
            self._spoke = True
            yield Problem("unknown", path, type_name(kind or next(iter(record), None)), line)
            return
        native = as_text(record.get("id")) or f"{record.get('timestamp')} {text_of(record.get('content'))}"
        blank = Message(self._session, short_id(native), "user", "", as_time(record.get("timestamp")))
        self._first_sight(native)
        events = self._prompt(record, blank) if kind == "user" else self._reply(record, blank, native, path)
        for event in events:
            self._spoke = True
            yield event

    def _prompt(self, record: Json, blank: Message) -> Iterator[Event]:
        messages = prompt_messages(record, blank)
        if not messages or (not self._first_sight(text_of(record.get("content"))) and self._recopying):
            return
        first = messages[0]
        if first.kind == "summary":
            self._recopying = True
        elif self._subagent and first.kind == "user":
            first.kind, first.tool, first.input = "tool_call", "task", {"prompt": first.text}
            if self._first_sight("task"):
                yield SessionInfo(self._session, title=headline(first.text))
        yield from messages

    def _reply(self, record: Json, blank: Message, native: str, path: str) -> Iterator[Event]:
        model = as_text(record.get("model"))
        if self._recopying and not model:  # a copy, or the canned thanks for the summary
            return
        self._recopying = False
        if model and checksum(model) != self._model:
            self._model = checksum(model)
            yield SessionInfo(self._session, model=model)
        if tokens := as_object(record.get("tokens")):
            yield _request(tokens, self._session, native, blank.time)
        yield from reply_messages(record, blank, self._calls, path)

    def _title(self, fields: Json) -> Iterator[Event]:
        if (summary := as_text(fields.get("summary"))) and not self._subagent:  # a sub-agent's is its result
            yield SessionInfo(self._session, title=summary)

    def _copies(self, fields: Json, path: str) -> Iterator[Event]:
        """A whole new message list. Those that it repeats have lost their times and results."""
        if "messages" in fields:
            for record in as_objects(fields["messages"]):
                if self._mark(as_text(record.get("id"))) not in self._seen:
                    yield from guarded(self.message(record, path), path)
            self._recopying = False

    def _first_sight(self, text: str) -> bool:
        known = len(self._seen)
        self._seen[self._mark(text)] = None
        return len(self._seen) > known

    def _mark(self, text: str) -> str:
        return checksum(self._session + text)


def _request(tokens: Json, session: str, id: str, time: int | None) -> Request:
    """`input` includes what was cached. What built-in tools add to it, and the thoughts, are counted apart."""
    sent, cached, tool, output, thoughts = (
        as_count(tokens.get(key)) for key in ("input", "cached", "tool", "output", "thoughts")
    )
    return Request(session, id, time, input=max(sent - cached, 0) + tool, output=output + thoughts, cache_read=cached)
