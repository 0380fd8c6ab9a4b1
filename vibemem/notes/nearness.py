"""How near each note is in meaning to a query."""

from vibemem.notes.embeddable import digest_of_note
from vibemem.notes.scopes import NoteContext
from vibemem.search import vectors, weights
from vibemem.search.extra import NoModelError
from vibemem.store.filters import Selection


def near(here: NoteContext, selection: Selection, text: str) -> dict[str, float]:
    """The cosine of each note that is related. There is none while search by meaning is off or lacks its model."""
    if not vectors.is_on(here.db):
        return {}
    try:
        model = vectors.load_model(here.db, here.settings)
    except NoModelError:
        return {}
    from vibemem.search.embedding import cached  # it needs numpy

    rows = here.db.rows(f"SELECT id, fingerprint FROM note WHERE {selection.where}", *selection.values)
    digests = {id: digest_of_note(fingerprint) for id, fingerprint in rows}
    known, target = cached(here.db, model, digests.values()), model.embed(text)
    cosines = {id: float(known[digest] @ target) for id, digest in digests.items() if digest in known}
    return {id: cosine for id, cosine in cosines.items() if cosine >= weights.RELATED}
