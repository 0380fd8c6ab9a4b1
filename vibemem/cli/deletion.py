"""vibemem delete, restore, excluded, retention and redact"""

import sys
from typing import Any

import click

from vibemem.base.errors import NotFoundError
from vibemem.base.times import age
from vibemem.cli import output
from vibemem.cli.app import App, fail_if_unfinished, fail_if_unread
from vibemem.cli.options import command, dry_run_option, filter_options, json_option, session_argument, yes_option
from vibemem.deletion import wording
from vibemem.deletion.reports import DeletePreview, DeleteReport, Excluded, RedactReport
from vibemem.text.clean import one_line
from vibemem.text.phrases import counted, counted_each

_PREVIEWED = 20


@command()
@session_argument("sessions", nargs=-1, metavar="[SESSION]...")
@click.option("--purge", is_flag=True, help="Also erase the text from all of vibemem's files.")
@filter_options
@click.option("--covered-by-exclude", is_flag=True, help="What was stored before an `exclude` rule covered it.")
@dry_run_option
@yes_option
@json_option
def delete(
    app: App, sessions: tuple[str, ...], purge: bool, dry_run: bool, yes: bool, as_json: bool, **filters: Any
) -> None:
    """Delete sessions, here and on the machines that you sync with.

    Name them, or choose them with filters; --until spares those that went on later. Their sub-agents go with them,
    and `restore` brings them back. The agents' own files are never touched.
    For example: vibemem delete --project scratch --purge
    """
    if sessions:
        app.catch_up()
        try:
            preview = app.memory.preview_delete(*sessions, purge=purge, **filters)
        except NotFoundError:
            app.catch_up_fully()  # this time it waits for another writer
            preview = app.memory.preview_delete(*sessions, purge=purge, **filters)
    else:
        fail_if_unread(app.catch_up_fully())
        preview = app.memory.preview_delete(purge=purge, **filters)
    if dry_run and as_json:
        output.print_json(preview)
        return
    stored = {session.session for session in preview.sessions}
    count = _counted(len(stored.union(preview.ids if purge else ())), preview.notes)
    if dry_run:
        _show_preview(app, preview, whole=True)
        output.echo(f"Would {'purge' if purge else 'delete'} {count}.")
        return
    if is_previewed := bool(preview.ids or preview.notes) and (purge or not sessions):
        _show_preview(app, preview, whole=False)
        app.require_consent(f"Erase {count} for good?" if purge else f"Delete {count}?", yes)
    if filters.pop("covered_by_exclude") and purge and is_previewed:
        report = app.memory.purge_covered(**filters)
    else:
        report = app.memory.delete(*preview.ids, purge=purge)
    if as_json:
        output.print_json(report)
    else:
        _show_deleted(app, report, preview, listed=not is_previewed)
    fail_if_unfinished(report.unfinished)


@command()
@click.argument("sessions", nargs=-1, required=True, metavar="SESSION...")
@json_option
def restore(app: App, sessions: tuple[str, ...], as_json: bool) -> None:
    """Bring deleted sessions back.

    `vibemem excluded` lists them. A purged session is read again from the agent's file, if that is still there.
    """
    report = app.memory.restore(*sessions)
    if as_json:
        output.print_json(report)
    elif report.restored:
        output.echo(f"Restored {counted(len(report.restored), 'session')}.")
    for id in report.not_deleted:
        output.tell(f"{id} is not deleted.")
    for id in report.without_text:
        output.warn(
            f"{id} is no longer deleted, but this machine does not have its text. "
            "It comes back with a sync or an import from one that does."
        )


@command()
@json_option
def excluded(app: App, as_json: bool) -> None:
    """List the deleted sessions, latest first."""
    found = app.memory.excluded()
    if as_json:
        output.print_json({"sessions": found})
    elif found:
        output.table(
            [
                output.in_agents_colour(_short_id(app, entry), entry.provider),
                output.styled(f"{age(entry.deleted)} {_by_whom(entry)}", dim=True),
                output.styled(one_line(entry.project or "", 20)),
                output.styled(one_line(entry.title, 60), bold=True) if entry.title else _why_no_title(entry),
            ]
            for entry in found
        )
        output.tell(f"`{app.command_line('restore', 'SESSION')}` brings one back.")
    else:
        output.tell("No session is deleted.")


@command()
@dry_run_option
@yes_option
@json_option
def retention(app: App, dry_run: bool, yes: bool, as_json: bool) -> None:
    """See and apply what the retention setting takes.

    With `retention.sessions = "90d"` in the config, the scheduled run deletes older sessions on this machine, and
    purges them after 30 days. Starred, cited and restored ones stay.
    """
    fail_if_unread(app.catch_up_fully())
    found = app.memory.apply_retention(dry_run=True)
    if not (dry_run and as_json):
        due = [f"{id} has had its grace, and is due to be purged." for id in found.purged]
        _show_preview(app, DeletePreview([], found.deleted, due), whole=dry_run)
    actions = wording.actions(found, ("delete", "purge", "bring back"))
    if not dry_run:
        if found.deleted or found.purged:
            app.require_consent(f"{actions.capitalize()}?", yes)
        found = app.memory.apply_retention()
        actions = wording.actions(found, ("deleted", "purged", "brought back"))
    if as_json:
        output.print_json(found)
    else:
        idle = "Nothing is due" if found.period else "Retention is off. `retention.sessions` in the config turns it on"
        told = (f"Would {actions}" if dry_run else actions.capitalize()) if actions else idle
        output.echo(output.styled("\n".join([f"{told}.", *wording.outlook(found)])))
        if found.deleted and not dry_run:
            output.tell(f"`{app.command_line('restore', 'SESSION')}` brings one back, and keeps it for good.")
    for sentence in found.unfinished:
        output.warn(sentence)
    fail_if_unfinished(found.unfinished)


