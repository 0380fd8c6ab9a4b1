"""The one path by which this machine writes a note."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count

from vibemem.base import audit_log, times
from vibemem.base.errors import InvalidInputError
from vibemem.notes import authority, derived, excluding, lineage, names, revisions
from vibemem.notes.content import Content, author_from
from vibemem.notes.context import NoteContext
from vibemem.notes.models import Author
from vibemem.notes.revisions import Revision
from vibemem.notes.sanitizer import Sanitizer, check_content
from vibemem.notes.scopes import GLOBAL, encoded
from vibemem.notes.sql import changes, rows
from vibemem.store import hosts
from vibemem.store.change import changing
from vibemem.store.ledger import recording


class Writer:
    """Writes as one author, inside a transaction."""

    def __init__(self, context: NoteContext, by: Author) -> None:
        self.context, self.db = context, context.db
        self.host = hosts.register(self.db, context.settings.host)
        self.sanitizer = Sanitizer(context.settings)
        self.by = self.sanitizer.author(author_from(vars(by)))
        self.is_agent = by.kind != "person"
        """Of whoever runs this, whereas an import sets `by` to the tool that each file came from."""
        self.is_foreign = False
        """Set while it writes what came from someone else's file."""
        self.proposed: set[str] = set()
        """The notes that were left as they are, for the user to decide."""
        self.events: list[tuple[str, str, str]] = []
        """For the activity log: the action, the slug and the id."""

    @staticmethod
    def new_id() -> str:
        """Random, because an id outlives a purge and must say nothing of the text."""
        return os.urandom(8).hex()

    def current(self, id: str) -> Revision:
        return revisions.get(self.db, rows.get(self.db, id).revision, verify=True)

    def reworded(self, content: Content, text: str | None) -> Content:
        """Whoever changes the wording becomes its author."""
        if text is None or self.sanitizer.text(text) == content.text:
            return content
        return content._replace(text=text, author=self.by)

    def must_ask(self, id: str) -> bool:
        """Whether a change to this note can only be proposed. A note also stands for its hidden twins."""
        if not (self.is_agent or self.is_foreign):
            return False
        family = [id, *rows.twins(self.db, id)]
        return any(lineage.is_users(revisions.of_note(self.db, member)) for member in family)

    def propose(self, base: Revision, content: Content, action: str, source: str | None = None) -> None:
        """Leave the note as it is, and put the change in the review queue unless it is there."""
        self.proposed.add(id := base.note)
        deleted = bool(rows.get(self.db, id).deleted)
        waiting = lineage.proposals(revisions.of_note(self.db, id), deleted=deleted)
        if not any(it.action == action and not it.content.differences(content) for it, _ in waiting):
            source = source and self.sanitizer.field(source)
            revisions.put(self.db, revisions.new(self.db, id, [base.id], content, self.by, action, source, True))
            derived.refresh(self.db, id)
            self.log(id, "proposed")

    def create(
        self, content: Content, *, id: str | None = None, parents: Sequence[str] = (), source: str | None = None
    ) -> tuple[str, bool]:
        """The id of the new note and True, or of the one that already says the same and False."""
        slug_was_chosen, content = bool(content.slug), self.sanitizer.content(content)
        check_content(content)
        excluding.check_note(self.db, content, source if self.by.kind == "import" else None)
        if repeated := self._repeated(content):
            return repeated, False
        id = id or self.new_id()
        if not slug_was_chosen or self.by.kind == "import":
            options = chain([content.slug], (names.numbered(content.slug, str(number)) for number in count(2)))
            content = content._replace(slug=next(slug for slug in options if not self._holder(id, content, slug)))
        if not source:
            self._refuse_taken_names(id, content, [content.slug, *content.aliases])
        content = authority.as_permitted(None, content._replace(created=content.created or times.now()), self.by)
        self._put(id, parents, content, "imported" if source else "added", source)
        return id, True

    def revise(
        self,
        base: Revision,
        content: Content,
        action: str,
        *,
        settles: bool = False,
        source: str | None = None,
        answers: Revision | None = None,
    ) -> bool:
        """Write `content` as a child of `base`, if it differs, or propose it if the note is not the writer's to change.

        With `settles`, a person's version ends any clash. `answers` is the proposal that it accepts or declines.
        """
        id, before = base.note, base.content
        content = self.sanitizer.content(content)
        changed = self.sanitizer.content(before).differences(content)
        history = revisions.of_note(self.db, id)
        clashes, heads = lineage.clashes(history), lineage.heads(history)
        settles = settles and self.by.kind == "person"
        must_ask, approves = self.must_ask(id), base.is_withheld and action == "approved"
        if not must_ask:
            content = authority.as_permitted(before, content, self.by)
        if not ((changed and before.differences(content)) or (settles and clashes) or answers or approves):
            return False
        if base.is_withheld and content.state == "active" and not (approves or self.is_foreign):
            content = content._replace(state="candidate")  # tagging a note is not approving it
        if changed.keys() - {"state", "superseded_by"}:
            check_content(content)
            excluding.check_note(self.db, content, source if self.by.kind == "import" else None)
        if changed.keys() & {"text", "project"} and (repeated := self._repeated(content, id)):
            raise InvalidInputError(f"Note {repeated} already says this. Keep that one, or word this differently.")
        new_names = {content.slug, *content.aliases} - {before.slug, *before.aliases}
        self._refuse_taken_names(id, content, sorted(new_names))
        if must_ask:
            self.propose(base, content, action, source)
            return True
        joined = [head for head in heads if base.id == heads[0].id and (settles or head not in clashes)]
        joined += [answers] if answers else []
        action = "rescoped" if "project" in changed and action == "edited" else action
        self._retire_twins(id)
        parents = list(dict.fromkeys(revisions.ids([base, *joined])))
        self._put(id, parents, content, action, source)
        return True

    def repeat(self, base: Revision, action: str, source: str) -> None:
        """Add a child of `base` that says the same. If the note has moved on from `base`, it is not shown."""
        self._put(base.note, [base.id], base.content, action, source)

    def join(self, heads: Sequence[Revision], content: Content) -> None:
        """Merge versions that changed different things."""
        content = authority.as_permitted(heads[0].content, content, self.by)
        self._put(heads[0].note, revisions.ids(heads), content, "merged", None)

    def settle(self, id: str, action: str) -> None:
        """Bring what is derived up to date, and tell those who follow changes."""
        derived.refresh(self.db, id)
        self.context.forget()
        changes.record(self.db, id, action, self.by)
        self.log(id, action)

    def log(self, id: str, action: str) -> None:
        row = rows.find(self.db, id)
        self.events.append((action, row.slug if row else "", id))

    def _put(self, id: str, parents: Sequence[str], content: Content, action: str, source: str | None) -> None:
        source = source and self.sanitizer.field(source)
        revision = revisions.new(self.db, id, parents, content, self.by, action, source)
        revisions.put(self.db, revision._replace(foreign=self.is_foreign))
        self.settle(id, action)

    def _retire_twins(self, id: str) -> None:
        """Otherwise the old wording would reappear as soon as the note that stood for it had changed."""
        for twin in rows.twins(self.db, id):
            shown = self.current(twin)
            self._put(twin, [shown.id], shown.content._replace(state="archived", superseded_by=id), "superseded", None)

    def _scopes(self, content: Content) -> list[str]:
        project = content.project
        return [encoded(project), *self.context.scopes_of(project)] if project else [GLOBAL]

    def _repeated(self, content: Content, id: str = "") -> str | None:
        return rows.repeated(self.db, names.fingerprint(content.text), self._scopes(content), other_than=id)

    def _holder(self, id: str, content: Content, name: str) -> str | None:
        return rows.holder(self.db, names.slugify(name), self._scopes(content), other_than=id)

    def _refuse_taken_names(self, id: str, content: Content, wanted: Sequence[str]) -> None:
        for name in wanted:
            if holder := self._holder(id, content, name):
                raise InvalidInputError(
                    f"Note {holder} is already called {name!r}. Choose another name, or change that note with "
                    f"`vibemem note edit {holder[:8]}`."
                )


@contextmanager
def writing(context: NoteContext, by: Author, *, tombstones: bool) -> Iterator[Writer]:
    """One transaction, which goes into the ledger too if it writes `tombstones`."""
    with (recording if tombstones else changing)(context.db):
        yield (writer := Writer(context, by))
    for action, slug, id in writer.events:
        audit_log.record(context.db.path, writer.by.label, f"note {action}", slug, id)
