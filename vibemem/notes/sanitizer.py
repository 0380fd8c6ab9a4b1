"""What every revision passes before it is stored, whoever wrote it and however it arrived."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from vibemem.base.errors import InvalidInputError
from vibemem.config import Settings
from vibemem.notes import guard, names
from vibemem.notes.content import Content, Project
from vibemem.notes.models import Author
from vibemem.notes.revisions import Revision
from vibemem.text.clean import one_line
from vibemem.text.edges import clean_around_tokens
from vibemem.text.scrub import Scrubber
from vibemem.text.words import fold

MAX_CHARACTERS = 16_000
MAX_ITEMS = 32
MAX_LABEL_CHARACTERS = 200


def check_content(content: Content) -> None:
    """Raises InvalidInputError for what may not be a note."""
    # A mark may be longer than what it hides, and a note must not outgrow the limit by being redacted.
    if max(len(names.without_marks(content.text)), len(content.text) // 4) > MAX_CHARACTERS:
        raise InvalidInputError(
            f"A note holds at most {MAX_CHARACTERS:,} characters, and this has {len(content.text):,}. "
            "Keep what matters, or split it."
        )
    if not any(map(str.isalnum, content.text)):
        raise InvalidInputError("There are no words in this note. Write what should be remembered.")
    lists = {"tags": content.tags, "aliases": content.aliases, "citations": content.files + content.messages}
    for name, items in lists.items():
        if len(items) > MAX_ITEMS:
            raise InvalidInputError(f"A note has at most {MAX_ITEMS} {name}, and this has {len(items)}. Drop some.")
    if any(len(label) > MAX_LABEL_CHARACTERS for label in content.tags + content.aliases):
        raise InvalidInputError(f"A tag or an alias has at most {MAX_LABEL_CHARACTERS} characters. Shorten it.")
    if words := guard.overriding(".\n".join([content.text, content.slug, *content.aliases, *content.tags])):
        raise InvalidInputError(
            f"This reads as an attempt to override an agent's instructions ({words!r}), so it was not saved. "
            "Describe the fact in other words."
        )


class Sanitizer:
    """Cleans and redacts every field. Doing it again changes nothing."""

    def __init__(self, settings: Settings) -> None:
        self._scrubber = Scrubber(settings.redact_patterns, settings.redact_personal)

    def text(self, text: str) -> str:
        # Invisible characters go first, since they could hide a secret from the rules.
        return self._scrubber.message(guard.visible(clean_around_tokens(text))).strip("\n").rstrip()

    def field(self, text: str) -> str:
        return self._scrubber.field(guard.visible(clean_around_tokens(text)))

    def slug(self, name: str) -> str:
        slug = names.slugify(names.without_marks(self.field(name)))
        return names.slugify(names.without_marks(self.field(slug)))

    def author(self, author: Author) -> Author:
        name, session = (self.field(part)[:MAX_LABEL_CHARACTERS] for part in (author.name or "", author.session or ""))
        return replace(author, name=name or None, session=session or None)

    def project(self, project: Project) -> Project:
        return Project(*map(self.field, project))

    def content(self, content: Content) -> Content:
        text = self.text(content.text)
        return content._replace(
            text=text,
            slug=self.slug(content.slug) or self._suggested_slug(text),
            project=content.project and self.project(content.project),
            aliases=_distinct(self.field(one_line(self.field(alias))) for alias in content.aliases),
            tags=_distinct(self._tag(tag) for tag in content.tags),
            files=tuple(
                cited._replace(
                    project=self.project(cited.project), path=self.field(cited.path), symbol=self.field(cited.symbol)
                )
                for cited in content.files
            ),
            messages=tuple(
                cited._replace(session=self.field(cited.session), message=self.field(cited.message))
                for cited in content.messages
            ),
            author=self.author(content.author),
        )

    def history(self, history: Sequence[Revision]) -> list[Revision]:
        """One note's revisions as this machine may keep them. Those that had to change lose their salt."""
        sanitized = [self._revision(revision) for revision in history]
        texts = [(old.content.text, new.content.text) for old, new in zip(history, sanitized, strict=True)]
        # A slug was made from the text in lower case, where the rules may not know the secret again.
        redactions = [(fold(old).lower(), fold(new).lower()) for old, new in texts if old != new]
        sanitized = [each._replace(content=_without_redacted_words(each.content, redactions)) for each in sanitized]
        return [new if new == old else new._replace(salt="") for old, new in zip(history, sanitized, strict=True)]

    def _revision(self, revision: Revision) -> Revision:
        return revision._replace(
            content=self.content(revision.content),
            editor=self.author(revision.editor),
            action=self.slug(revision.action) or "edited",
            source=revision.source and self.field(revision.source),
        )

    def _suggested_slug(self, text: str) -> str:
        slug = self.slug(names.suggest_slug(text))
        while guard.overriding(slug):  # the first words of a harmless sentence may not be
            slug = slug.rpartition("-")[0]
        return slug or "note"

    def _tag(self, tag: str) -> str:
        return self.field("-".join(self.field(tag).lstrip("# ").lower().split()))


def _distinct(labels: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, labels)))


def _without_redacted_words(content: Content, redactions: Sequence[tuple[str, str]]) -> Content:
    words = content.slug.split("-")
    kept = [word for word in words if not any(old.count(word) > new.count(word) for old, new in redactions)]
    return content._replace(slug="-".join(kept) or "note")