@command()
@dry_run_option
@yes_option
@json_option
def redact(app: App, dry_run: bool, yes: bool, as_json: bool) -> None:
    """See what new redaction patterns find, and apply them to what is stored.

    Any other command applies them unasked, so run this first to try out a pattern under [redact] in the config.
    What it finds is erased as thoroughly as by a purge.
    """
    if dry_run or not yes:
        with output.progress_bar() as progress:
            preview = app.memory.redact(dry_run=True, progress=progress)
        if dry_run and as_json:
            output.print_json(preview)
            return
        for id, example in preview.examples:
            output.aside(f"{id if id.startswith('note:') else app.memory.short_id(id)}  {example}")
        if more := len(preview.sessions) + len(preview.notes) - len(dict(preview.examples)):
            output.tell(f"and in {more:,} more, which --dry-run --json lists")
        for sentence in preview.consequences:
            output.tell(sentence)
        (output.echo if dry_run else output.tell)(_redacted_in_words("Would redact", preview))
        if dry_run:
            return
        if preview.sessions or preview.notes:
            app.require_consent("Redact for good?", yes)
        elif not (sys.stdin.isatty() and app.consent("Erase traces of older text anyway?", yes)):
            output.tell(f"`{app.command_line('redact', '--yes')}` erases traces of older text all the same.")
            if as_json:
                output.print_json(preview)
            return
    with output.progress_bar() as progress:
        report = app.memory.redact(progress=progress)
    if as_json:
        output.print_json(report)
    else:
        output.echo(_redacted_in_words("Redacted", report))
    if report.sessions or report.notes:
        output.tell("The agents' own files, earlier exports and other machines may still hold the text.")
    for sentence in report.unfinished:
        output.warn(sentence)
    fail_if_unfinished(report.unfinished)


def _show_preview(app: App, preview: DeletePreview, whole: bool) -> None:
    say = output.echo if whole else output.aside
    shown = preview.sessions if whole else preview.sessions[:_PREVIEWED]
    for session in shown:
        title = ("↳ " if session.parent else "") + one_line(session.title, 60)
        only_copy = "  (no transcript here)" if session.source_gone else ""
        line = f"{app.memory.short_id(session.session)}  {age(session.updated)}  {session.project or ''}  {title}"
        say(output.styled(line + only_copy, reset=False))
    if more := len(preview.sessions) - len(shown):
        output.tell(f"and {more:,} more, which --dry-run shows")
    for sentence in preview.consequences:
        output.tell(sentence)


def _show_deleted(app: App, report: DeleteReport, preview: DeletePreview, listed: bool) -> None:
    named = preview.ids
    for id in report.already_deleted:
        output.echo(output.styled(f"{id} is already deleted. Add --purge to erase its text.", reset=False))
    if not (named or report.notes):
        output.echo("No session passes these filters, so none was deleted.")
    if not (report.sessions or report.notes):
        return
    output.echo(f"{'Purged' if report.purged else 'Deleted'} {_counted(len(report.sessions), report.notes)}.")
    if listed:
        for session in preview.sessions[:_PREVIEWED]:
            line = f"  {app.memory.short_id(session.session)}  {one_line(session.title, 60)}"
            output.echo(output.styled(line, reset=False))
        if len(preview.sessions) > _PREVIEWED:
            output.echo(f"  and {len(preview.sessions) - _PREVIEWED:,} more")
    for sentence in report.still_held:
        output.echo(output.styled(app.aimed(sentence)))
    if not report.purged:
        undo = app.command_line("restore", app.memory.short_id(named[0]) if len(named) == 1 else "SESSION")
        output.tell(f"The text is kept aside: `{undo}` brings it back, and --purge erases it.")


def _counted(sessions: int, notes: list[str]) -> str:
    return counted(sessions, "session") + (f" and {counted(len(notes), 'note')}" if notes else "")


def _short_id(app: App, entry: Excluded) -> str:
    """A prefix is known to be unique only among stored sessions."""
    return app.memory.short_id(entry.session) if entry.title else entry.session


def _by_whom(entry: Excluded) -> str:
    return "by retention" if entry.by_retention else f"on {one_line(entry.deleted_by, 14)}"


def _why_no_title(entry: Excluded) -> str:
    purged = "purged; the agent's file is still there" if entry.restorable else "purged"
    return output.styled(f"({purged if entry.purged else 'never stored here'})", dim=True)


def _redacted_in_words(verb: str, report: RedactReport) -> str:
    if not report.sessions and not report.notes:
        return "Today's patterns find nothing in what is stored."
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in report.found.items())
    secrets = counted(sum(report.found.values()), "secret")
    places = counted_each({"session": len(report.sessions), "note": len(report.notes)})
    return f"{verb} {secrets} in {places}" + (f": {kinds}." if kinds else ".")
