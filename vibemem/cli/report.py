"""vibemem report"""

from typing import Any

import click

from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.options import command, filter_options, json_option, refresh_option
from vibemem.reports.standup import as_markdown, as_text


@command()
@filter_options
@click.option("--format", "form", type=click.Choice(["text", "md"]), default="text", help="Plain text or Markdown.")
@refresh_option
@json_option
def report(app: App, form: str, no_refresh: bool, as_json: bool, **filters: Any) -> int:
    """Write a stand-up note: prompts, commits, files, what is open.

    It covers the latest seven days of work unless told. For example: vibemem report --since monday --format md
    """
    if not no_refresh:
        app.catch_up()
    found = app.memory.report(**filters)
    if as_json:
        output.print_json(found)
    else:
        if found.projects:
            output.echo(as_markdown(found) if form == "md" else as_text(found))
        for notice in ["No work passes these filters."] * (not found.projects) + found.notices:
            output.tell(notice)
    return 0 if found.projects else 1
