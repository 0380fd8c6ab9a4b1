"""Reading a chat from the richest of its copies that has any messages."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace

import apsw

from vibemem_providers.calls import Task
from vibemem_providers.cursor.calls import merged_plan
from vibemem_providers.cursor.cli import read_cli_store
from vibemem_providers.cursor.discovery import Chat, Copy, Store
from vibemem_providers.cursor.editor import read_editor, read_workspace
from vibemem_providers.cursor.transcript import read_transcript
from vibemem_providers.files import unreadable
from vibemem_providers.model import Blank, Event, Message, Problem, SessionInfo, Source
from vibemem_providers.turns import headline
from vibemem_providers.values import as_object

_TRANSCRIPT_FIDELITY, _DATABASE_FIDELITY = 1, 2  # a transcript has no tool results
_READERS: dict[Store, tuple[Callable[[Chat, Copy], Generator[Event, None, None]], int]] = {
    "editor": (read_editor, _DATABASE_FIDELITY),
    "cli": (read_cli_store, _DATABASE_FIDELITY),
    "workspace": (read_workspace, _DATABASE_FIDELITY),
    "jsonl": (read_transcript, _TRANSCRIPT_FIDELITY),
    "text": (read_transcript, _TRANSCRIPT_FIDELITY),
}


def read_chat(source: Source) -> Iterator[Event]:
    chat: Chat = as_object(source.hints)["chat"]
    understood = True
    for copy in chat.copies:
        spoke = False
        try:
            for event in _read_copy(chat, copy):
                spoke |= isinstance(event, Message)
                understood &= not isinstance(event, Problem)
                yield event
        except (apsw.Error, OSError) as error:
            if spoke or isinstance(error, apsw.BusyError | apsw.LockedError):
                raise  # to be tried again: half a chat, or a poorer copy, must not pass for the whole
            understood = False
            yield unreadable(copy.path, error)
        if spoke:
            return
    if understood:
        yield Blank()


def _read_copy(chat: Chat, copy: Copy) -> Iterator[Event]:
    """A reader opens with what it knows of the chat, which is held back until the copy proves to have messages."""
    read, fidelity = _READERS[copy.store]
    info: SessionInfo | None = None
    held: list[Event] | None = []
    plan: tuple[Task, ...] = ()
    with closing(read(chat, copy)) as events:
        for event in events:
            if isinstance(event, SessionInfo) and info is None:
                info = replace(event, parent=event.parent or chat.parent, fidelity=fidelity)
            elif isinstance(event, Message) and info:
                if info.parent and event.kind == "user":
                    event.kind, event.tool, event.input = "tool_call", "task", {"prompt": event.text}
                if event.plan is not None:
                    plan = event.plan = merged_plan(plan if as_object(event.input).get("merge") else (), event.plan)
                if held is not None:
                    yield replace(info, title=info.title or (headline(event.text) if info.parent else None))
                    yield from held
                    held = None
                yield event
            elif held is None or isinstance(event, Problem):
                yield event
            else:
                held.append(event)
