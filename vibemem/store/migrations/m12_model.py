"""What a model has answered on, and the notes that were given no kind. Neither holds text, and neither travels."""

SQL = """
CREATE TABLE dreamt_model (
    subject TEXT PRIMARY KEY,       -- the id of a session or a note, or 'profile'
    state TEXT NOT NULL             -- the index to go on from, the revision, or the time
) WITHOUT ROWID;

CREATE TABLE note_unsorted (note TEXT PRIMARY KEY) WITHOUT ROWID;
"""
