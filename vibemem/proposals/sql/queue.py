"""What is in the review queue."""

from vibemem.base import times
from vibemem.store import flags
from vibemem.store.database import Database

# For a row of `proposal`. It is worked out on reading, so that a change takes a proposal out of the queue at once.
STANDS = f"""NOT EXISTS (
    SELECT 1 FROM proposal_ground AS ground WHERE ground.proposal = proposal.mark AND NOT iif(
        ground.revision IS NULL,
        EXISTS (SELECT 1 FROM session JOIN message ON message.session = session.key AND message.idx = ground.idx
                WHERE session.id = ground.subject AND NOT hidden
                  AND (proposal.kind = 'rewound' OR NOT flags & {flags.REWOUND | flags.DROPPED})),
        EXISTS (SELECT 1 FROM note WHERE note.id = ground.subject AND note.revision = ground.revision
                  AND NOT deleted AND twin_of IS NULL AND clashes = ''
                  AND (proposal.kind != 'faded' OR used <= proposal.found))))"""

# For a row of `note`, given the time.
AWAITS_A_PERSON = """(state = 'candidate' OR clashes != '' OR withheld) AND NOT deleted
                     AND (clashes != '' OR twin_of IS NULL AND coalesce(expires > ?, TRUE))"""


def waiting(db: Database) -> int:
    """How many proposals, changes, candidates and clashes wait for a person, in all projects."""
    count = f"""SELECT (SELECT count(*) FROM proposal WHERE queued AND {STANDS})
                     + (SELECT count(*) FROM note WHERE {AWAITS_A_PERSON})"""
    changes = " ".join(db.column("SELECT proposals FROM note WHERE proposals != ''")).split()
    return int(db.value(count, times.now())) + len(changes)
