"""The sessions behind a file or a commit, each with the prompt that led to it."""

import os
import re
from collections.abc import Sequence
from typing import Literal

from vibemem.base.errors import InvalidInputError
from vibemem.base.session import Session
from vibemem.base.times import to_datetime
from vibemem.config import Settings
from vibemem.handoff.noted import citing
from vibemem.handoff.results import Origin, Origins
from vibemem.history import turns, writes
from vibemem.history.findings import Findings, WriteOrCommit
from vibemem.history.makers import makers
from vibemem.history.repository import Repository, repository_at
from vibemem.history.results import Quote
from vibemem.store import sessions
from vibemem.store.database import Database
from vibemem.text.clean import clean

_LONGEST_TARGET = 4096
_EARLIER_PROMPTS = 2


def why(
    db: Database,
    settings: Settings,
    folder: str | os.PathLike[str] | None,
    target: str,
    without: Sequence[str],
    limit: int,
    offset: int,
) -> Origins:
    target = clean(target).strip()
    if not 0 < len(target) <= _LONGEST_TARGET:
        raise InvalidInputError("Name one file, folder or commit, such as src/auth.py, 3f2a9c1 or HEAD.")
    repository = repository_at(db, settings, folder)
    kind, (calls, notices) = _trace(db, settings, repository, target)
    by_session: dict[int, list[WriteOrCommit]] = {}
    for call in sorted(calls, key=lambda call: call.index):
        by_session.setdefault(call.session, []).append(call)
    found = sessions.by_key(db, by_session)
    keys = [key for key in by_session if found[key].session not in without and found[key].parent not in without]
    keys.sort(key=lambda key: (-by_session[key][-1].time, found[key].session))
    origins = [_origin(db, found[key], by_session[key]) for key in keys[offset : offset + limit]]
    notes = []
    if kind == "path" and not offset and settings.notes_enabled:
        notes = citing(db, settings, repository, without_lines(target))
    return Origins(target, kind, len(keys), origins, notices, notes)


def _trace(
    db: Database, settings: Settings, repository: Repository, target: str
) -> tuple[Literal["path", "commit"], Findings]:
    """A file that exists wins over a commit of the same name, and a commit over a file that is gone."""
    on_disk = os.path.lexists(os.path.join(repository.folder or ".", os.path.expanduser(target)))
    made = None if on_disk else makers(db, settings, repository, target)
    if made and made.calls:
        return "commit", made
    written = writes.writers(db, settings, repository, target)
    if not written.calls and (bare := without_lines(target)) != target:
        written = writes.writers(db, settings, repository, bare)
    return ("commit", made) if made and not written.calls else ("path", written)


def without_lines(path: str) -> str:
    """As editors and compilers name them."""
    return re.sub(r"(?::\d+(?:[-:]\d+)?|#L\d+(?:-L?\d+)?)$", "", path) or path


def _origin(db: Database, session: Session, calls: list[WriteOrCommit]) -> Origin:
    last = calls[-1]
    prompt, *earlier = _prompts(db, calls) or [None]
    return Origin(
        **vars(session),
        index=last.index,
        time=to_datetime(last.time or None),
        prompt=prompt.text if prompt else "",
        prompt_index=prompt.index if prompt else None,
        earlier_prompts=sorted(filter(None, earlier[:_EARLIER_PROMPTS]), key=lambda quote: quote.index),
        writes=len({call.index for call in calls if call.path}),
        files=list(dict.fromkeys(call.path for call in calls if call.path)),
        commit=last.commit,
    )


def _prompts(db: Database, calls: list[WriteOrCommit]) -> Sequence[Quote | None]:
    """The one behind the last call, and then the others that matter most."""
    session = calls[0].session
    behind = []
    for call in (calls[-1], calls[0], calls[len(calls) // 2]):
        before = turns.said(db, session, "user", 4, before=call.index)
        behind += before[:1] + [prompt for prompt in before if not turns.is_terse(prompt)][:1]
    prompts = list(dict.fromkeys(behind))
    telling = [prompt for prompt in prompts[1:] if not turns.is_terse(prompt)]
    return [prompts[0], *telling] if prompts else [turns.task_of(db, session)]
