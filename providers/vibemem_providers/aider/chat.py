"""One chat. Aider has no tools: what it did stands in its notices, and the changes in the reply before them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from vibemem_providers.calls import Edit, Outcome
from vibemem_providers.model import Event, Json, Kind, Message, Request, SessionInfo
from vibemem_providers.tools import replacing

_COMMAND = re.compile(r"(!|/[a-z-]+(?!\S))\s*(.*)", re.DOTALL)
_ASKING = ("/ask", "/code", "/architect", "/context", "/help")
_SHELLS = {"!": "", "/run": "", "/test": "", "/git": "git "}
_THINKING = re.compile(r"<(thinking-content-\w+)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_MODEL = re.compile(r"(?:Main model|Model): (\S+) with ([\w-]+) edit format")
_TOKENS = re.compile(r"(\d{1,9}(?:\.\d)?)(k?) (sent|cache write|cache hit|received)")
_MARKER = re.compile(r"(?m)^(?:<{5,9} SEARCH>?|={5,9}|>{5,9} REPLACE) *(?:\n|\Z)")
_FENCE = re.compile(r"```|</?(?:source|code|pre|codeblock|sourcecode)>")


class Chat:
    """Its methods take the passages in order."""

    def __init__(self, session: str, started: int | None, folder: str | None) -> None:
        self._info = SessionInfo(session, cwd=folder, started=started, updated=started)
        self._count = 0
        self._format = self._reply = self._notice = self._echo = ""
        self._has_begun = self._is_architect = False
        self._created: set[str] = set()
        self._edited: list[str] = []
        self._commits: dict[str, list[str]] = {}

    def prompt(self, text: str) -> Iterator[Event]:
        if not self._has_begun:
            self._has_begun = True
            yield replace(self._info)
        if self._is_aiders(text):
            return
        name, rest = command.groups() if (command := _COMMAND.match(text)) else ("", text)
        self._echo, self._notice = rest if name in _ASKING else "", ""
        self._is_architect = "architect" in (name[1:], self._format)
        if name in _SHELLS and rest:
            yield from self._call("run", {"command": rest}, "unknown", command=_SHELLS[name] + rest)
        elif name and not self._echo:
            yield from self._call(name, {"input": text}, "unknown")
        else:
            yield self._message("user", rest)

    def _is_aiders(self, prompt: str) -> bool:
        """It writes down as prompts what it hands from one of its modes to another, and answers that it repeats."""
        return (
            prompt in ("", "<blank>")
            or "? (Y)es/(N)o" in prompt.partition("\n")[0]
            or bool(self._echo and (prompt == self._echo or prompt.startswith("# Question: ")))
            or (self._is_architect and prompt.split() == self._reply.split())
            or (self._notice.startswith("Fix lint errors in ") and prompt.startswith("#"))
        )

    def reply(self, text: str) -> Iterator[Event]:
        if not self._has_begun:
            return
        if thought := _THINKING.match(text):
            yield self._message("thinking", thought[2].strip())
            text = text[thought.end() :].strip()
        self._reply, self._echo, self._created = text, "", set()
        if text:
            yield self._message("assistant", text)

    def notice(self, text: str) -> Iterator[Event]:
        before, self._notice = self._notice, text
        if model := _MODEL.match(text):
            self._info.model, self._format = model.groups()
            yield from [replace(self._info)] if self._has_begun else []
        elif not self._has_begun:
            return
        elif text.startswith("Tokens: "):
            yield self._request(text)
        elif text.startswith("Create new file?") and text.endswith(": y"):
            self._created.add(before)
        elif text.startswith("Applied edit to "):
            self._edited.append(path := text.removeprefix("Applied edit to "))
            yield from self._call("edit", {"path": path}, "ok", edits=self._edits_of(path))
        elif text.endswith("above that failed to match."):  # some blocks were applied, and it does not say which
            paths = dict.fromkeys(edit.path for edit in _blocks(self._reply) if edit.path)
            yield from self._call("edit", {"paths": [*paths]}, "unknown", edits=tuple(map(Edit, paths)))
        elif re.match(r"Removed: \w", text):  # `/undo`
            undone = self._commits.get(text.split()[1], [])
            yield from self._call("undo", {"commit": text[9:]}, "ok", edits=tuple(map(Edit, undone)))
        elif commit := re.match(r"Commit ([0-9a-f]{7,40}) (.+)", text, re.DOTALL):
            self._commits[commit[1]], self._edited = self._edited, []
            yield from self._call("commit", {"commit": commit[1], "message": commit[2]}, "ok")
        elif text.startswith("Running ") and not text.startswith("Running:"):
            yield from self._call("run", {"command": text[8:]}, "unknown", command=text[8:])

    def _edits_of(self, path: str) -> tuple[Edit, ...]:
        created = path in self._created
        if blocks := [edit for edit in _blocks(self._reply) if edit.path == path]:
            if created and not blocks[0].old:
                blocks[0] = Edit(path, content=blocks[0].new, created=True)
            return tuple(edit if edit.created else replacing(path, edit.old, edit.new) for edit in blocks)
        # Aider fences a file that has fences of its own with something longer.
        listing = rf"(?ms)^[*`# ]*{re.escape(path)}[*`: ]*\n(`{{3,}})[^\n]*\n(.*?)^\1"
        listed = re.findall(listing, self._reply) if self._format == "whole" else []
        return (Edit(path, content=listed[0][1] if len(listed) == 1 else None, created=created),)

    def _request(self, report: str) -> Request:
        counts = {name: round(float(number) * (1000 if k else 1)) for number, k, name in _TOKENS.findall(report)}
        sent, output, read, written = (counts.get(name, 0) for name in ("sent", "received", "cache hit", "cache write"))
        self._count += 1
        session, uncached = self._info.session, max(0, sent - read - written)
        return Request(session, f"{session}.{self._count}", self._info.started, None, uncached, output, read, written)

    def _message(self, kind: Kind, text: str, **fields: Any) -> Message:
        self._count += 1
        return Message(self._info.session, str(self._count), kind, text, **fields)

    def _call(self, tool: str, given: Json, outcome: Outcome, **fields: Any) -> Iterator[Message]:
        call = self._message("tool_call", "", tool=tool, input=given, **fields)
        call.call = call.id
        yield call
        if outcome != "unknown":
            yield self._message("tool_result", "", call=call.id, outcome=outcome)


def _blocks(reply: str) -> Iterator[Edit]:
    """A block with no file's name above it is for the same file as the one before."""
    marks, texts = "".join(mark[0] for mark in _MARKER.findall(reply)), _MARKER.split(reply)
    path = ""
    for block in re.finditer("<=+>", marks):
        above, old, new = texts[block.start() : block.start() + 3]
        names = [line for line in above.splitlines()[-2:] if line.strip() and not _FENCE.match(line)]
        name = names[-1].strip().rstrip(":").lstrip("# ").strip("`*") if names else ""
        path = name if name and (" " not in name or re.search(r"\.\w+$", name)) else path
        yield Edit(path, old=old, new=new) if block[0] == "<=>" else Edit(path)
