"""vibemem install and uninstall"""

from functools import cache
from typing import get_args

import click

from vibemem.api.notes import Notes
from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.options import command, dry_run_option, json_option, yes_option
from vibemem.cli.unattended import launcher_of, refuse_demo
from vibemem.setup import scheduling
from vibemem.setup.agents import Agent, known_agents
from vibemem.setup.entries import Part
from vibemem.setup.installation import Installation, Outcome, installing, uninstalling
from vibemem.setup.overview import status_of
from vibemem.text.phrases import counted

_DONE = {"create": "Created", "update": "Updated", "delete": "Removed"}
_LACKING: dict[Part, str] = {
    "hooks": "These have no hook that can brief a session",
    "recall": "These have no hook that can add to a prompt, so they recall nothing unasked",
    "only-memory": "vibemem knows of no memory to switch off in these",
}


def _complete_agent(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    return [name for name in known_agents() if name.startswith(typed)]


agents_argument = click.argument("names", metavar="[AGENT]...", nargs=-1, shell_complete=_complete_agent)
no_schedule_option = click.option("--no-schedule", is_flag=True, help="Leave the schedule as it is.")


@command()
@agents_argument
@click.option(
    "--hooks", is_flag=True, help="Where the agent has hooks, brief each new session and index it at its end."
)
@click.option("--recall", is_flag=True, help="Also offer up to three strong hits from the project at each prompt.")
@click.option("--only-memory", is_flag=True, help="Also import the agents' own memories, and switch those off.")
@click.option("--status", is_flag=True, help="Only show what each agent has.")
@no_schedule_option
@dry_run_option
@yes_option
@json_option
def install(
    app: App,
    names: tuple[str, ...],
    status: bool,
    no_schedule: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
    **flags: bool,
) -> int:
    """Let your agents search the memory, and keep their sessions before they expire.

    It adds vibemem's MCP server to each agent found here, or to those named (`vibemem config` lists their names).
    It also schedules indexing every 15 minutes. It shows the change, asks, and keeps a backup.
    For example: vibemem install --hooks
    """
    agents = [agent for agent in _agents(names) if names or agent.is_here]
    if status:
        return _show_status(app, agents, as_json)

    @cache
    def open_notes() -> Notes:
        app.catch_up()  # only a transcript may tell which project a folder of memories stands for
        return app.memory.notes

    parts = _parts(flags)
    installation = installing(agents, launcher_of(app), app.settings.db, parts, not no_schedule, open_notes)
    outcome = _carry_out(app, installation, dry_run, yes, as_json)
    changed = {change.path for change in outcome.changes if outcome.applied and change.action != "none"}
    for part, remark in _LACKING.items():
        if part in parts and (lacking := [agent.label for agent in agents if not agent.can_have(part)]):
            output.tell(f"{remark}: {', '.join(lacking)}.")
    for failure in outcome.memories.failures if outcome.memories else ():
        output.warn(f"{failure.place} cannot be imported. {failure.reason}")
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
@click.option("--recall", is_flag=True, help="Remove only the prompt hook.")
@click.option("--only-memory", is_flag=True, help="Only put the agents' own memories back as they were.")
@no_schedule_option
@dry_run_option
@yes_option
@json_option
def uninstall(
    app: App, names: tuple[str, ...], no_schedule: bool, dry_run: bool, yes: bool, as_json: bool, **flags: bool
) -> int:
    """Take vibemem out of your agents' settings and the scheduler. The memory stays.

    Where agents are named, the schedule goes with the last one that is set up.
    """
    refuse_demo(app)
    parts = _parts(flags | {"recall": flags["recall"] or flags["hooks"]})
    outcome = _carry_out(app, uninstalling(_agents(names), parts, schedule=not no_schedule), dry_run, yes, as_json)
    if outcome.applied and outcome.schedule and outcome.schedule.action == "delete":
        output.tell("New sessions are no longer kept unattended. `vibemem schedule install` brings that back.")
    return _status(outcome.errors())


def _agents(names: tuple[str, ...]) -> list[Agent]:
    known = known_agents()
    for name in names:
        if name.lower() not in known:
            raise click.ClickException(f"There is no agent {name!r} to set up. Use one of: {', '.join(known)}.")
    return [known[name] for name in dict.fromkeys(map(str.lower, names or known))]


def _parts(flags: dict[str, bool]) -> set[Part]:
    return {part for part in get_args(Part) if flags.get(part.replace("-", "_"))}


def _show_status(app: App, agents: list[Agent], as_json: bool) -> int:
    statuses = [status_of(agent, launcher_of(app)) for agent in agents]
    if as_json:
        output.print_json({"agents": statuses})
    else:
        rows = [[each.agent, *(each.parts.get(part, "-") for part in get_args(Part))] for each in statuses]
        output.table([[output.styled(heading, bold=True) for heading in ("agent", *get_args(Part))], *rows])
    states = {state for each in statuses for state in each.parts.values()}
    if "outdated" in states:
        output.tell("`vibemem install` updates what is outdated.")
    if "unreadable" in states:
        output.tell("`vibemem install --dry-run --hooks` says why a file cannot be read.")
    return 0 if states & {"on", "outdated"} else 1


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
    elif labels and not any(change and change.error for change in (*outcome.changes, outcome.memories)):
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
    if outcome.memories and outcome.memories.imported:
        parts.append("the notes")
    return " and ".join(parts)


def _show(outcome: Outcome, labels: dict[str, str], aside: bool) -> None:
    diffs = [(labels[change.agent], str(change.path), change.diff) for change in outcome.changes]
    if outcome.schedule:
        diffs.append(("Schedule", scheduling.place().removeprefix("the "), outcome.schedule.diff))
    if outcome.memories and (imported := outcome.memories.imported):
        diffs.append(("Notes", "from the agents' own memories", [f"+ {counted(imported, 'candidate')}"]))
    for label, place, diff in diffs:
        if diff:
            heading = f"{output.styled(label, bold=True)}  {output.styled(place)}"
            lines = (output.styled(line, fg="green" if line[0] == "+" else "red") for line in diff)
            (output.aside if aside else output.echo)("\n".join([heading, *lines, ""]))


def _show_done(outcome: Outcome) -> None:
    if outcome.memories and outcome.memories.imported:
        output.echo(f"Imported {counted(outcome.memories.imported, 'candidate')}")
        output.tell("They are not briefed until you approve them: `vibemem note list --all --state candidate`.")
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
