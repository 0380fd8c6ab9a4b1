"""vibemem mcp, brief, why and log"""

import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from textwrap import wrap

import click

from vibemem import config
from vibemem.agents.shell import enclosing_agents
from vibemem.base import audit_log, paths, times
from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.notes.common import notes_of
from vibemem.cli.notes.printing import print_list
from vibemem.cli.options import (
    command,
    json_option,
    limit_option,
    project_option,
    refresh_option,
    session_argument,
    team_option,
)
from vibemem.handoff.refresh import BEHIND
from vibemem.handoff.results import Origin
from vibemem.notes.models import Note
from vibemem.projects import ALL, is_outside_projects
from vibemem.render.frame import CLOSING, source_of
from vibemem.render.labels import typist
from vibemem.text.clean import one_line

_USUAL_PORT = "8423"
_INDENT = "   "
_BRIEF_BYTES = 4096
_COMMANDS_IN_A_BRIEF = 3


@command()
@click.option(
    "--http",
    "address",
    is_flag=False,
    flag_value=_USUAL_PORT,
    metavar="[PORT|PATH]",
    help=f"Serve over HTTP with a token: on loopback, by default at port {_USUAL_PORT}, or on a Unix socket.",
)
def mcp(app: App, address: str | None) -> None:
    """Serve the memory to an agent, over MCP on stdin and stdout.

    Agents start this themselves, once `vibemem install` has told them of it.
    """
    started = times.now()  # before the SDK, which takes a second to import
    settings = (lambda: app.settings) if app.demo else partial(config.load, app.db)
    if address is not None:
        _serve_http(app, address, settings, started)
        return
    from vibemem.mcp.server import serve  # noqa: PLC0415 - heavy

    if sys.stdin.isatty():
        output.tell("Waiting for an MCP client on stdin. `vibemem install` sets your agents up; Ctrl+C stops this.")

    def end_demo(number: int, frame: object) -> None:
        app.close()
        os._exit(128 + number)

    for ending in (signal.SIGINT, signal.SIGTERM):  # the SDK's reader would not notice until the next line
        signal.signal(ending, end_demo if app.demo else signal.SIG_DFL)
    serve(settings, app.folder(), started)


def _serve_http(app: App, address: str, settings: Callable[[], config.Settings], started: int) -> None:
    from vibemem.mcp import http, listening  # noqa: PLC0415 - heavy

    folder, token_file = app.folder(), paths.mcp_token(app.settings.db)
    with listening.listening(address) as listener:
        token = http.Token(token_file)
        path = listener.getsockname()
        through = f" through {path}" if isinstance(path, str) else ""
        output.tell(f"Serving at {listening.origin_of(listener)}{http.PATH}{through}. Ctrl+C stops this.")
        output.tell(f"Clients send `Authorization: Bearer TOKEN`. The token is in {token_file}")
        default = (
            "This folder is in no project, so each" if is_outside_projects(folder) else f"They see {folder}, unless a"
        )
        output.tell(f"{default} client names its own project by ending the URL with {http.NAMING_A_FOLDER}")
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the socket's file is removed
        http.serve(settings, folder, started, listener, token)


@command()
@session_argument(required=False)
@project_option
@refresh_option
@json_option
def brief(app: App, session: str | None, project: str | None, no_refresh: bool, as_json: bool) -> None:
    """Say where this project stands, for the next agent.

    It gives the notes that matter most and hands off the last session, whichever agent ran it, in at most 4 KB.
    For example, start an agent with "$(vibemem brief)" as its first prompt. With SESSION, it hands off that one alone.
    """
    if session is not None and project:
        raise click.UsageError("Give either SESSION or --project.")
    if session is not None and not no_refresh:
        app.catch_up()
    asking = [agent.session for agent in enclosing_agents()[:1] if agent.session]
    folder = project or app.folder()
    caveat = "" if no_refresh or session is not None or app.catch_up_on(folder, asking) else f"\n{BEHIND}"
    flags = len(app.command_line().removeprefix("vibemem").encode())
    budget = max(0, _BRIEF_BYTES - len(f"{caveat}\n") - _COMMANDS_IN_A_BRIEF * flags)
    briefing = app.memory.brief(folder, session=session, without=asking, budget=budget)
    if briefing.text:
        briefing.text += caveat
    if as_json:
        output.print_json(briefing)
    elif briefing.text:
        quoted, closing, advice = briefing.text.rpartition(CLOSING)
        output.echo(quoted + closing + app.aimed(advice))
    else:
        where = "any project" if briefing.project == ALL else briefing.project
        output.tell(f"There is no earlier session or note in {where}. `vibemem stats` lists the projects.")


