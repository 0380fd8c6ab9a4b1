"""vibemem install and uninstall, and the hook that they register"""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.options import command, dry_run_option, json_option, yes_option
from vibemem.cli.unattended import env_option, launcher_of, refuse_demo
from vibemem.text.clean import one_line
from vibemem.text.phrases import counted

if TYPE_CHECKING:
    from vibemem.setup.agents import Agent
    from vibemem.setup.registration import Change, Request

_DONE = {"create": "Created", "update": "Updated", "delete": "Removed"}


def _complete_agent(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    from vibemem.setup.agents import known_agents

    return [name for name in known_agents() if name.startswith(typed)]


agents_argument = click.argument("names", metavar="[AGENT]...", nargs=-1, shell_complete=_complete_agent)


@command()
@agents_argument
@click.option("--hooks", is_flag=True, help="Also brief each session as it starts, and index it when it ends.")
@dry_run_option
@yes_option
@json_option
def install(app: App, names: tuple[str, ...], hooks: bool, dry_run: bool, yes: bool, as_json: bool) -> int:
    """Let your agents search the memory.

    It adds vibemem's MCP server to each agent found here, or to those named: claude, codex, gemini, cursor,
    opencode, copilot. It shows the change, asks, and keeps a backup. For example: vibemem install --hooks
    """
    from vibemem.setup.registration import Request

    request = Request(launcher_of(app), hooks)
    agents = [agent for agent in _agents(names) if names or agent.is_here]
    if not agents:
        known = ", ".join(agent.name for agent in _agents(()))
        raise click.ClickException(f"No agent was found here. Name one to set it up all the same: {known}.")
    changes, applied = _carry_out(app, request, agents, dry_run, yes, as_json)
    changed = {change.path for change in changes if applied and change.action != "none"}
    for agent in agents:
        if hooks and not agent.hooks:
            output.tell(f"{agent.label} has no command hooks, so it gets the MCP server alone.")
        if agent.hook_advice and agent.hooks_file in changed:
            output.tell(agent.hook_advice)
    if changed:
        output.tell("Restart any agent that is running. `vibemem uninstall` undoes this.")
    return _status(changes)


@command()
@agents_argument
@click.option("--hooks", is_flag=True, help="Remove only the hooks, and keep the MCP server.")
@dry_run_option
@yes_option
@json_option
def uninstall(app: App, names: tuple[str, ...], hooks: bool, dry_run: bool, yes: bool, as_json: bool) -> int:
    """Take vibemem out of your agents' settings. The memory stays."""
    from vibemem.setup.registration import Request

    refuse_demo(app)
    changes, _ = _carry_out(app, Request(None, hooks), _agents(names), dry_run, yes, as_json)
    return _status(changes)


def _agents(names: tuple[str, ...]) -> list["Agent"]:
    from vibemem.setup.agents import known_agents

    known = known_agents()
    for name in names:
        if name.lower() not in known:
            raise click.ClickException(f"There is no agent {name!r}. Use one of: {', '.join(known)}.")
    return [known[name] for name in dict.fromkeys(map(str.lower, names or known))]


def _carry_out(
    app: App, request: "Request", agents: list["Agent"], dry_run: bool, yes: bool, as_json: bool
) -> tuple[list["Change"], bool]:
    """Show, ask, apply and report. Gives the changes, and whether they were applied."""
    changes = request.preview(agents)
    if not as_json or not (yes or dry_run):
        _show(changes, {agent.name: agent.label for agent in agents}, aside=as_json)
    due = [change for change in changes if change.action != "none"]
    applied = bool(due) and not dry_run and app.consent(f"Change {counted(len(due), 'file')}?", yes)
    if applied:
        changes = request.apply(agents)
    if as_json:
        output.print_json({"applied": applied, "changes": changes})
    elif applied:
        for change in changes:
            if change.action != "none":
                backup = f" (backup: {change.backup.name})" if change.backup else ""
                output.echo(output.styled(f"{_DONE[change.action]} {change.path}{backup}"))
    elif due:
        output.echo("Nothing was changed.")
    elif not any(change.error for change in changes):
        already = f"Already set up: {', '.join(agent.label for agent in agents)}."
        output.echo(already if request.launcher else "There is nothing of vibemem's to remove.")
    return changes, applied


def _show(changes: list["Change"], labels: dict[str, str], aside: bool) -> None:
    for change in changes:
        if change.diff:
            heading = f"{output.styled(labels[change.agent], bold=True)}  {output.styled(str(change.path))}"
            lines = (output.styled(line, fg="green" if line[0] == "+" else "red") for line in change.diff)
            text = "\n".join([heading, *lines, ""])
            (output.aside if aside else output.echo)(text)


def _status(changes: list["Change"]) -> int:
    errors = [change.error for change in changes if change.error]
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
    from vibemem.setup import hooks

    refuse_demo(app)
    event = hooks.read_event()  # at the end too, or the agent may find its pipe broken
    if moment == "end":
        hooks.reindex_behind(app.settings)
    elif answer := hooks.briefing_for(agent, event, app.settings):
        output.print_json(answer)
