"""What every part of `Notes` shares: who is asking, and from where."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

from vibemem.api.base import Connected
from vibemem.config import Settings, config_file
from vibemem.errors import ConfigError
from vibemem.notes.models import PERSON, Author
from vibemem.notes.scopes import Here

if TYPE_CHECKING:
    from vibemem.notes.writer import Writer


class View:
    def __init__(
        self, memory: Connected, author: Author = PERSON, folder: str | None = None, within: str | None = None
    ) -> None:
        self._memory, self._folder, self._within = memory, folder, within
        self.author = author

    @property
    def _settings(self) -> Settings:
        return self._memory._settings

    def seen_by(
        self, author: Author | None = None, *, folder: str | os.PathLike[str] | None = None, within: str | None = None
    ) -> Self:
        """The same notes for another author, such as `Author("agent", "codex")`, or from another project's folder.

        `within` is a project's name or folder, `.` for this one or `*` for all. It is then what is listed and searched
        by default, and no slug, link or change leads beyond it and the global notes.
        """
        folder = os.fspath(folder) if folder else self._folder
        return type(self)(self._memory, author or self.author, folder, within or self._within)

    @property
    def enabled(self) -> bool:
        """When it is False, `search` and `briefing` find nothing. All else raises ConfigError."""
        return self._settings.notes_enabled

    def require_enabled(self) -> None:
        if not self.enabled:
            raise ConfigError(
                f"Notes are turned off. To use them, remove `notes.enabled = false` from {config_file()}."
            )

    @contextmanager
    def _reading(self) -> Iterator[Here]:
        self.require_enabled()
        with self._memory._reading() as db:
            yield Here(db, self._settings, self._folder, self._within)

    @contextmanager
    def _writing(self, tombstones: bool = False) -> Iterator["Writer"]:
        from vibemem.notes.writer import writing

        self.require_enabled()
        with (
            self._memory._using() as db,
            writing(
                db, self._settings, self._folder, self.author, tombstones=tombstones, within=self._within
            ) as writer,
        ):
            yield writer
