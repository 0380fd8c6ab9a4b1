"""Whether search by meaning is on, and the upkeep of its tables. Nothing here imports numpy or the model."""

from collections.abc import Iterable
from contextlib import suppress
from hashlib import blake2b
from typing import TYPE_CHECKING

from vibemem.agents.shell import require_person
from vibemem.base.errors import StoreError
from vibemem.config import Settings
from vibemem.search.extra import NoModelError, import_extra, is_endpoint
from vibemem.search.sql import vectors as sql
from vibemem.store.database import Database, explained

if TYPE_CHECKING:
    from vibemem.search.model import Model

_NAME, _FOLDER, _TOLD = "semantic_model", "semantic_folder", "semantic_told"
_CALIBRATION = "semantic_calibration"


def is_on(db: Database) -> bool:
    return db.meta(_NAME) is not None


def model_in_use(db: Database) -> str | None:
    """The name under which its vectors are stored."""
    name: str | None = db.meta(_NAME)
    return name


def turn_on(db: Database, settings: Settings) -> "Model":
    """Download the model if need be, or try its endpoint. Until this is done, nothing uses the network."""
    name, folder, calibration = settings.semantic_model, None, None
    earlier = db.meta(_CALIBRATION) if db.meta(_NAME) == name else None
    import_extra(name)
    if is_endpoint(name):
        require_person("have text sent to an endpoint")
        from vibemem.search import served  # noqa: PLC0415 - it needs numpy

        calibration = served.calibrate(name, earlier)
    else:
        from vibemem.search import model  # noqa: PLC0415 - it needs numpy

        model.load(name, folder := model.fetch(name))
    with db.transaction():
        if calibration != earlier:  # whatever is stored under this name is another model's
            sql.delete_of(db, name)
        for entry, value in {_NAME: name, _FOLDER: folder, _CALIBRATION: calibration, _TOLD: None}.items():
            db.set_meta(entry, value)
    return load_model(db, settings)


def turn_off(db: Database) -> None:
    with db.transaction():
        for name in (_NAME, _FOLDER, _CALIBRATION, _TOLD):
            db.set_meta(name, None)
        sql.delete_all(db)


def load_model(db: Database, settings: Settings) -> "Model":
    """The model that `turn_on` made ready. Raises NoModelError with the reason if it cannot be used."""
    if db.meta(_NAME) != (name := settings.semantic_model):
        raise NoModelError("`semantic.model` in the config has changed. Run `vibemem embed` to start using it.")
    import_extra(name)
    if is_endpoint(name):
        from vibemem.search import served  # noqa: PLC0415 - it needs numpy

        return served.load(name, db.meta(_CALIBRATION), settings.redact_patterns, settings.redact_personal)
    from vibemem.search import model  # noqa: PLC0415 - it needs numpy

    return model.load(name, db.meta(_FOLDER))


def is_news(db: Database, reason: str) -> bool:
    """True the first time that `reason` keeps a search from going by meaning. It never waits for a writer."""
    if db.meta(_TOLD) == reason:
        return False
    with suppress(StoreError), explained(db.path), db.transaction(wait=False):
        db.set_meta(_TOLD, reason)
    return True


def is_behind(db: Database, model: str, other_digests: list[int]) -> bool:
    """Whether a session is yet to be embedded, or one of the other texts."""
    return not sql.known_digests(db, model, other_digests) >= set(other_digests) or bool(sql.sessions_behind(db, model))


def digest_of(text: str) -> int:
    """The key of a title's vector. A message has a digest of its own."""
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def forget_unused(db: Database, other_digests: Iterable[int]) -> None:
    """Delete the vectors of all but the sessions' text and these. Call it inside the transaction that erased text."""
    sql.delete_unused(db, [*map(digest_of, sql.given_titles(db)), *other_digests])
