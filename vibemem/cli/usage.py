"""vibemem usage"""

import sys
from typing import Any, get_args

import click

from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.options import command, filter_options, json_option, refresh_option
from vibemem.reports.usage import By, Usage, UsageRow
from vibemem.text.clean import one_line
from vibemem.text.phrases import dollars, rounded

_LONGEST_BAR = 40
_SHORTEST_BAR = 8


@command()
@filter_options
@click.option("--by", type=click.Choice(get_args(By)), default="day", show_default=True, help="What a row is.")
@refresh_option
@json_option
def usage(app: App, by: By, no_refresh: bool, as_json: bool, **filters: Any) -> int:
    """Show tokens, and their cost at list prices.

    Dates, branches and models are those of each request. For example: vibemem usage --since march --by project
    """
    if not no_refresh:
        app.catch_up()
    found = app.memory.usage(by=by, **filters)
    if as_json:
        output.print_json(found)
    else:
        if found.rows:
            _print_table(app, found)
        caveat = "Costs are the APIs' list prices in US dollars, not what a subscription bills."
        for notice in (caveat if found.rows else "No tokens were found.", *found.notices):
            output.tell(notice)
    return 0 if found.rows else 1


def _print_table(app: App, found: Usage) -> None:
    headings = [found.by.capitalize(), "Input", "Output", "Cache read", "Cache write", "Cost"]
    keys = [row.key for row in found.rows]
    names = [app.memory.short_id(key) for key in keys] if found.by == "session" else keys
    table = [[*headings], *map(_cells, names, found.rows), _cells("Total", found.total)]
    room = output.width() - sum(max(map(len, column)) + 2 for column in zip(*table, strict=True))
    # A session needs its title, and a project its path only beside a namesake.
    details = [row.detail if found.by == "session" or keys.count(row.key) > 1 else None for row in found.rows]
    if sys.stdout.isatty() and (cells := min(_LONGEST_BAR, room - 2 - 28 * any(details))) >= _SHORTEST_BAR:
        room -= cells + 2
        _add_column(table, [bar and click.style(bar, fg="cyan") for bar in _bars(found, cells)])
    _add_column(table, [output.styled(one_line(each, max(12, room)), dim=True) if each else "" for each in details])
    for line in (0, -1):
        table[line] = [cell and click.style(cell, bold=True) for cell in table[line]]
    output.table(table, right=range(1, len(headings)))


def _cells(name: str, row: UsageRow) -> list[str]:
    counts = row.input_tokens, row.output_tokens, row.cache_read_tokens, row.cache_write_tokens
    cost = "unpriced" if row.cost is None else dollars(row.cost) + "+" * bool(row.unpriced_tokens)
    return [one_line(name, 60), *map(rounded if sys.stdout.isatty() else "{:,}".format, counts), cost]


def _bars(found: Usage, cells: int) -> list[str]:
    """Of the cost, or of the tokens where nothing has a price."""
    sizes = [(row.cost or 0) if found.total.cost else row.tokens for row in found.rows]
    most = max(sizes)
    eighths = (divmod(max(size > 0, round(8 * cells * size / most)), 8) for size in sizes)
    return ["█" * whole + " ▏▎▍▌▋▊▉"[part].strip() for whole, part in eighths]


def _add_column(table: list[list[str]], cells: list[str]) -> None:
    for row, cell in zip(table, ["", *cells, ""], strict=True):
        row.append(cell)
