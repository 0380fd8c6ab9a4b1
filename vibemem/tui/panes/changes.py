"""What a session changed, and a file's text."""

import os
import re
from functools import partial

from vibemem import FileDiff, Memory, Session
from vibemem.base.times import local_time
from vibemem.render.reading import with_relative_paths
from vibemem.text.phrases import counted
from vibemem.tui.base_app import BaseApp
from vibemem.tui.dialogs.picker import Choice, Picker
from vibemem.tui.dialogs.viewer import Document, Section, Viewer
from vibemem.tui.messages import project_of


def heading_and_hunks(file: FileDiff) -> tuple[str, str]:
    """With git's header said in one line."""
    patch = file.patch.replace("\n# ", "\n")  # what git could not take is a comment
    events = re.findall(r"(?m)^(new file|deleted file|rename from .*)", patch.partition("\n@@")[0])
    hunks = re.sub(r"(?m)^(?:# )?diff --git .*\n(?:(?!@@).*\n)*", "", patch)
    counts = [f"{sign}{count:,}" for sign in "+-" if (count := hunks.count(f"\n{sign}"))]
    return "  ".join(filter(None, (file.path, *events, " ".join(counts)))), hunks


def show_diff(app: BaseApp, session: Session, file_name: str) -> None:
    def read(memory: Memory) -> Document:
        diff = memory.files.diff(session.reference)
        sections = [
            Section(*heading_and_hunks(file), "diff", partial(show_file, app, file.path, project_of(session), session))
            for file in diff.files
        ]
        patch = "".join(file.patch for file in diff.files)
        return Document(patch, sections, counted(len(sections), "file") * bool(sections), diff.notices)

    app.push_screen(Viewer(session.title, file_name, read, "The record shows no change to a file of the project"))


def show_file(app: BaseApp, path: str, project: str | None, session: Session | None = None) -> None:
    """As the session left it, or as any last did."""

    def read(memory: Memory) -> Document:
        file = memory.files.cat(path, session=session.reference if session else None, folder=project)
        facts = f"{local_time(file.time)}  {memory.short_id(file.session)}:{file.index}"
        return Document(file.text, [Section("", file.text, "numbered")], facts, file.notices)

    title = with_relative_paths(path, session) if session else path
    app.push_screen(Viewer(title, os.path.basename(path.replace("\\", "/")), read, ""))


def choose_file(app: BaseApp, session: Session, cursor: int) -> None:
    """Of those that it or its sub-agents wrote or read. The list starts on that of the message at `cursor`."""

    def files(memory: Memory) -> tuple[list[Choice[str]], int]:
        family = [session, *memory.subagents(session.session)]
        calls = [call for each in family for call in memory.show(each.session, kind="tool_call").messages]
        written = {path for call in calls for path in call.files_written}
        read = {path for call in calls for path in call.files_read} - written
        paths = [*sorted(written), *sorted(read)]
        here = (path for call in calls if call.index == cursor for path in call.files_written + call.files_read)
        choices = [Choice(with_relative_paths(it, session), it, "read" if it in read else "written") for it in paths]
        return choices, next(map(paths.index, here), 0)

    def offer(found: tuple[list[Choice[str]], int]) -> None:
        if found[0]:
            app.ask(Picker("File", *found), lambda path: show_file(app, path, project_of(session), session))
        else:
            app.notify("The record names no file that this session read or wrote.")

    app.lookups.run(files, offer)
