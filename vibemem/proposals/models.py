"""What dreaming and reviewing answer with. The field names are those of the JSON output."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

Depth: TypeAlias = Literal["light", "deep", "sessions"]
ProposalKind: TypeAlias = Literal[
    "clash",
    "change",
    "request",
    "contradiction",
    "rewound",
    "correction",
    "fix",
    "duplicate",
    "global",
    "candidate",
    "faded",
    "topic",
    "link",
]

DEPTHS: tuple[Depth, ...] = get_args(Depth)
PROPOSAL_KINDS: tuple[ProposalKind, ...] = get_args(ProposalKind)
"""The most pressing first."""


@dataclass(frozen=True)
class ProposalEvidence:
    """The words of either a message or a note."""

    quote: str
    session: str | None = None
    index: int | None = None
    note: str | None = None
    """Its id."""
    slug: str | None = None


@dataclass(frozen=True)
class Choice:
    name: str
    """What `decide` takes: accept, dismiss, first, second or both. In a wider clash, also 3, 4 and so on."""
    label: str
    key: str
    """One character, for a face that offers the choices on keys."""


@dataclass(frozen=True)
class Proposal:
    id: str
    """It changes with whatever the proposal would do, so that nothing is accepted unseen."""
    kind: ProposalKind
    text: str
    reason: str
    project: str | None
    """None if it concerns all projects."""
    evidence: list[ProposalEvidence]
    notes: list[str]
    """The ids of the notes that it concerns."""
    choices: list[Choice]
    wording: str | None
    """What may be edited before accepting: a note's text, or a tag."""


@dataclass(frozen=True)
class DreamReport:
    proposals: list[Proposal]
    """Those that this run added, best first."""
    held: int
    """More that were found, and wait for room in the queue."""
    waiting: int
    """All that is in the queue now."""
    sessions_read: int
    notes_read: int
