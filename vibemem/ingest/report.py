"""What a reindex answers with."""

from dataclasses import dataclass, field

from vibemem.base.session import DOCUMENT


@dataclass
class Problem:
    """Something in a transcript that could not be read."""

    kind: str
    """`damaged`, `oversize` and `unreadable` are errors; `unknown` and `empty` may mean that a format has changed.
    `missing` is a folder of documents that is out of reach."""
    provider: str
    path: str
    detail: str
    line: int | None = None
    count: int = 1

    @property
    def is_error(self) -> bool:
        return self.kind not in ("unknown", "empty", "missing")


@dataclass
class IndexReport:
    """What a reindex did."""

    indexed: int = 0
    """Sessions that were added or read further."""
    skipped: int = 0
    """Sessions whose transcripts had not changed."""
    removed: int = 0
    """Sessions that were pruned."""
    excluded: int = 0
    """Sessions left out because their project is excluded or they were purged."""
    errors: int = 0
    """Records and files that could not be read. `problems` names them."""
    problems: list[Problem] = field(default_factory=list)
    busy: bool = False
    """Another process was writing, and this one was told not to wait."""
    documents: int = 0
    """Documents that were added, changed or removed."""

    @property
    def has_news(self) -> bool:
        return bool(self.indexed or self.documents)

    def shortfall(self) -> str | None:
        """A sentence on the files that could not be read at all, whose sessions the memory may lack."""
        unread = [each for each in self.problems if each.kind == "unreadable" and each.provider != DOCUMENT]
        if not unread:
            return None
        others = f" and {len(unread) - 1:,} more" if len(unread) > 1 else ""
        return f"The index is incomplete: {unread[0].path}{others} could not be read. `vibemem doctor` says why."

    def note(self, problem: Problem) -> None:
        self.problems.append(problem)
        self.errors += problem.count * problem.is_error
