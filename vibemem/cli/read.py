"""vibemem context, sessions and resume"""

import sys
from typing import Any

import click

from vibemem.agents.roots import where_it_looks
from vibemem.base.errors import NoFolderError, RevivalNeededError
from vibemem.base.session import DOCUMENT
from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.listing import list_sessions
from vibemem.cli.options import (
    command,
    filter_options,
    json_option,
    limit_option,
    refresh_option,
    refuse_two_formats,
    session_argument,
    tsv_option,
    yes_option,
)
from vibemem.cli.transcripts import print_transcript
from vibemem.render.labels import is_conversation, listed_facts
from vibemem.render.reading import readable
from vibemem.resume.resumption import Resumption


@command()
@session_argument()
@click.argument("index", type=int, required=False)
@click.option("--window", "-w", default=3, show_default=True, metavar="N", help="Messages on each side, 0 to 50.")
@click.option("--full", is_flag=True, help="Do not fold long tool text.")
@json_option
def context(app: App, session: str, index: int | None, window: int, full: bool, as_json: bool) -> None:
    """Read around one message.

    SESSION is any unique prefix of an id, or `last`. With no index it reads the end.
    For example: vibemem context 8a1a837e:12
    """
    transcript = app.read(lambda memory: memory.context(session, index, window))
    app.count_as_read(transcript.session.reference)
    if as_json:
        output.print_json(transcript)
    else:
        print_transcript(readable(transcript), lambda message: not (full or is_conversation(message)))


@command()
@filter_options
@limit_option(20)
@refresh_option
@tsv_option
@json_option
def sessions(app: App, limit: int, no_refresh: bool, form: str, as_json: bool, **filters: Any) -> None:
    """List sessions, newest first.

    For example: vibemem sessions --project . --since 2w
    """
    refuse_two_formats(form, as_json)
    if not no_refresh:
        app.catch_up()
    found = app.memory.sessions(limit=limit + 1, **filters)
    if as_json:
        output.print_json({"sessions": found[:limit], "more": len(found) > limit})
    elif found and form == "tsv":
        for session in found[:limit]:
            output.tab_separated(session.session, *listed_facts(session))
    elif found:
        list_sessions(app, found[:limit])
        if len(found) > limit:
            output.tell("There are more: raise --limit.")
    elif DOCUMENT in filters.get("provider", ()):
        output.tell("Documents are not sessions. `vibemem search provider:document` lists them.")
    elif app.memory.sessions(limit=1):
        output.tell("No session passes these filters. `vibemem stats` lists the agents, projects and hosts.")
    else:
        output.tell(f"Nothing is indexed. {where_it_looks(app.settings)}")


@command()
@session_argument()
@click.option("--in", "agent", metavar="AGENT", help="Go on in another agent, as `vibemem config` names it.")
@click.option("--folder", type=click.Path(), metavar="DIR", help="Open it here, not in its project's checkout.")
@click.option("--print", "only_print", is_flag=True, help="Print the command instead of running it.")
@yes_option
@json_option
def resume(
    app: App, session: str, agent: str | None, folder: str | None, only_print: bool, yes: bool, as_json: bool
) -> None:
    """Reopen a session, in its own agent or another.

    Where the agent has no transcript of it, a new one is written from the archive, with your consent.

    \b
      vibemem resume 8a1a837e
      vibemem resume 8a1a837e --in AGENT
    """
    app.catch_up()
    resumption = _resumption(app, session, agent, folder, yes)
    app.memory.visited(resumption.session, resumed=True)
    if resumption.advice:
        output.tell(resumption.advice)
    if as_json:
        output.print_json({**vars(resumption), "line": resumption.line})
    elif only_print:
        output.echo(output.styled(resumption.line, reset=False))
    else:
        app.close()
        sys.stdout.flush()
        resumption.run()


def _resumption(app: App, session: str, agent: str | None, folder: str | None, yes: bool) -> Resumption:
    """Ask for whatever turns out to be needed."""
    try:
        return app.memory.resumption(session, agent=agent, folder=folder, revive=yes)
    except NoFolderError as error:
        if not sys.stdin.isatty():
            raise
        output.tell(str(error))
        folder = click.prompt("Open it in", app.folder(), err=True)
    except RevivalNeededError as error:
        output.tell(str(error))
        app.require_consent("Write it?", yes)
        yes = True
    return _resumption(app, session, agent, folder, yes)
