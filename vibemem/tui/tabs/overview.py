"""The Overview tab: totals, an activity calendar, and bars."""

from datetime import date
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.reactive import reactive

from vibemem import Stats
from vibemem.text.phrases import counted, size
from vibemem.tui.keys import MOVES, bind
from vibemem.tui.panes.charts import bars, calendar
from vibemem.tui.tabs.base import TabBody
from vibemem.tui.widgets.drawing import centred, column_width, empty_state, joined, side_by_side, wrapped
from vibemem.tui.widgets.lines import LinesWidget

_WIDE = 130
_FEWEST_BARS = 4


class Charts(LinesWidget):
    stats: reactive[Stats | None] = reactive(None, layout=True)

    def draw(self, width: int) -> list[Text]:
        styles, stats, height = self.theme_styles, self.stats, self.app.size.height
        if stats is None:
            return []
        if not stats.sessions:
            advice = f"Work with a coding agent, or press {self.app.key_for('import')} to import a file."
            return centred(empty_state("Nothing to count yet", [advice], styles), width, 12)
        gap = [Text()] * (height > 24)
        lines = [*gap, *wrapped(self._totals(stats), width), *gap, *calendar(stats.days, date.today(), width, styles)]
        return [*lines, *self._bars(stats, width, height - len(lines) - 2)]

    def _bars(self, stats: Stats, width: int, height: int) -> list[Text]:
        tallies = {"Agents": stats.providers, "Hosts": stats.hosts, "Projects": stats.projects, "Models": stats.models}
        stacks = [["Agents", "Hosts"], *([["Projects"], ["Models"]] if width >= _WIDE else [["Projects", "Models"]])]
        each = column_width(width, len(stacks))

        def chart(heading: str, lines: int) -> list[Text]:
            rows = len(stats.providers) if heading == "Agents" else max(_FEWEST_BARS, lines - 2)
            return [Text(), *bars(heading, tallies[heading], rows, each, self.theme_styles)]

        columns = [[line for heading in stack for line in chart(heading, height // len(stack))] for stack in stacks]
        return side_by_side(columns, each)

    def _totals(self, stats: Stats) -> Text:
        styles = self.theme_styles
        totals = [counted(stats.sessions, "session"), counted(stats.messages, "message"), f"{size(stats.bytes)} stored"]
        if tokens := stats.input_tokens + stats.output_tokens:
            totals.append(counted(tokens, "token"))
        parts = (total.partition(" ") for total in totals)
        return joined(
            (Text.assemble((number, styles.strong), (f" {noun}", styles.muted)) for number, _, noun in parts), "   "
        )


class OverviewTab(TabBody):
    BINDINGS = bind(**MOVES)
    DEFAULT_CSS = "OverviewTab Charts { margin: 0 1 0 2; }"

    def compose(self) -> ComposeResult:
        self._charts = Charts()
        self._page = VerticalScroll(self._charts, can_focus=False)
        yield self._page

    def reload(self) -> None:
        self.jobs.replace(lambda memory: memory.stats(), partial(setattr, self._charts, "stats"))

    def action_move(self, lines: int) -> None:
        self._page.scroll_relative(y=lines, animate=False)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * self.size.height)
