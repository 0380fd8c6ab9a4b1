"""The facts and the title that a session shows, worked out from its copies in the same way on every machine."""

import re

from xxhash import xxh3_64_hexdigest

from vibemem.store.bodies import unpack
from vibemem.store.database import Database
from vibemem.store.fulltext import FullText
from vibemem.store.marks import title_of
from vibemem.text.clean import one_line

_SAYS_NOTHING = r"(?i)(/[\w:-]+|hi|hey|hello|continue|go on|ok|yes|你好)?\W*"
_TITLE_WIDTH = 80
_TITLE_WITHIN = 200  # messages; a sub-agent has no prompt at all

BEST_FIRST = "ORDER BY messages > 0 DESC, coalesce(fidelity, 0) DESC, updated DESC, parser DESC, messages DESC, writer"


def summarise(db: Database, fulltext: FullText, session: int) -> None:
    """Bring the session's own row, its title and its lineage up to date."""
    copies = db.rows(
        f"""SELECT key, coalesce(name, title), lineage, copied_from, -min(coalesce(fidelity, 0), 0), stamped, host
            FROM copy WHERE session = ? {BEST_FIRST}""",
        session,
    )
    if not copies:
        fulltext.set_title(session, None)
        db.execute("UPDATE session SET shown = NULL, title = '', titled = 0 WHERE key = ?", (session,))
        return
    shown, title, *_ = copies[0]
    # A second-hand stamp names a machine but does not identify it, and one on prompts alone saw no transcript.
    *_, host = min(copy[-3:] for copy in copies)
    [(id, indexed_title)] = db.rows("SELECT id, iif(titled, title, NULL) FROM session WHERE key = ?", session)
    title = title_of(db, id) or title
    if title != indexed_title:
        fulltext.set_title(session, title)
    db.execute(
        "UPDATE session SET shown = ?, host = ?, title = ?, titled = ? WHERE key = ?",
        (shown, host, title or _opening_words(db, session), title is not None, session),
    )
    provider = id.partition(":")[0]
    marks = {*_opening_mark(db, session)}
    for _, _, lineage, copied_from, *_ in copies:  # of all, so that no family falls apart when another copy is shown
        marks |= {copied_from or id, *(f"{provider} {mark}" for mark in (lineage or "").splitlines())}
    db.execute("DELETE FROM lineage WHERE session = ?", (session,))
    db.executemany("INSERT INTO lineage VALUES (?, ?)", [(mark, session) for mark in marks - {id}])


def _opening_mark(db: Database, session: int) -> list[str]:
    """Whatever an adapter knows of forks, two sessions that open with the same ids, words and times are related."""
    opening = db.rows("SELECT id_hash, digest, time FROM message WHERE session = ? AND idx < 2 ORDER BY idx", session)
    is_telling = len(opening) == 2 and opening[0][2] is not None
    return [xxh3_64_hexdigest(repr(opening).encode())] if is_telling else []


def _opening_words(db: Database, session: int) -> str:
    """The first prompt, unless it is a greeting or a bare command and one of the next says more."""
    first = "SELECT body FROM message WHERE session = ? AND idx < ? AND kind LIKE ? ORDER BY idx LIMIT 3"
    bodies = db.column(first, session, _TITLE_WITHIN, "user") or db.column(first, session, 1, "%")
    openings = [one_line(unpack(body)[:2000].lstrip("# \n"), _TITLE_WIDTH) for body in bodies]
    return next((opening for opening in openings if not re.fullmatch(_SAYS_NOTHING, opening)), [*openings, ""][0])
