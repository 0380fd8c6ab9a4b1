"""Documents lie in the tables of sessions. The views that all else reads leave them out."""

SQL = """
DROP VIEW active_session;
DROP VIEW any_session;

-- An entry is a session or a document. See store/documents.py.
CREATE VIEW any_entry AS
SELECT session.key, session.id, session.provider, session.title, session.messages, session.talk, session.hidden,
       session.host AS host_id, host.name AS host, copy.parent, copy.cwd, copy.checkout, copy.project_path, copy.remote,
       copy.branch, copy.model, copy.headless, copy.started, copy.updated,
       coalesce(session.input_tokens, copy.input_tokens) AS input_tokens,
       coalesce(session.output_tokens, copy.output_tokens) AS output_tokens,
       coalesce(session.cached_tokens, copy.cached_tokens) AS cached_tokens
FROM session JOIN copy ON copy.key = session.shown LEFT JOIN host ON host.id = session.host
WHERE session.messages > 0;
CREATE VIEW active_entry AS SELECT * FROM any_entry WHERE NOT hidden;

CREATE VIEW any_session AS SELECT * FROM any_entry WHERE provider != 'document';
CREATE VIEW active_session AS SELECT * FROM any_session WHERE NOT hidden;
"""
