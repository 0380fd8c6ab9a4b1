"""A project is its git remote, and `exclude` covers what is already stored."""

SQL = """
ALTER TABLE copy ADD COLUMN remote TEXT;
INSERT INTO meta SELECT 'relocate', TRUE WHERE EXISTS (SELECT 1 FROM copy);  -- see store/relocating.py

-- Sessions that `exclude` kept from being stored.
CREATE TABLE left_out (session TEXT PRIMARY KEY) WITHOUT ROWID;

DROP VIEW active_session;
DROP VIEW any_session;
CREATE VIEW any_session AS
SELECT session.key, session.id, session.provider, session.title, session.messages, session.talk, session.hidden,
       session.host AS host_id, host.name AS host, copy.parent, copy.cwd, copy.checkout, copy.project_path, copy.remote,
       copy.branch, copy.model, copy.headless, copy.started, copy.updated,
       copy.input_tokens, copy.output_tokens, copy.cached_tokens
FROM session JOIN copy ON copy.key = session.shown LEFT JOIN host ON host.id = session.host
WHERE session.messages > 0;
CREATE VIEW active_session AS SELECT * FROM any_session WHERE NOT hidden;

-- What earlier rules kept out is read again, and judged by today's.
DELETE FROM meta WHERE name IN ('exclude', 'redacting');
DELETE FROM checkpoint WHERE source IN (SELECT key FROM source WHERE withheld NOTNULL);
UPDATE source SET stamp = NULL, done = 0 WHERE withheld NOTNULL;
"""
