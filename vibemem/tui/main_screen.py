"""The first screen: a bar of tabs, the open tab, and the footer."""

from typing import TYPE_CHECKING, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.screen import Screen
from textual.widget import Widget

from vibemem.tui.keys import bind
from vibemem.tui.tabs import TABS, Tab
from vibemem.tui.tabs.active import ActiveTab
from vibemem.tui.tabs.base import TabBody
from vibemem.tui.widgets.drawing import Drawn, clickable, joined, meter, spread
from vibemem.tui.widgets.hints import Hints

if TYPE_CHECKING:
    from vibemem.tui.app import VibememApp

Body = TypeVar("Body", bound=Widget)


class TabBar(Drawn):
    _reviews = 0

    def on_mount(self) -> None:
        self.app.indexer.advanced.subscribe(self, lambda _: self.refresh())
        if self.app.settings.notes_enabled:  # the first change is the indexer's, which starts after the first frame
            self._lane = self.app.lane(self)
            self.app.memory_changed.subscribe(self, lambda _: self._count_reviews())

    def draw(self, width: int) -> list[Text]:
        inks, indexer = self.app.inks, self.app.indexer
        titles = joined(map(self._title, self.app.main.tabs), " ")
        if indexer.progress:
            status = meter(indexer.progress, max(16, min(30, width - titles.cell_len - 2)), inks)
        else:
            status = Text("vibemem" + " demo" * self.app.demo if indexer.caught_up else "Catching up…", inks.muted)
        return [spread(titles, status, width)]

    def _title(self, tab: Tab) -> Text:
        inks, is_open = self.app.inks, tab == self.app.main.tab
        title = Text(f" {tab.title} ", inks.chip if is_open else inks.muted)
        if tab.name == "review" and self._reviews:
            title.append(f"{self._reviews:,} ", None if is_open else inks.warning)
        return clickable(title, f"screen.tab({tab.name!r})")

    def _count_reviews(self) -> None:
        def counted(reviews: int) -> None:
            self._reviews = reviews
            self.refresh()

        self._lane.replace(lambda memory: memory.review_count(), counted)


class MainScreen(Screen[None], inherit_bindings=False):
    BINDINGS = bind(
        "undo",
        "import",
        "export",
        next_tab="turn(1)",
        previous_tab="turn(-1)",
        **{tab.action_id: f"tab({tab.name!r})" for tab in TABS},
    )
    AUTO_FOCUS = "TextBox"
    app: "VibememApp"

    def __init__(self, has_notes: bool) -> None:
        super().__init__()
        self.tabs = [tab for tab in TABS if has_notes or not tab.needs_notes]
        self.tab = self.tabs[0]

    def compose(self) -> ComposeResult:
        yield TabBar()
        yield self.tab.create()
        yield Hints()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "tab":
            return any(tab.name in parameters for tab in self.tabs)
        return action != "undo" or bool(self.app.deleter.undoable)

    async def search(self) -> ActiveTab:
        """Come back to the search box from wherever the person is."""
        return await self.turn_to(ActiveTab)

    async def turn_to(self, kind: type[Body]) -> Body:
        while len(self.app.screen_stack) > 1:
            self.app.pop_screen()
        await self.action_tab(kind.__name__.removesuffix("Tab").lower())
        return self.query_one(kind)

    async def action_tab(self, name: str) -> None:
        before, self.tab = self.tab, next(tab for tab in self.tabs if tab.name == name)
        if not self.query(f"#{self.tab.name}"):
            await self.mount(self.tab.create(), before=self.query_one(Hints))
        for body in self.query(".tab"):
            body.display = body.id == self.tab.name
        body = self.query_one(f"#{self.tab.name}")
        if isinstance(body, TabBody) and self.tab != before:
            body.reload()  # Textual sends no Show event if a widget's place is looked up before the next layout
        self.set_focus(next((child for child in body.query("*") if child.focusable), body))
        self.query_one(TabBar).refresh()

    async def action_turn(self, step: int) -> None:
        await self.action_tab(self.tabs[(self.tabs.index(self.tab) + step) % len(self.tabs)].name)

    def action_undo(self) -> None:
        self.app.deleter.undo()

    def action_import(self) -> None:
        from vibemem.tui.exchanging import ask_to_import

        ask_to_import(self.app)

    def action_export(self) -> None:
        from vibemem.tui.exchanging import ask_to_export

        ask_to_export(self.app, self.query_one(ActiveTab).scope.filters if self.tab == TABS[0] else {})
