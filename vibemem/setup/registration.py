"""Working out what `install` and `uninstall` would change, and doing it."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from vibemem.setup.agents import Agent
from vibemem.setup.config_file import ConfigFile
from vibemem.setup.entries import Document, Entry, Part, Server, Switch
from vibemem.setup.launcher import Launcher

_ANY_LAUNCHER = Launcher(("vibemem",))


@dataclass
class Change:
    """What becomes of one file."""

    agent: str
    path: Path
    action: Literal["create", "update", "delete", "none"] = "none"
    diff: list[str] = field(default_factory=list)
    """vibemem's own entries before and after. Lines of the file itself could show the secrets of their neighbours."""
    backup: Path | None = None
    error: str | None = None


@dataclass(frozen=True)
class Request:
    launcher: Launcher | None
    """None to uninstall."""
    parts: frozenset[Part]
    """What to install or uninstall."""

    def carry_out(self, agents: Iterable[Agent], write: bool) -> list[Change]:
        """Each file is read afresh, since an agent may have rewritten it while the person looked at the preview."""
        changes: list[Change] = []
        for agent in agents:
            for path, entries in agent.entries().items():
                change = Change(agent.name, path)
                has_failed = any(each.error for each in changes if each.agent == agent.name)
                try:
                    if chosen := [entry for entry in entries if self._covers(path, entry, has_failed)]:
                        changes.append(change)
                        self._change_file(change, chosen, entries, write)
                        changes += [] if change.error else self._drop_records(change, chosen, write)
                except ValueError as error:
                    change.error = f"{path} was left as it is: {error}. Correct it and run this again."
                except OSError as error:
                    change.error = f"{path} was left as it is: {error.strerror}. Check its permissions and free space."
        return changes

    def _covers(self, path: Path, entry: Entry, has_failed: bool) -> bool:
        if self.launcher is None:
            return entry.part in self.parts and (not isinstance(entry, Switch) or entry.record.is_file())
        if isinstance(entry, Switch):  # an agent that did not get the server would be left with no memory at all
            return entry.part in self.parts and not has_failed
        # Hooks that are there already follow the program and the database, with or without the flag.
        return entry.part in self.parts or _is_in(path, entry)

    def _change_file(self, change: Change, entries: list[Entry], every_entry: list[Entry], write: bool) -> None:
        file = ConfigFile(change.path)
        if self.launcher is None and b"vibemem" not in (file.content or b"") and not _on_record(entries):
            return  # whether it parses is no concern of ours
        content = file.edited(file.content, entries, self.launcher)
        if content == file.content:
            return
        before, after = (file.parse(version) for version in (file.content, content))
        old, new = (_described(document, entries) for document in (before, after))
        change.diff += [f"- {line}" for line in old if line not in new]
        change.diff += [f"+ {line}" for line in new if line not in old]
        if file.is_read_only:
            change.error = f"{file.path} is read-only. Make it writable, or make the change where it is managed."
            return
        restored = [] if self.launcher else _originals(file, entries)
        # Otherwise the backup still holds all that is the person's own.
        needs_backup = not restored and not _originals(file, every_entry)
        if restored:
            content = restored[0]
        if write:
            if needs_backup:
                file.back_up()
            for entry in entries if self.launcher else ():
                if isinstance(entry, Switch) and entry.state(before) != entry.state(after):
                    entry.keep_record(before)
            file.write(content)
            if restored:
                file.backup.unlink(missing_ok=True)
        change.action = "create" if file.content is None else "delete" if content is None else "update"
        change.backup = file.backup if file.content is not None and needs_backup else None

    def _drop_records(self, change: Change, entries: list[Entry], write: bool) -> list[Change]:
        """Where the person has changed a setting since, its record is all that there is to remove."""
        switches = [] if self.launcher else _on_record(entries)
        for switch in switches if write else ():
            switch.record.unlink()
        names = {".".join(switch.path): switch.record for switch in switches}
        return [
            Change(change.agent, record, "delete", [f"- what {name} was. You have changed it since, so it stays."])
            for name, record in names.items()
            if f"- {name}: false" not in change.diff
        ]


def _on_record(entries: list[Entry]) -> list[Switch]:
    return [entry for entry in entries if isinstance(entry, Switch) and entry.record.is_file()]


def _originals(file: ConfigFile, entries: list[Entry]) -> list[bytes | None]:
    """The backup, or no file at all, if installing is all that has happened since.

    Taking the entries out cannot tell whether the file, or an empty `mcpServers` in it, was there before.
    """
    originals = []
    for candidate in (file.backed_up(), None):
        with suppress(ValueError):
            if _is_original(file, candidate, entries):
                originals.append(candidate)
    return originals


def _is_original(file: ConfigFile, candidate: bytes | None, entries: list[Entry]) -> bool:
    document = file.parse(file.content)
    present = [entry for entry in entries if entry.read(document)]
    if not present or any(isinstance(entry, Server) and entry.has_additions(document) for entry in present):
        return False
    reinstalled = file.edited(candidate, present, _ANY_LAUNCHER)
    return (
        file.edited(candidate, present, None) == candidate
        and all(switch.state(file.parse(candidate)) == switch.recorded() for switch in _on_record(present))
        and file.edited(reinstalled, present, None) == file.edited(file.content, present, None)
    )


def is_set_up(agent: Agent) -> bool:
    return any(_is_in(path, entry) for path, entries in agent.entries().items() for entry in entries)


def _is_in(path: Path, entry: Entry) -> bool:
    with suppress(OSError, ValueError):
        file = ConfigFile(path)
        return bool(entry.read(file.parse(file.content)))
    return False


def _described(document: Document, entries: list[Entry]) -> list[str]:
    return [
        f"{'.'.join(entry.path)}: {json.dumps(found, ensure_ascii=False)}"
        for entry in entries
        for found in _shown(document, entry)
    ]


def _shown(document: Document, entry: Entry) -> Sequence[object]:
    if not isinstance(entry, Switch):
        return entry.read(document)
    return [state["value"]] if "value" in (state := entry.state(document)) else []