@command()
@click.argument("target", metavar="PATH|COMMIT")
@project_option
@limit_option(10)
@team_option
@refresh_option
@json_option
def why(app: App, target: str, project: str | None, limit: int, team: bool, no_refresh: bool, as_json: bool) -> None:
    """Find the sessions that wrote a file or made a commit.

    Each comes with the prompt that led to it, after the notes that cite the path.
    Paths match across worktrees and machines.

    \b
      vibemem why src/auth/session.py
      vibemem why 3f2a9c1
      vibemem why HEAD~2
    """
    if not (no_refresh or team):
        app.catch_up()
    origins = app.memory.why(target, folder=project or app.folder(), limit=limit, team=team)
    if as_json:
        output.print_json(origins)
    else:
        for notice in origins.notices:
            output.tell(notice)
        if origins.notes:
            _print_notes(origins.notes, gap=bool(origins.sessions))
        for number, origin in enumerate(origins.sessions, 1):
            _print_origin(app, origin, number)
        if origins.total > limit:
            output.tell(f"\n{limit} of {origins.total:,} sessions. For more, raise --limit.")
    if origins.notes:
        notes_of(app).recalled(origins.notes)
    click.get_current_context().exit(0 if origins.sessions or origins.notes else 1)


def _print_notes(notes: list[Note], gap: bool) -> None:
    output.echo(output.styled("Notes that cite it", bold=True))
    print_list(notes)
    if gap:
        output.echo()


def _print_origin(app: App, origin: Origin, number: int) -> None:
    width = output.width() - len(_INDENT)
    output.echo("\n" * (number > 1) + f"{number}. {output.styled(one_line(origin.title, width), bold=True)}")
    agent = output.in_agents_colour(origin.provider, origin.provider)
    output.echo(_INDENT + agent + output.styled(f" · {source_of(origin, origin.time)}", dim=True))
    for earlier in origin.earlier_prompts:
        output.echo(_INDENT + output.styled(one_line(f"earlier: {earlier.text}", width), dim=True))
    if origin.prompt:
        for line in wrap(one_line(f"{'task' if origin.parent else typist(origin)}: {origin.prompt}", 3 * width), width):
            output.echo(_INDENT + output.styled(line))
    output.echo(_INDENT + output.styled(one_line(origin.summary, width), fg="cyan"))
    read_on = app.read_on(origin, origin.index)
    output.echo(_INDENT + output.styled(read_on, dim=True))


@command()
@limit_option(30)
@json_option
def log(app: App, limit: int, as_json: bool) -> None:
    """Show what agents have asked of the memory, latest last."""
    entries = audit_log.recent(app.settings.db, limit)
    if as_json:
        output.print_json({"entries": entries})
    elif not entries:
        output.tell("No agent has called yet. `vibemem install` sets them up.")
    else:
        output.table(
            [
                output.styled(times.local_time(entry.time), dim=True),
                output.in_agents_colour(one_line(entry.actor), entry.actor),
                output.styled(one_line(entry.action), bold=True),
                output.styled(one_line(entry.detail)) + output.styled(f" → {one_line(entry.outcome)}", dim=True),
            ]
            for entry in entries
        )
