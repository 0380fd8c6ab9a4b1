"""What ranking knows of a session as a whole."""

SQL = """
-- The mean of its vectors, packed as they are. NULL until the session is next embedded.
ALTER TABLE embedded ADD COLUMN gist BLOB;

-- The sessions that the user came back to on this machine. See store/visits.py.
CREATE TABLE visit (
    session INTEGER PRIMARY KEY REFERENCES session ON DELETE CASCADE,
    resumed INTEGER NOT NULL,       -- 0 if it was only read
    counts_from INTEGER NOT NULL    -- Unix milliseconds
);
"""
