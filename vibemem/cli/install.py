"""vibemem install and uninstall, and the hook that they register"""

import json
from contextlib import suppress
from typing import Any

import click

from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.options import command, dry_run_option, json_option, yes_option
from vibemem.cli.unattended import env_option, launcher_of, refuse_demo
from vibemem.setup import scheduling
from vibemem.setup.agents import Agent, known_agents
from vibemem.setup.hooks import briefing_for, read_event, reindex_behind
from vibemem.setup.installation import Installation, Outcome, installing, uninstalling
from vibemem.text.clean import one_line
from vibemem.text.phrases import counted

_DONE = {"create": "Created", "update": "Updated", "delete": "Removed"}


def _complete_agent(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    return [name for name in known_agents() if name.startswith(typed)]


agents_argument = click.argument("names", metavar="[AGENT]...", nargs=-1, shell_complete=_complete_agent)
no_schedule_option = click.option("--no-schedule", is_flag=True, help="Leave the schedule as it is.")


@command()
@agents_argument
@click.option("--hooks", is_flag=True, help="Also brief each session as it starts, and index it when it ends.")
@no_schedule_option
@dry_run_option
@yes_option
@json_option
def install(
    app: App, names: tuple[str, ...], hooks: bool, no_schedule: bool, dry_run: bool, yes: bool, as_json: bool
) -> int:
    """Let your agents search the memory, and keep their sessions before they expire.

    It adds vibemem's MCP server to each agent found here, or to those named (`vibemem config` lists their names).
    It also schedules indexing every 15 minutes. It shows the change, asks, and keeps a backup.
    For example: vibemem install --hooks
    """
    agents = [agent for agent in _agents(names) if names or agent.is_here]
    installation = installing(agents, launcher_of(app), app.settings.db, hooks, schedule=not no_schedule)
    outcome = _carry_out(app, installation, dry_run, yes, as_json)
    changed = {change.path for change in outcome.changes if outcome.applied and change.action != "none"}
    if hooks and (hookless := [agent.label for agent in agents if not agent.setup.hooks]):
        output.tell(f"With no command hooks to set, these get the MCP server alone: {', '.join(hookless)}.")
    for agent in agents:
        if agent.setup.hooks and agent.setup.hooks.advice and agent.hooks_file in changed:
            output.tell(agent.setup.hooks.advice)
    if changed:
        output.tell("Restart any agent that is running. `vibemem uninstall` undoes this.")
    errors = outcome.errors()
    if not agents:
        known = ", ".join(agent.name for agent in _agents(()))
        errors.append(f"No agent was found here. Name one to set it up all the same: {known}.")
    return _status(errors)


@command()
@agents_argument
@click.option("--hooks", is_flag=True, help="Remove only the hooks, and keep the MCP server and the schedule.")
@no_schedule_option
@dry_run_option
@yes_option
@json_option
def uninstall(
    app: App, names: tuple[str, ...], hooks: bool, no_schedule: bool, dry_run: bool, yes: bool, as_json: bool
) -> int:
    """Take vibemem out of your agents' settings and the scheduler. The memory stays.

    Where agents are named, the schedule goes with the last one that is set up.
    """
    refuse_demo(app)
    outcome = _carry_out(app, uninstalling(_agents(names), hooks, schedule=not no_schedule), dry_run, yes, as_json)
    if outcome.applied and outcome.schedule and outcome.schedule.action == "delete":
        output.tell("New sessions are no longer kept unattended. `vibemem schedule install` brings that back.")
    return _status(outcome.errors())


def _agents(names: tuple[str, ...]) -> list[Agent]:
    known = known_agents()
    for name in names:
        if name.lower() not in known:
            raise click.ClickException(f"There is no agent {name!r} to set up. Use one of: {', '.join(known)}.")
    return [known[name] for name in dict.fromkeys(map(str.lower, names or known))]


def _carry_out(app: App, installation: Installation, dry_run: bool, yes: bool, as_json: bool) -> Outcome:
    """Show, ask, apply and report."""
    outcome = installation.carry_out(write=False)
    labels = {agent.name: agent.label for agent in installation.agents}
    if not as_json or not (yes or dry_run):
        _show(outcome, labels, aside=as_json)
    due = _affected(outcome)
    if due and not dry_run and app.consent(f"Change {due}?", yes):
        outcome = installation.carry_out(write=True)
    if as_json:
        output.print_json(outcome)
        return outcome
    if outcome.applied:
        _show_done(outcome)
    elif due:
        output.echo("Nothing was changed.")
    elif labels and not any(change.error for change in outcome.changes):
        already = f"Already set up: {', '.join(labels.values())}."
        output.echo(already if installation.request.launcher else "There is nothing of vibemem's to remove.")
    if outcome.schedule and outcome.schedule.instructions:
        output.echo(f"\n{outcome.schedule.instructions}\n")
        output.tell("If you have a scheduler of your own, `--no-schedule` leaves this out.")
    return outcome


def _affected(outcome: Outcome) -> str:
    parts = []
    if files := sum(change.action != "none" for change in outcome.changes):
        parts.append(counted(files, "file"))
    if outcome.schedule and outcome.schedule.action != "none":
        parts.append(scheduling.place())
    return " and ".join(parts)


def _show(outcome: Outcome, labels: dict[str, str], aside: bool) -> None:
    diffs = [(labels[change.agent], str(change.path), change.diff) for change in outcome.changes]
    if outcome.schedule:
        diffs.append(("Schedule", scheduling.place().removeprefix("the "), outcome.schedule.diff))
    for label, place, diff in diffs:
        if diff:
            heading = f"{output.styled(label, bold=True)}  {output.styled(place)}"
            lines = (output.styled(line, fg="green" if line[0] == "+" else "red") for line in diff)
            (output.aside if aside else output.echo)("\n".join([heading, *lines, ""]))


def _show_done(outcome: Outcome) -> None:
    for change in outcome.changes:
        if change.action != "none":
            backup = f" (backup: {change.backup.name})" if change.backup else ""
            output.echo(output.styled(f"{_DONE[change.action]} {change.path}{backup}"))
    if outcome.schedule and outcome.schedule.action != "none":
        output.echo(f"{_DONE[outcome.schedule.action]} the schedule in {scheduling.place()}")


def _status(errors: list[str]) -> int:
    for error in errors:
        output.warn(error, label="error")
    return 2 if errors else 0


class _Harmless(click.Command):
    """To an agent, exit status 2 from a hook means: stop."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            output.warn(error.format_message())
            ctx.exit(0)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except output.ReaderGone:
            raise
        except Exception as error:
            with suppress(OSError):
                output.warn(f"vibemem's hook did nothing. {one_line(str(error)) or type(error).__name__}")


@command(cls=_Harmless, hidden=True)
@click.argument("moment", type=click.Choice(["start", "end"]))
@click.argument("agent")
@env_option
def hook(app: App, moment: str, agent: str) -> None:
    """What `install --hooks` has an agent run. It reads the agent's JSON on stdin, and always exits with 0."""
    refuse_demo(app)
    event = read_event()  # at the end too, or the agent may find its pipe broken
    if moment == "end":
        reindex_behind(app.settings)
    elif answer := briefing_for(agent, event, app.settings):
        output.echo(json.dumps(answer))  # in ASCII, which PowerShell hands on unharmed in any code page
