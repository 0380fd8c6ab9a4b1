"""vibemem map"""

import os
import shutil
from collections.abc import Sequence
from dataclasses import replace

import click

from vibemem.base import times
from vibemem.base.errors import NotFoundError
from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.options import command, json_option, project_option, refresh_option
from vibemem.projects import absolute, is_within, locate, place_in
from vibemem.reports.folding import Row, cut, rows
from vibemem.reports.results import MapNode, ProjectMap
from vibemem.text.clean import one_line
from vibemem.text.phrases import counted

# The most heat that each stands for, its mark and its colour.
_SHADES = ((0, "·", None), (0.15, "░", "blue"), (0.35, "▒", "green"), (0.6, "▓", "yellow"), (1, "█", "red"))
_LINES_AROUND = 8  # the heading, the key, what to run next, and the prompt
_FEWEST_ROWS = 12
_STALE_NAMED = 3


@command("map")
@click.argument("path", required=False, type=click.Path(readable=False))
@project_option
@click.option("--depth", "-L", type=click.IntRange(1), metavar="N", help="Show all of N levels, however long.")
@click.option("--unseen", is_flag=True, help="List the files that no session touched and no note cites.")
@refresh_option
@json_option
def map_(
    app: App, path: str | None, project: str | None, depth: int | None, unseen: bool, no_refresh: bool, as_json: bool
) -> None:
    """Show which of a project's files agents have looked at.

    Files are lit by how much and how lately sessions and notes touched them. The tree is folded to fit the screen:
    name a folder to open it.

    \b
      vibemem map
      vibemem map src/auth
      vibemem map --unseen --depth 2
    """
    if not no_refresh:
        app.catch_up()
    folder = project or _folder_with(path, app.folder())
    whole = app.memory.project_map(folder)
    top = _node_at(whole, path, whole.path if project else app.folder()) if path else whole.root
    part = replace(whole, root=cut(top, depth) if depth else top)
    for notice in () if as_json else whole.notices:
        output.tell(notice)
    if unseen:
        _print_unseen(part, as_json)
    elif as_json:
        output.print_json(part)
    elif top.files:
        _print_tree(part, fold=depth is None)
        _print_next_steps(app, whole, top)
    else:
        output.tell(f"There are no files to show in {whole.path}.")


def _folder_with(path: str | None, current: str) -> str:
    """A path on disk chooses the project. Outside git, one below the current folder is still part of that."""
    if not path or not os.path.exists(path := os.path.abspath(os.path.expanduser(path))):
        return current
    folder = path if os.path.isdir(path) else os.path.dirname(path)
    in_git = os.path.exists(os.path.join(locate(folder).checkout, ".git"))
    return folder if in_git or not is_within(folder, current) else current


def _node_at(whole: ProjectMap, path: str, start: str) -> MapNode:
    """`path` is from `start`, or failing that from the top of the project, as the map prints it."""
    place = place_in(absolute(os.path.expanduser(path), start), whole.path)
    if node := (place is not None and whole.root.find(place)) or whole.root.find(path):
        return node
    raise NotFoundError(f"The map of {whole.project} has no {path[:200]!r}. For another project, use --project.")


def _print_unseen(part: ProjectMap, as_json: bool) -> None:
    ends = [node for node in part.root.walk() if not node.children and node.covered < node.files]
    if as_json:
        unseen = [{"path": end.path, "is_folder": end.is_folder, "files": end.files - end.covered} for end in ends]
        output.print_json({name: value for name, value in vars(part).items() if name != "root"} | {"unseen": unseen})
    elif ends:
        output.echo("\n".join(_unseen_line(end) for end in ends))
    elif part.source == "sessions":
        output.tell("To list the unseen ones, run this on a machine that has the project.")
    else:
        output.tell("No file here is unseen.")


def _unseen_line(node: MapNode) -> str:
    if not node.is_folder:
        return node.path
    return f"{node.path}/" + output.styled(
        f"  {node.files - node.covered:,} of {counted(node.files, 'file')}", dim=True
    )


