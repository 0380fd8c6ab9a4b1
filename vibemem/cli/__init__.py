"""The command line: parse, call, print."""

import os
import sys
from difflib import get_close_matches
from importlib import import_module
from typing import Any

import click

from vibemem.base.errors import VibememError
from vibemem.base.version import __version__
from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.options import db_option
from vibemem.cli.tui import tui

# heading: {command: the module that has it}. A module is imported only when one of its commands is needed.
COMMANDS = {
    "Find and read": {
        "tui": "tui",
        "search": "search",
        "context": "read",
        "show": "show",
        "sessions": "read",
        "diff": "files",
        "cat": "files",
        "resume": "read",
    },
    "Mark": {
        "rename": "marks",
        "star": "marks",
        "tag": "marks",
    },
    "Account": {
        "usage": "usage",
        "report": "report",
    },
    "For agents": {
        "install": "install",
        "uninstall": "install",
        "mcp": "agents",
        "brief": "agents",
        "why": "agents",
        "log": "agents",
    },
    "Notes": {
        "note": "notes",
        "dream": "dream",
        "review": "dream",
        "map": "map",
    },
    "Delete": {
        "delete": "deletion",
        "excluded": "deletion",
        "restore": "deletion",
        "redact": "deletion",
    },
    "Between machines": {
        "export": "exchange",
        "import": "exchange",
        "sync": "exchange",
    },
    "Upkeep": {
        "reindex": "reindex",
        "schedule": "schedule",
        "embed": "embed",
        "doctor": "doctor",
        "stats": "stats",
        "config": "settings",
        "completion": "settings",
    },
}
_MODULES = {command: module for commands in COMMANDS.values() for command, module in commands.items()}
_UNLISTED = {"hook": "install"}  # run by agents, not by people
_CHANGING = ("rename", "star", "tag", "note", "dream", "review", "delete", "restore", "redact", "import")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if (module := (_MODULES | _UNLISTED).get(cmd_name)) is None:
            return None
        members = vars(import_module(f"vibemem.cli.{module}")).values()
        return next(member for member in members if isinstance(member, click.Command) and member.name == cmd_name)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in _MODULES | _UNLISTED and not args[0].startswith("-") and not ctx.resilient_parsing:
            guess = next(iter(get_close_matches(args[0], _MODULES, 1)), f"search {args[0]}")
            ctx.fail(f"There is no command {args[0]!r}. Did you mean `vibemem {guess}`?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in COMMANDS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(heading):
                formatter.write_dl([(f"{command.name:<10}", command.get_short_help_str(66)) for command in commands])


@click.group(cls=_LazyGroup, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@db_option
@click.option("--demo", is_flag=True, help="Use a bundled sample history and a throwaway database.")
@click.version_option(__version__, message="vibemem %(version)s")
@click.pass_context
def cli(ctx: click.Context, demo: bool) -> None:
    """One private, lasting, searchable memory for all of your coding agents.

    Try: vibemem --demo search jwt refresh
    """
    app = ctx.ensure_object(App)
    app.demo = demo
    ctx.call_on_close(app.close)
    if demo and ctx.invoked_subcommand in _CHANGING:
        output.aside("Each command gets a new demo, so changes and new ids do not last. Its search UI keeps them.")
    if ctx.invoked_subcommand is None and sys.stdin.isatty() and sys.stdout.isatty():
        ctx.invoke(tui)
    elif ctx.invoked_subcommand is None:
        output.echo(ctx.get_help())


def main(args: list[str] | None = None) -> int:
    """Exit as grep does: 0 done, 1 nothing found, 2 an error."""
    output.tolerate_any_streams()
    app = App()
    try:
        status = cli.main(args, prog_name="vibemem", standalone_mode=False, obj=app)
        sys.stdout.flush()
    except click.NoSuchOption as error:
        return _fail(f"Unknown option {error.option_name}. {_advice_on(error)}")
    except click.UsageError as error:
        return _fail(f"{error.format_message()} See `{error.ctx.command_path if error.ctx else 'vibemem'} --help`.")
    except (click.ClickException, VibememError) as error:
        return _fail(app.aimed(str(error)))
    except click.Abort:
        return 130
    except (BrokenPipeError, output.ReaderGone):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it flushes on exit
        return 0
    except OSError as error:
        return _fail(f"Cannot use {error.filename or 'the output'}: {error.strerror}. Check the path and free space.")
    return status or 0


def _advice_on(error: click.NoSuchOption) -> str:
    command = error.ctx.command_path if error.ctx else "vibemem"
    if error.option_name == "--demo":
        return f"It goes before the command: {command.replace('vibemem', 'vibemem --demo', 1)}"
    if error.ctx is None or error.ctx.parent is None:
        return "A command's options go after its name, and text that starts with a dash after `--`."
    guess = f"Did you mean {error.possibilities[0]}? " if error.possibilities else ""
    if any(isinstance(parameter, click.Argument) for parameter in error.ctx.command.params):
        return f"{guess}If it is text, put it after `--`: {command} -- TEXT"
    return f"{guess}See `{command} --help`."


def _fail(message: str) -> int:
    output.warn(message, label="error")
    return 2
