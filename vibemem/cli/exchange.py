"""vibemem export, import and sync"""

from typing import TYPE_CHECKING, Any

import click

from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.options import command, dry_run_option, filter_options, json_option, refresh_option, yes_option
from vibemem.text.phrases import counted, size

if TYPE_CHECKING:
    from vibemem.sync.reports import MergeReport

_IDS_SHOWN = 5

purges_option = click.option("--apply-purges", is_flag=True, help="Erase here too what was purged elsewhere.")


@command()
@click.argument("target", metavar="FILE", type=click.Path(readable=False))
@filter_options
@refresh_option
@yes_option
@json_option
def export(app: App, target: str, no_refresh: bool, yes: bool, as_json: bool, **filters: Any) -> None:
    """Write sessions and notes to one file, for another machine or a backup.

    It carries deletes and restores, but no deleted text. For example: vibemem export laptop.vibemem --since 2w
    """
    from vibemem.sync.reports import FileInTheWayError

    if not no_refresh:
        app.catch_up()
    with output.progress_bar() as progress:
        try:
            report = app.memory.export(target, overwrite=yes, progress=progress, **filters)
        except FileInTheWayError as error:
            output.tell(str(error))
            app.require_consent("Replace it?", yes)
            report = app.memory.export(target, overwrite=True, progress=progress, **filters)
    for warning in report.warnings:
        output.warn(warning)
    if as_json:
        output.print_json(report)
        return
    contents = f"{counted(report.sessions, 'session')} with {counted(report.messages, 'message')}"
    if report.notes:
        contents += f"{',' if report.tombstones else ' and'} {counted(report.notes, 'note')}"
    if report.tombstones:
        contents += f" and {counted(report.tombstones, 'delete or restore', 'deletes or restores')}"
    output.echo(output.styled(f"Exported {contents} to {target} ({size(report.bytes)}).", reset=False))


@command("import")
@click.argument("file", type=click.Path(readable=False))
@dry_run_option
@purges_option
@json_option
def import_file(app: App, file: str, dry_run: bool, apply_purges: bool, as_json: bool) -> None:
    """Merge an export, or another machine's database.

    It also reads vibecockpit's memory.db. The file is only read, and importing it again changes nothing.
    For example: vibemem import laptop.vibemem
    """
    with output.progress_bar() as progress:
        report = app.memory.import_file(file, dry_run=dry_run, apply_purges=apply_purges, progress=progress)
    _print_merge(app, report, as_json, app.command_line("import", file, "--apply-purges"))


@command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(readable=False))
@dry_run_option
@purges_option
@json_option
def sync(app: App, folder: str | None, dry_run: bool, apply_purges: bool, as_json: bool) -> None:
    """Exchange with your other machines through a shared folder.

    DIR is any folder that they all see, by Syncthing, Dropbox or a mount. It is remembered, so name it
    once on each machine. For example: vibemem sync ~/Sync/vibemem
    """
    if app.demo:
        raise click.ClickException("The demo does not sync, since its sessions would reach your own machines.")
    if not dry_run:
        app.catch_up()
    with output.progress_bar() as progress:
        report = app.memory.sync(folder, dry_run=dry_run, apply_purges=apply_purges, progress=progress)
    _print_merge(app, report, as_json, app.command_line("sync", "--apply-purges"))


def _print_merge(app: App, report: "MergeReport", as_json: bool, purging_command: str) -> None:
    from vibemem.sync.wording import summary

    notes = report.notes
    for warning in report.warnings:
        output.warn(warning)
    if purges := report.purges + [f"note {id}" for id in notes.purges]:
        output.tell(f"Purged elsewhere, and only hidden here: {_some(purges)}")
        output.tell(f"To erase the text here too: {purging_command}")
    if without_text := report.without_text + [f"note {id}" for id in notes.without_text]:
        output.tell(f"Restored elsewhere, but this machine does not have the text: {_some(without_text)}")
        restore = ("restore", report.without_text[0]) if report.without_text else ("note", "restore", "ID")
        output.tell("It arrives with the next export or sync of a machine that has it.")
        output.tell(f"If it was purged or pruned here, first lift that here too: {app.command_line(*restore)}")
    if notes.clashes:
        output.tell(
            f"Changed in two places, and both wordings are kept: {_some([f'note {id}' for id in notes.clashes])}"
        )
        output.tell(f"To choose: {app.command_line('review')}")
    if as_json:
        output.print_json(report)
    else:
        output.echo(summary(report))


def _some(ids: list[str]) -> str:
    return ", ".join(ids[:_IDS_SHOWN]) + (f" and {len(ids) - _IDS_SHOWN:,} more" if len(ids) > _IDS_SHOWN else "")
