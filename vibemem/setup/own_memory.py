"""Taking over what the agents remember by themselves, before that is switched off."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from vibemem.api.notes import Notes
from vibemem.base.errors import VibememError
from vibemem.base.paths import absolute
from vibemem.notes.results import Skipped
from vibemem.setup.agents import Agent
from vibemem.text.phrases import counted
from vibemem_providers.registry import installed

_KEPT_ON = "so no agent's own memory was switched off"


@dataclass
class Takeover:
    """The field names are those of the JSON output."""

    imported: int = 0
    """How many candidates are new or changed."""
    failures: list[Skipped] = field(default_factory=list)
    error: str | None = None


def take_over(agents: list[Agent], open_notes: Callable[[], Notes], write: bool) -> Takeover:
    """What the person has deleted or excluded is left out, and is no failure."""
    takeover = Takeover()
    try:
        notes = open_notes()
        notes.require_enabled()
        for folder, is_global in _folders(agents):
            report = notes.import_files(folder, is_global=is_global, dry_run=not write)
            takeover.imported += report.added + report.updated + report.proposed
            takeover.failures += [each for each in report.skipped if not each.on_purpose]
    except (VibememError, OSError) as error:
        takeover.error = f"The import failed, {_KEPT_ON}. {error}"
    if takeover.failures and not takeover.error:
        takeover.error = (
            f"{counted(len(takeover.failures), 'item')} could not be imported, {_KEPT_ON}. "
            "Correct or move each, or take it in with `vibemem note import`, and run this again."
        )
    return takeover


def _folders(agents: list[Agent]) -> Iterator[tuple[Path, bool]]:
    """Each with whether all projects share it."""
    for agent in agents:
        if agent.setup.memory and (files := installed().providers[agent.name].memory_files):
            if files.folders_in(folder := absolute(agent.setup.folder)):
                yield folder, False
            if (shared := files.shared_folder(folder)) and shared.exists():
                yield shared, True
