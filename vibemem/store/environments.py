"""The branch, folder and model of messages and requests. A copy lists each combination once."""

from typing import NamedTuple

from vibemem.store.database import Database
from vibemem.text.scrub import Scrubber

WITH_ENVIRONMENT = "message LEFT JOIN environment ON (environment.copy, number) = (message.copy, message.environment)"


class Environment(NamedTuple):
    """Until it is stored, None is a field that has not been told, and an empty string one that has no value."""

    branch: str | None = None
    folder: str | None = None
    model: str | None = None

    def over(self, earlier: "Environment") -> "Environment":
        return Environment(*(old if new is None else new for new, old in zip(self, earlier, strict=True)))

    def scrubbed(self, scrubber: Scrubber) -> "Environment":
        return Environment(*(text and (scrubber.name(text) or "") for text in self))


UNKNOWN = Environment()


class Environments:
    """Those of one copy, within one transaction."""

    def __init__(self, db: Database, copy: int) -> None:
        self._db, self._copy = db, copy
        rows = db.rows("SELECT number, branch, folder, model FROM environment WHERE copy = ? ORDER BY number", copy)
        self.listed = {number: Environment(*fields) for number, *fields in rows}
        self._numbers: dict[Environment, int | None] = {place: number for number, place in self.listed.items()}
        self._numbers[UNKNOWN] = None

    def number(self, environment: Environment) -> int | None:
        """It is listed if it was not."""
        if environment not in self._numbers:
            stored = Environment(*(text or None for text in environment))
            if stored not in self._numbers:
                number = self._numbers[stored] = max(self.listed, default=-1) + 1
                self.listed[number] = stored
                self._db.execute("INSERT INTO environment VALUES (?, ?, ?, ?, ?)", (self._copy, number, *stored))
            self._numbers[environment] = self._numbers[stored]
        return self._numbers[environment]

    def latest(self) -> Environment:
        """What held where the copy's source has its checkpoint."""
        number = self._db.value("SELECT latest_environment FROM copy WHERE key = ?", self._copy)
        return self.listed.get(number, UNKNOWN)

    def set_latest(self, environment: Environment) -> None:
        update = "UPDATE copy SET latest_environment = ?1 WHERE key = ?2 AND latest_environment IS NOT ?1"
        self._db.execute(update, (self.number(environment), self._copy))

    def scrub(self, scrubber: Scrubber) -> bool:
        """Whether any changed. This object is of no further use."""
        changed = [
            (*new, self._copy, number) for number, old in self.listed.items() if (new := old.scrubbed(scrubber)) != old
        ]
        update = "UPDATE environment SET (branch, folder, model) = (?, ?, ?) WHERE copy = ? AND number = ?"
        self._db.executemany(update, changed)
        return bool(changed)
