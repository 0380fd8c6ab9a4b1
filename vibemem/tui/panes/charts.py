"""The calendar and the bars of the Overview tab."""

import math
from collections.abc import Mapping, Sequence
from datetime import date, timedelta

from rich.text import Text

from vibemem import Tally
from vibemem.text.phrases import counted
from vibemem.tui.theme import ThemeStyles
from vibemem.tui.widgets.drawing import fitted, phrase, spread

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
        length = max(1, round(room * tally.sessions / most))
        colour = styles.agent(tally.name) if heading == "Agents" else styles.primary
        bar = Text.assemble(("━" * length, colour), ("─" * (room - length), styles.heat[0]))
        count = (f" {tally.sessions:>{digits},}", styles.muted)
        lines.append(Text.assemble(fitted(name, name_width, pad=True), " ", bar, count))
    return lines


def _months(mondays: list[date], styles: ThemeStyles) -> Text:
    line = ""
    for week, monday in enumerate(mondays[:-1]):
        if monday.day <= 7:
            line = line.ljust(_MARGIN + week * len(_CELL)) + f"{monday:{'%Y' if monday.month == 1 else '%b'}}"
    return Text(line, styles.muted)
