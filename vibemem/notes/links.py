"""Following [[wikilinks]]. A link is looked up when it is read, from the project and the file that have it."""

from collections import defaultdict
from functools import cache, cached_property

from vibemem.notes import finding, names, pages, reading, revisions, scopes
from vibemem.notes.context import NoteContext
from vibemem.notes.pages import Page
from vibemem.notes.results import NoteLinks
from vibemem.notes.scopes import GLOBAL
from vibemem.notes.sql import rows


def of_note(context: NoteContext, id: str) -> NoteLinks:
    db, resolver = context.db, Resolver(context)
    row = rows.get(db, id)
    as_page = [names.link_slug(pages.page_of(id, row.source).name)] if row.source else []
    mentions = rows.linking_to(db, [id, row.slug, *rows.other_names(db, id), *as_page])
    others = (it.id for it in mentions if it.id != id and context.reaches(it.project))
    sources = [other for other in others if id in (to for _, to in resolver.links_of(other))]
    targets = resolver.links_of(id)
    return NoteLinks(
        links=list(reading.notes(context, dict.fromkeys(found for _, found in targets if found))),
        backlinks=list(reading.notes(context, sources)),
        missing=list(dict.fromkeys(name for name, found in targets if found is None)),
    )


class Resolver:
    """It remembers its answers, so make one for each call."""

    def __init__(self, context: NoteContext) -> None:
        self._context = context
        self._seen_from = cache(self._scopes_seen_from)
        self._named = cache(self._one_named)

    def links_of(self, id: str) -> list[tuple[str, str | None]]:
        """Each link of a note, as a slug, with the id of the note that it means."""
        row = rows.get(self._context.db, id)
        text = revisions.get(self._context.db, row.revision).content.text
        targets = names.link_targets(text, is_file=bool(row.source))
        return [(names.link_slug(target), self._meant(target, row.project, row.source)) for target in targets]

    def _meant(self, target: str, scope: str, source: str | None) -> str | None:
        slug = names.link_slug(target)
        if not source and "/" not in target:
            return self._named(slug, scope)
        namesakes = self._pages[slug]
        own = (GLOBAL, scope, *(self._seen_from(scope) or self._context.scopes))
        if page := pages.meant_by(target, source, [page for page, its_scope in namesakes if its_scope in own]):
            return page.note
        # It may be an alias, or name a note that is no file. It does not name a file in another folder.
        found = (self._named(name, scope) for name in (names.slugify(target), slug))
        return next((id for id in found if id and all(id != page.note for page, _ in namesakes)), None)

    def _one_named(self, name: str, scope: str) -> str | None:
        found = finding.candidates(self._context, name, scopes=self._seen_from(scope))
        is_clear = len(found) == 1 and self._context.reaches(rows.get(self._context.db, found[0]).project)
        return found[0] if is_clear else None

    def _scopes_seen_from(self, scope: str) -> list[str] | None:
        return self._context.scopes_of(project) if (project := scopes.decoded(scope)) else None

    @cached_property
    def _pages(self) -> dict[str, list[tuple[Page, str]]]:
        by_slug = defaultdict(list)
        for row in rows.imported(self._context.db):
            if row.source and not row.deleted and self._context.reaches(row.project):
                page = pages.page_of(row.twin_of or row.id, row.source)
                by_slug[names.link_slug(page.name)].append((page, row.project))
        return by_slug
