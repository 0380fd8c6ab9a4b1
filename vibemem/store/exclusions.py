"""The `exclude` rules that the database was last brought into line with, and which sessions they cover."""

from collections.abc import Collection, Sequence

import orjson

from vibemem.exclusion import Exclusions
from vibemem.projects import absolute, is_rooted
from vibemem.store import sources
from vibemem.store.database import Database
from vibemem.store.facts import PROMPTS_ONLY
from vibemem.store.lists import IN_LIST, as_json


def in_force(db: Database) -> Exclusions:
    if not (saved := db.meta("exclusions")):
        return Exclusions()
    home, *globs = orjson.loads(saved)
    return Exclusions(home, *map(tuple, globs))


def put_in_force(db: Database, rules: Exclusions) -> None:
    """The caller then refreshes what is hidden."""
    before = in_force(db)
    if not all(set(old) <= set(new) for old, new in zip(before[1:], rules[1:], strict=True)):
        db.execute("DELETE FROM left_out")
        sources.read_afresh(db, sources.histories(db))  # they keep no list of what they withheld
    db.set_meta("exclusions", orjson.dumps(tuple(rules)) if rules else None)


def leave_out(db: Database, session: str) -> None:
    """Remember a session that is not stored, so that its sub-agents are covered wherever they ran."""
    db.execute("INSERT OR IGNORE INTO left_out VALUES (?)", (session,))


def cover(db: Database, rules: Exclusions, ancestry: Sequence[str], placed: Collection[str] = ()) -> bool:
    """Whether the rules cover a session, given with those that started it, as any machine read any of them.

    Prompts that were recovered without their folder are covered by any rule, unless it is known of those in `placed`.
    """
    if any(map(rules.names, ancestry)):
        return True
    unplaced = f"""SELECT 1 FROM copy WHERE session IN (SELECT key FROM session WHERE id {IN_LIST})
                   GROUP BY session HAVING min(fidelity) = {PROMPTS_ONLY} AND max(cwd) IS NULL"""
    if db.value(unplaced, as_json([id for id in ancestry if id not in placed])):
        return True
    ids = as_json(ancestry)
    copies = db.rows(
        f"""SELECT key, cwd, project_path, remote, branch, source IS NULL FROM copy
            WHERE session IN (SELECT key FROM session WHERE id {IN_LIST})""",
        ids,
    )
    return bool(db.value(f"SELECT 1 FROM left_out WHERE session {IN_LIST}", ids)) or any(
        rules.covers(*((cwd, path) if cwd else _files_of(db, key)), remote=remote, foreign=foreign)
        or (cwd and _reached_down(db, rules.below(cwd, is_repository=bool(remote or branch)), key, cwd))
        for key, cwd, path, remote, branch, foreign in copies
    )


def _reached_down(db: Database, rules: Exclusions, copy: int, cwd: str) -> bool:
    """Whether it began above an excluded folder and went in. `rules` are those below where it began.

    Nothing else that it touched counts, or a rule such as `/tmp` or `api` would cover half of all sessions.
    """
    if not rules:
        return False
    folders = db.column("SELECT folder FROM environment WHERE copy = ?", copy)
    return rules.covers(*folders, *(absolute(file, cwd) for file in _touched_by(db, copy)))


def _files_of(db: Database, copy: int) -> list[str]:
    """Where an agent records no folder, they tell where it worked."""
    return list(filter(is_rooted, _touched_by(db, copy)))


def _touched_by(db: Database, copy: int) -> list[str]:
    return db.column("SELECT DISTINCT path FROM touch JOIN message ON message.key = message WHERE copy = ?", copy)
