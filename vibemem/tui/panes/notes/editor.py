"""Adding a note, changing one, and making one of a message."""

import os
from collections.abc import Callable

from rich.text import Text
from textual.binding import Binding
from textual.containers import Horizontal
from textual.reactive import reactive
from textual.widgets import Static

from vibemem import InvalidInputError, Memory, Note, NoteAttributes, NotFoundError, OutdatedError, SavedNote, Session
from vibemem.notes.models import KINDS
from vibemem.text.clean import one_line
from vibemem.tui.base_app import BaseApp
from vibemem.tui.dialogs.editor import Editor
from vibemem.tui.keys import bind
from vibemem.tui.widgets.drawing import chip, clickable, joined
from vibemem.tui.widgets.lines import LinesWidget
from vibemem.tui.widgets.textbox import TextBox

_OUTCOMES = {
    "added": "Saved the note {}.",
    "changed": "Saved the note {}.",
    "repeat": "The note {} says that already.",
    "unchanged": "Nothing changed in {}.",
}


def outcome(note: SavedNote) -> str:
    return _OUTCOMES[note.outcome].format(note.slug)


class _Options(LinesWidget):
    """The kind and the scope."""

    kind = reactive("fact")
    is_global = reactive(False)

    def __init__(self, kind: str, is_global: bool, project: str) -> None:
        super().__init__()
        self.kind, self.is_global, self._project = kind, is_global, project

    def draw(self, width: int) -> list[Text]:
        kinds = [self._chip(kind, kind == self.kind, f"kind({at})") for at, kind in enumerate(KINDS)]
        scopes = [
            self._chip(self._project, not self.is_global, "scope(False)"),
            self._chip("global", self.is_global, "scope(True)"),
        ]
        return [self._row("next_kind", "kind", kinds), self._row("toggle_global", "scope", scopes)]

    def _chip(self, label: str, chosen: bool, action: str) -> Text:
        style = self.theme_styles.chip if chosen else self.theme_styles.muted
        return clickable(chip(label, style, 30), f"screen.{action}")

    def _row(self, action: str, name: str, chips: list[Text]) -> Text:
        styles = self.theme_styles
        return Text.assemble((f"{self.app.key_for(action):<3} ", styles.primary), f"{name:<6}", joined(chips, ""))


class NoteEditor(Editor[SavedNote]):
    """Changes `note`, or without one adds a note that has `attributes`."""

    BINDINGS = [Binding("tab,shift+tab", "app.focus_next"), *bind("next_kind", "toggle_global")]  # noqa: RUF012

    def __init__(
        self, note: Note | None = None, text: str = "", attributes: NoteAttributes | None = None, remark: str = ""
    ) -> None:
        super().__init__(f"Edit {note.slug}" if note else "New note", note.text if note else text, self._storing_job)
        self.remark.say(remark)
        self._note, self._attributes = note, attributes or {}
        self._expected = note.revision if note else None
        project = (note.project if note else self._attributes.get("project")) or "this project"
        project = os.path.basename(project) or project
        self._options = _Options(note.kind if note else "fact", bool(note and not note.project), project)
        self._tags = TextBox(" ".join(note.tags if note else ()), "none")
        self.text_area.placeholder = "What should be remembered? Markdown and [[links]] work."
        self.fields = [self._options, Horizontal(Static("[$text-primary]tab[/] tags"), self._tags, id="tags")]

    def _storing_job(self, text: str) -> Callable[[Memory], SavedNote]:
        note, expected = self._note, self._expected
        kind, is_global = self._options.kind, self._options.is_global
        tags = tuple(self._tags.value.replace(",", " ").split())
        if note is None:
            given = self._attributes | NoteAttributes(kind=kind, tags=tags)
            if is_global:
                given |= NoteAttributes(project=None, is_global=True)
            return lambda memory: memory.notes.add(text, **given)
        # Only what was changed here is sent, so that it does not undo another writer's change to the rest.
        return lambda memory: memory.notes.edit(
            note.id,
            None if text == note.text else text,
            clear=["tags"] * (tags != note.tags) + ["due"] * (kind != note.kind == "todo"),
            expect_revision=expected,
            kind=None if kind == note.kind else kind,
            tags=None if tags == note.tags else tags,
            is_global=None if is_global == (note.project is None) else is_global,
        )

    def refused(self, error: Exception) -> None:
        def warn(current: Note) -> None:
            self._expected = current.revision
            self.remark.say(
                f"The note was changed while you wrote, and now says: {one_line(current.text, 220)}",
                f"{self.app.key_for('store')} saves yours over it. The history keeps both.",
            )

        if isinstance(error, OutdatedError) and (note := self._note):
            self.app.lookups.run(lambda memory: memory.notes.get(note.id), warn)
        else:
            super().refused(error)

    def action_next_kind(self) -> None:
        self.action_kind((KINDS.index(self._options.kind) + 1) % len(KINDS))

    def action_kind(self, position: int) -> None:
        self._options.kind = KINDS[position]

    def action_toggle_global(self) -> None:
        self.action_scope(not self._options.is_global)

    def action_scope(self, is_global: bool) -> None:
        self._options.is_global = is_global


def remember(app: BaseApp, session: Session, index: int) -> None:
    """Save a message as a note of its session's project. One that cannot be a note as it is opens in the editor."""

    def saved(note: SavedNote) -> None:
        app.notify(outcome(note))
        app.memory_changed.publish(None)

    def save(text: str) -> None:
        def failed(error: Exception) -> None:
            if isinstance(error, NotFoundError):
                remark = "The session's project cannot be told from here. Save it in this project, or globally."
                app.ask(NoteEditor(None, text, NoteAttributes(messages=cited), remark), saved)
            elif isinstance(error, InvalidInputError):
                app.ask(NoteEditor(None, text, attributes, app.explain(error)), saved)
            else:
                app.show_error(error)

        app.writes.run(lambda memory: memory.notes.add(text, **attributes), saved, failed)

    cited = [f"{session.session}:{index}"]
    attributes = NoteAttributes(project=session.project_path or session.project, messages=cited)
    app.lookups.run(lambda memory: memory.context(session.session, index, 0).messages[0].text, save)
