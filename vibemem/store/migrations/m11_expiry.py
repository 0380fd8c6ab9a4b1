"""What `retention.sessions` has taken on this machine."""

SQL = """
-- It is no tombstone, and does not travel. The row outlives the purge. See store/expiry.py.
CREATE TABLE expiry (
    session TEXT PRIMARY KEY,
    taken INTEGER NOT NULL,         -- Unix milliseconds
    latest INTEGER NOT NULL,        -- the time of its last turn
    days INTEGER NOT NULL,          -- on which retention has run since
    went_on INTEGER NOT NULL        -- its transcript grew after the purge
) WITHOUT ROWID;
"""
