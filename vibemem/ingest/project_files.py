"""Finding the transcripts that an agent keeps inside each project, without searching the disk."""

import os
from contextlib import suppress

from vibemem import projects
from vibemem.agents.roots import find_roots
from vibemem.config import Settings
from vibemem.store import sources
from vibemem.store.database import Database
from vibemem_providers.registry import installed


def project_files(db: Database, settings: Settings) -> dict[str, list[str]]:
    """By provider, those in the projects that sessions were read from here, and in the one that this runs in."""
    if not settings.default_roots:
        return {}
    folders = {*sources.checkouts(db), *_current_checkout()}
    return {
        name: sorted(os.path.join(folder, file) for folder in folders if _is_own(folder, file))
        for name, provider in installed().providers.items()
        if (file := provider.project_file)
    }


def all_roots(db: Database, settings: Settings) -> dict[str, list[str]]:
    found = project_files(db, settings)
    return {name: [*dict.fromkeys(roots + found.get(name, []))] for name, roots in find_roots(settings).items()}


def _current_checkout() -> list[str]:
    with suppress(OSError):  # the folder may have been removed
        return [projects.locate(os.getcwd()).checkout]
    return []


def _is_own(folder: str, file: str) -> bool:
    """One that came with a clone holds a stranger's words, which must not pass for the user's."""
    is_there = os.path.isabs(folder) and os.path.exists(os.path.join(folder, file))
    return is_there and not projects.is_tracked(folder, file)
