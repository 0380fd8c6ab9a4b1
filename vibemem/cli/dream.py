"""vibemem dream, vibemem review"""

import sys
from collections.abc import Sequence

import click

from vibemem.agents.shell import current_agent
from vibemem.base.errors import InvalidInputError, NotFoundError
from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.editor import edited
from vibemem.cli.options import command, db_option, json_option, refresh_option
from vibemem.proposals.models import USUAL_DEPTHS, Proposal
from vibemem.text.clean import one_line
from vibemem.text.phrases import counted, size

_INDENT = "    "
_EVIDENCE_LISTED = 3


@command("dream")
@click.option("--depth", "depths", metavar="DEPTH", multiple=True, help="See above. All but model by default.")
@click.option("--dry-run", is_flag=True, help="Only print what --depth model would send.")
@refresh_option
@json_option
def dream_(app: App, depths: tuple[str, ...], dry_run: bool, no_refresh: bool, as_json: bool) -> None:
    """Propose ways to keep the notes true, for you to review.

    It changes no note. One run adds at most 20 proposals.

    \b
    light     near-duplicates, notes that have faded, and missing kinds
    deep      contradictions, topics and links
    sessions  what you asked to be remembered or kept correcting, errors
              with their fixes, notes saved in rewound turns, and notes
              that several projects hold
    model     lessons, summaries, merges, rewrites and a profile, by the
              program that the setting model.command names
    """
    chosen = [part.strip().lower() for depth in depths for part in depth.split(",")]
    if dry_run and set(chosen) - {"model"}:
        raise click.UsageError("--dry-run goes with --depth model alone. The other depths send nothing.")
    app.memory.notes.require_enabled()
    if not no_refresh:
        app.catch_up_fully()
    if dry_run:
        _print_prompts(app.memory.model_prompts(), as_json)
        return
    with output.progress_bar() as progress:
        report = app.memory.dream(depths=chosen or USUAL_DEPTHS, progress=progress)
    for warning in report.warnings:
        output.warn(warning)
    if report.bytes_sent:
        output.tell(f"Sent {size(report.bytes_sent)} to the model.")
    if as_json:
        output.print_json(report)
        return
    _print_list(report.proposals)
    told = [f"{counted(len(report.proposals), 'new proposal')}." if report.proposals else "Nothing new to propose."]
    if report.held:
        told.append(f"{report.held:,} more will come with later dreams, as your decisions make room.")
    if report.waiting:
        told.append(f"{report.waiting:,} to go through with `{app.command_line('review')}`.")
    output.echo(output.styled(" ".join(told)))


@click.group("review", invoke_without_command=True)
@click.option("--list", "-l", "only_list", is_flag=True, help="List the queue rather than step through it.")
@json_option
@db_option
@click.pass_context
def review_(ctx: click.Context, only_list: bool, as_json: bool) -> None:
    """Decide on proposals and on changes to your notes, candidates and clashes included.

    On a terminal it steps through the queue of all projects, with one key for each decision. The commands below
    are for scripts. ID is the start of a proposal's id.
    """
    if ctx.invoked_subcommand:
        if only_list or as_json:
            raise click.UsageError(f"The options of `{ctx.invoked_subcommand}` go after its name.")
        return
    app = ctx.ensure_object(App)
    app.memory.notes.require_enabled()
    proposals = app.memory.reviews()
    if as_json:
        output.print_json({"proposals": proposals})
    elif not proposals:
        output.echo(output.styled(f"Nothing to review. `{app.command_line('dream')}` looks for more."))
    elif only_list or current_agent() or not (sys.stdin.isatty() and sys.stdout.isatty()):
        _print_list(proposals)
        output.tell(f"{len(proposals):,} waiting. Decide with `{app.command_line('review')} accept|dismiss|keep ID`.")
    else:
        _step_through(app, proposals)


@command("accept", review_)
@click.argument("id")
@click.option("--text", metavar="TEXT", help="Use this wording instead of the proposed one.")
@json_option
def accept(app: App, id: str, text: str | None, as_json: bool) -> None:
    """Do what is proposed."""
    _decide(app, id, "accept", text, as_json)


@command("dismiss", review_)
@click.argument("id")
@json_option
def dismiss(app: App, id: str, as_json: bool) -> None:
    """Turn a proposal down for good."""
    _decide(app, id, "dismiss", None, as_json)


