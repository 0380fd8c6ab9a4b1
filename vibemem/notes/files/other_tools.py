"""Finding the notes of Obsidian, Logseq and agents, and putting them in our terms."""

import os
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from vibemem.base.errors import InvalidInputError
from vibemem.base.paths import is_link
from vibemem.notes import names, pages
from vibemem.notes.content import Project
from vibemem.notes.context import NoteContext
from vibemem.notes.files import tags
from vibemem.notes.files.documents import Document, is_lines
from vibemem.notes.models import KINDS
from vibemem.notes.sanitizer import MAX_ITEMS
from vibemem.store import locations
from vibemem_providers import MemoryFiles, Remembered
from vibemem_providers.registry import installed

_SUFFIXES = (".md", ".markdown", ".org")
_KINDS = {kind: kind for kind in KINDS} | {"user": "preference", "feedback": "preference", "task": "todo"}
_PAGE_PROPERTIES = re.compile(r"\A\n*(?:(?:- )?[ \t]*[\w-]+::.*\n?)+")
_BLOCK_STATE = re.compile(
    r"^[ \t]*(?:(?:id|collapsed):: .*|:LOGBOOK:(?:\n[ \t]*CLOCK:.*)*\n[ \t]*:END:)\n?", re.MULTILINE
)
_INDEX_ENTRY = re.compile(r"^[ \t]*[-*] +\[[^\n]{0,300}?\]\([^)\n]+\.md\).*\n?", re.MULTILINE)


def files_in(folder: Path) -> Iterator[Path]:
    """Of an agent's own folder only the memory files, and of a vault none of its settings, backups or bin.

    A folder that cannot be listed is among them, to be reported.
    """
    claimed = [found for memory in _memories().values() if (found := memory.folders_in(folder)) is not None]
    for top in chain.from_iterable(claimed) if claimed else [folder]:
        if top.is_file():
            yield top
            continue
        failures: list[OSError] = []
        for parent, folders, files in os.walk(top, onerror=failures.append):
            wanted = (name for name in folders if not _is_private(Path(parent, name)))
            folders[:] = sorted(name for name in wanted if not is_link(os.path.join(parent, name)))
            for name in sorted(files):
                if (name.lower().endswith(_SUFFIXES) and not name.startswith(".")) or name.endswith(".md.icloud"):
                    yield Path(parent, name)
        yield from (Path(failure.filename) for failure in failures)


def agent_of(path: Path) -> str | None:
    """The agent that keeps this file as a note of its own."""
    return next((name for name, memory in _memories().items() if memory.project_key(path)), None)


def split(path: Path, text: str) -> list[Remembered] | None:
    """None if the file is a single note. An agent's file that is still empty has none."""
    if (agent := agent_of(path)) is None:
        return None
    return _memories()[agent].split(path, text) if text.strip() else []


def tool_of(path: Path) -> str:
    if agent := agent_of(path):
        return agent
    return vault[0] if (vault := pages.vault_of(path)) else "file"


def top_of(path: Path, named: Path) -> Path:
    """The folder within which a file may move and still be the same note."""
    if agent_of(path):
        return path.parent
    return vault[1] if (vault := pages.vault_of(path)) else path.parent if named == path else named


def translated(document: Document, path: Path) -> Document | None:
    """Only the properties that another tool may set. None for an index, which just lists the other files."""
    text, given, tool = document.text, document.properties, tool_of(path)
    inline_tags = tags.in_text(text, tool)
    if page := _PAGE_PROPERTIES.match(text):
        pairs = {name.lower(): value for name, value in re.findall(r"([\w-]+)::[ \t]*(.*)", page[0])}
        text, given = text[page.end() :], {name: pairs[name] for name in pairs.keys() - {"tags", "tag"}} | given
    text = _BLOCK_STATE.sub("", text)
    if path.name == "MEMORY.md" and _INDEX_ENTRY.search(text):
        text = _INDEX_ENTRY.sub("", text)
        if not re.sub(r"(?m)^#.*", "", text).strip():
            return None
    nested = given.get("metadata")  # where some agents put the type
    source = Document(text, (nested if isinstance(nested, dict) else {}) | given)
    if (summary := source.value("description")) and summary not in text:
        text = f"{summary}\n\n{text.lstrip()}"
    slug = source.value("slug") or ("" if is_lines(path) else pages.name_of(path.stem).rpartition("/")[2])
    titles = [*_listed(source, "aliases", "alias"), source.value("title"), source.value("name")]
    labels = {
        "aliases": list(
            dict.fromkeys(title for title in titles if title and names.slugify(title) != names.slugify(slug))
        ),
        "tags": list({tag.lower(): tag for tag in (*_tags(source, tool), *inline_tags)}.values()),
    }
    warnings = [document.warning]
    warnings += [f"Only its first {MAX_ITEMS} {name} were kept." for name in labels if len(labels[name]) > MAX_ITEMS]
    properties = {
        "slug": slug,
        "kind": _KINDS.get((source.value("kind") or source.value("type")).lower(), ""),
        **{name: items[:MAX_ITEMS] for name, items in labels.items()},
    }
    if day := re.match(r"\d{4}-\d\d-\d\d", due := source.value("due")):
        properties["due"] = day[0]
    elif due:
        warnings.append(f"Its due date, {due[:40]!r}, was left out. Write it as 2026-03-01.")
    return Document(text, properties, " ".join(filter(None, warnings)) or None)


def agents_project(context: NoteContext, path: Path) -> Project | None:
    """The project that one of an agent's memory files is about. None for any other file."""
    if (agent := agent_of(path)) is None:
        return None
    memory = _memories()[agent]
    if folder := memory.project_folder(
        path, [context.project.path, context.folder, *locations.recorded_folders(context.db)]
    ):
        return context.at(folder).project
    key = memory.project_key(path)
    raise InvalidInputError(f"The project that {key} stands for is not on this machine. Give --project or --global.")


def _memories() -> dict[str, MemoryFiles]:
    return {name: provider.memory_files for name, provider in installed().providers.items() if provider.memory_files}


def _is_private(folder: Path) -> bool:
    return folder.name.startswith(".") or folder.name == "node_modules" or os.path.isfile(folder / "config.edn")


def _listed(document: Document, *synonyms: str) -> list[str]:
    items = []
    for name in synonyms:
        if isinstance(given := document.properties.get(name), list):
            items += [item.strip(" #[]") for item in Document("", {name: _flattened(given)}).values(name)]
        else:
            items += tags.items(document.value(name))
    return items


def _flattened(items: list[Any]) -> list[Any]:
    """YAML reads an unquoted `[[a]]` as a list in a list."""
    for _ in range(2):
        items = [inner for item in items for inner in (item if isinstance(item, list) else [item])]
    return items


def _tags(source: Document, tool: str) -> list[str]:
    """Outside Logseq a tag has no spaces, so in a plain line they part one from the next."""
    listed = _listed(source, "tags", "tag")
    is_plain = all(
        isinstance(it := source.properties.get(name, ""), str) and "[[" not in it for name in ("tags", "tag")
    )
    return listed[0].split() if is_plain and len(listed) == 1 and tool != "logseq" else listed
