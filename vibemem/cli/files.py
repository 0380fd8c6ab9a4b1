"""vibemem diff and cat"""

import sys

import click

from vibemem.base.errors import NotFoundError
from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.options import command, json_option, project_option, refresh_option, session_argument

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@command()
@session_argument()
@click.argument("path", required=False, type=click.Path())
@refresh_option
@json_option
def diff(app: App, session: str, path: str | None, no_refresh: bool, as_json: bool) -> int:
    """Show what a session changed, as a patch.

    Its sub-agents are included. For example: vibemem diff 8a1a837e | git apply
    """
    if not no_refresh:
        app.catch_up()
    found = app.memory.files.diff(session, path, folder=app.folder())
    if as_json:
        output.print_json(found)
        return 0 if found.files else 1
    for file in found.files:
        output.echo(_coloured(file.patch) if sys.stdout.isatty() else file.patch.encode(), end="")
    for notice in found.notices:
        output.warn(notice)
    if not found.files:
        output.tell(f"The record shows no change to {path or 'a file of the project'} in this session.")
    return 0 if found.files else 1


def _coloured(patch: str) -> str:
    lines, in_header = [], False
    for line in patch.removesuffix("\n").split("\n"):
        bare = line.removeprefix("# ").removesuffix("\r")
        in_header = bare.startswith("diff ") or (in_header and not bare.startswith("@@"))
        style = {"bold": True} if in_header else {"fg": _COLOURS.get(bare[:1])}
        lines.append(output.styled(line.replace("\r", ""), **style) + "\n")
    return "".join(lines)


@command()
@click.argument("path", type=click.Path())
@click.option("--session", metavar="SESSION[:INDEX]", help="As this session left it, or as it was at this message.")
@click.option("--at", metavar="DATE", help="As it was then.")
@project_option
@refresh_option
@json_option
def cat(
    app: App, path: str, session: str | None, at: str | None, project: str | None, no_refresh: bool, as_json: bool
) -> int:
    """Print a file as the agents last left it.

    If the record has a hole, it names the last point at which the file was whole.
    For example: vibemem cat src/auth.py > auth.py
    """
    if not no_refresh:
        app.catch_up()
    if session is not None:
        app.memory.session(session)  # a wrong id is an error, and no mere lack of results
    try:
        found = app.memory.files.cat(path, session=session, at=at, folder=project or app.folder())
    except NotFoundError as error:
        output.tell(str(error))
        return 1
    if as_json:
        output.print_json(found)
        return 0
    output.echo(output.styled(found.text, reset=False) if sys.stdout.isatty() else found.text.encode(), end="")
    for notice in found.notices:
        output.warn(notice)
    return 0
