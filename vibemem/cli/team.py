"""vibemem team"""

import click

from vibemem.base.times import age
from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.notes.printing import print_note
from vibemem.cli.options import command, dry_run_option, json_option, limit_option, yes_option
from vibemem.cli.unattended import refuse_demo
from vibemem.team.reports import SharedProject, SharePreview, TeamStatus, TeamStore, TeamSyncReport
from vibemem.text.clean import one_line
from vibemem.text.phrases import counted, counted_each

_PREVIEWED = 10
url_argument = click.argument("url")


@click.group()
def team() -> None:
    """Share projects with a team, on a PostgreSQL server.

    The server's owner runs init, admit and dismiss. A member joins, shares a project, and searches with
    `vibemem search --team`. URL is such as postgresql://ROLE@HOST/DATABASE, with the password in ~/.pgpass.
    """


@command(group=team)
@url_argument
@json_option
def init(app: App, url: str, as_json: bool) -> None:
    """Make the team's store in a database, or upgrade it."""
    store = app.memory.team.init(url)
    _print_store(store, f"The team's store at {store.server} is ready.", as_json)
    if not store.meaning:
        output.tell("Search goes by words alone. For meaning too, install pgvector and run this as a superuser.")
    if not store.members:
        output.tell("Let each role in, your own too: vibemem team admit URL ROLE")


@command(group=team)
@url_argument
@click.argument("role")
@json_option
def admit(app: App, url: str, role: str, as_json: bool) -> None:
    """Let a PostgreSQL role into the team."""
    _print_store(app.memory.team.admit(url, role), f"Admitted {role}, who can now run `vibemem team join`.", as_json)


@command(group=team)
@url_argument
@click.argument("role")
@click.option("--erase", is_flag=True, help="Also take off all that they shared.")
@yes_option
@json_option
def dismiss(app: App, url: str, role: str, erase: bool, yes: bool, as_json: bool) -> None:
    """Shut a role out of the team."""
    if erase:
        app.require_consent(f"Take all that {one_line(role)} shared off the server, for good?", yes)
    fate = "is erased" if erase else "stays with the team, and --erase takes it off"
    _print_store(
        app.memory.team.dismiss(url, role, erase=erase), f"Dismissed {role}. What they shared {fate}.", as_json
    )


@command(group=team)
@url_argument
@json_option
def join(app: App, url: str, as_json: bool) -> None:
    """Join a team. Nothing is shared yet."""
    refuse_demo(app)
    _print_status(app.memory.team.join(url), as_json)


@command(group=team)
@click.option("--force", is_flag=True, help="Even if the server cannot be used, and so keeps what it has.")
@yes_option
@json_option
def leave(app: App, force: bool, yes: bool, as_json: bool) -> None:
    """Unshare every project, and forget the server."""
    app.require_consent("Take all that this machine shares off the team's server, and leave?", yes)
    _print_report(app.memory.team.leave(force=force), as_json)


@command(group=team)
@click.argument("project", metavar="PROJECT")
@click.option("--thinking", is_flag=True, help="Also send the agents' thinking.")
@click.option("--tool-output", is_flag=True, help="Also send what tools printed, such as the files that they read.")
@dry_run_option
@yes_option
@json_option
def share(app: App, project: str, dry_run: bool, yes: bool, as_json: bool, **options: bool) -> None:
    """Share a project's sessions and notes, now and from now on.

    PROJECT is its name or its folder. For example: vibemem team share .
    """
    if app.memory.team.joined:
        app.catch_up_fully()
    preview = app.memory.team.preview_share(project, **options)
    if dry_run and as_json:
        output.print_json(preview)
        return
    _print_preview(preview, whole=dry_run)
    if not dry_run:
        app.require_consent(f"Share {preview.share.project} with the team?", yes)
        with output.progress_bar() as progress:
            report = app.memory.team.share(project, progress=progress, **options)
        _print_report(report, as_json)


@command(group=team)
@click.argument("project", metavar="PROJECT")
@yes_option
@json_option
def unshare(app: App, project: str, yes: bool, as_json: bool) -> None:
    """Take a project off the server. Your own memory keeps it."""
    app.require_consent(f"Take your sessions and notes of {one_line(project)} off the team's server?", yes)
    _print_report(app.memory.team.unshare(project), as_json)


@command(group=team)
@json_option
def sync(app: App, as_json: bool) -> None:
    """Send what is new, and take off what was deleted or excluded."""
    if app.memory.team.joined:
        app.catch_up_fully()
    with output.progress_bar() as progress:
        report = app.memory.team.sync(progress=progress)
    _print_report(report, as_json)


