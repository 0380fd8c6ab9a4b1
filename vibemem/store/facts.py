"""What is known of a session, in the form that is stored."""

from dataclasses import dataclass, fields
from typing import Any

from vibemem.text.scrub import Scrubber

SECOND_HAND = -1
"""The fidelity of a copy that another program made from the transcript, in its own words and with its own ids."""
PROMPTS_ONLY = -2
"""That of a copy made from the agent's list of all that was typed."""

MAX_MARKS = 64


@dataclass
class Facts:
    """The columns of `copy` that describe the session. None is unknown."""

    name: str | None = None
    title: str | None = None
    cwd: str | None = None
    checkout: str | None = None
    project_path: str | None = None
    branch: str | None = None
    model: str | None = None
    parent: str | None = None
    headless: int | None = None
    started: int | None = None
    updated: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    copied_from: str | None = None
    lineage: str | None = None
    """Marks, one a line."""
    fidelity: int | None = None
    remote: str | None = None
    parser: int | None = None
    """The version of the adapter that read it."""

    @property
    def is_unplaced(self) -> bool:
        """Its prompts were recovered without their folder, so any `exclude` rule may have covered it."""
        return self.fidelity == PROMPTS_ONLY and not self.cwd

    def values(self) -> tuple[Any, ...]:
        return tuple([getattr(self, column) for column in FACT_COLUMNS])

    def scrubbed(self, scrubber: Scrubber) -> "Facts":
        clean = Facts(*self.values())
        for column in ("name", "title", "cwd", "checkout", "project_path", "remote", "branch", "model"):
            if (text := getattr(self, column)) is not None:
                setattr(clean, column, scrubber.field(text) or None)
        return clean

    def merged(self, news: "Facts") -> "Facts":
        """These facts, brought up to date."""
        both = Facts(*[old if new is None else new for old, new in zip(self.values(), news.values(), strict=True)])
        both.started = min(filter(None, (self.started, news.started)), default=None)
        both.updated = max(filter(None, (self.updated, news.updated)), default=None)
        if self.cwd == both.cwd and self.checkout != self.project_path:
            # Once a worktree is removed, nothing on disk says where it belonged.
            both.checkout, both.project_path = self.checkout, self.project_path
        if self.cwd and self.cwd == both.cwd:
            both.remote = self.remote  # the folder may hold another repository by now
        if self.lineage and news.lineage:
            both.lineage = "\n".join([*dict.fromkeys(f"{self.lineage}\n{news.lineage}".split("\n"))][:MAX_MARKS])
        return both


FACT_COLUMNS = tuple(field.name for field in fields(Facts))
