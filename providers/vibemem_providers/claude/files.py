"""What Claude Code's tools record of the files that they change and read."""

import re
from dataclasses import replace

from vibemem_providers.calls import Edit, WholeFile
from vibemem_providers.model import Json
from vibemem_providers.tools import without_known_original
from vibemem_providers.values import as_count, as_object, as_objects, as_text, checksum

_CREATED = re.compile(r"File created successfully at: (.+?)(?: \(file state is .*)?$", re.MULTILINE)
_FIRST_LINE = re.compile(r"(\n*) *1([→\t])")
_READ_LIMIT = 2000  # lines, and characters of each


def path_in(arguments: Json) -> str:
    return as_text(arguments.get("file_path") or arguments.get("notebook_path"))


def edits_asked(path: str, fields: Json) -> tuple[Edit, ...]:
    """From a call's arguments, or from a result's details, which have the same in camel case."""
    if isinstance(content := fields.get("content"), str):
        return (Edit(path, content=content),)
    return tuple(_replacement(path, each) for each in as_objects(fields.get("edits")) or [fields])


def _replacement(path: str, fields: Json) -> Edit:
    old, new = fields.get("old_string", fields.get("oldString")), fields.get("new_string", fields.get("newString"))
    if not isinstance(old, str) or not isinstance(new, str):
        return Edit(path)
    everywhere = fields.get("replace_all", fields.get("replaceAll")) in (True, "true")
    return Edit(path, old=old, new=new, everywhere=everywhere) if old else Edit(path, content=new)


def checksum_of(edits: tuple[Edit, ...]) -> str:
    return checksum("\0".join([text or "" for edit in edits for text in (edit.content, edit.old, edit.new)]))


def edits_made(details: Json, text: str, asked: str, left: dict[str, str]) -> tuple[Edit, ...]:
    """What a result adds to the edits of its call, whose checksum is `asked`."""
    created = _CREATED.match(text)
    path = as_text(details.get("filePath") or details.get("notebook_path")) or (created[1] if created else "")
    if not path:
        return ()
    made = edits_asked(path, details)
    original = details.get("originalFile", details.get("originalFileContents", details.get("original_file")))
    if created or details.get("type") == "create":
        edit, after = Edit(path, created=True), made[0].content
    elif isinstance(original, str):
        edit, after = Edit(path, original=original), as_text(details.get("updated_file")) or _applied(made, original)
        if after != _applied(made, original, literally=True):
            edit = replace(edit, content=after)
    else:
        edit, after = Edit(path, diff=_diff(details), tabs_as_spaces=True), made[0].content
    if after is not None and checksum_of(made) != asked:  # the person or the tool amended it
        edit = replace(edit, content=after)
    edit = without_known_original(edit, after, left)
    return () if edit == Edit(path, tabs_as_spaces=True) else (edit,)


def _applied(edits: tuple[Edit, ...], text: str, literally: bool = False) -> str | None:
    for edit in edits:
        if edit.content is not None:
            text = edit.content
        elif (old := edit.old) and edit.new is not None and old in text:
            if not (literally or edit.new or old.endswith("\n")) and f"{old}\n" in text:
                old += "\n"  # what is deleted takes its line break along
            text = text.replace(old, edit.new, -1 if edit.everywhere else 1)
        else:
            return None
    return text


def _diff(details: Json) -> str | None:
    lines = []
    for hunk in as_objects(details.get("structuredPatch")):
        numbers = [as_count(hunk.get(field)) for field in ("oldStart", "oldLines", "newStart", "newLines")]
        lines += ["@@ -{},{} +{},{} @@".format(*numbers), *map(as_text, hunk.get("lines") or ())]
    return "\n".join([*lines, ""]) or None


def whole_file(text: str, details: Json, asked_for_all: bool) -> WholeFile | None:
    """A file that ends with a line break is shown with an empty last line."""
    file = as_object(details.get("file"))
    is_all = file.get("numLines", 0) == file.get("totalLines") if file else asked_for_all
    if not is_all or not (first := _FIRST_LINE.match(text)):
        return None
    head, gutter = len(first[1]), first[2]
    lines = text.split("\n")[head:]
    number, _, last = lines[-1].lstrip(" ").partition(gutter)
    if number != str(len(lines)) or max(map(len, lines)) >= _READ_LIMIT:
        return None
    if file:
        content = as_text(file.get("content"))
        if content.count("\n") + 1 != len(lines) or content.rpartition("\n")[2] != last:
            return None
    elif len(lines) >= _READ_LIMIT:
        return None
    final_newline = True if not last else False if file else None
    return WholeFile(as_text(file.get("filePath")), head, int(not last), gutter, final_newline)
