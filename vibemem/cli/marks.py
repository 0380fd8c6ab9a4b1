"""vibemem rename, star and tag"""

import click

from vibemem.base.session import Session
from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.listing import list_sessions
from vibemem.cli.options import command, json_option, session_argument


@command()
@session_argument()
@click.argument("title", nargs=-1, metavar="TITLE")
@click.option("--remove", is_flag=True, help="Go back to the agent's title.")
@json_option
def rename(app: App, session: str, title: tuple[str, ...], remove: bool, as_json: bool) -> None:
    """Give a session a title of your own.

    For example: vibemem rename last "Why the refresh token loops"
    """
    if bool(title) == remove:
        raise click.UsageError("Give either a title or --remove.")
    _print(app, app.read(lambda memory: memory.marks.rename(session, None if remove else " ".join(title))), as_json)


@command()
@session_argument("sessions", nargs=-1, required=True, metavar="SESSION...")
@click.option("--remove", is_flag=True, help="Take the star off.")
@json_option
def star(app: App, sessions: tuple[str, ...], remove: bool, as_json: bool) -> None:
    """Star sessions, to find them with --starred."""
    found = app.read(lambda memory: memory.marks.star(*sessions, remove=remove))
    if as_json:
        output.print_json({"sessions": found})
    else:
        list_sessions(app, found)


@command()
@session_argument()
@click.argument("tags", nargs=-1, required=True, metavar="TAG...")
@click.option("--remove", is_flag=True, help="Take these tags off.")
@json_option
def tag(app: App, session: str, tags: tuple[str, ...], remove: bool, as_json: bool) -> None:
    """Tag a session, to find it with --tag.

    For example: vibemem tag last auth postmortem
    """
    _print(app, app.read(lambda memory: memory.marks.tag(session, *tags, remove=remove)), as_json)


def _print(app: App, session: Session, as_json: bool) -> None:
    if as_json:
        output.print_json(session)
    else:
        list_sessions(app, [session])
