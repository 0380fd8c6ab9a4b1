"""Applying attributes as people type them to a note's content."""

import os
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from vibemem.base import times
from vibemem.base.errors import InvalidInputError
from vibemem.notes import evidence, names
from vibemem.notes.content import LAST_TIME, Content, FileCitation, Project
from vibemem.notes.context import NoteContext
from vibemem.notes.finding import as_given, listed
from vibemem.notes.models import KINDS, NoteAttributes, check_choice

_CLEARED: dict[str, dict[str, Any]] = {
    "tags": {"tags": ()},
    "aliases": {"aliases": ()},
    "evidence": {"files": (), "messages": ()},
    "ttl": {"expires": None},
    "due": {"due": None},
}


def cleared(content: Content, parts: Sequence[str]) -> Content:
    for part in listed(parts):
        check_choice("part to clear", part, tuple(_CLEARED))
        content = content._replace(**_CLEARED[part])
    return content


def applied(context: NoteContext, content: Content, given: NoteAttributes) -> Content:
    if unknown := given.keys() - NoteAttributes.__annotations__.keys():
        raise TypeError(f"There is no attribute {min(unknown)!r}. Use {', '.join(NoteAttributes.__annotations__)}.")
    changes: dict[str, Any] = {"project": _project(context, content.project, given)}
    if kind := given.get("kind"):
        check_choice("kind", kind.lower(), KINDS)
        changes["kind"] = kind.lower()
    if (slug := given.get("slug")) is not None:
        if not names.slugify(slug):
            raise InvalidInputError(f"The slug {slug!r} has no letters or digits. Use something like deploy-steps.")
        changes["slug"] = slug
    if (pinned := given.get("pinned")) is not None:
        changes["pinned"] = bool(pinned)
    if ttl := given.get("ttl"):
        changes["expires"] = _expiry(ttl)
    if due := given.get("due"):
        if changes.get("kind", content.kind) != "todo":
            raise InvalidInputError("Only a todo has a due date. Add --kind todo.")
        changes["due"] = due_date(due)
    changes["aliases"] = (*content.aliases, *as_given(given.get("aliases")))
    changes["tags"] = (*content.tags, *(tag for tags in as_given(given.get("tags")) for tag in tags.split(",")))
    return _with_evidence(context, content._replace(**changes), given)


def due_date(typed: str) -> str:
    named = {"today": 0, "tomorrow": times.DAY_MS}
    ahead = named.get(typed.strip().lower(), times.parse_duration(typed))
    try:
        day = date.fromisoformat(typed.strip()) if ahead is None else date.today() + timedelta(milliseconds=ahead)
    except (ValueError, OverflowError):
        raise InvalidInputError(f"{typed!r} is not a due date. Use 2026-03-01, today, tomorrow, 3d or 2w.") from None
    return day.isoformat()


def _expiry(ttl: str) -> int | None:
    if ttl.strip().lower() == "never":
        return None
    if (duration := times.parse_duration(ttl)) is None:
        raise InvalidInputError(f"{ttl!r} is not a time to live. Use 30min, 12h, 30d, 2w, 6mo, 1y or never.")
    return min((times.now() + duration) // 1000 * 1000, LAST_TIME)  # whole seconds, as in an exported file


def _project(context: NoteContext, current: Project | None, given: NoteAttributes) -> Project | None:
    name, is_global = given.get("project"), given.get("is_global")
    if is_global and name:
        raise InvalidInputError("A note is either global or of one project. Give --global or --project, not both.")
    if is_global:
        return None
    if not name:
        return current or (context.project if is_global is False else None)
    chosen = context.choose(name)
    return current if current and context.means(current, chosen) else chosen


def _cited_files(context: NoteContext, project: Project | None, places: Sequence[str]) -> list[FileCitation]:
    checkout = context.checkout_of(project) if project else context.checkout
    if checkout is None or not os.path.isdir(checkout):
        raise InvalidInputError("The note's project is not at hand, so its files cannot be cited. Run this inside it.")
    origin = context if checkout == context.checkout else context.at(checkout)
    return [evidence.cite_file(origin, str(place)) for place in ([places] if isinstance(places, str) else places)]


def _with_evidence(context: NoteContext, content: Content, given: NoteAttributes) -> Content:
    files = _cited_files(context, content.project, places) if (places := given.get("cite")) else []
    kept = [cited for cited in content.files if all(cited.path != new.path for new in files)]
    messages = [evidence.cite_message(context, place) for place in listed(given.get("messages"))]
    return content._replace(
        files=tuple(dict.fromkeys([*kept, *files])), messages=tuple(dict.fromkeys([*content.messages, *messages]))
    )
