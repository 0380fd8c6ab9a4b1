"""Everything that follows from a note's revisions, feedback and tombstone. The order of arrival plays no part."""

from collections.abc import Iterator, Sequence
from typing import Any

from vibemem.notes import excluding, lineage, names, revisions, scopes
from vibemem.notes.revisions import Revision
from vibemem.notes.sql import index, records, rows
from vibemem.store import tombstones
from vibemem.store.database import Database
from vibemem.text.words import indexed_words


def subject(note: str) -> str:
    """Its name among tombstones and purges."""
    return f"note:{note}"


def refresh(db: Database, note: str) -> None:
    """Call it in the transaction that changed anything about the note."""
    affected = index.remove(db, note)
    history = revisions.of_note(db, note)
    if excluding.covers(db, lineage.in_effect(history)):
        index.set_aside(db, note)
    elif history:
        affected.append(_insert(db, history))
    slugs = {slug for _, slug in affected}
    for fingerprint in {fingerprint for fingerprint, _ in affected}:
        slugs |= _pair_twins(db, fingerprint)
    for slug in slugs:
        _share_slug(db, slug)


def _insert(db: Database, history: Sequence[Revision]) -> tuple[str, str]:
    """Returns the fingerprint and the slug that it lays claim to."""
    shown, effective = lineage.heads(history)[0], lineage.in_effect(history)
    content, tombstone = shown.content, tombstones.latest(db, subject(shown.note))
    deleted = bool(tombstone and tombstone.deleted)
    fingerprint = names.fingerprint(content.text)
    row = {
        "id": shown.note,
        "revision": shown.id,
        "clashes": " ".join(revisions.ids(lineage.clashes(history))),
        "proposals": " ".join(each.revision.id for each in lineage.proposals(history, deleted=deleted)),
        "source": _source(effective),
        "is_foreign": shown.foreign,
        "withheld": shown.is_withheld,
        "wanted_slug": content.slug,
        "slug": content.slug,
        "fingerprint": fingerprint,
        "superseded": content.superseded_by is not None,
        "deleted": deleted,
        "project": scopes.encoded(content.project),
        "updated": shown.time,
        **{name: getattr(content, name) for name in ("kind", "state", "pinned", "expires", "due", "created")},
        **_standing(db, shown, history),
    }
    # A slug that was made from a wording since corrected would bring the note up for what it no longer says.
    chosen_slug = content.slug if all(names.suggest_slug(it.content.text) != content.slug for it in history) else ""
    labels = " ".join([chosen_slug, *content.aliases, *content.tags])
    words = " ".join([content.text, *(f"{cited.path} {cited.symbol}".rstrip() for cited in content.files)])
    index.insert(db, row, _labels(shown, effective), indexed_words(labels), indexed_words(words))
    return fingerprint, content.slug


def _source(history: Sequence[Revision]) -> str | None:
    """Where its page is in another tool's folder."""
    sources = [each.source for each in history if each.source and each.editor.kind == "import"]
    return sources[-1] if sources and sources[-1].lower().endswith((".md", ".markdown")) else None


def _standing(db: Database, shown: Revision, history: Sequence[Revision]) -> dict[str, Any]:
    feedback = records.feedback_on(db, shown.note)
    claim = shown.content.text, shown.content.files
    same_claim = {each.id for each in history if (each.content.text, each.content.files) == claim}
    verdicts = [verdict for _, verdict, revision in feedback if revision in same_claim]
    useful = [time for time, verdict, _ in feedback if verdict == "useful"]
    recalled = records.last_recalls(db, shown.note)
    return {"used": max([shown.time, *useful, *recalled]), "useful": len(useful), "doubted": verdicts[-1:] == ["stale"]}


def _labels(shown: Revision, history: Sequence[Revision]) -> Iterator[tuple[str, str]]:
    content = shown.content
    yield from (("alias", names.slugify(alias)) for alias in content.aliases)
    yield from (("former", revision.content.slug) for revision in history)  # so that a rename breaks no link
    yield from (("tag", tag) for tag in content.tags)
    yield from (("link", slug) for slug in names.links(content.text, is_file=bool(_source(history))))
    yield from (("file", cited.path) for cited in content.files)
    yield from (("author", name.lower()) for name in (content.author.kind, content.author.name) if name)


def _pair_twins(db: Database, fingerprint: str) -> set[str]:
    """Show one of the notes that two machines added alike. Returns their slugs."""
    alike, shown = rows.with_fingerprint(db, fingerprint), list[rows.NoteRow]()
    for row in alike:
        is_gone = row.deleted or row.superseded
        twin = None if is_gone else next((it.id for it in shown if scopes.same_scope(row.project, it.project)), None)
        index.set_twin(db, row.id, twin)
        if not is_gone and twin is None:
            shown.append(row)
    return {row.wanted_slug for row in alike}


def _share_slug(db: Database, slug: str) -> None:
    """Within a project the eldest note has the slug, and the others have it with the start of their id."""
    holders: list[str] = []
    for row in rows.wanting_slug(db, slug):
        if not (is_taken := any(scopes.same_scope(row.project, held) for held in holders)):
            holders.append(row.project)
        index.set_slug(db, row.id, names.numbered(slug, row.id[:6]) if is_taken else slug)
