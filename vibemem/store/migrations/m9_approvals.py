"""Changes to notes that wait for the user, notes that `exclude` keeps aside, and imported pages."""

SQL = """
ALTER TABLE note ADD COLUMN proposals TEXT NOT NULL DEFAULT '';  -- ids of the revisions that wait for the user
ALTER TABLE note ADD COLUMN is_foreign INTEGER NOT NULL DEFAULT 0;  -- what is shown came from someone else's file
ALTER TABLE note ADD COLUMN withheld INTEGER NOT NULL DEFAULT 0;  -- and is not briefed until it is approved

-- The page of another tool that it was imported from, by which links find it.
ALTER TABLE note ADD COLUMN source TEXT;
UPDATE note SET source = (
    SELECT body ->> 'source' FROM note_revision
    WHERE note = note.id AND json_valid(body) AND body ->> '$.editor.kind' = 'import'
      AND (body ->> 'source' LIKE '%.md' OR body ->> 'source' LIKE '%.markdown')
    ORDER BY time DESC LIMIT 1
);

-- Namesakes with no remote are no longer one project, so a note of one does not stand for a note of the other.
UPDATE note SET twin_of = NULL WHERE project != '' AND twin_of IN (
    SELECT id FROM note AS shown WHERE shown.project != '' AND iif(
        shown.project ->> 2 != '' AND note.project ->> 2 != '',
        shown.project ->> 2 != note.project ->> 2,
        shown.project ->> 1 != note.project ->> 1
    )
);

DROP INDEX note_in_review;
CREATE INDEX note_in_review ON note (id) WHERE state = 'candidate' OR clashes != '' OR withheld;
CREATE INDEX note_with_proposals ON note (id) WHERE proposals != '';

-- Someone else's deletes of notes that are not here yet. As tombstones they would travel, and might hit the user's own.
CREATE TABLE note_foreign_delete (note TEXT PRIMARY KEY, clock INTEGER NOT NULL, writer TEXT NOT NULL) WITHOUT ROWID;

-- These have no row in `note`, so that no query can show one by oversight.
CREATE TABLE note_aside (id TEXT PRIMARY KEY) WITHOUT ROWID;
"""
