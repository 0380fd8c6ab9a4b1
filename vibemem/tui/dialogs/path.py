"""Ask for a file or a folder, completing its path as a shell does."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding

from vibemem import Memory
from vibemem.base.files import write_text
from vibemem.tui.base_app import BaseApp
from vibemem.tui.dialogs.base import Paragraphs
from vibemem.tui.dialogs.picker import Choice, ListDialog


class PathDialog(ListDialog[Path]):
    BINDINGS = [Binding("tab", "complete")]  # noqa: RUF012

    def __init__(self, title: str, suggestion: str = "", writing: bool = False, about: str = "") -> None:
        super().__init__(suggestion, "The path of a file")
        self.heading, self._writing = title, writing
        self._about, self._remark = Paragraphs(about), Paragraphs(id="remark")
        self._picked = False
        """The person has moved through the list, so its cursor counts for more than what is typed."""
        self._may_replace: Path | None = None

    def compose(self) -> ComposeResult:
        hints = "tab complete · enter go · esc close"
        yield self.frame(self.heading, hints, self._about, self.box, self._remark, self.list)

    def candidates(self) -> list[Choice[str]]:
        return _candidates(self.box.value)

    def on_mount(self) -> None:
        self.list.offer(self.candidates())

    def on_input_changed(self) -> None:
        self._picked = False
        if self._path() != self._may_replace:
            self._remark.say()
        self.list.offer(self.candidates())

    def on_rows_chosen(self) -> None:
        if self.list.current:
            self.box.set(self.list.current.value)

    def action_move(self, rows: int) -> None:
        self._picked = True
        super().action_move(rows)

    def action_complete(self) -> None:
        """As far as the candidates agree, or else to the one under the cursor."""
        if self._picked:
            self.on_rows_chosen()
        elif paths := [choice.value for choice in self.candidates()]:
            agreed = os.path.commonprefix(paths)  # noqa: RUF071
            self.box.set(agreed if len(agreed) > len(self.box.value) else paths[0])

    def action_choose(self) -> None:
        if self._picked:
            self.on_rows_chosen()
        path = self._path()
        if os.path.isdir(path):
            self.box.set(self.box.value and os.path.join(self.box.value, ""))
        elif not self._writing and not os.path.isfile(path):
            self._remark.say("There is no such file.")
        elif not os.path.isdir(path.parent):
            self._remark.say(f"There is no folder {path.parent}.")
        elif self._writing and str(path).startswith(os.path.realpath(self.app.settings.db)):
            self._remark.say("That name belongs to the memory's own database.")
        elif self._writing and os.path.exists(path) and path != self._may_replace:
            self._may_replace = path
            self._remark.say("That file exists. Press enter again to replace it.")
        else:
            self.answer(path)

    def _path(self) -> Path:
        return Path(os.path.realpath(os.path.expanduser(self.box.value.strip())))


class FolderDialog(PathDialog):
    def __init__(self, title: str, about: str) -> None:
        super().__init__(title, os.path.join(os.getcwd(), ""), about=about)
        self.box.placeholder = "The path of a folder"

    def candidates(self) -> list[Choice[str]]:
        return [choice for choice in super().candidates() if choice.value.endswith(os.sep)]

    def action_choose(self) -> None:
        if self._picked:
            self.on_rows_chosen()
        if os.path.isdir(self._path()):
            self.answer(self._path())
        else:
            self._remark.say("There is no such folder.")


def ask_to_save(app: BaseApp, title: str, name: str, text: Callable[[Memory, Path], str], about: str = "") -> None:
    def save(path: Path) -> None:
        app.writes.run(lambda memory: write_text(path, text(memory, path)), lambda _: app.notify(f"Saved {path}."))

    app.ask(PathDialog(title, name, writing=True, about=about), save)


def _candidates(typed: str) -> list[Choice[str]]:
    folder, start = os.path.split("~/" if typed == "~" else typed)
    names = []
    with suppress(OSError), os.scandir(os.path.expanduser(folder) or ".") as entries:
        names = [
            entry.name + os.sep * entry.is_dir()
            for entry in entries
            if entry.name.startswith(start) and (start or not entry.name.startswith("."))
        ]
    return [Choice(name, os.path.join(folder, name)) for name in sorted(names, key=str.casefold)]
