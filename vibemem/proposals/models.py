"""What dreaming and reviewing answer with. The field names are those of the JSON output."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

Depth: TypeAlias = Literal["light", "deep", "sessions", "model"]
ProposalKind: TypeAlias = Literal[
    "clash",
    "change",
    "request",
    "contradiction",
    "rewound",
    "correction",
    "fix",
    "lesson",
    "profile",
    "duplicate",
    "merge",
    "global",
    "candidate",
    "summary",
    "rewrite",
    "kind",
    "faded",
    "topic",
    "link",
]

DEPTHS: tuple[Depth, ...] = get_args(Depth)
USUAL_DEPTHS: tuple[Depth, ...] = ("light", "deep", "sessions")
PROPOSAL_KINDS: tuple[ProposalKind, ...] = get_args(ProposalKind)
"""The most pressing first."""
MODEL_KINDS: tuple[ProposalKind, ...] = ("lesson", "profile", "merge", "summary", "rewrite")
QUOTING = " It said: "
"""In a warning, what follows is the model's, and may repeat stored text."""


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
    """What may be edited before accepting: a note's text, a tag or a kind."""
    outside: list[str] = field(default_factory=list)
    """For a model's proposal, what the sessions behind it took in: `web`, `mcp`, or the result of an `unknown` tool."""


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
    bytes_sent: int = 0
    """To the model."""
    warnings: list[str] = field(default_factory=list)
    """On a model's failures, and on what was dropped of its answers."""
