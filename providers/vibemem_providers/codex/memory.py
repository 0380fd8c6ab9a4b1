"""Codex's own notes: a handbook with a block for each group of tasks, and a summary of the person."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from vibemem_providers.integration import MemoryFiles, Remembered

_FOLDERS = ("memories", "memories_v2")
_HANDBOOK, _SUMMARY = "MEMORY.md", "memory_summary.md"  # the rest is what these two were made from
_KINDS = {"user profile": "preference", "user preferences": "preference", "failures": "failure"}
_INDEXES = r"task \d|what.s in memory"
_HEADER = r"(?m)^(?:v\d+$|scope:|applies_to:).*"
_FOLDER = r"""\bcwd=[`"']?((?:[/~]|[A-Za-z]:[\\/]|\\\\).*?)[`"']?(?:;|, | (?:and|or) [`"']?[/~]|\)?\s*$)"""


class CodexMemory(MemoryFiles):
    def folders_in(self, folder: Path) -> list[Path] | None:
        places = [folder, *(folder / name for name in _FOLDERS)]
        files = [place / name for place in places for name in (_HANDBOOK, _SUMMARY)]
        found = [file for file in files if self.project_key(file) and file.exists()]
        return found if found or folder.name == ".codex" else None

    def project_key(self, path: Path) -> str | None:
        folder = path.parent
        if folder.name not in _FOLDERS or path.name not in (_HANDBOOK, _SUMMARY):
            return None
        is_its = (
            folder.parent.name == ".codex" or (folder / _SUMMARY).exists() or folder.with_name("config.toml").exists()
        )
        return folder.name if is_its else None

    def project_folder(self, path: Path, known: Iterable[str]) -> str | None:
        return None

    def split(self, path: Path, text: str) -> list[Remembered]:
        return [note for heading, block in _under("#", text) for note in _notes(heading, block)]


def _notes(heading: str, block: str) -> Iterator[Remembered]:
    """One for each bullet. A model wrote the file, so text under a heading of another name is kept too."""
    folders = tuple(dict.fromkeys(re.findall(_FOLDER, block, re.MULTILINE)))
    group = heading.removeprefix("Task Group:").strip() if heading.startswith("Task Group:") else ""
    for title, body in _under("##", block):
        if not re.match(_INDEXES, title.lower()):
            kind = next((kind for start, kind in _KINDS.items() if title.lower().startswith(start)), "fact")
            for item in re.split(r"(?m)^[-*] +", body if title else re.sub(_HEADER, "", body)):
                if said := re.sub(r" ?\[Task \d+\]", "", item).strip():
                    yield Remembered(f"{said}\n\nFrom work on: {group}" if group else said, kind, folders)


def _under(marks: str, text: str) -> list[tuple[str, str]]:
    """Each heading of that level with its text. What comes before the first has an empty one."""
    sections: list[tuple[str, list[str]]] = [("", [])]
    is_code = False
    for line in text.split("\n"):
        is_code ^= line.lstrip().startswith("```")
        if line.startswith(f"{marks} ") and not is_code:
            sections.append((line[len(marks) :].strip(), []))
        else:
            sections[-1][1].append(line)
    return [(heading, "\n".join(lines)) for heading, lines in sections]
