"""Codex's own notes: a handbook with a block for each group of tasks, and a summary of the person."""

import re
from collections.abc import Iterator

from vibemem_providers.integration import Remembered

_KINDS = {"user profile": "preference", "user preferences": "preference", "failures": "failure"}
_GROUP = "Task Group:"
_INDEXES = r"task \d|what.s in memory"
_HEADER = r"(?m)^(?:v\d+$|scope:|applies_to:).*"
_FOLDER = r"""\bcwd=[`"']?((?:[/~]|[A-Za-z]:[\\/]|\\\\).{0,1000}?)[`"']?(?:;|, | (?:and|or) [`"']?[/~]|\)?\s{0,9}$)"""


def notes_in(text: str) -> list[Remembered]:
    return [note for heading, block in _under("#", text) for note in _notes(heading, block)]


def _notes(heading: str, block: str) -> Iterator[Remembered]:
    """One for each bullet. A model wrote the file, so text under a heading of another name is kept too."""
    folders = tuple(dict.fromkeys(re.findall(_FOLDER, block, re.MULTILINE)))
    group = heading.removeprefix(_GROUP).strip() if heading.startswith(_GROUP) else ""
    for title, body in _under("##", block):
        if not re.match(_INDEXES, title.lower()):
            kind = next((kind for start, kind in _KINDS.items() if title.lower().startswith(start)), "fact")
            for item in re.split(r"(?m)^[-*]\s+", body if title else re.sub(_HEADER, "", body)):
                if said := re.sub(r" ?\[Task \d+\]", "", item).strip():
                    yield Remembered(f"{said}\n\nFrom work on: {group}" if group else said, kind, folders)


def _under(marks: str, text: str) -> list[tuple[str, str]]:
    """Each heading of that level with its text. What comes before the first has an empty one."""
    sections: list[tuple[str, list[str]]] = [("", [])]
    is_code = False
    for line in text.split("\n"):
        first, _, heading = " ".join(line.split()).partition(" ")
        # A fence that was never closed must not put the next group's notes into this one's project.
        is_code = is_code != first.startswith("```") and not heading.startswith(_GROUP)
        if first == marks and line.startswith(marks) and not is_code:
            sections.append((heading, []))
        else:
            sections[-1][1].append(line)
    return [(heading, "\n".join(lines)) for heading, lines in sections]
