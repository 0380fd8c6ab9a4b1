"""The store's tables, and the rules that the server enforces. A released step never changes.

Members need both the grants and an active row in `member`. So a role that was given a grant by oversight still reads
no row. Policies do not cover TOAST tables and statistics, which `pg_read_all_data` opens.
"""

_TABLES = """
CREATE SCHEMA vibemem;

-- Every later schema keeps this table and `me`, by which an older program learns that it is outdated.
CREATE TABLE vibemem.store (version integer NOT NULL);
INSERT INTO vibemem.store VALUES (0);

CREATE TABLE vibemem.member (name text PRIMARY KEY, active boolean NOT NULL);

-- NULL for anyone but a member. `current_user` would be the owner in here.
CREATE FUNCTION vibemem.me() RETURNS text LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN (SELECT name FROM vibemem.member
        WHERE active AND name = coalesce(nullif(current_setting('role'), 'none'), session_user));

-- A project that a member has named. Removing the row takes all of it off, whichever machine sent it.
CREATE TABLE vibemem.share (
    key uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    member text NOT NULL DEFAULT vibemem.me() REFERENCES vibemem.member ON DELETE CASCADE,
    project text NOT NULL,              -- a hash of its remote or its path
    thinking boolean NOT NULL,
    output boolean NOT NULL,
    UNIQUE (member, project),
    UNIQUE (member, key)
);

CREATE TABLE vibemem.session (
    key integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    member text NOT NULL DEFAULT vibemem.me(),
    share uuid NOT NULL,
    id text NOT NULL CHECK (length(id) <= 500),
    machine text NOT NULL,              -- the id of the one that sent it last
    state text NOT NULL,                -- says to that machine whether it has anything new
    copied_from text,                   -- the shared session whose turns it repeats
    parent text, title text NOT NULL, cwd text, checkout text, project_path text, remote text,
    branch text, model text, host text, headless boolean NOT NULL,
    started bigint, updated bigint,     -- Unix milliseconds
    messages integer NOT NULL CHECK (messages BETWEEN 0 AND 16777215),
    talk integer NOT NULL CHECK (talk BETWEEN 0 AND messages),
    input_tokens bigint, output_tokens bigint, cached_tokens bigint,
    prompts_only boolean NOT NULL, starred boolean NOT NULL,
    tags text[] NOT NULL, branches text[] NOT NULL, models text[] NOT NULL, files text[] NOT NULL,
    words tsvector NOT NULL,            -- of the title
    UNIQUE (member, id),
    FOREIGN KEY (member, share) REFERENCES vibemem.share (member, key) ON DELETE CASCADE
);
CREATE INDEX ON vibemem.session (id);

CREATE TABLE vibemem.message (
    session integer NOT NULL REFERENCES vibemem.session ON DELETE CASCADE,
    index integer NOT NULL CHECK (index BETWEEN 0 AND 16777215),
    address integer NOT NULL,           -- as in the archive, less the session
    digest bigint NOT NULL,
    id text NOT NULL,
    kind text NOT NULL CHECK (kind IN ('user', 'assistant', 'thinking', 'summary', 'tool_call', 'tool_result')),
    time bigint, tool text, call bigint, flags integer NOT NULL, files_read text, files_written text,
    body text CHECK (octet_length(body) <= 17825792),   -- NULL where the text stayed home
    exit_status bigint,
    details text CHECK (octet_length(details) <= 41943040),
    branch text, folder text, model text,
    PRIMARY KEY (session, index)
);

-- A long message has several: a tsvector holds under 1 MB, and positions up to 16,383.
CREATE TABLE vibemem.passage (
    time bigint,
    session integer NOT NULL REFERENCES vibemem.session ON DELETE CASCADE,
    index integer NOT NULL,
    start integer NOT NULL CHECK (start BETWEEN 0 AND 17825792),
    address integer NOT NULL,
    words tsvector NOT NULL,
    PRIMARY KEY (session, index, start)
);
CREATE INDEX ON vibemem.passage USING gin (words);

-- Under a row policy the server would not use the index for `@@`. The join keeps the view from being written to.
CREATE VIEW vibemem.searchable AS
SELECT passage.* FROM vibemem.passage, (SELECT WHERE vibemem.me() IS NOT NULL) AS admitted;

CREATE TABLE vibemem.note (
    member text NOT NULL DEFAULT vibemem.me(),
    share uuid NOT NULL,
    id text NOT NULL CHECK (id ~ '^[0-9a-f]{8,32}$'),
    machine text NOT NULL,
    state text NOT NULL,
    slug text NOT NULL, project_path text NOT NULL, remote text,
    updated bigint NOT NULL,
    body text NOT NULL CHECK (length(body) <= 200000),  -- JSON: the current wording, and no earlier one
    words tsvector NOT NULL,
    PRIMARY KEY (member, id),
    FOREIGN KEY (member, share) REFERENCES vibemem.share (member, key) ON DELETE CASCADE
);

-- What one of a member's machines took off, so that another which has not heard yet does not put it back.
CREATE TABLE vibemem.withdrawn (
    member text NOT NULL DEFAULT vibemem.me() REFERENCES vibemem.member ON DELETE CASCADE,
    subject text NOT NULL,
    machine text NOT NULL,
    clock bigint NOT NULL,
    rules text,                         -- a hash of each `exclude` rule, if they were the reason
    PRIMARY KEY (member, subject)
);

-- Read only through `insights`. An error is given by a hash, since its words are tool output.
CREATE TABLE vibemem.struggle (
    session integer NOT NULL REFERENCES vibemem.session ON DELETE CASCADE,
    kind text NOT NULL CHECK (kind IN ('file', 'error')),
    project text NOT NULL,
    subject text NOT NULL,
    failures integer NOT NULL CHECK (failures >= 0),
    command text,
    wording text,                       -- only where the member shares tool output
    index integer NOT NULL
);
CREATE INDEX ON vibemem.struggle (session);

-- A wording or a command is given only where three members have that very one, or it would point at one of them.
CREATE FUNCTION vibemem.insights()
RETURNS TABLE (kind text, project text, subject text, members bigint, sessions bigint, failures numeric, label text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    WITH told AS (SELECT struggle.*, member FROM vibemem.struggle JOIN vibemem.session ON key = session),
    common AS (SELECT told.subject, label, rank, count(*) AS times
               FROM told, LATERAL (VALUES (wording, 1), ('An error of ' || command, 2)) AS labels (label, rank)
               WHERE label IS NOT NULL GROUP BY 1, 2, 3 HAVING count(DISTINCT member) >= 3)
    SELECT told.kind, told.project, told.subject, count(DISTINCT member), count(DISTINCT session), sum(told.failures),
           (SELECT common.label FROM common WHERE common.subject = told.subject ORDER BY rank, times DESC, 1 LIMIT 1)
    FROM told WHERE vibemem.me() IS NOT NULL GROUP BY 1, 2, 3 HAVING count(DISTINCT member) >= 3;
END;
REVOKE ALL ON FUNCTION vibemem.insights FROM PUBLIC;
"""

