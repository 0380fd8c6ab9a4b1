"""A proposal as a dream makes and stores it, with all that accepting it needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import orjson

from vibemem.notes.content import MessageCitation, Project
from vibemem.notes.models import NoteKind
from vibemem.notes.revisions import checksum
from vibemem.proposals.models import PROPOSAL_KINDS, Choice, Proposal, ProposalEvidence, ProposalKind
from vibemem.text.clean import one_line

ID_LENGTH = 10
_QUOTE_LENGTH = 400
_EXCERPT_LENGTH = 160

# kind: what accepting does, and what dismissing does
_LABELS = {
    "request": ("Save the note", "Dismiss"),
    "correction": ("Save the note", "Dismiss"),
    "fix": ("Save the note", "Dismiss"),
    "lesson": ("Save the note", "Dismiss"),
    "profile": ("Save the preference", "Dismiss"),
    "summary": ("Save the summary", "Dismiss"),
    "merge": ("Merge them", "Keep them apart"),
    "rewrite": ("Reword the note", "Keep it as it is"),
    "kind": ("Change the kind", "Keep it a fact"),
    "rewound": ("Archive the note", "Keep it"),
    "faded": ("Archive the note", "Keep it"),
    "duplicate": ("Merge them", "Keep both"),
    "global": ("Make it global", "Dismiss"),
    "topic": ("Tag them", "Dismiss"),
    "link": ("Add the link", "Dismiss"),
    "change": ("Make the change", "Keep the note as it is"),
    "candidate": ("Approve the note", "Archive it"),
}
KEEP_FIRST = Choice("first", "Keep the first", "1")
KEEP_SECOND = Choice("second", "Keep the second", "2")
KEEP_BOTH = Choice("both", "Keep both", "b")


class NewNote(NamedTuple):
    """What a model's wording is to be saved as."""

    kind: NoteKind
    slug: str = ""
    tags: Sequence[str] = ()
    replaces: bool = False
    """Then it becomes the text of the finding's first note."""


@dataclass(frozen=True)
class Finding:
    kind: ProposalKind
    marks: list[str]
    """The first names it. All are remembered if it is dismissed, and any one of them keeps it from coming back."""
    text: str
    reason: str
    project: Project | None
    evidence: list[ProposalEvidence]
    revisions: dict[str, str] = field(default_factory=dict)
    """By note. Where one note takes the place of the others, it is the first."""
    messages: list[MessageCitation] = field(default_factory=list)
    wording: str | None = None
    weight: float = 1
    """Orders the findings of one kind."""
    marks_if_accepted: list[str] = field(default_factory=list)
    """In place of `marks`, for what may be proposed again in another project."""
    first_is_pinned: bool = False
    """Then that note is only evidence, and no choice changes it."""
    new_note: NewNote | None = None
    outside: Sequence[str] = ()
    sources: Sequence[str] = ()
    """The sessions and notes that a model saw. It may have quoted any of them, whichever it cites."""

    @property
    def id(self) -> str:
        return mark(self.marks[0], self.text, self.wording or "", *self.revisions.values())[:ID_LENGTH]

    @property
    def worth(self) -> float:
        return worth_of(self.kind, self.weight)

    @property
    def proposal(self) -> Proposal:
        project = self.project.name if self.project else None
        notes, choices = list(self.revisions), choices_of(self.kind)
        if self.first_is_pinned:
            notes, choices = notes[1:], [replace(KEEP_FIRST, label="Keep only the pinned note"), KEEP_BOTH]
        shown = self.id, self.kind, self.text, self.reason, project, self.evidence
        return Proposal(*shown, notes, choices, self.wording, list(self.outside))

    def encoded(self) -> str:
        return orjson.dumps(self, default=list).decode()


def decoded(body: str) -> Finding:
    fields: dict[str, Any] = orjson.loads(body)
    fields["project"] = fields["project"] and Project(*fields["project"])
    fields["evidence"] = [ProposalEvidence(**each) for each in fields["evidence"]]
    fields["messages"] = [MessageCitation(*each) for each in fields["messages"]]
    fields["new_note"] = NewNote(*new) if (new := fields.get("new_note")) else None
    return Finding(**fields)


def mark(*parts: str) -> str:
    return checksum("\0".join(parts))


def pair_mark(kind: ProposalKind, *notes: str) -> str:
    return mark(kind, *sorted(notes))


def worth_of(kind: ProposalKind, weight: float = 1) -> float:
    """The kind decides, and within a kind the weight."""
    return len(PROPOSAL_KINDS) - PROPOSAL_KINDS.index(kind) + weight / (weight + 1)


def choices_of(kind: ProposalKind) -> list[Choice]:
    if kind in ("contradiction", "clash"):
        return [KEEP_FIRST, KEEP_SECOND, KEEP_BOTH]
    accept, dismiss = _LABELS[kind]
    return [Choice("accept", accept, "a"), Choice("dismiss", dismiss, "d")]


def quote(text: str) -> str:
    return one_line(text, _QUOTE_LENGTH)


def excerpt(text: str) -> str:
    """For use inside a sentence of ours."""
    return f"“{one_line(text, _EXCERPT_LENGTH)}”"
