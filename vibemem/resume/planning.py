"""Deciding how a session is reopened: as it is, through an earlier revival, or through a new one."""

import os
import shlex
from dataclasses import dataclass, replace
from urllib.parse import quote

from vibemem import projects
from vibemem.agents.roots import this_machine
from vibemem.base.errors import NoFolderError, ResumeError, RevivalNeededError
from vibemem.base.session import Session
from vibemem.config import Settings
from vibemem.handoff.briefing import brief_of_session
from vibemem.ingest.restored import signature
from vibemem.resume import writing
from vibemem.resume.folders import folder_here
from vibemem.resume.resumption import Resumption
from vibemem.resume.retelling import link_to, retell
from vibemem.store import exclusions, locations, revivals, sessions
from vibemem.store.database import Database
from vibemem.text.clean import one_line
from vibemem_providers.model import Provider
from vibemem_providers.registry import installed
from vibemem_providers.values import as_the_agent_has_it

_BRIEF_BYTES = 4096


@dataclass
class Planner:
    db: Database
    settings: Settings
    folder: str | None
    """The one that the person named."""
    may_revive: bool
    record: Database
    """The one that has the session that was asked for: `db`, or what was fetched from the team."""

    def plan(self, key: int, agent: str | None) -> Resumption:
        asked = self._top(key)
        if self.settings.is_demo:
            raise ResumeError(f"The demo's sessions are made up, so no agent can reopen one. {self._offer(asked)}")
        providers, name = installed().providers, agent.strip().lower() if agent else asked.provider
        if not (provider := providers.get(name)):
            agents = ", ".join(sorted(each.name for each in providers.values() if not each.chat_url))
            raise ResumeError(f"There is no adapter for {name!r}. It can go on in one of: {agents}.")
        if provider.chat_url and provider.name == asked.provider:
            url = provider.chat_url.format(quote(asked.session.partition(":")[2], safe=""))
            raise ResumeError(f"This chat is at {url}. To go on with it in an agent, name one with --in.")
        opened = self._reopen(asked, provider)
        if isinstance(opened, Resumption):
            return opened
        if earlier := self._latest_revival(asked, provider):
            if self.may_revive:
                writing.remove_drafts(self.db.path, provider)
            again = self._reopen(earlier, provider)
            if isinstance(again, Resumption):
                advice = _joined(f"This opens {self._short(earlier)}, which was revived from it.", again.advice)
                return replace(again, advice=advice, revived=earlier.session)
            opened = f"It went on as {self._short(earlier)}. {again}"
        return self._revive(earlier or asked, provider, reason=opened)

    def _top(self, key: int) -> Session:
        """For a sub-agent, the session that started it."""
        session, climbed = sessions.by_key(self.record, [key])[key], set()
        while session.parent and session.session not in climbed:
            climbed.add(session.session)
            if (parent := sessions.active_key(self.record, session.parent)) is None:
                reason = "This is a sub-agent's run, and the session that started it is not here."
                raise ResumeError(f"{reason} {self._offer(session)}")
            session = sessions.by_key(self.record, [parent])[parent]
        return session

    def _latest_revival(self, original: Session, provider: Provider) -> Session | None:
        agent = f"{provider.name}:"
        ends = [each for each in self._revivals(original, agent) if not self._revivals(each, agent)]
        return max(ends, key=lambda each: link_to(each).as_of, default=None)

    def _revivals(self, original: Session, prefix: str = "") -> list[Session]:
        """Those that have all the original's turns."""
        ids = revivals.descendants(self.db, [original.session], since=link_to(original).as_of)
        keys = (sessions.active_key(self.db, id) for id in ids if id.startswith(prefix))
        return sessions.in_order(self.db, [key for key in keys if key])

    def _reopen(self, session: Session, provider: Provider) -> Resumption | str:
        """With the agent's own transcript, or else why not."""
        native_id, path = session.session.partition(":")[2], locations.transcript_path(self.db, session.session)
        if session.member:
            return f"This is {session.member}'s session, so the agent gets it as quoted data, not as its own turns."
        if session.foreign and path is None:
            return "This came from someone else's file, so the agent gets it as quoted data, not as its own turns."
        if session.provider != provider.name:
            return f"{provider.label} cannot open another agent's transcript."
        if path is None and not session.prompts_only:
            return f"This session was recorded on {session.host} and has no transcript here."
        if path is None or session.prompts_only or session.source_gone or not os.path.exists(path):
            return f"{provider.label} no longer has this session's transcript."
        if native_id.startswith("-"):
            return f"{provider.label} would take this session's id for an option."
        command, advice = provider.resume(as_the_agent_has_it(native_id), path)
        if not command:
            return advice or ""
        cwd = session.cwd
        is_in_place = self.folder == os.path.realpath(cwd or "") if self.folder else not cwd or os.path.isdir(cwd)
        if is_in_place:
            return Resumption(session.session, command, cwd, advice)
        folder, gone = self._folder_for(session), "" if self.folder else f"Its folder, {cwd}, is gone."
        if provider.resume_elsewhere is not None:
            advice = _joined(gone, f"It opens in {folder}.", advice)
            return Resumption(session.session, (*command, *provider.resume_elsewhere), folder, advice)
        if self.folder:
            return f"{provider.label} opens a session only in the folder where it began."
        advice = _joined(gone, f"{provider.label} opens it nowhere else, so the folder is made again, empty.", advice)
        return Resumption(session.session, command, cwd, advice, creates_folder=True)

    def _revive(self, session: Session, provider: Provider, reason: str) -> Resumption:
        folder = os.path.realpath(self._folder_for(session))
        place = projects.locate(folder)
        if exclusions.in_force(self.db).covers(folder, place.project_path, remote=place.remote):
            # Unindexed, the copy could not be found again, nor named by a purge.
            raise NoFolderError(f"`exclude` in the config covers {folder}. {self._on_folder(session)}")
        conversation, gaps = retell(self._holder(session), session, folder)
        if (transcript := writing.draft(provider, conversation)) is None:
            return self._start_with_briefing(session, provider, folder, reason)
        for other in self._revivals(session):
            if other.message_count > 1:
                gaps.append(f"It also went on as {self._short(other)}. For those turns too, resume that one.")
        if not self.may_revive:
            where = os.path.dirname([*transcript.files][-1])
            how = f"through `{shlex.join(transcript.importer)}`" if transcript.importer else f"in {where}"
            offer = f"vibemem can give {provider.label} a new transcript of it, {how}, to open in {folder}."
            raise RevivalNeededError(_joined(reason, offer, *gaps))
        path = writing.deliver(self.db.path, provider, transcript, folder)
        command, advice = provider.resume(transcript.session, path)
        revived = f"{provider.name}:{transcript.session}"
        advice = _joined(f"{self._short(session)} goes on as {revived}, in {folder}.", *gaps, advice)
        return Resumption(revived, command, folder, advice, revived=revived)

    def _start_with_briefing(self, session: Session, provider: Provider, folder: str, reason: str) -> Resumption:
        db = self._holder(session)
        briefing = brief_of_session(db, sessions.resolve(db, session.session), _BRIEF_BYTES).text
        launch = provider.start(f"{briefing}\n{signature(link_to(session))}", this_machine())
        if not launch.command:
            remedy = f"Start it yourself, with what `vibemem brief {self._short(session)}` prints as the first prompt."
            raise ResumeError(_joined(reason, launch.advice, remedy))
        advice = f"{provider.label} takes no new transcript, so a new session starts with a briefing on this one."
        return Resumption(session.session, launch.command, folder, _joined(reason, advice, launch.advice))

    def _holder(self, session: Session) -> Database:
        return self.record if session.member else self.db

    def _folder_for(self, session: Session) -> str:
        place = locations.place_of(self._holder(session), session.session)
        if folder := self.folder or folder_here(self.db, self.settings, session, place):
            return folder
        own = f"Its folder, {one_line(session.cwd)}, is gone or on another machine" if session.cwd else ""
        raise NoFolderError(
            f"{own or 'Its folder was not recorded'}, and no checkout of its project is known here. "
            + self._on_folder(session)
        )

    def _on_folder(self, session: Session) -> str:
        return f"`vibemem resume {self._short(session)}` takes another with --folder."

    def _short(self, session: Session) -> str:
        return shlex.quote(session.reference if session.member else sessions.short_id(self.db, session.session))

    def _offer(self, session: Session) -> str:
        return f"Read it with `vibemem show {self._short(session)}`."


def _joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))