@command(group=team)
@json_option
def status(app: App, as_json: bool) -> None:
    """Show the members, and what this machine shares."""
    _print_status(app.memory.team.status(), as_json)


@command(group=team)
@limit_option(10)
@json_option
def insights(app: App, limit: int, as_json: bool) -> int:
    """Show the files and errors that three or more members keep meeting."""
    found = app.memory.team.insights(limit=limit)
    if as_json:
        output.print_json({"insights": found})
    elif not found:
        output.tell("No file or error is common to three members yet.")
    else:
        rows = [
            [
                f"{it.failures:,}",
                f"{it.sessions:,}",
                f"{it.members:,}",
                output.styled(one_line(f"{it.project}: " * bool(it.project) + it.subject, 100)),
            ]
            for it in found
        ]
        heading = [output.styled(name, dim=True) for name in ("failures", "sessions", "members", "file or error")]
        output.table([heading, *rows], right=(0, 1, 2))
    return 0 if found else 1


@command(group=team)
@click.argument("note", metavar="MEMBER@NOTE")
@yes_option
@json_option
def approve(app: App, note: str, yes: bool, as_json: bool) -> None:
    """Read a teammate's note, and keep a copy for your agents' briefings."""
    found = app.memory.team.note(note)
    if not as_json:
        print_note(found, None)
    app.require_consent("Give it to your agents as a note of your own?", yes)
    kept = app.memory.team.approve(note, expect_revision=found.revision)
    if as_json:
        output.print_json(kept)
    else:
        output.echo(output.styled(f"Approved. It is now your note {kept.slug}."))


def _print_store(store: TeamStore, sentence: str, as_json: bool) -> None:
    if as_json:
        output.print_json(store)
    else:
        output.echo(output.styled(one_line(sentence)))


def _print_status(status: TeamStatus, as_json: bool) -> None:
    if as_json:
        output.print_json(status)
        return
    output.echo(output.styled(f"You are {one_line(status.member)} in the team at {status.store.server}.", bold=True))
    output.table(
        (
            [output.styled(one_line(it.name)), _amount(it.sessions, it.notes), "" if it.active else "dismissed"]
            for it in status.store.members
        ),
        indent="  ",
    )
    for project in status.projects:
        output.echo(output.styled(f"You share {_described(project)}: {_amount(project.sessions, project.notes)}."))
    if not status.projects:
        output.echo("This machine shares nothing. To share a project: vibemem team share PROJECT")
    if status.synced or status.unsent:
        output.echo(f"Last sync: {age(status.synced) or 'never'}. {counted(status.unsent, 'change')} waiting.")


def _print_preview(preview: SharePreview, whole: bool) -> None:
    say, share = output.echo if whole else output.aside, preview.share
    say(output.styled(f"Of {_described(share)}, {_amount(share.sessions, share.notes)} will go:", bold=True))
    lines = [f"note {slug}" for slug in preview.notes] + [
        f"{age(it.updated)}  {it.provider}  {it.host}  {'↳ ' * bool(it.parent)}{one_line(it.title, 70)}"
        for it in preview.sessions
    ]
    for line in lines if whole else lines[:_PREVIEWED]:
        say(output.styled(f"  {line}"))
    if not whole and len(lines) > _PREVIEWED:
        say(f"  and {len(lines) - _PREVIEWED:,} more, which --dry-run lists")
    kept = [name for name, goes in (("thinking", share.thinking), ("tool output", share.tool_output)) if not goes]
    say(
        "So will its later ones, redacted. Every member can read the prompts, replies and tool calls, with your edits, "
        f"paths, titles and tags. These stay home: {', '.join([*kept, 'pictures', 'global notes'])}."
    )
    if preview.replaces:
        say("It is shared with other options now. That is taken off first, also what your other machines sent.")


def _print_report(report: TeamSyncReport, as_json: bool) -> None:
    for warning in report.warnings:
        output.warn(warning)
    if as_json:
        output.print_json(report)
    else:
        output.echo(f"{report.in_words().capitalize()}.")


def _described(share: SharedProject) -> str:
    extras = [name for name, goes in (("thinking", share.thinking), ("tool output", share.tool_output)) if goes]
    return one_line(f"{share.project} ({share.remote or share.path})") + f" with {' and '.join(extras)}" * bool(extras)


def _amount(sessions: int, notes: int) -> str:
    return counted_each({"session": sessions, "note": notes}) or "nothing"
