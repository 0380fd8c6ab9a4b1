"""vibemem export, import and sync"""

import os
import sys
from collections.abc import Callable
from typing import Any

import click

from vibemem.base.errors import BusyError, DamagedError, StoreError
from vibemem.cli import output
from vibemem.cli.app import App, fail_if_unread
from vibemem.cli.options import command, dry_run_option, filter_options, json_option, refresh_option, yes_option
from vibemem.sync.reports import ExportReport, FileInTheWayError, MergeReport, PassphraseError, PlainFolderError
from vibemem.sync.wording import ON_SHORT_PASSPHRASES, SHORTEST_PASSPHRASE, on_strangers, summary
from vibemem.text.phrases import counted, size

_IDS_SHOWN = 5
_TRIES = 3
_NEW_PASSPHRASE_VARIABLE = "VIBEMEM_SYNC_NEW_PASSPHRASE"

purges_option = click.option(
    "--apply-purges", is_flag=True, help="Erase here too what was purged elsewhere. A sealed sync does so unasked."
)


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
    shortfall = None if no_refresh else _catch_up_if_possible(app)
    with output.progress_bar() as progress:
        try:
            report = app.memory.export(target, overwrite=yes, progress=progress, **filters)
        except FileInTheWayError as error:
            output.tell(str(error))
            app.require_consent("Replace it?", yes)
            report = app.memory.export(target, overwrite=True, progress=progress, **filters)
    for warning in report.warnings:
        output.warn(warning)
    report.complete &= not shortfall
    if as_json:
        output.print_json(report)
    else:
        _print_export(report, target)
    if not report.complete:
        raise click.ClickException(f"The export is incomplete. {shortfall or 'The warnings say what it lacks.'}")


def _catch_up_if_possible(app: App) -> str | None:
    """Says what is not indexed. From a full or read-only disk, what is stored can still be rescued."""
    try:
        return app.catch_up_fully().shortfall()
    except (BusyError, DamagedError):
        raise
    except StoreError as error:
        return f"The latest sessions could not be indexed. {error}"


def _print_export(report: ExportReport, target: str) -> None:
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
@click.option("--own", is_flag=True, help="It is from a machine of yours, so all that is in it counts as yours.")
@json_option
def import_file(app: App, file: str, dry_run: bool, apply_purges: bool, own: bool, as_json: bool) -> None:
    """Merge an export, another machine's database, or your chats.

    Chats come as the zip of a chat service's data export, its folder or its conversations.json. It also reads
    vibecockpit's memory.db. The file is only read, and importing it again changes nothing.
    For example: vibemem import laptop.vibemem --own
    """
    with output.progress_bar() as progress:
        report = app.memory.import_file(file, dry_run=dry_run, apply_purges=apply_purges, own=own, progress=progress)
    _print_merge(app, report, as_json, app.command_line("import", file, "--apply-purges"))
    if report.foreign:
        output.tell(on_strangers(report))
    if report.foreign or report.notes.waiting:
        output.tell(f"If the file is your own, say so: {app.command_line('import', file, '--own')}")
    if not report.complete:
        raise click.ClickException("The import is incomplete. The warnings say what it lacks.")


@command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(readable=False))
@click.option("--no-encrypt", is_flag=True, help="Sync in the clear, with no passphrase.")
@click.option("--yes", "-y", is_flag=True, help="Agree to seal a folder that is in the clear.")
@click.option("--change-passphrase", is_flag=True, help="Shut out every machine that is not given the new one.")
@dry_run_option
@purges_option
@json_option
def sync(
    app: App, folder: str | None, no_encrypt: bool, yes: bool, change_passphrase: bool, as_json: bool, **options: Any
) -> None:
    """Exchange with your other machines through a shared folder, sealed under a passphrase.

    DIR is any folder that they all see, by Syncthing, Dropbox or a mount. Name it and give the passphrase
    once on each machine, or set VIBEMEM_SYNC_PASSPHRASE. For example: vibemem sync ~/Sync/vibemem
    """
    if app.demo:
        raise click.ClickException("The demo does not sync, since its sessions would reach your own machines.")
    if change_passphrase and no_encrypt:
        raise click.UsageError("Give either --change-passphrase or --no-encrypt.")
    new_passphrase = _new_passphrase() if change_passphrase else None
    indexed = None if options["dry_run"] else app.catch_up_fully()

    def attempt(passphrase: str | None, encrypt: bool | None) -> MergeReport:
        with output.progress_bar() as progress:
            secrets: dict[str, Any] = {"passphrase": passphrase, "new_passphrase": new_passphrase}
            return app.memory.sync(folder, encrypt=encrypt, progress=progress, **secrets, **options)

    report = _asking_as_needed(app, attempt, encrypt=False if no_encrypt else yes or None)
    if change_passphrase and not report.dry_run:
        output.tell("The passphrase is changed. Run `vibemem sync` on each machine that you keep, and give it there.")
        output.tell("Until then they can be made to trust the old one, so also take a lost machine off the folder.")
    report.complete &= not (indexed and indexed.shortfall())
    _print_merge(app, report, as_json, app.command_line("sync", "--apply-purges"))
    if indexed:
        fail_if_unread(indexed)
    if not report.complete:
        raise click.ClickException("The sync is incomplete. The warnings say what it lacks.")


def _asking_as_needed(
    app: App, attempt: Callable[[str | None, bool | None], MergeReport], encrypt: bool | None
) -> MergeReport:
    passphrase, tries = None, 0
    while True:
        try:
            return attempt(passphrase, encrypt)
        except PlainFolderError:
            if not sys.stdin.isatty():
                raise
            output.tell("The sync folder holds your sessions and notes in the clear. --no-encrypt leaves it so.")
            app.require_consent(
                "Seal it and remove the plain packs? Your other machines will need the passphrase.", False
            )
            encrypt = True
        except PassphraseError as error:
            if not sys.stdin.isatty() or (tries := tries + 1) > _TRIES:
                raise
            output.tell(error.cause)
            passphrase = _ask_twice() if error.is_new else click.prompt("Passphrase", hide_input=True, err=True)


def _new_passphrase() -> str:
    if preset := os.environ.get(_NEW_PASSPHRASE_VARIABLE):
        return preset
    if not sys.stdin.isatty():
        raise click.ClickException(
            f"There is no terminal to ask for the new passphrase. Set {_NEW_PASSPHRASE_VARIABLE}."
        )
    return _ask_twice()


def _ask_twice() -> str:
    options: dict[str, Any] = {"hide_input": True, "confirmation_prompt": True, "err": True}
    while len((passphrase := str(click.prompt("New passphrase", **options))).strip()) < SHORTEST_PASSPHRASE:
        output.tell(ON_SHORT_PASSPHRASES)
    return passphrase


def _print_merge(app: App, report: MergeReport, as_json: bool, purging_command: str) -> None:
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
    if notes.waiting:
        output.tell(
            f"Waiting for your approval: {counted(len(notes.waiting), 'note')}. See {app.command_line('review')}"
        )
    if as_json:
        output.print_json(report)
    else:
        output.echo(summary(report))


def _some(ids: list[str]) -> str:
    return ", ".join(ids[:_IDS_SHOWN]) + (f" and {len(ids) - _IDS_SHOWN:,} more" if len(ids) > _IDS_SHOWN else "")
