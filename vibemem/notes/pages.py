"""Links between imported files, which name a file by its path or a Logseq page by its name, rather than by a slug."""

import os
import posixpath
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote


class Page(NamedTuple):
    """A note's file, in lower case. The name has slashes if it is in a namespace of Logseq's."""

    note: str
    folder: str
    name: str


def page_of(note: str, source: str) -> Page:
    folder, _, file = _folded(source).rpartition("/")
    return Page(note, folder, name_of(posixpath.splitext(file)[0]))


def name_of(stem: str) -> str:
    return unquote(stem.replace("___", "/"))


def vault_of(path: Path) -> tuple[str, Path] | None:
    """The tool that keeps a file, and the top of its vault or graph."""
    for folder in path.parents:
        if os.path.isfile(folder / "logseq/config.edn"):
            return "logseq", folder
        if os.path.isdir(folder / ".obsidian"):
            return "obsidian", folder
    return None


def meant_by(target: str, source: str | None, pages: Sequence[Page]) -> Page | None:
    """As in Obsidian: the path from the top of the vault, or else the nearest file whose path ends so."""
    target, folder = _folded(target), _folded(source or "").rpartition("/")[0]
    if target.startswith(("./", "../")):
        wanted = posixpath.normpath(f"{folder}/{target}")
        return next((page for page in pages if f"{page.folder}/{page.name}" == wanted), None)
    ending = "/" + target.lstrip("/")
    found = [it for it in pages if f"{it.folder}/{it.name}".endswith(ending) and ending.endswith(f"/{it.name}")]
    vault = vault_of(Path(source)) if source and len(found) > 1 else None
    from_top = _folded(str(vault[1])) + ending if vault else None

    def distance(page: Page) -> tuple[bool, int, int, str]:
        path = f"{page.folder}/{page.name}"
        shared = posixpath.commonpath([f"/{folder}", f"/{page.folder}"])
        return path != from_top, -len(shared), path.count("/"), path

    return min(found, key=distance, default=None)


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).replace("\\", "/").lower()