_ANY_MEMBER = "(SELECT vibemem.me()) IS NOT NULL"
_OWN_ROW = "member = (SELECT vibemem.me())"
_OWN_SESSION = (
    "EXISTS (SELECT FROM vibemem.session AS own WHERE own.key = session AND own.member = (SELECT vibemem.me()))"
)


def _policies(table: str, writes: str | None = None, is_private: bool = False) -> str:
    return ";".join(
        [
            f"ALTER TABLE vibemem.{table} ENABLE ROW LEVEL SECURITY",
            "" if is_private else f"CREATE POLICY members_read ON vibemem.{table} FOR SELECT USING ({_ANY_MEMBER})",
            f"CREATE POLICY own_rows ON vibemem.{table} USING ({writes})" if writes else "",
            "",
        ]
    )


MIGRATIONS = [
    _TABLES
    + _policies("store")
    + _policies("member")
    + _policies("share", _OWN_ROW, is_private=True)
    + _policies("session", _OWN_ROW)
    + _policies("message", _OWN_SESSION)
    + _policies("passage", _OWN_SESSION)
    + _policies("note", _OWN_ROW)
    + _policies("withdrawn", _OWN_ROW, is_private=True)
    + _policies("struggle", _OWN_SESSION, is_private=True)
]

VECTORS = """
CREATE TABLE vibemem.vector (
    session integer NOT NULL REFERENCES vibemem.session ON DELETE CASCADE,
    index integer NOT NULL,
    model text NOT NULL,
    embedding {extension}.vector NOT NULL,
    PRIMARY KEY (session, index)
);""" + _policies("vector", _OWN_SESSION)
"""Added whenever `team init` finds pgvector."""

SESSION_COLUMNS = """share, id, machine, state, copied_from, parent, title, cwd, checkout, project_path, remote, branch,
    model, host, headless, started, updated, messages, talk, input_tokens, output_tokens, cached_tokens, prompts_only,
    starred, tags, branches, models, files, words"""

# A member who could choose a session's key could take the one that another is about to get.
GRANTS = f"""
GRANT USAGE ON SCHEMA vibemem TO {{role}};
GRANT SELECT ON ALL TABLES IN SCHEMA vibemem TO {{role}};
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA vibemem TO {{role}};
GRANT INSERT (member, {SESSION_COLUMNS}), UPDATE ({SESSION_COLUMNS}), DELETE ON vibemem.session TO {{role}};
GRANT INSERT (project, thinking, output), DELETE ON vibemem.share TO {{role}};
GRANT INSERT, DELETE ON vibemem.message, vibemem.passage, vibemem.struggle TO {{role}};
GRANT INSERT, UPDATE, DELETE ON vibemem.note, vibemem.withdrawn TO {{role}};
"""
VECTOR_GRANTS = "GRANT INSERT, DELETE ON vibemem.vector TO {role}"
REVOCATIONS = """
REVOKE ALL ON ALL TABLES IN SCHEMA vibemem FROM {role};
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA vibemem FROM {role};
REVOKE ALL ON SCHEMA vibemem FROM {role};
"""
