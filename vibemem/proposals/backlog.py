"""Letting what dreams have found into the queue, a little at a time."""

from collections.abc import Sequence

from vibemem.proposals.findings import Finding
from vibemem.proposals.models import ProposalKind
from vibemem.proposals.sql import queue
from vibemem.store.database import Database

MOST_PER_RUN = 20
_CHORES = ("kind", "faded", "topic", "link")  # never news, so they always wait for room


def release(db: Database, new: set[str], kinds: Sequence[ProposalKind]) -> list[Finding]:
    """Queue the best. What is new may always join, and what was held back only while the queue is short."""
    queued = queue.queued(db)
    under_review = {(finding.kind, note) for finding in queued for note in finding.revisions}
    added: list[Finding] = []
    for mark, kind in queue.held(db, kinds):
        if len(added) == MOST_PER_RUN:
            break
        if len(queued) + len(added) >= MOST_PER_RUN and (mark not in new or kind in _CHORES):
            continue
        if not (finding := queue.standing(db, mark)):
            continue
        concerns = {(finding.kind, note) for note in finding.revisions}
        if queue.is_decided(db, finding.marks):
            queue.remove(db, [mark])
        elif not concerns or concerns - under_review:  # three notes that say the same need two merges, not three
            queue.enqueue(db, mark)
            under_review |= concerns
            added.append(finding)
    return added
