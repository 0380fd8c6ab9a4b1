"""What the commands that set up the schedule and the agents share with those that these run."""

import os

import click

from vibemem.cli.app import App
from vibemem.setup.launcher import Launcher, this_launcher


def _set_variables(ctx: click.Context, param: click.Parameter, assignments: tuple[str, ...]) -> None:
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not name or not equals:
            raise click.BadParameter(f"{assignment!r} is not of the form NAME=VALUE.")
        os.environ[name] = value


env_option = click.option(
    "--env",
    multiple=True,
    metavar="NAME=VALUE",
    expose_value=False,
    callback=_set_variables,
    help="Set a variable first, as the shell that installed this had it.",
)


def refuse_demo(app: App) -> None:
    if app.demo:
        raise click.ClickException("The demo is gone when the command ends, and this would outlast it. Drop --demo.")


def launcher_of(app: App) -> Launcher:
    refuse_demo(app)
    return this_launcher(app.settings)
