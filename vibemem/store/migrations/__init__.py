"""The schema, as numbered steps. A released step never changes."""

from vibemem.store.migrations import (
    m1_sessions,
    m2_deletion,
    m3_exchange,
    m4_vectors,
    m5_notes,
    m6_dreams,
    m7_structure,
    m8_marks,
    m9_ranking,
    m10_documents,
    m11_expiry,
    m12_model,
    m13_strangers,
)

APPLICATION_ID = 0x76696265  # "vibe"

MIGRATIONS = (
    m1_sessions.SQL,
    m2_deletion.SQL,
    m3_exchange.SQL,
    m4_vectors.SQL,
    m5_notes.SQL,
    m6_dreams.SQL,
    m7_structure.SQL,
    m8_marks.SQL,
    m9_ranking.SQL,
    m10_documents.SQL,
    m11_expiry.SQL,
    m12_model.SQL,
    m13_strangers.SQL,
)
