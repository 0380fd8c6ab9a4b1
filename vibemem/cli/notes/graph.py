"""vibemem note graph"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import Any

import click

from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.notes.common import all_option, complete_note, selecting_options
from vibemem.cli.notes.printing import marks
from vibemem.cli.options import command, json_option
from vibemem.notes.models import Note
from vibemem.reports.graph import NoteGraph
from vibemem.text.clean import one_line
from vibemem.text.phrases import counted

_DEEPEST = 8
_UNLINKED_SHOWN = 10


@command()
@click.argument("note", metavar="[ID]", required=False, shell_complete=complete_note)
@click.option("--format", "form", type=click.Choice(["tree", "mermaid", "json"]), help="A tree by default.")
@all_option
@selecting_options
@json_option
def graph(app: App, note: str | None, form: str | None, as_json: bool, **filters: Any) -> None:
    """Show how notes [[link]] to one another.

    With ID, only that note, all that it leads to and all that lead to it.
    """
    if as_json and form not in (None, "json"):
        raise click.UsageError(f"Give either --json or --format {form}.")
    if note is not None and any(filters.values()):
        raise click.UsageError("Give either an ID or filters.")
    found = app.memory.note_graph(note, **filters)
    if as_json or form == "json":
        output.print_json(found)
    elif form == "mermaid":
        output.echo("\n".join(_mermaid(found)))
    elif found.notes:
        output.echo("\n\n".join(filter(None, map("\n".join, _sections(found)))))
    else:
        output.tell("No note here passes these filters. --all looks in every project.")


def _sections(graph: NoteGraph) -> Iterator[Iterable[str]]:
    notes = {note.id: note for note in graph.notes}
    onward = _Forest(notes, ((link.source, link.target or f"[[{link.name}]]") for link in graph.links), "→")
    if graph.center:
        yield onward.lines([graph.center])
        backward = _Forest(notes, ((link.target, link.source) for link in graph.links if link.target), "←")
        if backward.branches[graph.center]:
            yield [output.styled("Linked from", bold=True), *backward.lines([graph.center])]
        return
    targets = {link.target for link in graph.links if link.target != link.source}
    # A cycle has no note that nothing links to, so any of its notes has to start it.
    yield onward.lines(sorted(onward.branches, key=lambda id: id in targets))
    if graph.unlinked:
        lines = [_described(notes[id], "  ") for id in graph.unlinked[:_UNLINKED_SHOWN]]
        if more := len(graph.unlinked[_UNLINKED_SHOWN:]):
            lines.append(output.styled(f"  and {more:,} more, which --json lists", dim=True))
        yield [output.styled(counted(len(graph.unlinked), "unlinked note"), bold=True), *lines]


class _Forest:
    """Links as trees. Each note's branches are drawn once."""

    def __init__(self, notes: dict[str, Note], steps: Iterable[tuple[str, str]], arrow: str) -> None:
        self._notes, self._arrow = notes, arrow
        self._drawn: set[str] = set()
        self._waiting: deque[str] = deque()
        self.branches: dict[str, list[str]] = defaultdict(list)
        for origin, end in steps:
            self.branches[origin].append(end)

    def lines(self, roots: Iterable[str]) -> Iterator[str]:
        self._waiting.extend(roots)
        while self._waiting:
            if (root := self._waiting.popleft()) not in self._drawn:
                yield _described(self._notes[root])
                yield from self._below([root], "")

    def _below(self, trail: list[str], indent: str) -> Iterator[str]:
        self._drawn.add(trail[-1])
        ends = self.branches[trail[-1]]
        for end in ends:
            lead = f"{indent}{'└' if end == ends[-1] else '├'}{self._arrow} "
            if end not in self._notes:
                yield output.styled(lead, dim=True) + output.styled(f"{one_line(end)} (missing)", fg="red")
            elif remark := self._reason_to_stop(end, trail):
                slug = output.styled(one_line(self._notes[end].slug), fg="cyan")
                yield output.styled(lead, dim=True) + slug + output.styled(f" ({remark})", dim=True)
            else:
                yield _described(self._notes[end], lead)
                yield from self._below([*trail, end], indent + ("   " if end == ends[-1] else "│  "))

    def _reason_to_stop(self, id: str, trail: list[str]) -> str | None:
        if id in trail:
            return "cycle"
        if id in self._drawn:
            return "see above"
        if len(trail) >= _DEEPEST and self.branches[id]:
            self._waiting.appendleft(id)
            return "continued below"
        return None


def _described(note: Note, lead: str = "") -> str:
    slug, flags = one_line(note.slug), "".join(f" [{mark}]" for mark in marks(note))
    text = one_line(note.text, output.width() - len(f"{lead}{slug}{flags}  "))
    named = output.styled(lead, dim=True) + output.styled(slug, fg="cyan") + output.styled(flags, fg="yellow")
    return f"{named}  {output.styled(text, dim=True)}" if text else named


def _mermaid(graph: NoteGraph) -> Iterator[str]:
    """Nodes are numbered, so that stored text appears in quoted labels only."""
    nodes = {note.id: f"n{number}" for number, note in enumerate(graph.notes, 1)}
    names = dict.fromkeys(link.name for link in graph.links if link.target is None)
    missing = {name: f"m{number}" for number, name in enumerate(names, 1)}
    yield "flowchart LR"
    for note in graph.notes:
        yield f'    {nodes[note.id]}["{_label(note.slug, *marks(note))}"]'
    for name, node in missing.items():
        yield f'    {node}(["{_label(name, "missing")}"])'
    for link in graph.links:
        yield f"    {nodes[link.source]} " + (
            f"--> {nodes[link.target]}" if link.target else f"-.-> {missing[link.name]}"
        )


def _label(name: str, *remarks: str) -> str:
    """Even in quotes Mermaid reads HTML, Markdown and directives, so all but letters and digits become entities."""
    spelt = "".join(each if each.isalnum() or each == "-" else f"#{ord(each)};" for each in name)
    return f"{spelt} ({', '.join(remarks)})" if remarks else spelt
