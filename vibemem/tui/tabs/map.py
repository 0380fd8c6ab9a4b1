"""The Map tab: a project's files, lit by the attention they had, and why the selected one is as it is."""

import os
from collections import Counter
from functools import partial

from textual.app import ComposeResult

from vibemem import Memory, ProjectMap, Stats
from vibemem.projects import locate
from vibemem.text.phrases import counted
from vibemem.tui.dialogs.picker import Choice, Picker
from vibemem.tui.keys import bind
from vibemem.tui.messages import StartSearch, project_of
from vibemem.tui.panes.changes import show_file
from vibemem.tui.panes.map import why_page
from vibemem.tui.panes.map.file_tree import FileTree, MapBar
from vibemem.tui.panes.map.outline import TreeRow, folders_above, matching, outline, worth_opening
from vibemem.tui.tabs.split import SplitTab
from vibemem.tui.widgets.drawing import empty_state
from vibemem.tui.widgets.textbox import TextBox, search_bar

_HERE = "."
_LATELY = 40  # sessions
_FIRST_ROWS = 36


class MapTab(SplitTab[TreeRow], can_focus=False):
    # A key that a class binds hides the same key in its base, so `follow` is named again.
    BINDINGS = bind("follow", "enter_row", "expand", "collapse", "choose_project", "recover_file", "step_back")

    def __init__(self) -> None:
        self._tree = FileTree()
        super().__init__(self._tree)
        self.box = TextBox(placeholder="Find a file")
        self.map: ProjectMap | None = None
        self._bar = MapBar()
        self._project: str | None = None
        self._opened: set[str] = set()
        self._to_select: str | None = None
        self._stale = False
        self._finding = self.app.job_thread(self)
        self._found_by = ""

    def compose(self) -> ComposeResult:
        yield from (search_bar(self.box), self._bar, self.panes())

    def reload(self) -> None:
        """It waits its turn, so that a busy indexer cannot keep a large map from ever being finished."""
        self._stale = self.jobs.busy
        if not self._stale:
            self._load()

    def visit(self, project: str | None, path: str = "") -> None:
        self._project, self._to_select = project or self._project, path
        self._found_by = ""
        self.box.clear()
        self._load()

    def describe(self, item: TreeRow, keep_scroll: bool) -> None:
        if map := self.map:
            self.page_jobs.replace(
                lambda memory: why_page.fetch(memory, map, item.node),
                lambda why: self.page.show(partial(why_page.render, why), keep_scroll),
            )

    def on_input_changed(self) -> None:
        if self.box.value != self._found_by:
            self._list(select=None if self.box.value.strip() else self._selected())

    def on_rows_chosen(self) -> None:
        self.action_enter_row()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "recover_file":
            return self.list.current is not None and not self.list.current.node.is_folder
        if action in ("enter_row", "expand", "collapse"):
            return self.list.current is not None
        return super().check_action(action, parameters)

    def action_enter_row(self) -> None:
        if (row := self.list.current) and row.node.is_folder:
            self._opened ^= {row.node.path}
            self._list(row.node.path)
        else:  # behind the page, which may still be on its way
            self.page_jobs.run(lambda _: 1, self.page.step)

    def action_expand(self) -> None:
        if (row := self.list.current) and row.node.is_folder and not row.is_open:
            self.action_enter_row()

    def action_collapse(self) -> None:
        if (row := self.list.current) and row.is_open:
            self.action_enter_row()
        elif row:
            self._list(row.node.path.rpartition("/")[0])

    def action_step_back(self) -> None:
        if self.page.cursor is not None:
            self.page.select(None)
        elif self.box.value:
            self.box.clear()
        else:
            self.app.post_message(StartSearch())

    def action_recover_file(self) -> None:
        if row := self.list.current:
            show_file(self.app, row.node.path, self._project)

    def action_choose_project(self) -> None:
        def offer(stats: Stats) -> None:
            choices = [
                Choice(
                    each.name,
                    each.path if os.path.isdir(each.path) else each.name,
                    f"{each.path}  {counted(each.sessions, 'session')}",
                    in_force=self.map is not None and self.map.path == each.path,
                )
                for each in stats.projects
                if each.path
            ]
            self.app.ask(Picker("Project", [*choices, Choice("the current folder", _HERE)]), self.visit)

        self.app.lookups.run(lambda memory: memory.stats(), offer)

    def _selected(self) -> str | None:
        return self.list.current.node.path if self.list.current else None

    def _load(self) -> None:
        def load(memory: Memory) -> tuple[str, ProjectMap]:
            chosen = project or _likeliest_project(memory, is_demo)
            return chosen, memory.project_map(chosen)

        project, is_demo = self._project, self.app.demo
        if self.map is None:
            self._say("Drawing the map…")
        self.jobs.replace(load, lambda answer: self._show(*answer), self._failed)

    def _failed(self, error: Exception) -> None:
        self.map = self._bar.map = None
        self._say("There is no map", self.app.explain(error), f"{self.app.key_for('choose_project')} chooses another.")

    def _say(self, heading: str, *lines: str) -> None:
        self.list.empty = empty_state(heading, lines, self.app.theme_styles)
        self.list.show(())
        self.follow_cursor()

    def _show(self, project: str, map: ProjectMap) -> None:
        if self.map is None or self.map.path != map.path:
            self._opened = worth_opening(map.root, _FIRST_ROWS)
            self.list.show(())
        select = self._selected() if self._to_select is None else self._to_select
        self._project, self._to_select = project, None
        self.map = self._bar.map = map
        self._tree.knows_all_files = map.source != "sessions"
        self._list(select)
        if self._stale:
            self.reload()

    def _list(self, select: str | None) -> None:
        self._found_by = typed = self.box.value
        self._finding.cancel()
        if (map := self.map) is None:
            return
        if typed.strip():
            self._finding.run(lambda _: matching(map.root, typed), partial(self._show_rows, select))
        else:
            self._opened.update(folders_above(select or ""))
            self._show_rows(select, list(outline(map.root, self._opened)))

    def _show_rows(self, select: str | None, rows: list[TreeRow]) -> None:
        """If `select` is gone, the nearest folder that is left stands in for it."""
        before, places = self._selected(), {row.node.path: at for at, row in enumerate(rows)}
        nearest = (places[path] for path in (select, *reversed(folders_above(select or ""))) if path in places)
        advice = f"{self.app.key_for('step_back')} shows the tree."
        self.list.empty = empty_state("No such file", [advice], self.app.theme_styles)
        self.list.show(rows, next(nearest, 0), keep_scroll=select == before)
        self.follow_cursor(same_row=self._selected() == before)


def _likeliest_project(memory: Memory, is_demo: bool) -> str:
    """The one at hand. From a folder that is none, such as the home folder, the one most worked on lately."""
    in_repository = os.path.exists(os.path.join(locate(os.getcwd()).checkout, ".git"))
    if not is_demo and (in_repository or memory.sessions(limit=1, project=_HERE)):
        return _HERE
    lately = Counter(filter(None, map(project_of, memory.sessions(limit=_LATELY))))
    return max(lately, key=lately.__getitem__, default=_HERE)
