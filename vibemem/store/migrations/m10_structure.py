"""Tool calls as data, each request's tokens, pictures, and each message's branch, folder and model."""

SQL = """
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
