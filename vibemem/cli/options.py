"""Declaring a command, and the options that several have, with their completions."""

from collections.abc import Callable
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

import vibemem
from vibemem.base.typed import is_last, unquoted
from vibemem.cli.app import App

Decorated = TypeVar("Decorated", bound=Callable[..., Any])


def _set_db(ctx: click.Context, param: click.Parameter, value: str | None) -> None:
    if value:
        ctx.ensure_object(App).db = value


db_option = click.option(
    "--db", type=click.Path(), metavar="FILE", expose_value=False, callback=_set_db, help="Use this database."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask for consent.")
project_option = click.option("--project", metavar="NAME|PATH", help="A project's name or folder, if not this one.")
refresh_option = click.option("--no-refresh", is_flag=True, help="Do not index what is new first.")
team_option = click.option("--team", is_flag=True, help="Look in what your team has shared, not in your own memory.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
tsv_option = click.option(
    "--format",
    "form",
    type=click.Choice(["text", "tsv"]),
    default="text",
    show_default=True,
    help="tsv is a line for each, with tabs between the fields, for fzf.",
)


def refuse_two_formats(form: str, as_json: bool) -> None:
    if as_json and form != "text":
        raise click.UsageError(f"Give either --json or --format {form}.")


def limit_option(default: int) -> Callable[[Decorated], Decorated]:
    return click.option(
        "--limit", "-n", default=default, show_default=True, type=click.IntRange(1), metavar="N", help="How many."
    )


def command(
    name: str | None = None, group: click.Group | None = None, **attributes: Any
) -> Callable[[Callable[..., Any]], click.Command]:
    """Declare a command that takes the App as its first argument, and `--db` after its name as well as before."""

    def declare(function: Callable[..., Any]) -> click.Command:
        declared = (group.command if group else click.command)(name, **attributes)(click.pass_obj(function))
        return db_option(declared)

    return declare


def filter_options(function: Decorated) -> Decorated:
    """The options that arrive as the keywords of `Filters`."""
    function = click.option("--starred", is_flag=True, help="Only starred sessions.")(function)
    for name, metavar, text in reversed(
        (
            ("provider", "AGENT", "An agent's name, as `vibemem config` lists them."),
            ("project", "NAME|PATH", "A project's name, or its folder; . is this one."),
            ("host", "NAME", "The machine that first indexed the session."),
            ("branch", "NAME", "A git branch."),
            ("kind", "KIND", "user, assistant, thinking, tool_call, tool_result or summary."),
            ("file", "PATH", "A file that the session read or wrote."),
            ("session", "SESSION", "One session, with its sub-agents."),
            ("model", "NAME", "A model that the session used, or part of its name, such as opus."),
            ("tag", "TAG", "A tag that you gave."),
            ("since", "DATE", "From 2026-03-01, monday, 'last week', march, 30min, 3d or 6mo on."),
            ("until", "DATE", "Up to and including this date."),
        )
    ):
        repeats = metavar != "DATE"
        option = click.option(
            f"--{name}",
            metavar=metavar,
            multiple=repeats,
            help=text,
            callback=_tidy_filter,
            shell_complete=_complete_session if name == "session" else _complete_filter,
        )
        function = option(function)
    return function


def _tidy_filter(ctx: click.Context, param: click.Parameter, given: str | tuple[str, ...] | None) -> Any:
    """An empty value, as from a variable that is not set, would narrow nothing and let a purge take everything."""
    if given is None:
        return None
    values = [given] if isinstance(given, str) else list(given)
    if not all(map(unquoted, values)):
        raise click.BadParameter("It is empty. Give a value, or leave the option out.")
    if param.name not in ("project", "file"):  # a path is as it is
        values = list(map(unquoted, values))
    return values[0] if isinstance(given, str) else tuple(values)


def session_argument(name: str = "session", **attributes: Any) -> Callable[[Decorated], Decorated]:
    return click.argument(name, shell_complete=_complete_session, callback=_prepare_for_last, **attributes)


def _prepare_for_last(ctx: click.Context, param: click.Parameter, given: str | tuple[str, ...] | None) -> Any:
    """The latest session may not be indexed yet. The demo's projects are on no disk, so there any project's will do."""
    app = ctx.ensure_object(App)

    def prepared(typed: str) -> str:
        name, colon, index = typed.partition(":")
        if not is_last(name) or ctx.resilient_parsing:
            return typed
        app.catch_up()
        return app.memory.top_sessions(limit=1)[0].session + colon + index if app.demo else typed

    return prepared(given) if isinstance(given, str) else given and tuple(map(prepared, given))


def _complete_session(ctx: click.Context, param: click.Parameter, typed: str) -> list[Any]:
    return [
        CompletionItem(id, help=session.title)
        for session in for_completion(ctx, lambda memory: memory.sessions(limit=500))
        if (id := session.session.partition(":")[2]).startswith(typed) or (id := session.session).startswith(typed)
    ]


def _complete_filter(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    if (name := param.name or "") in ("file", "since", "until"):
        return []
    return [
        value for value in for_completion(ctx, lambda memory: memory.filter_values(name)) if value.startswith(typed)
    ]


def for_completion(ctx: click.Context, read: Callable[["vibemem.Memory"], list[Any]]) -> list[Any]:
    """Nothing, if the memory cannot be read: an error would land in the line that is being typed."""
    try:
        with vibemem.open(ctx.ensure_object(App).db) as memory:
            return read(memory)
    except vibemem.VibememError:
        return []
