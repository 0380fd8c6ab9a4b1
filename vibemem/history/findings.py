"""The calls that `why` finds."""

from dataclasses import dataclass
from typing import NamedTuple

from vibemem.history.results import Commit
from vibemem.store import flags
from vibemem.store.sessions import PARALLEL_CALLS

# For `message m`: a fork repeats its original's calls, but did not make them.
FIRST_HAND = "NOT EXISTS (SELECT 1 FROM copied WHERE session = m.session AND m.address BETWEEN first AND last)"
# Likewise: the call is shown, was made by this session, and did not fail.
WENT_THROUGH = f"""m.idx IS NOT NULL AND {FIRST_HAND} AND NOT m.flags & {flags.FAILED} AND NOT coalesce((
    SELECT flags & {flags.FAILED} FROM message WHERE session = m.session AND call = m.call
    AND idx > m.idx AND idx <= m.idx + {PARALLEL_CALLS} ORDER BY idx LIMIT 1), 0)"""


@dataclass(frozen=True)
class WriteOrCommit:
    """A tool call that wrote a file or made a commit."""

    session: int
    index: int
    time: int
    """Failing its own, the session's. 0 if neither is known."""
    path: str | None = None
    commit: Commit | None = None


class Findings(NamedTuple):
    calls: list[WriteOrCommit]
    notices: list[str]
