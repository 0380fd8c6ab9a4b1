"""Sessions, their messages and the full-text tables."""

TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"  # marks keep Hindi words whole
_FULL_TEXT = f"fts5(words, content='', contentless_delete=1, tokenize=\"{TOKENIZER}\")"
_SEGMENT_BYTES = 32 << 20  # one segment for a whole batch, rather than many small ones to merge
_MERGED = 8  # segments at once; with the usual 4, the words of 10 GB are written once more

FULL_TEXT_TABLES = {
    # Conversation is a tenth of the text and most of what people look for, so it has a table of its own.
    name: f"""CREATE VIRTUAL TABLE {name} USING {_FULL_TEXT};
              INSERT INTO {name} ({name}, rank) VALUES ('hashsize', {_SEGMENT_BYTES}), ('automerge', {_MERGED});"""
    for name in ("talk_words", "tool_words", "title_words")
}

SQL = """
CREATE TABLE meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TABLE host (id TEXT PRIMARY KEY, name TEXT NOT NULL, named INTEGER NOT NULL) WITHOUT ROWID;

-- What this machine has read, and how far.
CREATE TABLE source (
    key INTEGER PRIMARY KEY,
    provider TEXT NOT NULL,
    name TEXT NOT NULL,
    root BLOB NOT NULL,             -- paths are bytes: they need not be UTF-8
    path BLOB NOT NULL,
    stamp TEXT,                     -- NULL until a read has reached the end
    version INTEGER NOT NULL,       -- of the adapter
    done INTEGER NOT NULL DEFAULT 0,
    failed INTEGER,                 -- when the last read broke off
    gone INTEGER NOT NULL DEFAULT 0,
    withheld TEXT,                  -- JSON: its sessions that are excluded or purged
    UNIQUE (provider, name)
);
CREATE TABLE checkpoint (source INTEGER PRIMARY KEY REFERENCES source ON DELETE CASCADE, state BLOB NOT NULL);
CREATE TABLE problem (
    source INTEGER NOT NULL REFERENCES source ON DELETE CASCADE,
    kind TEXT NOT NULL,
    detail TEXT NOT NULL,
    path TEXT NOT NULL,
    line INTEGER,                   -- of the first
    count INTEGER NOT NULL,
    PRIMARY KEY (source, kind, detail)
) WITHOUT ROWID;

-- All but the id and the provider is derived from the session's copies and tombstones.
CREATE TABLE session (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    provider TEXT NOT NULL,
    shown INTEGER,                  -- the copy whose facts and order are shown
    host TEXT,
    title TEXT NOT NULL DEFAULT '',
    titled INTEGER NOT NULL DEFAULT 0,   -- the title is more than the first prompt, and so in title_words
    messages INTEGER NOT NULL DEFAULT 0,
    talk INTEGER NOT NULL DEFAULT 0,     -- how many of them are not tool text
    hidden INTEGER NOT NULL DEFAULT 0
);

-- A session as one machine read it. Most sessions have one.
CREATE TABLE copy (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    session INTEGER NOT NULL REFERENCES session ON DELETE CASCADE,
    writer TEXT NOT NULL,           -- a host id
    generation INTEGER NOT NULL DEFAULT 0,
    host TEXT NOT NULL,             -- the host stamp, with its time
    stamped INTEGER NOT NULL,
    source INTEGER REFERENCES source ON DELETE SET NULL,
    messages INTEGER NOT NULL DEFAULT 0,
    name TEXT, title TEXT, cwd TEXT, checkout TEXT, project_path TEXT, branch TEXT, model TEXT,
    parent TEXT, headless INTEGER, started INTEGER, updated INTEGER,
    input_tokens INTEGER, output_tokens INTEGER, cached_tokens INTEGER,
    copied_from TEXT, lineage TEXT, fidelity INTEGER,
    UNIQUE (session, writer)
);
CREATE INDEX copy_by_source ON copy (source);
CREATE INDEX copy_by_parent ON copy (parent) WHERE parent IS NOT NULL;

CREATE TABLE message (
    key INTEGER PRIMARY KEY,
    copy INTEGER NOT NULL REFERENCES copy ON DELETE CASCADE,
    seq INTEGER NOT NULL,           -- its place in the copy
    session INTEGER NOT NULL,
    idx INTEGER,                    -- its place in the session; NULL if another copy shows this turn
    address INTEGER,                -- its rowid in a full-text table; NULL likewise
    id_hash INTEGER NOT NULL,       -- a quarter the size of the id, for the index
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    time INTEGER,
    tool TEXT,
    call INTEGER,                   -- equal on a tool call and its result
    flags INTEGER NOT NULL,
    digest INTEGER NOT NULL,        -- of the kind, the tool and the text
    body NOT NULL                   -- text, or a zstd frame; see bodies.py
);
CREATE INDEX message_by_id ON message (copy, id_hash);
CREATE UNIQUE INDEX message_by_index ON message (session, idx);
CREATE UNIQUE INDEX message_by_address ON message (address);

CREATE TABLE touch (
    message INTEGER NOT NULL REFERENCES message ON DELETE CASCADE,
    written INTEGER NOT NULL,
    path TEXT NOT NULL,
    PRIMARY KEY (message, written, path)
) WITHOUT ROWID;

-- Derived: sessions that share a mark are forks of one another.
CREATE TABLE lineage (
    mark TEXT NOT NULL,
    session INTEGER NOT NULL REFERENCES session ON DELETE CASCADE,
    PRIMARY KEY (session, mark)
) WITHOUT ROWID;
CREATE INDEX lineage_by_mark ON lineage (mark);

-- Derived: the addresses in a fork whose text was first said in `origin`.
CREATE TABLE copied (
    session INTEGER NOT NULL REFERENCES session ON DELETE CASCADE,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    origin INTEGER NOT NULL,
    PRIMARY KEY (session, first)
) WITHOUT ROWID;

CREATE VIEW any_session AS
SELECT session.key, session.id, session.provider, session.title, session.messages, session.talk, session.hidden,
       session.host AS host_id, host.name AS host, copy.parent, copy.cwd, copy.checkout, copy.project_path,
       copy.branch, copy.model, copy.headless, copy.started, copy.updated,
       copy.input_tokens, copy.output_tokens, copy.cached_tokens
FROM session JOIN copy ON copy.key = session.shown LEFT JOIN host ON host.id = session.host
WHERE session.messages > 0;

CREATE VIEW active_session AS SELECT * FROM any_session WHERE NOT hidden;
""" + "".join(FULL_TEXT_TABLES.values())
