"""vibemem tui"""

import sys

import click

import vibemem
from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.options import command


@command()
@click.argument("query", nargs=-1)
def tui(app: App, query: tuple[str, ...]) -> None:
    """Search, read and resume on one screen. Bare `vibemem` does the same.

    For example: vibemem tui flaky login test
    """
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise click.ClickException("The search UI needs a terminal. In a pipe or a script, use `vibemem search`.")
    from vibemem.tui.app import VibememApp  # noqa: PLC0415 - every command loads this module

    # A database that cannot be opened is an error here, not a notice on an empty screen.
    vibemem.Memory(app.settings).close()
    ui = VibememApp(app.settings, " ".join(query or ()), flags=app.flags)
    resumption = ui.run()
    if ui.return_code:
        raise click.ClickException("The search UI stopped on the error above. `vibemem search` does not need it.")
    if not ui.writes.join(0):
        output.warn("The last change was still waiting for the database, and may not have been made.")
    if resumption:
        app.memory.visited(resumption.session, resumed=True)
        if resumption.advice:
            output.tell(resumption.advice)
        app.close()
        resumption.run()
