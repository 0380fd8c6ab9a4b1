"""The files under `agent-transcripts`. They have no ids, and earlier lines change, so each is read whole."""

import io
import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from itertools import chain

from vibemem_providers.calls import Edit
from vibemem_providers.cursor import project
from vibemem_providers.cursor.calls import tool_call
from vibemem_providers.cursor.content import blocks_of, prompt, reply_text
from vibemem_providers.cursor.discovery import Chat, Copy
from vibemem_providers.editors import folder_of_workspace
from vibemem_providers.files import open_regular
from vibemem_providers.jsonl import LogParser, read_logs
from vibemem_providers.limits import LimitError, check_size, check_values
from vibemem_providers.model import Checkpoint, Event, Json, Kind, Message, Problem, SessionInfo
from vibemem_providers.records import type_name
from vibemem_providers.values import as_object, as_text, as_time, checksum

_SPEAKER = re.compile(r"^(user|assistant|A):[ \t]*$", re.MULTILINE)
_MARKER = re.compile(r"^\[(Thinking|Tool call|Tool result)\] ?", re.MULTILINE)
_THOUGHT = re.compile(r"^<think>(.*?)(?:</think>|\Z)", re.MULTILINE | re.DOTALL)
_ARGUMENT = re.compile(r"^  ([\w-]+): ?", re.MULTILINE)


def read_transcript(chat: Chat, copy: Copy) -> Generator[Event, None, None]:
    yield SessionInfo(chat.id, cwd=folder_of_workspace(chat.workspace) or project.of_transcripts(chat))
    events: Iterable[Event]
    if copy.store == "jsonl":
        events = read_logs([copy.path], None, lambda state: _Lines(chat.id))
    else:
        events = _read_text(chat.id, copy)
    timed = False
    for event in _numbered(events):
        timed |= isinstance(event, Message) and event.time is not None
        if not isinstance(event, Checkpoint):
            yield event
    if not timed:
        yield SessionInfo(chat.id, updated=as_time(copy.modified))


def _numbered(events: Iterable[Event]) -> Iterator[Event]:
    """Name each message by its prompt and its place in the turn, so that a reply keeps its id as it grows."""
    turn = ""
    counts = Counter[str]()
    for event in events:
        if isinstance(event, Message):
            name = checksum(f"{event.time} {event.text}") if event.kind == "user" else turn + event.kind[:2]
            counts[name] += 1
            event.id = f"{name}{counts[name]}"
            turn = event.id if event.kind == "user" else turn
        yield event


class _Lines(LogParser):
    def __init__(self, session: str) -> None:
        self._session = session

    def state(self) -> Json:
        return {}

    def parse(self, record: Json, path: str, line: int) -> Iterator[Event]:
        role = record.get("role")
        blocks = blocks_of(as_object(record.get("message")).get("content", record.get("content")))
        blank = Message(self._session, "", "user", "")
        if role == "user":
            if typed := prompt("\n".join(as_text(block.get("text")) for block in blocks), blank):
                yield typed
        elif role == "assistant":
            for block in blocks:
                kind = block.get("type")
                if kind == "tool_use":
                    yield tool_call(as_text(block.get("name")), block.get("input"), blank)
                elif kind in ("text", "thinking"):
                    text = as_text(block.get("text") or block.get("thinking"))
                    yield from _said(self._session, "assistant" if kind == "text" else "thinking", text)
                else:
                    yield Problem("unknown", path, f"block {type_name(kind)}", line)
        elif role != "system" and record.get("type") != "turn_ended":
            yield Problem("unknown", path, type_name(role or record.get("type")), line)


def _read_text(session: str, copy: Copy) -> Iterator[Event]:
    try:
        check_size(copy.size)
        with io.TextIOWrapper(open_regular(copy.path), encoding="utf-8-sig", errors="replace") as file:
            whole = file.read()
        for count, _ in enumerate(chain(*(each.finditer(whole) for each in (_SPEAKER, _THOUGHT, _MARKER, _ARGUMENT)))):
            check_values(count)
    except LimitError as error:
        yield Problem("oversize", copy.path, f"a transcript {error}")
        return
    turns = _turns(whole)
    if whole.strip() and not turns:
        yield Problem("damaged", copy.path, "no line names a speaker")
    for speaker, text in turns:
        if speaker != "user":
            yield from _text_reply(session, text)
        elif typed := prompt(text, Message(session, "", "user", "")):
            yield typed


def _turns(whole: str) -> list[tuple[str, str]]:
    turns: list[tuple[str, list[str]]] = []
    in_prompt = False
    for speaker, text in _sections(_SPEAKER, whole)[1:]:
        if in_prompt:
            turns[-1][1].append(f"{speaker}:{text}")  # a dialogue pasted into the prompt
        else:
            turns.append((speaker, [text]))
        opened, closed = text.rfind("<user_query>"), text.rfind("</user_query>")
        if turns[-1][0] == "user" and opened != closed:
            in_prompt = opened > closed
    return [(speaker, "".join(pieces)) for speaker, pieces in turns]


def _text_reply(session: str, reply: str) -> Iterator[Message]:
    for thought, rest in _sections(_THOUGHT, reply):
        yield from _said(session, "thinking", thought)
        yield from _marked_reply(session, rest)


def _marked_reply(session: str, reply: str) -> Iterator[Message]:
    for marker, text in _sections(_MARKER, reply):
        name, _, below = text.partition("\n")
        if marker == "Tool call":
            arguments = {key: value.strip() for key, value in _sections(_ARGUMENT, below)[1:]}
            call = tool_call(name.strip(), arguments or below.strip(), Message(session, "", "tool_call", ""))
            # This form loses the white space around a value, so it cannot tell a change exactly.
            call.edits = tuple(Edit(edit.path, deleted=edit.deleted, moved_to=edit.moved_to) for edit in call.edits)
            yield call
        elif marker == "Thinking":  # nothing marks where it runs into the reply
            yield from _said(session, "thinking", text)
        else:  # a result has only its tool's name, so whatever follows is the reply again
            yield from _said(session, "assistant", below if marker else text)


def _sections(heading: re.Pattern[str], text: str) -> list[tuple[str, str]]:
    """Each heading with the text below it, after the text that has none."""
    pieces = ["", *heading.split(text)]
    return list(zip(pieces[::2], pieces[1::2], strict=True))


def _said(session: str, kind: Kind, text: str) -> Iterator[Message]:
    if text := reply_text(text):
        yield Message(session, "", kind, text)
