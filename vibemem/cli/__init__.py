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

# heading: {command: (its module, its line in the help)}. A module is imported only when one of its commands is run.
COMMANDS = {
    "Find and read": {
        "tui": ("tui", "Search, read and resume on one screen."),
        "search": ("search", "Find the notes and sessions that speak of something."),
        "context": ("read", "Read around one message."),
        "show": ("show", "Print a session or part of it."),
        "sessions": ("read", "List sessions, newest first."),
        "diff": ("files", "Show what a session changed, as a patch."),
        "cat": ("files", "Print a file as the agents last left it."),
        "resume": ("read", "Reopen a session, in its own agent or another."),
    },
    "Mark": {
        "rename": ("marks", "Give a session a title of your own."),
        "star": ("marks", "Star sessions, to find them with --starred."),
        "tag": ("marks", "Tag a session, to find it with --tag."),
    },
    "Account": {
        "usage": ("usage", "Show tokens, and their cost at list prices."),
        "report": ("report", "Write a stand-up note: prompts, commits, files, what is open."),
    },
    "For agents": {
        "install": ("install", "Let your agents search the memory, and keep their sessions."),
        "uninstall": ("install", "Take vibemem out of your agents' settings and the scheduler."),
        "mcp": ("agents", "Serve the memory to an agent, over MCP on stdin and stdout."),
        "brief": ("agents", "Say where this project stands, for the next agent."),
        "why": ("agents", "Find the sessions that wrote a file or made a commit."),
        "log": ("agents", "Show what agents have asked of the memory, latest last."),
    },
    "Notes": {
        "note": ("notes", "Keep what should be remembered, for you and every agent."),
        "dream": ("dream", "Propose ways to keep the notes true, for you to review."),
        "review": ("dream", "Decide on proposals and on changes to your notes."),
        "map": ("map", "Show which of a project's files agents have looked at."),
    },
    "Delete": {
        "delete": ("deletion", "Delete sessions, here and on the machines that you sync with."),
        "excluded": ("deletion", "List the deleted sessions, latest first."),
        "restore": ("deletion", "Bring deleted sessions back."),
        "retention": ("deletion", "See and apply what the retention setting takes."),
        "redact": ("deletion", "See what new redaction patterns find, and apply them."),
    },
    "Between machines": {
        "export": ("exchange", "Write sessions and notes to one file."),
        "import": ("exchange", "Merge an export, another machine's database, or your chats."),
        "sync": ("exchange", "Exchange with your other machines through a shared folder."),
        "team": ("team", "Share projects with a team, on a PostgreSQL server."),
    },
    "Upkeep": {
        "reindex": ("reindex", "Bring the index up to date."),
        "schedule": ("schedule", "Reindex, sync and take snapshots unattended."),
        "embed": ("embed", "Turn on search by meaning."),
        "doctor": ("doctor", "Check the database and the agents' folders, and repair damage."),
        "stats": ("stats", "Show totals, by agent, project, host and model."),
        "config": ("settings", "Show each setting and where it came from."),
        "completion": ("settings", "Print the script that completes commands, ids and filters."),
    },
}
_MODULES = {command: module for commands in COMMANDS.values() for command, (module, _) in commands.items()}
_UNLISTED = {"hook": "hook"}  # run by agents, not by people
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
        for heading, commands in COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl([(f"{name:<10}", summary) for name, (_, summary) in commands.items()])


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
        # On Windows click would put file names and variables in the place of a query's `*`, `~` and `$`.
        status = cli.main(args, prog_name="vibemem", standalone_mode=False, windows_expand_args=False, obj=app)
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
