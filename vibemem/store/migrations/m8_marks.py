"""The titles, stars and tags that the user gives to sessions."""

SQL = """
-- The latest action on each. See store/marks.py.
CREATE TABLE mark (
    id TEXT PRIMARY KEY,
    session TEXT NOT NULL REFERENCES session (id) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    clock INTEGER NOT NULL,         -- Unix milliseconds, pushed past the session's other marks
    writer TEXT NOT NULL,
    active INTEGER NOT NULL,        -- 0 once it is removed
    value TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX mark_by_session ON mark (session);
"""
