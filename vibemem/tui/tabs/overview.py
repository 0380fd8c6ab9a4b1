"""The Overview tab: totals, an activity calendar, usage, bars, and the report."""

import re
from collections.abc import Iterable
from datetime import date
from functools import partial
from typing import get_args

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.reactive import reactive

from vibemem import Filters, Memory, Stats, Usage
from vibemem.reports.standup import as_markdown, as_text
from vibemem.reports.usage import By
from vibemem.text.phrases import counted, size
from vibemem.tui.dialogs.picker import Choice, Picker
from vibemem.tui.dialogs.viewer import Document, Section, Viewer
from vibemem.tui.keys import GROUPS, MOVES, bind
from vibemem.tui.panes.charts import bars, calendar, usage_bars
from vibemem.tui.tabs.base import TabBody
from vibemem.tui.widgets.drawing import centred, column_width, empty_state, joined, side_by_side, wrapped
from vibemem.tui.widgets.lines import LinesWidget

_WIDE = 130
_FEWEST_BARS = 4
_MOST_USAGE_BARS = 40
_ALL_TIME = "all time"
_PERIODS: dict[str, Filters] = {
    _ALL_TIME: {},
    "today": {"since": "today"},
    "since yesterday": {"since": "yesterday"},
    "since Monday": {"since": "monday"},
    "last week": {"since": "last week", "until": "last week"},
    "past 30 days": {"since": "30d"},
    "last month": {"since": "last month", "until": "last month"},
}


class Charts(LinesWidget):
    stats: reactive[Stats | None] = reactive(None, layout=True)
    usage: reactive[tuple[Usage, str] | None] = reactive(None, layout=True)
    """With its period."""

    def draw(self, width: int) -> list[Text]:
        styles, stats, height = self.theme_styles, self.stats, self.app.size.height
        if stats is None:
            return []
        if not stats.sessions:
            advice = f"Work with a coding agent, or press {self.app.key_for('import')} to import a file."
            return centred(empty_state("Nothing to count yet", [advice], styles), width, 12)
        gap = [Text()] * (height > 24)
        lines = [*gap, *wrapped(self._totals(stats), width), *gap, *calendar(stats.days, date.today(), width, styles)]
        if self.usage and (self.usage[0].rows or self.usage[1] != _ALL_TIME):
            usage, period = self.usage
            rows = max(_FEWEST_BARS, height // 4) if period == _ALL_TIME else _MOST_USAGE_BARS
            lines += [Text(), *usage_bars(usage, period, rows, width, styles)]
        return [*lines, *self._bars(stats, width, height - len(lines) - 2)]

    def _bars(self, stats: Stats, width: int, height: int) -> list[Text]:
        tallies = {"Agents": stats.providers, "Hosts": stats.hosts, "Projects": stats.projects, "Models": stats.models}
        first = ["Agents", "Hosts"] if len(stats.hosts) > 1 else ["Agents"]
        stacks = [first, *([["Projects"], ["Models"]] if width >= _WIDE else [["Projects", "Models"]])]
        each = column_width(width, len(stacks))

        def chart(heading: str, lines: int) -> list[Text]:
            rows = len(stats.providers) if heading == "Agents" else max(_FEWEST_BARS, lines - 2)
            return [Text(), *bars(heading, tallies[heading], rows, each, self.theme_styles)]

        columns = [[line for heading in stack for line in chart(heading, height // len(stack))] for stack in stacks]
        return side_by_side(columns, each)

    def _totals(self, stats: Stats) -> Text:
        styles = self.theme_styles
        totals = [counted(stats.sessions, "session"), counted(stats.messages, "message"), f"{size(stats.bytes)} stored"]
        if tokens := stats.input_tokens + stats.output_tokens + stats.cached_tokens:
            totals.append(counted(tokens, "token"))
        parts = (total.partition(" ") for total in totals)
        return joined(
            (Text.assemble((number, styles.strong), (f" {noun}", styles.muted)) for number, _, noun in parts), "   "
        )


class OverviewTab(TabBody):
    BINDINGS = bind(*GROUPS["Overview"], **MOVES)
    DEFAULT_CSS = "OverviewTab Charts { margin: 0 1 0 2; }"

    _by: By = "day"
    _period = _ALL_TIME

    def compose(self) -> ComposeResult:
        self._charts = Charts()
        self._page = VerticalScroll(self._charts, can_focus=False)
        yield self._page

    def reload(self) -> None:
        self.jobs.replace(lambda memory: memory.stats(), partial(setattr, self._charts, "stats"))
        by, period = self._by, self._period
        self.jobs.run(
            lambda memory: (memory.usage(by=by, **_PERIODS[period]), period), partial(setattr, self._charts, "usage")
        )

    def action_usage_by(self) -> None:
        self._choose("Usage by", "_by", get_args(By))

    def action_period(self) -> None:
        self._choose("Period", "_period", _PERIODS)

    def action_report(self) -> None:
        read = partial(_report, _PERIODS[self._period])
        self.app.push_screen(Viewer("Report", f"report-{date.today()}.md", read, "There was no work in this period"))

    def action_move(self, lines: int) -> None:
        self._page.scroll_relative(y=lines, animate=False)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * self.size.height)

    def _choose(self, title: str, attribute: str, values: Iterable[str]) -> None:
        def chosen(value: str) -> None:
            setattr(self, attribute, value)
            self.reload()

        choices = [Choice(value, value, in_force=value == getattr(self, attribute)) for value in values]
        self.app.ask(Picker(title, choices), chosen)


def _report(filters: Filters, memory: Memory) -> Document:
    """It is shown as text, and copied and saved as Markdown."""
    report = memory.report(**filters)
    period, *projects = re.split(r"\n\n(?=\S)", as_text(report))
    sections = [Section(name, work.lstrip("\n")) for name, _, work in (each.partition("\n") for each in projects)]
    return Document(as_markdown(report) + "\n", sections, period, report.notices)
