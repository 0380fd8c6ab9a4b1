"""Reading the file in which an agent lists all that was typed, for the sessions whose transcripts are gone."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from vibemem_providers.files import stamp_of
from vibemem_providers.integration import PromptHistory
from vibemem_providers.jsonl import LogParser, read_logs
from vibemem_providers.model import Event, Json, Message, Problem, SessionInfo, Source
from vibemem_providers.tally import remember
from vibemem_providers.values import as_object, as_text, as_time, checksum

KEY_PREFIX = "history:"
"""Of the sources that are prompt histories."""


def is_history(source: Source) -> bool:
    return source.key.startswith(KEY_PREFIX)


def histories(history: PromptHistory, roots: Sequence[str], transcripts: Iterable[Source]) -> Iterator[Source]:
    """A read passes over the sessions that have `transcripts` now."""
    hints = {"transcripts": {source.key for source in transcripts if source.size}}
    for root in roots:
        with suppress(OSError):
            stat = os.stat(path := os.path.join(root, history.file))
            yield Source(KEY_PREFIX + checksum(root), root, (path,), stamp_of(stat), stat.st_size, stat.st_mtime, hints)


def read_history(history: PromptHistory, source: Source, checkpoint: Json | None) -> Iterator[Event]:
    return read_logs(source.paths, checkpoint, partial(_Prompts, history, source))


def files_holding(history: PromptHistory, root: str, sessions: Collection[str]) -> set[str]:
    """The history, if it has a line of one of these sessions, and the files of what was pasted there."""
    search = _Search(history, root, sessions)
    with suppress(OSError):
        for _ in read_logs([os.path.join(root, history.file)], None, lambda _: search):
            pass
    return search.files


class _Prompts(LogParser):
    def __init__(self, history: PromptHistory, source: Source, state: Json | None) -> None:
        self._history, self._root = history, source.root
        self._transcripts = as_object(source.hints).get("transcripts", ())
        self._recent: dict[str, int] = dict(state or {})
        """How many lines a session had at one moment. A line's number would change when the file is trimmed."""
        self._placed: set[str] = set()

    def state(self) -> Json:
        return dict(self._recent)

    def parse(self, record: Json, path: str, line: int) -> Iterator[Event]:
        history = self._history
        if not isinstance(record.get(history.text_field), str):
            yield Problem("unknown", path, f"no-{history.text_field}", line)
            return
        session = as_text(record.get(history.session_field))
        if not session or session in self._transcripts:
            return
        time, typed = as_time(record.get(history.time_field)), history.typed(record, self._root)
        started_in = None if session in self._placed else typed.folder
        self._placed.add(session)
        yield SessionInfo(session, name=typed.name, cwd=started_in, folder=typed.folder)
        moment = f"{checksum(session)} {time}"
        remember(self._recent, moment, number := self._recent.get(moment, 0) + 1)
        message = Message(session, f"typed-{time or line}-{number}", "user", typed.text, time, preview=typed.is_cut)
        if typed.text.startswith("!") and (command := typed.text[1:].strip()):
            message.kind, message.tool, message.call = "tool_call", history.shell_tool, message.id
            message.text, message.command, message.input = command, command, {"command": command}
        yield message


class _Search(LogParser):
    def __init__(self, history: PromptHistory, root: str, sessions: Collection[str]) -> None:
        self._history, self._root, self._sessions = history, root, sessions
        self.files: set[str] = set()

    def state(self) -> Json:
        return {}

    def parse(self, record: Json, path: str, line: int) -> Iterable[Event]:
        if record.get(self._history.session_field) in self._sessions:
            self.files |= {path, *self._history.side_files(record, self._root)}
        return ()
