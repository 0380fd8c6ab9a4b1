"""What the tools that read and change files were asked for, and what they recorded."""

import re
from collections.abc import Iterator
from dataclasses import replace

from vibemem_providers.calls import Edit, WholeFile
from vibemem_providers.model import Json
from vibemem_providers.tools import edits_in_patch, hunks_of, without_known_original
from vibemem_providers.values import as_object, as_objects, as_text

_LONGEST_LINE_READ = 2000
_FIRST_GENERATION_READ = re.compile(r"<path>.*</path>\n<type>file</type>\n<content>\n1: ")
_SECOND_GENERATION_READ = re.compile(r"Read file .*, lines 1-(\d+)\n1: ")


def path_in(arguments: Json) -> str:
    return as_text(arguments.get("filePath") or arguments.get("path"))


def asked_for(tool: str, arguments: Json) -> tuple[Edit, ...]:
    if tool in ("patch", "apply_patch"):
        return edits_in_patch(as_text(arguments.get("patchText")))
    if tool not in ("write", "edit", "multiedit") or not (path := path_in(arguments)):
        return ()
    if tool == "write":
        return (Edit(path, content=_string(arguments, "content")),)
    return tuple(_replacement(path, each) for each in as_objects(arguments.get("edits")) or [arguments])


def _replacement(path: str, arguments: Json) -> Edit:
    old, new = _string(arguments, "oldString"), _string(arguments, "newString")
    if old == "":  # that writes the whole file
        return Edit(path, content=new)
    return Edit(path, old=old, new=new, everywhere=arguments.get("replaceAll") is True)


def _string(record: Json, key: str) -> str | None:
    return value if isinstance(value := record.get(key), str) else None


def recorded(tool: str, asked: tuple[Edit, ...], metadata: Json, output: str, left: dict[str, str]) -> Iterator[Edit]:
    """What a call that succeeded adds to `asked`. For `left`, see `without_known_original`."""
    files = as_objects(metadata.get("files") or metadata.get("results")) or [metadata]
    is_exact = tool in ("edit", "write") and "files" in metadata
    for edit, file in zip(asked, files if len(files) == len(asked) else [{}] * len(asked), strict=True):
        file = file | as_object(file.get("filediff"))
        is_new = file.get("exists") is False or file.get("status") == "added" or output.startswith("Created file")
        news = Edit(edit.path)
        if is_new or edit.created:
            news = replace(news, created=not edit.created)
        elif original := _string(file, "before"):  # it is also empty where the file was not looked at
            news = replace(news, original=original)
        elif edit.content is None or is_exact:
            hunks = hunks_of(file.get("patch") or file.get("diff"))
            news = replace(news, diff=hunks if is_exact or not hunks else _indented(hunks, _lines_added(edit)))
        news = without_known_original(news, _after(edit, news.original), left)
        if news != Edit(edit.path):
            yield news


def _after(edit: Edit, original: str | None) -> str | None:
    """The file as replaying the call leaves it, which is what a later `as_left` refers to."""
    if edit.content is not None or not (original and edit.old and edit.new is not None):
        return edit.content
    fits = original.count(edit.old) == 1 or (edit.everywhere and edit.old in original)
    return original.replace(edit.old, edit.new) if fits else None


def _lines_added(edit: Edit) -> list[str]:
    """With all their indentation. A replacement may start in the middle of a line."""
    if edit.diff:
        return [line[1:] for line in edit.diff.split("\n") if line.startswith("+")]
    old = set((edit.old or "").split("\n"))
    return [line for line in (edit.new or "").split("\n")[1:] if line not in old]


def _indented(hunks: str, added: list[str]) -> str | None:
    """A diff made for display lacks the indentation that its lines share. None if the call does not show how much."""
    lines = hunks.split("\n")
    shown = {line[1:] for line in lines if line.startswith("+")}
    words = {line.lstrip() for line in shown} - {""}
    if not (known := [line for line in added if line.lstrip() in words]):
        return hunks if hunks.startswith("@@ -1,") else None  # no file starts indented
    widest = known[0].removesuffix(known[0].lstrip())
    indents = [widest[:width] for width in range(min(len(widest), 200) + 1)]
    match [it for it in indents if all(line.startswith(it) and line[len(it) :] in shown for line in known)]:
        case [indent]:
            return re.sub(r"(?m)^(?!---|\+\+\+)[-+ ](?=.)", lambda sign: sign[0] + indent, hunks)
    return None


def whole_file(path: str, output: str) -> WholeFile | None:
    """Neither generation shows whether the file ends with a line break."""
    lines = output.count("\n") + 1
    if _FIRST_GENERATION_READ.match(output) and output.endswith(f"(End of file - total {lines - 6} lines)\n</content>"):
        shown = WholeFile(path, head=3, foot=3, gutter=": ")
    elif (heading := _SECOND_GENERATION_READ.match(output)) and heading[1] == str(lines - 1):
        shown = WholeFile(path, head=1, gutter=": ")
    else:
        return None
    return shown if max(map(len, output.split("\n"))) <= _LONGEST_LINE_READ else None
