"""What `doctor` answers with. The field names are those of the JSON output."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "warning", "error"]
    """An error means that stored data is damaged or at risk. A warning is worth a look."""
    summary: str
    remedy: str | None = None
    details: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Checkup:
    healthy: bool
    """No finding is an error."""
    path: str
    findings: list[Finding]
    repairs: list[str]
    """Sentences on what a repair did before the checks ran."""
