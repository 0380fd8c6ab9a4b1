"""vibemem hook, which `install` has the agents run"""

import json
from contextlib import suppress
from typing import Any

import click

from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.options import command
from vibemem.cli.unattended import env_option, refuse_demo
from vibemem.setup.hooks import briefing_for, read_event, recall_for, reindex_behind
from vibemem.text.clean import one_line


class _Harmless(click.Command):
    """To an agent, exit status 2 from a hook means: stop."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            output.warn(error.format_message())
            ctx.exit(0)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except output.ReaderGone:
            raise
        except Exception as error:
            with suppress(OSError):
                output.warn(f"vibemem's hook did nothing. {one_line(str(error)) or type(error).__name__}")


@command(cls=_Harmless, hidden=True)
@click.argument("moment", type=click.Choice(["start", "prompt", "end"]))
@click.argument("agent")
@env_option
def hook(app: App, moment: str, agent: str) -> None:
    """What `install` has an agent run. It reads the agent's JSON on stdin, and always exits with 0."""
    refuse_demo(app)
    event = read_event()  # at the end too, or the agent may find its pipe broken
    if moment == "end":
        reindex_behind(app.settings)
    elif answer := (briefing_for if moment == "start" else recall_for)(agent, event, app.settings):
        output.echo(json.dumps(answer))  # in ASCII, which PowerShell hands on unharmed in any code page
