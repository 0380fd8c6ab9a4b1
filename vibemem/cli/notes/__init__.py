"""vibemem note"""

from importlib import import_module

import click

# command: the module that has it, which `vibemem search` need not load
_MODULES = {
    **dict.fromkeys(("add", "edit"), "write"),
    **dict.fromkeys(("list", "search", "show", "history"), "read"),
    "graph": "graph",
    **dict.fromkeys(("feedback", "approve", "archive", "revert", "resolve"), "write"),
    **dict.fromkeys(("delete", "restore"), "delete"),
    **dict.fromkeys(("export", "import", "mirror"), "files"),
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        members = vars(import_module(f"{__name__}.{_MODULES[cmd_name]}")).values() if cmd_name in _MODULES else ()
        return next((each for each in members if isinstance(each, click.Command) and each.name == cmd_name), None)


@click.group(cls=_LazyGroup, invoke_without_command=True)
@click.pass_context
def note(ctx: click.Context) -> None:
    """Keep what should be remembered, for you and every agent.

    ID is a note's slug, an alias, or the start of its id. For example:

    \b
    vibemem note add "Deploys go out on Tuesdays" --kind decision
    vibemem note search deploy
    """
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())
