"""Going from anywhere to a message, a note or a file."""

import os
from typing import TYPE_CHECKING

from vibemem.session import Session

if TYPE_CHECKING:
    from vibemem.notes.models import Note
    from vibemem.tui.app import VibememApp


def project_of(owner: "Session | Note") -> str | None:
    """Its folder where this machine has that, and otherwise its name."""
    return owner.project_path if owner.project_path and os.path.isdir(owner.project_path) else owner.project


def to_message(app: "VibememApp", session: str, index: int) -> None:
    from vibemem.tui.reader import Reader

    app.lookups.run(lambda memory: memory.session(session), lambda found: app.push_screen(Reader(found, index, "")))


async def to_note(app: "VibememApp", id: str, query: str = "") -> None:
    from vibemem.tui.tabs.notes import NotesTab

    is_from_a_note = app.main.tab.name == "notes"
    tab = await app.main.turn_to(NotesTab)
    if is_from_a_note:
        tab.follow_link(id)
    else:
        tab.visit(id, query)


async def to_file(app: "VibememApp", project: str | None, path: str) -> None:
    from vibemem.tui.tabs.map import MapTab

    (await app.main.turn_to(MapTab)).visit(project, path)
