"""vibemem doctor"""

import click

from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.options import command, json_option
from vibemem.health.findings import Finding

_COLOURS = {"ok": "green", "warning": "yellow", "error": "red"}
_DETAILS_SHOWN = 10


@command()
@click.option("--repair", is_flag=True, help="Rebuild the index, replace a damaged database, and take a snapshot.")
@click.option("--verbose", "-v", is_flag=True, help="Show every detail.")
@json_option
def doctor(app: App, repair: bool, verbose: bool, as_json: bool) -> None:
    """Check the database and the agents' folders, and repair damage.

    It exits with 2 if it finds an error. A repair undoes no delete, and keeps a damaged file under another name.
    """
    from vibemem.health.doctor import examine  # noqa: PLC0415 - `--help` would take a seventh longer

    with output.progress_bar() as progress:
        checkup = examine(app.settings, repair, progress)
    if as_json:
        output.print_json(checkup)
    else:
        if checkup.repairs:
            output.echo(output.styled("\n".join(checkup.repairs)) + "\n")
        output.table(row for finding in checkup.findings for row in _rows(app, finding, verbose))
    if errors := [finding for finding in checkup.findings if finding.status == "error"]:
        raise click.ClickException(f"{errors[0].summary} {errors[0].remedy or ''}".strip())


def _rows(app: App, finding: Finding, verbose: bool) -> list[list[str]]:
    details = finding.details if verbose or finding.status != "ok" else []
    if not verbose and len(details) > _DETAILS_SHOWN:
        details = [*details[:_DETAILS_SHOWN], f"and {len(details) - _DETAILS_SHOWN:,} more, which --verbose shows"]
    status = output.styled(finding.status, fg=_COLOURS[finding.status])
    rows = [[status, output.styled(finding.check, bold=True), output.styled(app.aimed(finding.summary))]]
    rows += [["", "", output.styled(f"  {detail}", dim=True)] for detail in details]
    if finding.remedy:
        rows.append(["", "", output.styled(app.aimed(finding.remedy))])
    return rows
