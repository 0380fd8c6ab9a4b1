"""Joining a team, and naming the projects that go to it."""

from collections.abc import Sequence

from msgspec.structs import replace

from vibemem import projects
from vibemem.base import times
from vibemem.base.errors import InvalidInputError, NotFoundError, TeamError
from vibemem.config import Settings
from vibemem.notes.context import NoteContext
from vibemem.projects import Place
from vibemem.store import exclusions, hosts, sessions
from vibemem.store.belonging import place_as_stored
from vibemem.store.database import Database
from vibemem.store.teams import is_joined
from vibemem.team import membership
from vibemem.team.membership import Membership, Share
from vibemem.team.outgoing import Outgoing, outgoing
from vibemem.team.reports import SharedProject, SharePreview, TeamStatus
from vibemem.team.sql import owner, sending
from vibemem.team.sql.server import Server
from vibemem.team.syncing import Plan, Sync


def join(db: Database, settings: Settings, server: Server, url: str) -> None:
    """Another URL for the same store and role, as after a move, keeps what is shared."""
    with server.reading():
        keys = {key for key, *_ in sending.shares(server).values()}
    with db.transaction():
        hosts.register(db, settings.host)
        before = membership.load(db) if is_joined(db) else Membership(url, server.member)
        is_same = before.url == url or any(share.key in keys for share in before.shares)
        if not is_same and (before.shares or before.ended):
            raise TeamError(
                "This machine shares with another team, or as another role. Run `vibemem team leave` first."
            )
        membership.save(db, replace(before, url=url, member=server.member))


def place_of(db: Database, settings: Settings, project: str) -> Place:
    """A name must stand for one project."""
    if project.strip() in ("", projects.ALL):
        raise InvalidInputError("Name one project, or give its folder. `.` is the current one.")
    chosen = NoteContext(db, settings).choose(project)
    return place_as_stored(settings, Place(chosen.path, chosen.path, chosen.remote or None))


def preview(db: Database, settings: Settings, server: Server, share: Share) -> SharePreview:
    if exclusions.in_force(db).covers(share.place.project_path, remote=share.place.remote):
        raise InvalidInputError(f"`exclude` in the config covers {share.name}, so it cannot be shared.")
    with server.reading():
        there = sending.shares(server)
    with db.snapshot():
        going = list(outgoing(db, settings, [share]).values())
        found = sessions.in_order(db, [each.key for each in going if not each.note])
    slugs = [each.note.content.slug for each in going if each.note]
    options = {there[project][1:] for project in _aliases(db, settings, share) if project in there}
    return SharePreview(_described(share, going), found, slugs, bool(options - {(share.thinking, share.output)}))


def share(db: Database, settings: Settings, server: Server, share: Share) -> None:
    """Record the consent. With other options than before, what is there goes first."""
    if preview(db, settings, server, share).replaces:
        end(db, _aliases(db, settings, share))
    Sync(db, settings, server).withdraw()
    if not _shares_at(db, settings, share.place):
        with server.writing():
            key = sending.add_share(server, share.project, share.thinking, share.output)
        with membership.changing(db) as saved:
            saved.shares.append(replace(share, key=key))


def shared_as(db: Database, settings: Settings, project: str) -> list[str]:
    """The hashes under which a project may be on the server. Its folder may be gone, or on another machine."""
    named = [each for each in membership.load(db).shares if project.casefold() == each.name.casefold()]
    if len(named) > 1:
        paths = ", ".join(each.place.project_path for each in named)
        raise NotFoundError(f"{len(named)} shared projects are called {project!r}: {paths}. Give the folder.")
    return _aliases(db, settings, named[0] if named else Share(place_of(db, settings, project), False, False))


def end(db: Database, hashes: Sequence[str]) -> bool:
    """Take back the consent at once. The next contact takes the projects off. Returns whether any was shared here."""
    with membership.changing(db) as saved:
        before, saved.shares = saved.shares, [each for each in saved.shares if each.project not in hashes]
        saved.ended = list(dict.fromkeys([*saved.ended, *hashes]))
        return before != saved.shares


def status(db: Database, settings: Settings, server: Server) -> TeamStatus:
    plan = Plan(db, settings, server)
    with server.reading():
        store = owner.described(server)
    shared = [_described(share, [each for each in plan.going.values() if each.share == share]) for share in plan.shares]
    ending = set(map(plan.shared.get, plan.membership.ended))
    leaving = {it.subject for it in plan.removals} | {it.subject for it in plan.sent.values() if it.share in ending}
    return TeamStatus(
        store, server.member, shared, len(plan.due) + len(leaving), times.to_datetime(plan.membership.synced)
    )


def _aliases(db: Database, settings: Settings, share: Share) -> list[str]:
    """It may have been shared before its repository had a remote, or before a pattern covered its name."""
    return [share.project, *(each.project for each in _shares_at(db, settings, share.place))]


def _shares_at(db: Database, settings: Settings, place: Place) -> list[Share]:
    stored = ((each, place_as_stored(settings, each.place)) for each in membership.load(db).shares)
    return [each for each, it in stored if projects.same(it.project_path, it.remote, place.project_path, place.remote)]


def _described(share: Share, going: list[Outgoing]) -> SharedProject:
    notes = sum(bool(each.note) for each in going)
    _, path, remote = share.place
    return SharedProject(share.name, path, remote, share.thinking, share.output, len(going) - notes, notes)
