"""Claude Code's own notes, in `projects/PROJECT/memory/`."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from vibemem_providers.decode import load_file
from vibemem_providers.integration import MemoryFiles
from vibemem_providers.values import as_text


class ClaudeMemory(MemoryFiles):
    def folders_in(self, folder: Path) -> list[Path] | None:
        found = sorted(filter(_is_memory, chain(folder.glob("*/memory"), folder.glob("projects/*/memory"))))
        is_claudes = ".claude" in folder.parts[-2:] and folder.name in (".claude", "projects")
        return found if found or is_claudes else None

    def project_key(self, path: Path) -> str | None:
        return path.parent.parent.name if _is_memory(path.parent) else None

    def project_folder(self, path: Path, known: Iterable[str]) -> str | None:
        key = path.parent.parent.name
        return next(
            (folder for folder in chain(known, _spelt_like(key, Path(path.anchor))) if key_of(folder) == key), None
        )

    def shared_folder(self, folder: Path) -> Path | None:
        moved = as_text(load_file(str(folder / "settings.json")).get("autoMemoryDirectory"))
        return Path(path) if os.path.isabs(path := os.path.expanduser(moved)) else None


def _is_memory(folder: Path) -> bool:
    return folder.name == "memory" and bool(re.match(r"-|[A-Za-z]--", folder.parent.name))


def key_of(folder: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", folder)


def _spelt_like(key: str, folder: Path) -> Iterator[str]:
    """Every odd character of the path became a dash, so only the file system can say what it was."""
    yield str(folder)
    for child in folder.glob("*") if os.access(folder, os.R_OK) else ():
        if f"{key}-".startswith(f"{key_of(str(child))}-") and child.is_dir():
            yield from _spelt_like(key, child)
