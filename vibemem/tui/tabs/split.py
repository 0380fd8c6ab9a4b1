"""A tab that is a list, and a page about the selected row."""

from typing import Generic

from textual.containers import Container
from textual.widget import Widget

from vibemem.tui.keys import MOVES, bind
from vibemem.tui.tabs.base import TabBody
from vibemem.tui.widgets.page import Page
from vibemem.tui.widgets.rows import Item, Rows


class SplitTab(TabBody, Generic[Item]):
    BINDINGS = bind(
        "follow",
        next_link="step(1)",
        previous_link="step(-1)",
        context_down="scroll_page(3)",
        context_up="scroll_page(-3)",
        **MOVES,
    )
    TYPING_STARTS_A_SEARCH = False

    def __init__(self, rows: Rows[Item]) -> None:
        super().__init__()
        self.list, self.page = rows, Page()
        self.page_jobs = self.app.job_thread(self)

    def describe(self, item: Item, keep_scroll: bool) -> None:
        """Fill the page."""
        raise NotImplementedError

    def panes(self) -> Widget:
        return Container(self.list, self.page, id="panes")

    def follow_cursor(self, same_row: bool = False) -> None:
        self.set_class(not self.list.items, "empty")
        self.page_jobs.cancel()
        if not same_row:
            self.page.select(None)
        if (item := self.list.current) is None:
            self.page.show(lambda *_: ())
        else:
            self.describe(item, same_row)
        self.refresh_bindings()

    def on_rows_moved(self) -> None:
        self.follow_cursor()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "follow":
            return self.page.cursor is not None
        return action != "step" or bool(self.page.links)

    def action_move(self, rows: int) -> None:
        if self.page.cursor is None:
            self.list.move(rows)
        else:
            self.page.select(max(0, min(self.page.cursor + rows, len(self.page.links) - 1)))

    def action_page(self, pages: int) -> None:
        self.list.page(pages)

    def action_scroll_page(self, lines: int) -> None:
        self.page.scroll_relative(y=lines, animate=False)

    def action_step(self, step: int) -> None:
        self.page.step(step)

    def action_follow(self) -> None:
        self.page.follow(self.page.cursor)
