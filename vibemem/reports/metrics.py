"""The totals in Prometheus's text format. All are gauges, since deleting can lower any of them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from vibemem.notes.models import NoteCounts
from vibemem.reports.stats import Stats
from vibemem.text.clean import clean

_Sample: TypeAlias = tuple[dict[str, str | None], int]
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def exposition(stats: Stats) -> str:
    """Without the last line break."""
    return "\n".join([*_of_sessions(stats), *(_of_notes(stats.notes) if stats.notes else ())])


def _of_sessions(stats: Stats) -> Iterator[str]:
    yield _total("sessions", "Sessions, less those that are deleted.", stats.sessions)
    yield _total("messages", "Messages in those sessions.", stats.messages)
    yield _gauge("database_bytes", "The size of the database.", [({"path": stats.path}, stats.bytes)])
    tokens = {"input": stats.input_tokens, "output": stats.output_tokens, "cached": stats.cached_tokens}
    yield _gauge("tokens", "Tokens that the agents reported.", _labelled("kind", tokens))
    groups = {"provider": stats.providers, "project": stats.projects, "host": stats.hosts, "model": stats.models}
    for label, tallies in groups.items():
        for figure in ("sessions", "messages"):
            samples = [({label: tally.name, "path": tally.path}, getattr(tally, figure)) for tally in tallies]
            yield _gauge(f"{label}_{figure}", f"{figure.capitalize()} by {label}.", samples)


def _of_notes(notes: NoteCounts) -> Iterator[str]:
    states = {state: getattr(notes, state) for state in ("active", "candidate", "archived", "deleted")}
    yield _gauge("notes", "Notes by state.", _labelled("state", states))
    yield _total("note_clashes", "Notes that were changed in two places.", notes.clashes)
    yield _total("todos_due", "Active todos that are due today or earlier.", notes.due)
    yield _total("note_recalls", "Times that a note was found or read.", notes.recalls)
    yield _total("notes_recalled", "Notes that were ever recalled or given feedback.", notes.recalled)
    yield _total("notes_proved_useful", "Recalled notes that were called useful.", notes.proved_useful)


def _labelled(label: str, counts: dict[str, int]) -> list[_Sample]:
    return [({label: value}, count) for value, count in counts.items()]


def _total(name: str, meaning: str, count: int) -> str:
    return _gauge(name, meaning, [({}, count)])


def _gauge(name: str, meaning: str, samples: Iterable[_Sample]) -> str:
    """Two hosts can have one name, and a repeated series would spoil the whole file, so such samples are added up."""
    name = f"vibemem_{name}"
    series: Counter[str] = Counter()
    for labels, count in samples:
        pairs = ",".join(f'{label}="{clean(value).translate(_ESCAPES)}"' for label, value in labels.items() if value)
        series[f"{name}{{{pairs}}}" if pairs else name] += count
    lines = (f"{each} {count}" for each, count in series.items())
    return "\n".join([f"# HELP {name} {meaning}", f"# TYPE {name} gauge", *lines])
