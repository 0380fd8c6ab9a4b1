"""What can be done with the session in view, in the Active tab and in the reader alike."""

import re
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from textual.widget import Widget

from vibemem import Memory, Session
from vibemem.base.session import DOCUMENT
from vibemem.render import markdown
from vibemem.render.reading import readable, without_output
from vibemem.text.phrases import counted
from vibemem.tui.base_app import BaseApp
from vibemem.tui.deleter import quoted
from vibemem.tui.dialogs.path import ask_to_save
from vibemem.tui.dialogs.picker import Choice, Picker
from vibemem.tui.keys import GROUPS, bind
from vibemem.tui.messages import StartSearch
from vibemem.tui.panes import marking
from vibemem.tui.panes.changes import choose_file, show_diff
from vibemem.tui.panes.import_export import ask_to_export
from vibemem.tui.panes.notes.editor import remember
from vibemem.tui.panes.resuming import Attempt
from vibemem.tui.panes.transcript.heading import Heading
from vibemem.tui.panes.transcript.reading import code_in, message_at
from vibemem.tui.panes.transcript.view import TranscriptView

_WORDS = re.compile(r"\w+").findall
_FOR_DOCUMENTS = {"copy", "copy_message", "copy_id", "copy_code", "related", "save", "share"}
_FOR_A_TEAMMATES = (_FOR_DOCUMENTS - {"related"}) | {"resume", "resume_in", "copy_command", "diff", "unfold_all"}
_SHARING = (
    "With no tool output, thinking, home folder or user name. Read it before you send it. "
    "A name that ends in .md gives Markdown."
)


class SessionPane(Widget):
    BINDINGS = bind(*GROUPS["Session"])
    app: BaseApp

    def __init__(self, view: TranscriptView) -> None:
        super().__init__()
        self.view, self.heading = view, Heading(view)
        self._state: tuple[Collection[str], bool] = (), True
        """What `check_action` depends on."""

    @property
    def session(self) -> Session:
        assert self.view.session, "check_action keeps these actions from running without one"
        return self.view.session

    @property
    def _actions(self) -> Collection[str]:
        """Those that the session in view allows."""
        if (session := self.view.session) is None:
            return ()
        if session.member:
            return _FOR_A_TEAMMATES
        return _FOR_DOCUMENTS if session.provider == DOCUMENT else GROUPS["Session"]

    def read(self) -> None:
        """Show the whole transcript, unless it is on the screen already."""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("next_match", "previous_match"):
            return bool(self.view.matches)
        if action == "remember" and not self.app.settings.notes_enabled:
            return False
        if action not in GROUPS["Session"]:
            return True
        return action in self._actions

    def on_transcript_view_changed(self) -> None:
        self.heading.refresh()
        if (state := (self._actions, not self.view.matches)) != self._state:
            self._state = state
            self.refresh_bindings()

    def action_next_match(self) -> None:
        self.view.go_to_match(+1)

    def action_previous_match(self) -> None:
        self.view.go_to_match(-1)

    def action_unfold_all(self) -> None:
        self.view.unfold_all()

    def action_resume(self) -> None:
        Attempt(self.app, self.session, self.read).make()

    def action_resume_in(self) -> None:
        Attempt(self.app, self.session, self.read).choose_agent()

    def action_diff(self) -> None:
        show_diff(self.app, self.session, self._file_name("patch"))

    def action_view_file(self) -> None:
        choose_file(self.app, self.session, self.view.cursor)

    def action_star(self) -> None:
        marking.toggle_star(self.app, self.session)

    def action_tag(self) -> None:
        marking.ask_for_tags(self.app, self.session)

    def action_rename(self) -> None:
        marking.ask_for_title(self.app, self.session)

    def action_copy(self) -> None:
        choices = [
            Choice("Message", "copy_message", f"[{self.view.cursor}]"),
            Choice("Id", "copy_id", self.session.reference),
            Choice("Resume command", "copy_command"),
            Choice("Command or code block", "copy_code"),
        ]
        choices = [choice for choice in choices if self.check_action(choice.value, ())]
        # run_action checks that the session is still there.
        self.app.ask(Picker("Copy", choices), partial(self.call_later, self.run_action))

    def action_copy_message(self) -> None:
        id, index = self.session.reference, self.view.cursor
        self._copy(lambda memory: message_at(memory, id, index).text, "the message")

    def action_copy_id(self) -> None:
        self.app.copy(self.session.reference, "the id")

    def action_copy_command(self) -> None:
        id = self.session.reference
        self._copy(lambda memory: memory.resumption(id).line, "the resume command")

    def action_copy_code(self) -> None:
        def offer(blocks: list[str]) -> None:
            if len(blocks) > 1:
                choices = [Choice(each[:400], each, counted(each.count("\n") + 1, "line")) for each in blocks]
                app.ask(Picker("Copy", choices), copy)
            elif blocks:
                copy(blocks[0])
            else:
                app.notify("This message has no command or code block.")

        def copy(code: str) -> None:
            app.copy(code, quoted(code))

        app, id, index = self.app, self.session.reference, self.view.cursor
        app.lookups.run(lambda memory: code_in(memory, id, index), offer)

    def action_save(self) -> None:
        id, name = self.session.reference, self._file_name("md")
        ask_to_save(self.app, "Save as Markdown", name, lambda memory, _: markdown.render(readable(memory.show(id))))

    def action_share(self) -> None:
        page = partial(_shared, self.session.reference)
        ask_to_save(self.app, "Save for sharing", self._file_name("html"), page, _SHARING)

    def action_export_session(self) -> None:
        about = f"{quoted(self.session.title)} and its sub-agents, for `vibemem import`."
        ask_to_export(self.app, {"session": self.session.session}, self._file_name("vibemem"), about)

    def action_remember(self) -> None:
        remember(self.app, self.session, self.view.cursor)

    def action_delete(self) -> None:
        self.app.deleter.delete(self.session)

    def action_related(self) -> None:
        self.app.post_message(StartSearch(like=self.session))

    def _copy(self, read: Callable[[Memory], str], what: str) -> None:
        app = self.app
        app.lookups.run(read, lambda text: app.copy(text, what))

    def _file_name(self, suffix: str) -> str:
        return f"{'-'.join(_WORDS(self.session.title[:60].lower())) or 'session'}.{suffix}"


def _shared(id: str, memory: Memory, path: Path) -> str:
    # These are slow to import, and would hold up the first frame.
    from vibemem.render import html  # noqa: PLC0415
    from vibemem.render.anonymous import Anonymizer  # noqa: PLC0415

    whole = memory.show(id)
    transcript = Anonymizer(whole).transcript(readable(without_output(whole)))
    return markdown.render(transcript) if path.suffix.lower() == ".md" else html.render(transcript, [])