def _print_tree(part: ProjectMap, fold: bool) -> None:
    from rich.cells import cell_len  # noqa: PLC0415 - Rich is slow to import, and `--json` has no use for it

    top = part.root
    room = max(_FEWEST_ROWS, shutil.get_terminal_size((0, 48)).lines - _LINES_AROUND)
    heading = Row("", (top.path or top.name) + "/" * top.is_folder, (top,))
    listed = [heading, *rows(top, room if fold else None)]
    widths = [cell_len(row.guide + row.label) for row in listed]
    column = min(max(widths), output.width() // 2)
    # With only the touched files to go by, every folder would seem fully covered.
    coverage = [_coverage(row.nodes) if part.source != "sessions" else "" for row in listed]
    widest = max(map(len, coverage))
    output.echo(f"{output.styled(one_line(part.project), bold=True)}  {_dim(one_line(part.path))}")
    for row, width, covered in zip(listed, widths, coverage, strict=True):
        cells = _named(row) + " " * (column - width), covered.rjust(widest), _facts(row.nodes)
        output.echo("  ".join(filter(None, cells)).rstrip())
    shades = "".join(output.styled(mark, fg=colour) for _, mark, colour in _SHADES[1:])
    output.echo("\n" + _dim("· unseen   ") + shades + _dim(" more, and more lately   ! stale notes"))


def _named(row: Row) -> str:
    """The mark, the guide and the name."""
    heat = max(node.heat for node in row.nodes)
    mark, colour = next((mark, colour) for most, mark, colour in _SHADES if heat <= most)
    name = output.styled(row.label, fg=colour, dim=not heat, bold=row.label.endswith("/") or None)
    return f"{output.styled(mark, fg=colour, dim=not heat)} {_dim(row.guide)}{name}"


def _coverage(nodes: Sequence[MapNode]) -> str:
    if len(nodes) == 1 and not nodes[0].is_folder:
        return ""
    covered, files = sum(node.covered for node in nodes), sum(node.files for node in nodes)
    percent = max(100 * covered // files, min(covered, 1))  # so that 0 means none, and 100 all
    return f"{covered:,}/{files:,} {percent:3}%"


def _facts(nodes: Sequence[MapNode]) -> str:
    node, facts = nodes[0], []
    if len(nodes) == 1:  # siblings share sessions and notes, so theirs cannot be added up
        facts = [counted(count, noun) for noun, count in (("session", node.sessions), ("note", node.notes)) if count]
        facts += [times.age(node.last_touched)] if node.last_touched else []
    told = [_dim(" · ".join(facts))] if facts else []
    if stale := {slug for node in nodes for slug in node.stale_notes}:
        told.append(output.styled(f"! {len(stale):,} stale", fg="magenta", bold=True))
    return "  ".join(told)


def _print_next_steps(app: App, whole: ProjectMap, top: MapNode) -> None:
    if slugs := top.stale_notes:
        more = f" and {len(slugs) - _STALE_NAMED:,} more" if slugs[_STALE_NAMED:] else ""
        show = app.command_line("note", "show", slugs[0])
        output.echo(_dim(one_line(f"Stale: {', '.join(slugs[:_STALE_NAMED])}{more}. See: {show}")))
    # A name that had to be escaped would not find its file.
    written = [node for node in top.walk() if node.writes and not node.is_folder and "\\" not in node.path]
    if hottest := max(written, key=lambda node: node.heat, default=None):
        output.echo(_dim(f"Who wrote it, and why: {app.command_line('why', *_why_words(app, whole, hottest.path))}"))


def _why_words(app: App, whole: ProjectMap, place: str) -> list[str]:
    current = app.folder()
    is_here = is_within(current, whole.path)
    target = os.path.relpath(os.path.join(whole.path, place), current) if is_here else place
    return [f"./{target}" if target.startswith(("-", "~")) else target, *([] if is_here else ["--project", whole.path])]


def _dim(text: str) -> str:
    return output.styled(text, dim=True)
