"""What a call did to files, or showed of them."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from glob import escape
from typing import Literal, NamedTuple

from vibemem.history import sql
from vibemem.history.calls import ToolCall
from vibemem.history.edits import Change
from vibemem.history.runs import Run
from vibemem.projects import absolute, comparable, is_within
from vibemem.shell.command import Command
from vibemem.shell.programs import is_chore
from vibemem.shell.reach import brings_commits, may_write, reach
from vibemem.shell.writes import document_written, moved_by, removed_by, written_by
from vibemem.store import flags
from vibemem.text.clean import one_line
from vibemem_providers.calls import Edit, WholeFile


class Step(NamedTuple):
    kind: Literal["read", "edit", "append", "move", "remove", "doubt", "write", "checkout"]
    """The last three may have changed the file: a `write` may also have made it, and a `checkout` brings other work."""
    call: ToolCall
    path: str
    text: str = ""
    """What was read or appended, where it was moved to, or why there is doubt."""
    change: Change | None = None
    is_pattern: bool = False
    knows_ending: bool = True
    """Whether the record shows if what was read ends with a line break."""

    def covers(self, path: str) -> bool:
        if self.is_pattern:
            pattern = self.path.removeprefix("./")
            return fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*") or pattern == "."
        if self.kind == "remove" or self.is_doubt:
            return is_within(path, self.path)
        return comparable(path) == comparable(self.path)

    @property
    def is_doubt(self) -> bool:
        return self.kind in ("doubt", "write", "checkout")

    @property
    def is_taken_back(self) -> bool:
        return bool(self.call.message.flags & sql.TAKEN_BACK)


def steps_of(call: ToolCall) -> Iterator[Step]:
    if not call.is_structured:
        yield from (Step("doubt", call, path, "an edit was stored without its details") for path in call.edited)
    elif call.outcome != "denied":
        yield from edits_of(call)
        if line := call.details.command:
            yield from _of_shell(call, line) if may_write(line) else ()
        elif not call.details.edits:
            yield from (Step("doubt", call, path, f"{call.tool} wrote it") for path in call.edited)
        if call.outcome == "ok" and not call.details.edits:
            yield from _reads(call)


def edits_of(call: ToolCall, as_asked: bool = False) -> Iterator[Step]:
    """Those that went through or may have, or with `as_asked` all."""
    if not call.details.edits or (call.outcome in ("failed", "cancelled", "denied") and not as_asked):
        return
    asked: dict[str, list[Edit]] = {}
    for edit in call.details.edits:
        asked.setdefault(absolute(edit.path, call.folder), []).append(edit)
    told = (edit for result in call.results if result.details for edit in result.details.edits)
    recorded = {absolute(edit.path, call.folder): edit for edit in told}
    if len(asked) == len(recorded) == 1:  # the tool may have corrected the path
        asked = dict(zip(recorded, asked.values(), strict=True))
    for path, edits in asked.items():
        change = Change(edits, recorded.get(path, Edit(path)))
        if call.endings or as_asked or not call.can_have_result:
            yield Step("edit", call, path, change=change)
            if target := edits[-1].moved_to:
                yield Step("move", call, path, path := absolute(target, call.folder))
        if call.outcome != "ok" and not as_asked:
            yield Step("doubt", call, path, "the record does not say whether an edit went through")


def _reads(call: ToolCall) -> Iterator[Step]:
    for ending, (text, details) in zip(call.endings, call.results, strict=True):
        if details and (whole := details.whole_file) and not ending.flags & flags.PREVIEW:
            paths = [whole.path] if whole.path else sql.read_by(call.db, call.message.key)
            if len(paths) == 1 and (shown := _file_in(text, whole)) is not None:
                path = absolute(paths[0], call.folder)
                yield Step("read", call, path, shown, knows_ending=whole.final_newline is not None)


def _file_in(text: str, whole: WholeFile) -> str | None:
    lines = text.split("\n")
    lines = lines[whole.head : len(lines) - whole.foot]
    if whole.gutter:
        # A redaction may have taken several lines, and an empty line may have lost the gutter's last space.
        numbered = re.compile(rf" *\d+(?:{re.escape(whole.gutter)}|{re.escape(whole.gutter.rstrip())}$)")
        starts = [numbered.match(line) for line in lines]
        if not all(starts):
            return None
        lines = [line[start.end() :] for line, start in zip(lines, starts, strict=True) if start]
    file = "\n".join(lines) + "\n" * (whole.final_newline is not False and bool(lines))
    return file.replace("\n", "\r\n") if whole.crlf else file


def _of_shell(call: ToolCall, line: str) -> Iterator[Step]:
    run, checkout = Run(call), call.workplace.checkout
    for command in run.commands:
        named = written_by(command)
        went_well = named and run.passed(command) and set(named) <= set(run.written)
        if went_well and (certain := list(_certain(call, command, line))):
            yield from certain
            continue
        why = f"`{one_line(command.source or line, 60)}` may have changed it"
        yield from (Step("write" if is_chore(command) or command.redirects else "doubt", call, it, why) for it in named)
        for pattern in reach(command, checkout and absolute(checkout, None)):
            if pattern not in map(escape, named):
                yield Step("checkout" if brings_commits(command) else "doubt", call, pattern, why, is_pattern=True)


def _certain(call: ToolCall, command: Command, line: str) -> Iterator[Step]:
    if document := document_written(command, line):
        path, text, appends = document
        change = Change([Edit(path, content=text)], Edit(""))
        yield Step("append", call, path, text) if appends else Step("edit", call, path, change=change)
    elif moves := moved_by(command):
        yield from (Step("move", call, source, target) for source, target in moves)
    elif len(gone := removed_by(command)) == len(written_by(command)) and len(gone) == len(reach(command, None)):
        yield from (Step("remove", call, path) for path in gone)
