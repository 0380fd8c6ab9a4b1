"""Working out what `install` and `uninstall` would change, and doing it."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from vibemem.setup.agents import Agent
from vibemem.setup.config_file import ConfigFile
from vibemem.setup.entries import Document, Entry, Hook, Server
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
    hooks: bool
    """Install the hooks as well, or uninstall them alone."""

    def carry_out(self, agents: Iterable[Agent], write: bool) -> list[Change]:
        """Each file is read afresh, since an agent may have rewritten it while the person looked at the preview."""
        changes = []
        for agent in agents:
            for path, entries in agent.entries().items():
                change = Change(agent.name, path)
                try:
                    if chosen := self._choose(path, entries):
                        changes.append(change)
                        self._change_file(change, chosen, write)
                except ValueError as error:
                    change.error = f"{path} was left as it is: {error}. Correct it and run this again."
                except OSError as error:
                    change.error = f"{path} was left as it is: {error.strerror}. Check its permissions and free space."
        return changes

    def _choose(self, path: Path, entries: list[Entry]) -> list[Entry]:
        if self.launcher is None:
            return [entry for entry in entries if isinstance(entry, Hook) or not self.hooks]
        # Hooks that are there already follow the program and the database, with or without the flag.
        return [entry for entry in entries if not isinstance(entry, Hook) or self.hooks or _is_in(path, entry)]

    def _change_file(self, change: Change, entries: list[Entry], write: bool) -> None:
        file = ConfigFile(change.path)
        if self.launcher is None and b"vibemem" not in (file.content or b""):
            return  # whether it parses is no concern of ours
        content = file.edited(file.content, entries, self.launcher)
        if content == file.content:
            return
        old, new = (_described(file.parse(version), entries) for version in (file.content, content))
        change.diff += [f"- {line}" for line in old if line not in new]
        change.diff += [f"+ {line}" for line in new if line not in old]
        if file.is_read_only:
            change.error = f"{file.path} is read-only. Make it writable, or make the change where it is managed."
            return
        originals = _originals(file, entries)
        restores = bool(originals) and self.launcher is None
        if restores:
            content = originals[0]
        if write:
            if not originals:  # otherwise the backup still holds all that is the person's own
                file.back_up()
            file.write(content)
            if restores:
                file.backup.unlink(missing_ok=True)
        change.action = "create" if file.content is None else "delete" if content is None else "update"
        change.backup = file.backup if file.content is not None and not originals else None


def _originals(file: ConfigFile, entries: list[Entry]) -> list[bytes | None]:
    """The backup, or no file at all, if installing is all that has happened since.

    Taking the entries out cannot tell whether the file, or an empty `mcpServers` in it, was there before.
    """
    document = file.parse(file.content)
    present = [entry for entry in entries if entry.read(document)]
    if not present or any(isinstance(entry, Server) and entry.has_additions(document) for entry in present):
        return []
    stripped = file.edited(file.content, present, None)
    originals = []
    for candidate in (file.backed_up(), None):
        with suppress(ValueError):
            is_clean = file.edited(candidate, present, None) == candidate
            if is_clean and file.edited(file.edited(candidate, present, _ANY_LAUNCHER), present, None) == stripped:
                originals.append(candidate)
    return originals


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
        for found in entry.read(document)
    ]
