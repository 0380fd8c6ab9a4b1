"""The first screen: a bar of tabs, the open tab, and the footer."""

from collections.abc import Callable
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.reactive import reactive
from textual.screen import Screen
from textual.widget import Widget

from vibemem import Memory
from vibemem.tui.base_app import BaseApp
from vibemem.tui.keys import NOTE_TABS, TABS, bind
from vibemem.tui.panes.import_export import ask_to_export, ask_to_import
from vibemem.tui.tabs.active import ActiveTab
from vibemem.tui.tabs.base import TabBody
from vibemem.tui.tabs.excluded import ExcludedTab
from vibemem.tui.tabs.map import MapTab
from vibemem.tui.tabs.notes import NotesTab
from vibemem.tui.tabs.review import ReviewTab
from vibemem.tui.widgets.drawing import clickable, joined, meter, spread
from vibemem.tui.widgets.hints import Hints
from vibemem.tui.widgets.lines import LinesWidget


def _overview() -> TabBody:
    from vibemem.tui.tabs.overview import OverviewTab  # noqa: PLC0415 - prices and reports are slow to import

    return OverviewTab()


# All but the Active tab, which is there from the start.
_TAB_CLASSES: dict[str, Callable[[], TabBody]] = {
    "notes": NotesTab,
    "review": ReviewTab,
    "map": MapTab,
    "excluded": ExcludedTab,
    "overview": _overview,
}


class TabBar(LinesWidget):
    current = reactive(TABS[0])
    filled: reactive[dict[str, int]] = reactive(dict)
    """How much each tab has to show."""

    @property
    def shown(self) -> list[str]:
        """An empty tab is reached through the palette."""
        return [tab for tab in TABS if tab in (TABS[0], self.current) or self.filled.get(tab)]

    def on_mount(self) -> None:
        self._jobs = self.app.job_thread(self)
        self.app.indexing_advanced.subscribe(self, lambda _: self.refresh())
        self.app.memory_changed.subscribe(self, lambda _: self._count())
        self.call_after_refresh(self._count)

    def draw(self, width: int) -> list[Text]:
        styles, indexer = self.theme_styles, self.app.indexer
        titles = joined(map(self._title, self.shown), " ")
        if indexer.progress:
            status = meter(indexer.progress, max(16, min(30, width - titles.cell_len - 2)), styles)
        else:
            status = Text("vibemem" + " demo" * self.app.demo if indexer.caught_up else "Catching up…", styles.muted)
        return [spread(titles, status, width)]

    def _title(self, tab: str) -> Text:
        styles, is_open = self.theme_styles, tab == self.current
        title = Text(f" {tab.title()} ", styles.chip if is_open else styles.muted)
        if tab == "review" and self.filled.get(tab):
            title.append(f"{self.filled[tab]:,} ", None if is_open else styles.warning)
        return clickable(title, f"screen.tab({tab!r})")

    def _count(self) -> None:
        self._jobs.replace(lambda memory: len(memory.filter_values("host")) > 1, self._note_hosts)
        self._jobs.run(_contents, partial(setattr, self, "filled"))

    def _note_hosts(self, several: bool) -> None:
        if several != self.app.has_hosts:
            self.app.has_hosts = several
            for screen in self.app.screen_stack:
                screen.query("*").refresh()


def _contents(memory: Memory) -> dict[str, int]:
    sessions, notes, reviews = len(memory.sessions(limit=1)), 0, 0
    if memory.notes.enabled:
        counts, reviews = memory.notes.counts(), memory.review_count()
        notes = counts.active + counts.candidate + counts.archived + counts.deleted
    excluded = len(memory.excluded())
    return {"notes": notes, "review": reviews, "map": sessions + notes, "excluded": excluded, "overview": sessions}


class MainScreen(Screen[None], inherit_bindings=False):
    BINDINGS = bind(
        "undo",
        "import",
        "export",
        next_tab="turn(1)",
        previous_tab="turn(-1)",
        **{f"tab_{tab}": f"tab({tab!r})" for tab in TABS},
    )
    AUTO_FOCUS = "TextBox"
    app: BaseApp

    def __init__(self, query: str, has_notes: bool) -> None:
        super().__init__()
        self._first_query = query
        self.tabs = [tab for tab in TABS if has_notes or tab not in NOTE_TABS]
        self.tab = self.tabs[0]

    def compose(self) -> ComposeResult:
        yield TabBar()
        yield self._as_open_tab(ActiveTab(self._first_query))
        yield Hints()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "tab":
            return parameters[0] in self.tabs
        return action != "undo" or bool(self.app.deleter.undoable)

    async def action_tab(self, name: str) -> None:
        before, self.tab = self.tab, name
        if not self.query(f"#{self.tab}"):
            await self.mount(self._as_open_tab(_TAB_CLASSES[name]()), before=self.query_one(Hints))
        for body in self.query(".tab"):
            body.display = body.id == self.tab
        body = self.query_one(f"#{self.tab}")
        if isinstance(body, TabBody) and self.tab != before:
            body.reload()  # Textual sends no Show event if a widget's place is looked up before the next layout
        self.set_focus(next((child for child in body.query("*") if child.focusable), body))
        self.query_one(TabBar).current = self.tab

    async def action_turn(self, step: int) -> None:
        shown = self.query_one(TabBar).shown
        await self.action_tab(shown[(shown.index(self.tab) + step) % len(shown)])

    def action_undo(self) -> None:
        self.app.deleter.undo()

    def action_import(self) -> None:
        ask_to_import(self.app)

    def action_export(self) -> None:
        ask_to_export(self.app, self.query_one(ActiveTab).scope.filters if self.tab == TABS[0] else {})

    def _as_open_tab(self, body: Widget) -> Widget:
        body.id = self.tab
        return body.add_class("tab")
