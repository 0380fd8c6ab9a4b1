"""Projects by their remote, duplicates, approval of notes, and tool calls, requests and pictures as data."""

SQL = """
ALTER TABLE copy ADD COLUMN remote TEXT;
INSERT INTO meta SELECT 'relocate', TRUE WHERE EXISTS (SELECT 1 FROM copy);  -- see store/relocating.py

-- Sessions that `exclude` kept from being stored.
CREATE TABLE left_out (session TEXT PRIMARY KEY) WITHOUT ROWID;

-- What earlier rules kept out is read again, and judged by today's.
DELETE FROM meta WHERE name IN ('exclude', 'redacting');
DELETE FROM checkpoint WHERE source IN (SELECT key FROM source WHERE withheld NOTNULL);
UPDATE checkpoint SET state = CAST(state AS TEXT);  -- a blob is now a zstd frame
UPDATE source SET stamp = NULL, done = 0 WHERE withheld NOTNULL;

-- A copy under another id that is not stored, because one that this machine read holds all its messages.
CREATE TABLE duplicate (
    copy INTEGER NOT NULL REFERENCES copy ON DELETE CASCADE,
    writer TEXT NOT NULL,
    generation INTEGER NOT NULL,
    equal_at INTEGER,               -- the generation at which `copy` held nothing more
    PRIMARY KEY (copy, writer)
) WITHOUT ROWID;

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

ALTER TABLE message ADD COLUMN exit_status INTEGER;
ALTER TABLE message ADD COLUMN details;                 -- JSON, as text or a zstd frame; see details.py
ALTER TABLE message ADD COLUMN environment INTEGER;     -- its number in the copy
ALTER TABLE copy ADD COLUMN parser INTEGER;
ALTER TABLE copy ADD COLUMN latest_environment INTEGER; -- from which the next read of its source goes on

CREATE TABLE environment (
    copy INTEGER NOT NULL REFERENCES copy ON DELETE CASCADE,
    number INTEGER NOT NULL,
    branch TEXT, folder TEXT, model TEXT,
    PRIMARY KEY (copy, number)
) WITHOUT ROWID;

CREATE TABLE request (
    copy INTEGER NOT NULL REFERENCES copy ON DELETE CASCADE,
    id INTEGER NOT NULL,            -- a hash
    time INTEGER,
    input INTEGER NOT NULL,         -- neither read from the cache nor written to it
    output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    cache_write_1h INTEGER NOT NULL,    -- a part of cache_write
    environment INTEGER,
    counted INTEGER NOT NULL DEFAULT 1, -- derived: no elder fork has it, nor a better copy
    PRIMARY KEY (copy, id)
) WITHOUT ROWID;

CREATE TABLE image (key INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, data BLOB NOT NULL);
CREATE TABLE image_use (
    message INTEGER NOT NULL REFERENCES message ON DELETE CASCADE,
    place INTEGER NOT NULL,
    hash BLOB NOT NULL,
    PRIMARY KEY (message, place)
) WITHOUT ROWID;
CREATE INDEX image_use_by_hash ON image_use (hash);
CREATE TRIGGER image_unused AFTER DELETE ON image_use BEGIN
    DELETE FROM image WHERE hash = old.hash AND NOT EXISTS (SELECT 1 FROM image_use WHERE hash = old.hash);
END;

-- Derived: the sums of the counted requests. With no request they are NULL, and the copy's own totals show.
ALTER TABLE session ADD COLUMN input_tokens INTEGER;
ALTER TABLE session ADD COLUMN output_tokens INTEGER;
ALTER TABLE session ADD COLUMN cached_tokens INTEGER;

DROP VIEW active_session;
DROP VIEW any_session;
CREATE VIEW any_session AS
SELECT session.key, session.id, session.provider, session.title, session.messages, session.talk, session.hidden,
       session.host AS host_id, host.name AS host, copy.parent, copy.cwd, copy.checkout, copy.project_path, copy.remote,
       copy.branch, copy.model, copy.headless, copy.started, copy.updated,
       coalesce(session.input_tokens, copy.input_tokens) AS input_tokens,
       coalesce(session.output_tokens, copy.output_tokens) AS output_tokens,
       coalesce(session.cached_tokens, copy.cached_tokens) AS cached_tokens
FROM session JOIN copy ON copy.key = session.shown LEFT JOIN host ON host.id = session.host
WHERE session.messages > 0;
CREATE VIEW active_session AS SELECT * FROM any_session WHERE NOT hidden;
"""
