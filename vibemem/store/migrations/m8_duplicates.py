"""Keeping a transcript once, under however many machine ids it was read."""

SQL = """
-- A copy under another id that is not stored, because one that this machine read holds all its messages.
CREATE TABLE duplicate (
    copy INTEGER NOT NULL REFERENCES copy ON DELETE CASCADE,
    writer TEXT NOT NULL,
    generation INTEGER NOT NULL,
    equal_at INTEGER,               -- the generation at which `copy` held nothing more
    PRIMARY KEY (copy, writer)
) WITHOUT ROWID;
"""
