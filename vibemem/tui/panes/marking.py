"""A session's title, star and tags."""

from vibemem import Memory, Session
from vibemem.tui.base_app import BaseApp
from vibemem.tui.deleter import quoted
from vibemem.tui.dialogs.editor import LineEditor


def toggle_star(app: BaseApp, session: Session) -> None:
    def toggle(memory: Memory) -> str:
        was_starred = memory.session(session.session).starred  # the screen may be a key press behind
        memory.marks.star(session.session, remove=was_starred)
        return f"{'Took the star from' if was_starred else 'Starred'} {quoted(session.title)}."

    app.change(toggle)


def ask_for_title(app: BaseApp, session: Session) -> None:
    def rename(memory: Memory, title: str) -> str:
        renamed = session if title == session.title else memory.marks.rename(session.session, title or None)
        return f"Its title is {quoted(renamed.title)}."

    app.push_screen(LineEditor("Rename", session.title, "With no title, it gets the agent's again.", rename))


def ask_for_tags(app: BaseApp, session: Session) -> None:
    def tag(memory: Memory, line: str) -> str:
        typed = [tag for word in line.replace(",", " ").split() if (tag := word.lstrip("#"))]
        if added := [tag for tag in typed if tag not in session.tags]:
            memory.marks.tag(session.session, *added)
        kept = {tag.casefold() for tag in typed}
        if removed := [tag for tag in session.tags if tag.casefold() not in kept]:
            memory.marks.tag(session.session, *removed, remove=True)
        return f"Its tags: {', '.join(memory.session(session.session).tags) or 'none'}."

    line = "".join(f"{tag} " for tag in session.tags)
    app.push_screen(LineEditor("Tags", line, "Put spaces between them. Delete one to remove it.", tag))
