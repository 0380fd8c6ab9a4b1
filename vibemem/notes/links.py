"""Following [[wikilinks]]. A link is looked up when it is read, from the project and the file that have it."""

from collections import defaultdict
from functools import cache, cached_property

from vibemem.notes import finding, names, pages, reading, revisions, scopes
from vibemem.notes.context import NoteContext
from vibemem.notes.pages import Page
from vibemem.notes.results import NoteLinks
from vibemem.notes.scopes import GLOBAL
from vibemem.notes.sql.expressions import LIVING
from vibemem.store.lists import IN_LIST, as_json


def of_note(context: NoteContext, id: str) -> NoteLinks:
    db, resolver = context.db, Resolver(context)
    [(slug, source)] = db.rows("SELECT slug, source FROM note WHERE id = ?", id)
    others = "SELECT value FROM note_label JOIN note ON key = note WHERE id = ? AND sort IN ('alias', 'former')"
    called = [id, slug, *db.column(others, id), *([names.link_slug(pages.page_of(id, source).name)] if source else [])]
    mentions = db.rows(
        f"""SELECT DISTINCT id, project FROM note_label JOIN note ON key = note
            WHERE sort = 'link' AND {LIVING} AND id != ? AND value {IN_LIST} ORDER BY updated DESC""",
        id,
        as_json(called),
    )
    sources = [it for it, scope in mentions if context.reaches(scope) and id in (to for _, to in resolver.links_of(it))]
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
        [(revision, scope, source)] = self._context.db.rows(
            "SELECT revision, project, source FROM note WHERE id = ?", id
        )
        targets = names.link_targets(revisions.get(self._context.db, revision).content.text, is_file=bool(source))
        return [(names.link_slug(target), self._meant(target, scope, source)) for target in targets]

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
        scope_of = "SELECT project FROM note WHERE id = ?"
        return (
            found[0] if len(found) == 1 and self._context.reaches(self._context.db.value(scope_of, found[0])) else None
        )

    def _scopes_seen_from(self, scope: str) -> list[str] | None:
        return self._context.scopes_of(project) if (project := scopes.decoded(scope)) else None

    @cached_property
    def _pages(self) -> dict[str, list[tuple[Page, str]]]:
        by_slug = defaultdict(list)
        select = "SELECT coalesce(twin_of, id), source, project FROM note WHERE source NOT NULL AND NOT deleted"
        for id, source, scope in self._context.db.rows(select):
            if self._context.reaches(scope):
                page = pages.page_of(id, source)
                by_slug[names.link_slug(page.name)].append((page, scope))
        return by_slug
