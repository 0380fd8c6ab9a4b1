"""Whether search by meaning is on, and the upkeep of its tables. Nothing here imports numpy or the model."""

import os
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

from vibemem.config import Settings
from vibemem.errors import ConfigError, StoreError
from vibemem.store.database import Database, explained
from vibemem.store.lists import IN_LIST, as_json

if TYPE_CHECKING:
    from vibemem.search.model import Model

STATE = "(SELECT session.messages || ' ' || shown || ' ' || generation FROM copy WHERE copy.key = session.shown)"
"""Of a row of `session`. It changes whenever the session's text does."""
SPOKEN = "kind IN ('user', 'assistant')"
"""The messages that are embedded."""

_NAME, _FOLDER, _TOLD = "semantic_model", "semantic_folder", "semantic_told"
_EXTRA = ("numpy", "onnxruntime", "tokenizers")


class NoModelError(ConfigError):
    """The packages or the model that search by meaning needs cannot be had."""


def is_on(db: Database) -> bool:
    return db.meta(_NAME) is not None


def turn_on(db: Database, settings: Settings) -> "Model":
    """Download the model if need be. This is the only step that may use the network."""
    _import_extra()
    from vibemem.search.model import fetch, load

    name = settings.semantic_model
    folder = fetch(name)
    model = load(name, folder)
    with db.transaction():
        db.set_meta(_NAME, name)
        db.set_meta(_FOLDER, folder)
        db.execute("DELETE FROM meta WHERE name = ?", (_TOLD,))
    return model


def turn_off(db: Database) -> None:
    with db.transaction():
        db.execute("DELETE FROM meta WHERE name IN (?, ?, ?)", (_NAME, _FOLDER, _TOLD))
        db.execute("DELETE FROM vector; DELETE FROM embedded")


def load_model(db: Database, settings: Settings) -> "Model":
    """The model that `turn_on` left on disk. Raises NoModelError with the reason if it cannot be used."""
    if db.meta(_NAME) != settings.semantic_model:
        raise NoModelError(f"The model is now {settings.semantic_model}. Run `vibemem embed` to start using it.")
    _import_extra()
    from vibemem.search.model import load

    return load(settings.semantic_model, db.meta(_FOLDER))


def is_news(db: Database, reason: str) -> bool:
    """True the first time that `reason` keeps a search from going by meaning. It never waits for a writer."""
    if db.meta(_TOLD) == reason:
        return False
    with suppress(StoreError), explained(db.path), db.transaction(wait=False):
        db.set_meta(_TOLD, reason)
    return True


def sessions_behind(db: Database, model: str) -> list[int]:
    """Those that have changed since they were embedded, newest first."""
    return db.column(
        f"""SELECT s.key FROM active_session s JOIN session USING (key) LEFT JOIN embedded ON embedded.session = s.key
            WHERE (embedded.model, embedded.state) IS NOT (?, {STATE}) ORDER BY s.updated DESC, s.key DESC""",
        model,
    )


def notes_behind(db: Database, settings: Settings) -> dict[int, str]:
    """A revision for each wording that has no vector, by its digest."""
    if not settings.notes_enabled:
        return {}
    shown = db.rows("SELECT fingerprint, revision FROM note WHERE NOT deleted ORDER BY updated DESC")
    wanted = {digest_of_note(fingerprint): revision for fingerprint, revision in shown}
    select = f"SELECT digest FROM vector WHERE digest {IN_LIST} AND model = ?"
    known = set(db.column(select, as_json(wanted), settings.semantic_model))
    return {digest: revision for digest, revision in wanted.items() if digest not in known}


def digest_of_note(fingerprint: str) -> int:
    """Made from the fingerprint, so that a search need not read every note's text."""
    return int(fingerprint[:15], 16)


def digest_of(text: str) -> int:
    """The cache key of a text that is not a message, which has a digest of its own."""
    from hashlib import blake2b

    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def forget_unused(db: Database) -> None:
    """Delete the vectors of text that is no longer stored. Call it inside the transaction that erased the text."""
    if db.value("SELECT 1 FROM vector LIMIT 1"):
        titles = map(digest_of, db.column("SELECT title FROM session WHERE titled"))
        others = as_json([*titles, *map(digest_of_note, db.column("SELECT fingerprint FROM note"))])
        db.execute(
            f"DELETE FROM vector WHERE digest NOT IN (SELECT digest FROM message) AND digest NOT {IN_LIST}", (others,)
        )
        db.execute(
            f"DELETE FROM embedded WHERE state IS NOT (SELECT {STATE} FROM session WHERE key = embedded.session)"
        )
        # Redaction rewrites another machine's copy without a new generation.
        db.execute(
            f"""DELETE FROM embedded WHERE session IN (SELECT session FROM message
                WHERE {SPOKEN} AND address IS NOT NULL AND digest NOT IN (SELECT digest FROM vector))"""
        )


def _import_extra() -> None:
    # Both would report their use to their makers, and ONNX Runtime decides that as it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        for package in _EXTRA:
            import_module(package)
    except ImportError as error:
        raise missing_extra(error) from None


def missing_extra(error: ImportError) -> NoModelError:
    return NoModelError(
        f"Search by meaning needs the `semantic` extra ({error}). Install vibemem again with it: "
        "in its folder, `uv tool install --force '.[semantic]'` or `pipx install --force '.[semantic]'`."
    )
