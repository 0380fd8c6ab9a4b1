"""Changes to notes that wait for the user, and notes that `exclude` keeps aside. All of it is derived."""

SQL = """
ALTER TABLE note ADD COLUMN proposals TEXT NOT NULL DEFAULT '';  -- ids of the revisions that wait for the user
ALTER TABLE note ADD COLUMN is_foreign INTEGER NOT NULL DEFAULT 0;  -- what is shown came from someone else's file
ALTER TABLE note ADD COLUMN withheld INTEGER NOT NULL DEFAULT 0;  -- and is not briefed until it is approved

DROP INDEX note_in_review;
CREATE INDEX note_in_review ON note (id) WHERE state = 'candidate' OR clashes != '' OR withheld;
CREATE INDEX note_with_proposals ON note (id) WHERE proposals != '';

-- These have no row in `note`, so that no query can show one by oversight.
CREATE TABLE note_aside (id TEXT PRIMARY KEY) WITHOUT ROWID;
"""