@command("keep", review_)
@click.argument("id")
@click.argument("which", metavar="[first|second|both]", default="both")
@json_option
def keep(app: App, id: str, which: str, as_json: bool) -> None:
    """Keep one side of a contradiction or a clash, or by default both."""
    _decide(app, id, which.lower(), None, as_json)


def _decide(app: App, id: str, choice: str, text: str | None, as_json: bool) -> None:
    done = app.memory.decide(id, choice, text=text)
    if as_json:
        output.print_json({"done": done, "waiting": app.memory.review_count()})
    else:
        output.echo(output.styled(done))


def _step_through(app: App, proposals: list[Proposal]) -> None:
    seen: set[str] = set()
    while proposals:
        _print(proposal := proposals.pop(0), position=f"{len(seen) + 1} of {len(seen) + len(proposals) + 1}")
        if not _ask(app, proposal):
            break
        seen.add(proposal.id)
        output.echo()
        if proposal.kind != "candidate":  # the decision may have settled others too
            proposals = [each for each in app.memory.reviews() if each.id not in seen]
    left = app.memory.review_count()
    more = f"`{app.command_line('dream')}` looks for more."
    output.echo(output.styled(f"{left:,} left to review." if left else f"Nothing left to review. {more}"))


def _ask(app: App, proposal: Proposal) -> bool:
    """False if the person has had enough."""
    choices = {choice.key: choice.name for choice in proposal.choices}
    labels = {choice.key: choice.label for choice in proposal.choices}
    labels |= ({"e": "Edit and accept"} if proposal.wording else {}) | {"s": "Skip", "q": "Quit"}
    while True:
        output.echo("  ".join(f"{output.styled(f'[{key}]', bold=True)} {label}" for key, label in labels.items()))
        while (key := _key()) not in labels:
            pass
        if key in "sq":
            return key == "s"
        try:
            if key != "e":
                done = app.memory.decide(proposal.id, choices[key])
            elif text := edited(proposal.wording or "", "use `vibemem review accept ID --text`"):
                done = app.memory.decide(proposal.id, "accept", text=text)
            else:
                continue
        except InvalidInputError as error:
            output.warn(str(error))
        except NotFoundError:
            output.warn("This has changed meanwhile, and has left the queue.")
            return True
        else:
            output.echo(output.styled(done, fg="green"))
            return True


def _key() -> str:
    try:
        key = click.getchar().lower()
    except EOFError:
        return "q"
    return {"": "q", "\x1b": "q", " ": "s"}.get(key, key)


def _print_prompts(prompts: list[str], as_json: bool) -> None:
    total = sum(len(prompt.encode()) for prompt in prompts)
    if as_json:
        output.print_json({"prompts": prompts, "bytes": total})
        return
    for prompt in prompts:
        output.echo(prompt)
    output.tell(f"{counted(len(prompts), 'prompt')} would be sent, {size(total)} in all. Nothing was sent.")


def _print_list(proposals: Sequence[Proposal]) -> None:
    for proposal in proposals:
        _print(proposal)
        output.echo()


def _print(proposal: Proposal, position: str = "") -> None:
    """With a `position` it is about to be decided, and so is shown in full."""
    outside = "outside text" if proposal.outside else ""
    about = " · ".join(filter(None, [proposal.kind, one_line(proposal.project or "global", 40), outside, position]))
    output.echo(f"{output.styled(proposal.id, fg='cyan', bold=True)}  {output.styled(about, dim=True)}")
    output.echo(_INDENT + output.styled(one_line(proposal.text), bold=True))
    output.echo(_INDENT + output.styled(one_line(proposal.reason), fg="yellow" if proposal.outside else None))
    shown = proposal.evidence if position else proposal.evidence[:_EVIDENCE_LISTED]
    for cited in shown:
        place = one_line(cited.slug or f"{cited.session}:{cited.index}")
        words = one_line(cited.quote, None if position else max(40, output.width() - len(place) - 8))
        output.echo(f"{_INDENT}{output.styled(place, dim=True)}  {output.styled(words)}")
    if hidden := len(proposal.evidence) - len(shown):
        output.echo(output.styled(f"{_INDENT}and {hidden} more", dim=True))
    if position and proposal.wording and one_line(proposal.wording) not in proposal.text:
        for line in proposal.wording.splitlines():
            output.echo(output.styled(f"{_INDENT}│ {line}"))
