"""How near each note is in meaning to a query."""

from vibemem.notes.context import NoteContext
from vibemem.notes.embeddable import digest_of_note
from vibemem.notes.sql import selecting
from vibemem.search import vectors, weights
from vibemem.search.extra import NoModelError


def near(context: NoteContext, criteria: selecting.Criteria, text: str) -> dict[str, float]:
    """The cosine of each note that is related. There is none while search by meaning is off or lacks its model."""
    if not vectors.is_on(context.db):
        return {}
    try:
        model = vectors.load_model(context.db, context.settings)
    except NoModelError:
        return {}
    from vibemem.search.embedding import cached  # noqa: PLC0415 - it needs numpy

    digests = {row.id: digest_of_note(row.fingerprint) for row in selecting.oldest(context.db, criteria)}
    known, target = cached(context.db, model, digests.values()), model.embed(text)
    cosines = {id: float(known[digest] @ target) for id, digest in digests.items() if digest in known}
    return {id: cosine for id, cosine in cosines.items() if cosine >= weights.RELATED}
