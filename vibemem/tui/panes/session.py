"""What can be done with the session in view, in the Active tab and in the reader alike."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from textual.widget import Widget

from vibemem import Memory, ResumeError, Resumption, Session
from vibemem.base.files import write_text
from vibemem.render import markdown
from vibemem.tui.base_app import BaseApp
from vibemem.tui.dialogs.path import PathDialog
from vibemem.tui.dialogs.picker import Choice, Picker
from vibemem.tui.dialogs.question import Question
from vibemem.tui.keys import GROUPS, bind
from vibemem.tui.messages import StartSearch
from vibemem.tui.panes.notes.editor import remember
from vibemem.tui.panes.transcript.heading import Heading
from vibemem.tui.panes.transcript.view import TranscriptView


class SessionPane(Widget):
    BINDINGS = bind(*GROUPS["Session"])
    app: BaseApp

    def __init__(self, view: TranscriptView) -> None:
        super().__init__()
        self.view, self.heading = view, Heading(view)
        self._state = True, True
        """What `check_action` depends on."""

    @property
    def session(self) -> Session:
        assert self.view.session, "check_action keeps these actions from running without one"
        return self.view.session

    def read(self) -> None:
        """Show the whole transcript, unless it is on the screen already."""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("next_match", "previous_match"):
            return bool(self.view.matches)
        if action == "remember" and not self.app.settings.notes_enabled:
            return False
        return self.view.session is not None or action not in GROUPS["Session"]

    def on_transcript_view_changed(self) -> None:
        self.heading.refresh()
        if (state := (self.view.session is None, not self.view.matches)) != self._state:
            self._state = state
            self.refresh_bindings()

    def action_next_match(self) -> None:
        self.view.go_to_match(+1)

    def action_previous_match(self) -> None:
        self.view.go_to_match(-1)

    def action_unfold_all(self) -> None:
        self.view.unfold_all()

    def action_resume(self) -> None:
        id = self.session.session

        def plan(memory: Memory) -> Resumption:
            resumption = memory.resumption(id)
            resumption.program()
            return resumption

        self.app.lookups.run(plan, self.app.exit, self._cannot_resume)

    def action_copy(self) -> None:
        choices = [
            Choice("Message", "copy_message", f"[{self.view.cursor}]"),
            Choice("Id", "copy_id", self.session.session),
            Choice("Resume command", "copy_command"),
        ]
        # run_action checks that the session is still there.
        self.app.ask(Picker("Copy", choices), partial(self.call_later, self.run_action))

    def action_copy_message(self) -> None:
        id, index = self.session.session, self.view.cursor
        self._copy(lambda memory: memory.context(id, index, 0).messages[0].text, "the message")

    def action_copy_id(self) -> None:
        self.app.copy(self.session.session, "the id")

    def action_copy_command(self) -> None:
        id = self.session.session
        self._copy(lambda memory: memory.resumption(id).line, "the resume command")

    def action_save(self) -> None:
        session = self.session

        def save(path: Path) -> None:
            self.app.writes.run(
                lambda memory: write_text(path, markdown.render(memory.show(session.session))),
                lambda _: self.app.notify(f"Saved {path}."),
            )

        name = "-".join(re.findall(r"\w+", session.title[:60].lower())) or "session"
        self.app.ask(PathDialog("Save as Markdown", f"{name}.md", writing=True), save)

    def action_remember(self) -> None:
        remember(self.app, self.session, self.view.cursor)

    def action_delete(self) -> None:
        self.app.deleter.delete(self.session)

    def action_related(self) -> None:
        self.app.post_message(StartSearch(like=self.session))

    def _copy(self, read: Callable[[Memory], str], what: str) -> None:
        app = self.app
        app.lookups.run(read, lambda text: app.copy(text, what))

    def _cannot_resume(self, error: Exception) -> None:
        if isinstance(error, ResumeError):
            question = Question("Cannot resume", [self.app.explain(error)], "enter", "read the transcript")
            self.app.ask(question, lambda _: self.read())
        else:
            self.app.show_error(error)
