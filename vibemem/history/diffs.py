"""What a session changed, as a patch."""

import heapq
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, islice

from vibemem.config import Settings
from vibemem.history import hunks, sql
from vibemem.history.calls import ToolCall, Workplace, tool_calls
from vibemem.history.patches import REDACTED, FilePatch, as_comment
from vibemem.history.repository import Repository, repository_at
from vibemem.history.resolving import PathResolver
from vibemem.history.results import Diff, FileDiff
from vibemem.history.steps import Step, edits_of, steps_of
from vibemem.history.writes import place_of
from vibemem.projects import absolute, comparable, is_within
from vibemem.store import belonging, sessions
from vibemem.store.database import Database
from vibemem.text import marks

_NAMED = 8
_TWICE = "It was changed in a second working tree too, and those changes are given as comments"


def session_diff(db: Database, settings: Settings, session: int, path: str, folder: str) -> Diff:
    family, notices = sql.family(db, session), _Notices()
    is_wanted, name_of = _matcher(db, settings, path, folder), _namer(db, session)
    changes = _Changes()
    for call in _in_order(db, family):
        for step in steps_of(call):
            if not step.is_taken_back:
                changes.take(step)
            elif step.kind != "read" and not step.is_pattern and is_wanted(step.path, name := name_of(step.path, call)):
                notices.add("Changes in rewound turns are left out, though they may have stayed", name or step.path)
    files: list[tuple[int, FileDiff]] = []
    owners: dict[str, FilePatch] = {}
    for patch, call in changes.patches.items():
        old, new = patch.origin and name_of(patch.origin, call), name_of(patch.path, call)
        if not patch.is_changed or not (is_wanted(patch.path, new) or (patch.origin and is_wanted(patch.origin, old))):
            continue
        if new is None or (patch.origin and old is None):
            if patch.origin or not patch.file.gone:
                notices.add("Left out as outside the project", patch.path if new is None else patch.origin or "")
            continue
        text, notes = patch.finish(old, new)
        notes += [REDACTED] * marks.has_redaction(text) + ["Its text was too long to store"] * marks.has_cut(text)
        name = old if old and patch.file.gone else new
        if text and not patch.file.gone and owners.setdefault(name, patch) is not patch:
            text, notes = as_comment(text), [_TWICE]
        for note in notes:
            notices.add(note, name)
        if text:  # git must free a name before another file takes it
            files.append(
                (0 if patch.file.gone else 1 if old not in (None, new) else 2, FileDiff(name, text, not notes))
            )
    for command in () if path else changes.sweeps:
        notices.add("Other files may have been changed by", command)
    for origin in sql.copied_from(db, session):
        notices.add("Turns that it copied are left out; they are those of", origin)
    ordered = [file for _, file in sorted(files, key=lambda ranked: ranked[0])]
    return Diff(sessions.by_key(db, [session])[session].session, ordered, notices.sentences())


def call_diffs(db: Database, session: int, start: int, stop: int | None) -> dict[int, list[FileDiff]]:
    """Each edit by itself, to be read. One that did not go through is given as it was asked for."""
    name_of, found = _namer(db, session), dict[int, list[FileDiff]]()
    for call in tool_calls(db, session, start, stop):
        for step in edits_of(call, as_asked=True):
            if change := step.change:
                target = absolute(change.asked[-1].moved_to or step.path, call.folder)
                old, new = (name_of(path, call) or path.lstrip("/") for path in (step.path, target))
                shown = change.shown()
                text = hunks.header(None if change.created else old, None if change.deleted else new, bool(shown))
                is_exact = change.created or hunks.are_numbered(shown)
                found.setdefault(call.index, []).append(FileDiff(new, text + hunks.written(shown), is_exact))
    return found


class _Changes:
    """Hands each step to the files that it concerns."""

    def __init__(self) -> None:
        self.patches: dict[FilePatch, ToolCall] = {}
        """Each with the first call that concerned it."""
        self.sweeps: list[str] = []
        self._at: dict[str, FilePatch] = {}

    def take(self, step: Step) -> None:
        is_wide = step.is_doubt or step.kind == "remove"
        concerned = [patch for patch in self._at.values() if step.covers(patch.path)] if is_wide else []
        if step.is_pattern:
            self.sweeps += [step.text.rpartition("`")[0] + "`"] * (step.kind == "doubt" and "*" in step.path)
        elif not concerned:
            if (key := comparable(step.path)) not in self._at:
                self._at[key] = FilePatch(step.path)
                self.patches[self._at[key]] = step.call
            concerned = [self._at[key]]
        if step.kind == "move" and comparable(step.text) != comparable(step.path):
            if replaced := self._at.get(comparable(step.text)):
                replaced.take(Step("remove", step.call, step.text))
            self._at[comparable(step.text)] = self._at.pop(comparable(step.path))
        for patch in concerned:
            patch.take(step)


class _Notices:
    def __init__(self) -> None:
        self._subjects: dict[str, dict[str, None]] = {}

    def add(self, sentence: str, subject: str) -> None:
        self._subjects.setdefault(sentence, {})[subject] = None

    def sentences(self) -> list[str]:
        return [
            f"{sentence}: {', '.join(islice(names, _NAMED))}"
            + f" and {len(names) - _NAMED} more" * (len(names) > _NAMED)
            for sentence, names in self._subjects.items()
        ]


def _in_order(db: Database, family: Iterable[tuple[int, int]]) -> Iterator[ToolCall]:
    """By time, but each session's in its own order. Not those that a fork copied."""
    timed = []
    for session, started in family:
        copied = sql.copied_calls(db, session)
        calls = [call for call in tool_calls(db, session) if call.index not in copied]
        times = accumulate((call.time or started for call in calls), max)
        timed.append(list(zip(times, calls, strict=True)))
    return (call for _, call in heapq.merge(*timed, key=lambda pair: pair[0]))


def _namer(db: Database, session: int) -> Callable[[str, ToolCall], str | None]:
    """Gives a file's place in the session's project. None outside it."""
    _, checkout, project_path, remote = Workplace(*sql.workplace(db, session))
    resolver = PathResolver(Repository("", belonging.TO_ANY, None, checkout, project_path, remote))

    def name_of(path: str, call: ToolCall) -> str | None:
        at = call.workplace
        place, inside = resolver.resolve(path, at.checkout, at.project_path, at.project_path == project_path)
        return place if place and inside and ".git" not in place.split("/") else None

    return name_of


def _matcher(db: Database, settings: Settings, path: str, folder: str) -> Callable[[str, str | None], bool]:
    """A relative path is taken from the folder, and from the top of the project."""
    if not path:
        return lambda *_: True
    repository = repository_at(db, settings, folder)
    whole = absolute(os.path.expanduser(path), repository.folder)
    places = {place_of(whole, repository), absolute(path, None)} - {""}
    is_all = places == {"."}
    return lambda recorded, name: (
        is_all or is_within(recorded, whole) or any(is_within(name or "", place) for place in places)
    )
