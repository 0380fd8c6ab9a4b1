"""The diff that Copilot shows beside an edit or a read. It takes a file's last line break for the start of a line."""

import re

from vibemem_providers.calls import Edit, WholeFile
from vibemem_providers.model import Json
from vibemem_providers.tools import hunks_of
from vibemem_providers.values import as_objects, as_text

_FILE = re.compile(r"^diff --git a/.+? b/(.+)\n", re.MULTILINE)
_HUNK = re.compile(r"^@@ -(\d{1,9}),(\d{1,9}) \+(\d{1,9}),(\d{1,9}) @@.*\n", re.MULTILINE)
_CONTEXT_LINES = 3


def recorded_edits(diff: str, changes: object) -> tuple[Edit, ...]:
    """`changes` are the result's `fileEdits`, which earlier versions lack."""
    sections = _sections(diff)
    listed: list[Json] = as_objects(changes) or [{"path": path} for path in sections]
    edits = []
    for change in listed:
        path, kind = as_text(change.get("path")), change.get("kind")
        section = sections.get(path) or sections.get(path.replace("\\", "/"), "")
        if kind == "create" or section.startswith("create file"):
            edits.append(Edit(path, created=True))
        elif kind == "delete" or section.startswith("delete"):
            edits.append(Edit(path, diff=hunks_of(section), deleted=True))
        elif hunks := _mended(hunks_of(section) or ""):
            edits.append(Edit(path, diff=hunks))
    return tuple(edit for edit in edits if edit.path)


def viewed_file(text: str, diff: str) -> WholeFile | None:
    """For a view with no range, if it shows just the diff's lines. A folder's listing is marked as a new file."""
    for path, section in _sections(diff).items():
        if section.startswith("index") and (hunk := _HUNK.search(section)) and "[Output truncated" not in text:
            lines = [line[1:] for line in section[hunk.end() :].removesuffix("\n").split("\n")]
            shown = text.replace("\r\n", "\n")
            if shown == "\n".join(lines):
                return WholeFile(path, final_newline=False)
            if shown.rstrip(" ") == "\n".join(f"{at}. {line}" for at, line in enumerate(lines, 1)).removesuffix(" "):
                return WholeFile(path, foot=int(not lines[-1]), gutter=". ", final_newline=not lines[-1])
    return None


def _sections(diff: str) -> dict[str, str]:
    _, *parts = _FILE.split(diff)
    paths = (path if path[1:2] == ":" else f"/{path}" for path in parts[::2])
    return {path: section.rstrip("\n") + "\n" for path, section in zip(paths, parts[1::2], strict=True)}


def _mended(hunks: str) -> str | None:
    """As other programs write it. None if the change reaches the end of the file, where only the call is exact."""
    if not (heads := list(_HUNK.finditer(hunks))):
        return None
    last = heads[-1]
    lines = hunks[last.end() :].removesuffix("\n").split("\n")
    if lines[-1] == " ":  # if it is a real line, the hunk does as well without it
        old, olds, new, news = map(int, last.groups())
        head = f"@@ -{old},{olds - 1} +{new},{news - 1} @@"
        return hunks[: last.start()] + "\n".join([head, *lines[:-1], ""])
    if not lines[-1].startswith(" "):
        return None
    goes_on = all(line.startswith(" ") for line in lines[-_CONTEXT_LINES:])
    return hunks if goes_on else f"{hunks}\\ No newline at end of file\n"
