"""vibemem schedule"""

import click

from vibemem.base.times import age, local_time
from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.options import command, db_option, json_option
from vibemem.cli.unattended import env_option, launcher_of, refuse_demo
from vibemem.scheduler import this_scheduler
from vibemem.scheduler.base import DEFAULT_MINUTES, EVEN_MINUTES
from vibemem.setup import runs, scheduling
from vibemem.setup.runs import Run
from vibemem.setup.status import Status, look


@click.group()
@db_option
def schedule() -> None:
    """Reindex, sync and take snapshots unattended."""


@command(group=schedule)
@click.option(
    "--every",
    type=click.Choice(EVEN_MINUTES),
    metavar="MINUTES",
    help=f"A number that divides an hour. At first it is {DEFAULT_MINUTES}.",
)
@json_option
def install(app: App, every: int | None, as_json: bool) -> None:
    """Add vibemem's entry to cron, launchd or Task Scheduler, or bring it up to date.

    The entry uses the database, config and agents' folders that this shell does.
    """
    change = scheduling.add(launcher_of(app), app.settings.db, write=True, minutes=every)
    changed = change.action != "none"
    if as_json:
        outcome = {"installed": bool(change.entry), "changed": changed}
        output.print_json(outcome | {"entry": change.entry, "instructions": change.instructions})
    elif change.instructions:
        output.echo(change.instructions)
    elif change.entry:
        output.echo(f"{'Installed' if changed else 'Already installed'}:\n  {output.styled(change.entry, dim=True)}")
        output.tell("`vibemem schedule status` shows how the runs go.")
    if change.error:
        raise click.ClickException(change.error)


@command(group=schedule)
@json_option
def status(app: App, as_json: bool) -> None:
    """Show the entry, the last run and its result."""
    refuse_demo(app)
    found = look(app.settings)
    if as_json:
        output.print_json(found)
    else:
        _print_status(app, found)
    for warning in found.warnings:
        output.warn(warning)


@command(group=schedule)
@json_option
def remove(app: App, as_json: bool) -> None:
    """Take vibemem's entry out of the scheduler."""
    refuse_demo(app)
    change = scheduling.remove(write=True)
    if change.error:
        raise click.ClickException(change.error)
    changed, place = change.action != "none", scheduling.place()
    if as_json:
        output.print_json({"installed": False, "changed": changed})
    else:
        output.echo(f"Removed vibemem's entry from {place}." if changed else f"No entry of vibemem's is in {place}.")


@command(group=schedule)
@env_option
@json_option
def run(app: App, as_json: bool) -> None:
    """Do now what the entry does."""
    done = runs.run(app.settings)
    if as_json:
        output.print_json({"busy": done is None, "run": done})
    elif done:
        _print_steps(app, done)
    else:
        output.tell("An earlier run is still at work, so this one was left out.")
    if done and not done.ok:
        failed = next(step for step in done.steps if not step.ok)
        raise click.ClickException(f"The {failed.name} step failed. {failed.outcome}")


def _print_status(app: App, found: Status) -> None:
    def when(run: Run) -> str:
        return f"{local_time(run.time)} ({age(run.time)})"

    if found.entry:
        pace = f", every {found.every_minutes} min" if found.every_minutes else ""
        output.echo(f"Installed{pace}:\n  {output.styled(found.entry, dim=True)}")
    else:
        output.echo(output.styled(app.aimed(f"Not in {scheduling.place()}. `vibemem schedule install` sets it up.")))
    if last := found.last_run:
        result = output.styled("ok", fg="green") if last.ok else output.styled("failed", fg="red")
        output.echo(f"Last run: {when(last)}, {result}, {last.seconds:g} s")
        _print_steps(app, last, indent="  ")
        if not last.ok:
            output.echo(f"Last success: {when(found.last_success) if found.last_success else 'none in the log'}")
        output.echo(f"Log: {output.styled(str(found.log))}")
    elif found.entry and (scheduler := this_scheduler()):
        output.echo(f"It has not run yet. If that lasts, {scheduler.advice}.")


def _print_steps(app: App, run: Run, indent: str = "") -> None:
    rows = (
        [output.styled(step.name), output.styled(app.aimed(step.outcome), fg=None if step.ok else "red")]
        for step in run.steps
    )
    output.table(rows, indent=indent)
