"""The calendar and the bars of the Overview tab."""

import math
from collections.abc import Mapping, Sequence
from datetime import date, timedelta

from rich.style import Style
from rich.text import Text

from vibemem import Tally, Usage, UsageRow
from vibemem.reports.usage import PERIODS
from vibemem.text.phrases import counted, dollars, rounded
from vibemem.tui.theme import ThemeStyles
from vibemem.tui.widgets.drawing import fitted, phrase, spread, wrapped

_WEEKDAYS = ("Mon", "", "Wed", "", "Fri", "", "")
_MARGIN = 4
_CELL = "■ "


def calendar(days: Mapping[str, int], today: date, width: int, styles: ThemeStyles) -> list[Text]:
    """A column a week, for as many weeks as fit. It ends today, unless it would then be empty."""
    weeks = max(1, (width - _MARGIN + 1) // len(_CELL))
    latest = min(today, date.fromisoformat(max(days, default=today.isoformat())))
    last = today if (today - latest).days < 7 * (weeks - 1) else latest
    mondays = [last - timedelta(days=last.weekday(), weeks=back) for back in reversed(range(weeks))]
    counts = {
        day: days.get(day.isoformat(), 0)
        for monday in mondays
        for day in (monday + timedelta(days=offset) for offset in range(7))
        if day <= last
    }
    most = max(1, *counts.values())
    rows = [Text(name.ljust(_MARGIN), styles.muted) for name in _WEEKDAYS]
    for day, count in counts.items():
        # The square root keeps one frantic day from making all the others look idle.
        rows[day.weekday()].append(_CELL, styles.heat[math.ceil(math.sqrt(count / most) * (len(styles.heat) - 1))])
    active = sum(map(bool, counts.values()))
    caption = f"{counted(sum(counts.values()), 'session')} on {counted(active, 'day')} since {mondays[0]:%b %Y}"
    legend = Text.assemble("less ", *((_CELL, heat) for heat in styles.heat), "more", style=styles.muted)
    return [_months(mondays, styles), *rows, spread(Text(" " * _MARGIN + caption, styles.muted), legend, width)]


def bars(heading: str, tallies: Sequence[Tally], rows: int, width: int, styles: ThemeStyles) -> list[Text]:
    """Sessions, for the `rows` largest."""
    shown = tallies[:rows]
    names = [phrase(tally.name) for tally in shown]
    most = max(tally.sessions for tally in shown)
    name_width, digits = min(width // 2, max(name.cell_len for name in names)), len(f"{most:,}")
    room = max(1, width - name_width - digits - 2)
    others = Text(f"and {len(tallies) - rows:,} more" if len(tallies) > rows else "", styles.muted)
    lines = [spread(Text(heading, styles.strong), others, width)]
    for name, tally in zip(names, shown, strict=True):
        colour = styles.agent(tally.name) if heading == "Agents" else styles.primary
        bar = _bar(tally.sessions / most, room, colour, styles)
        count = (f" {tally.sessions:>{digits},}", styles.muted)
        lines.append(Text.assemble(fitted(name, name_width, pad=True), " ", bar, count))
    return lines


def usage_bars(usage: Usage, period: str, rows: int, width: int, styles: ThemeStyles) -> list[Text]:
    """The latest periods, or the dearest of anything else. A bar is the cost, or the tokens if nothing has a price."""

    def figures(row: UsageRow) -> str:
        cost = "unpriced" if row.cost is None else dollars(row.cost) + "+" * bool(row.unpriced_tokens)
        return f" {cost:>10} {rounded(row.tokens):>7}"

    shown = usage.rows[-rows:] if usage.by in PERIODS else usage.rows[:rows]
    names = [phrase(row.detail or row.key if usage.by == "session" else row.key) for row in shown]
    sizes = [(row.cost or 0) if usage.total.cost else row.tokens for row in shown]
    name_width = min(width // 2, max(name.cell_len for name in [*names, Text("Total")]))
    room = max(1, width - name_width - len(figures(usage.total)) - 1)
    left_out = f"with {len(usage.rows) - rows:,} {'earlier' if usage.by in PERIODS else 'more'}"
    heading = Text.assemble((f"Usage by {usage.by}", styles.strong), (f", {period}", styles.muted))
    lines = [spread(heading, Text(f"{'list price':>10} {'tokens':>7}" * bool(shown), styles.muted), width)]
    for name, size, row in zip(names, sizes, shown, strict=True):
        bar = _bar(size / (max(sizes) or 1), room, styles.success, styles)
        lines.append(Text.assemble(fitted(name, name_width, pad=True), " ", bar, figures(row)))
    if not shown:
        return [*lines, Text("No tokens were recorded.", styles.muted)]
    total = Text.assemble(("Total ", styles.strong), (left_out * (len(usage.rows) > rows), styles.muted))
    caveat = "Costs are the APIs' list prices in US dollars, not what a subscription bills."
    remarks = phrase(" ".join([caveat, *usage.notices]), styles.muted)
    return [*lines, spread(total, Text(figures(usage.total), styles.strong), width), *wrapped(remarks, width)]


def _bar(share: float, room: int, colour: Style, styles: ThemeStyles) -> Text:
    length = max(share > 0, round(room * share))
    return Text.assemble(("━" * length, colour), ("─" * (room - length), styles.heat[0]))


def _months(mondays: list[date], styles: ThemeStyles) -> Text:
    line = ""
    for week, monday in enumerate(mondays[:-1]):
        if monday.day <= 7:
            line = line.ljust(_MARGIN + week * len(_CELL)) + f"{monday:{'%Y' if monday.month == 1 else '%b'}}"
    return Text(line, styles.muted)
