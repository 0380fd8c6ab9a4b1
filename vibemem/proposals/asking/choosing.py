"""What to ask about next. Each prompt is made just before it is sent, so that it follows the rules of that moment."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice, pairwise

from vibemem.base import times
from vibemem.history.outside import outside_sources
from vibemem.notes.content import MessageCitation, Project
from vibemem.notes.scopes import of_session
from vibemem.proposals.asking import tasks
from vibemem.proposals.asking.prompts import Prompt, ShownMessage
from vibemem.proposals.asking.targets import PROFILE_SLUG, SUMMARY_TAG, is_editable, most_changes, named
from vibemem.proposals.note_set import NoteSet, NoteSummary
from vibemem.proposals.sql import asked, queue
from vibemem.proposals.sql.asked import Said
from vibemem.render.sections import passage, quoted, size
from vibemem.store.database import Database

_MOST_PROMPTS = 20
_MESSAGE_BYTES = 1500
_NOTE_BYTES = 2000  # a longer one is left out, since a part of it cannot be merged or rewritten
_PROFILE_DAYS = 30
_PROFILE_SESSIONS = 3, 40  # the fewest, and the most that are looked at
_PROFILE_PROMPTS = 4  # the last of each session, which tell more of the person than the task does
_PROFILE_PROMPT_BYTES = 400


class Chooser:
    """Sessions, notes and the profile take turns, so that none uses up the budget."""

    def __init__(self, db: Database, budget: int) -> None:
        self._db, self._bytes_left, self._prompts_left = db, budget, _MOST_PROMPTS
        self._turns: deque[Callable[[], Prompt | None]] = deque([self._session, self._notes, self._profile])
        self._sessions = deque(asked.unread(db))
        self._seen: set[str] = set()

    def next(self) -> Prompt | None:
        while self._turns and self._prompts_left:
            make = self._turns.popleft()
            with self._db.snapshot():
                prompt = make()
            if prompt and size(prompt.text) <= self._bytes_left:
                self._turns.append(make)
                self._bytes_left -= size(prompt.text)
                self._prompts_left -= 1
                return prompt
        return None

    def _session(self) -> Prompt | None:
        """One that does not fit goes on after the others have had their turn."""
        while self._sessions:
            id, start = self._sessions.popleft()
            if not (session := asked.session(self._db, id)) or not (talk := self._talk(session.key, start)):
                continue
            project = of_session(session.path, session.remote, session.host) if session.path else None
            prompt = Prompt("session", tasks.LESSONS, project, outside_sources(self._db, session.key, session.provider))
            left = next((said for said in talk if not self._add(prompt, id, said, _MESSAGE_BYTES)), None)
            prompt.progress[id] = str(left.at if left else session.messages)
            if left:
                self._sessions.append((id, left.at))
            return prompt
        return None

    def _talk(self, session: int, start: int) -> list[Said]:
        """The prompts, and the reply that ends each turn."""
        talk = asked.talk(self._db, session, start)
        return [one for one, after in pairwise(talk) if "user" in (one.kind, after.kind)] + talk[-1:]

    def _add(self, prompt: Prompt, session: str, said: Said, room: int) -> bool:
        text = asked.text(self._db, said)
        shown = passage("user" if said.kind == "user" else "agent", text).render(room)
        return prompt.add_message(ShownMessage(MessageCitation(session, said.id, said.at), text), shown)

    def _notes(self) -> Prompt | None:
        """Notes of one project that have changed, each with those that it may share a topic with."""
        note_set = NoteSet(self._db)
        changed = [note_set.get(id) for id in asked.changed_notes(self._db) if id not in self._seen]
        changed = [note for note in changed if _can_be_shown(note_set, note)]
        while changed:
            first = changed[0]
            seeds = [note for note in changed if note_set.same_scope(note.scope, first.scope)]
            prompt = self._about_notes(note_set, first.content.project, seeds)
            self._seen.update(prompt.progress)
            if len(prompt.notes) >= 3 or any(is_editable(self._db, note) for note in prompt.notes.values()):
                return prompt
            changed = [note for note in changed if note.id not in self._seen]
        return None

    def _about_notes(self, note_set: NoteSet, project: Project | None, seeds: list[NoteSummary]) -> Prompt:
        prompt = Prompt("notes", tasks.TIDYING.replace("MOST", str(most_changes(self._db))), project)
        for note in self._with_kin(note_set, seeds):
            if note.id not in prompt.progress:
                labels = [note.content.kind, *["editable"] * is_editable(self._db, note)]
                tags = " ".join(f"#{tag[:40]}" for tag in note.content.tags[:8])
                if not prompt.add_note(note, f"{', '.join(labels)} {tags}".rstrip() + f"\n{quoted(note.text)}"):
                    break
                prompt.progress[note.id] = note.revision
        return prompt

    def _with_kin(self, note_set: NoteSet, seeds: list[NoteSummary]) -> Iterator[NoteSummary]:
        for seed in seeds:
            tagged = map(note_set.get, filter(note_set.is_open, asked.sharing_a_tag(self._db, seed.id)))
            kin = (seed, *note_set.neighbours(seed.id), *tagged)
            yield from (it for it in kin if note_set.same_scope(it.scope, seed.scope) and _can_be_shown(note_set, it))

    def _profile(self) -> Prompt | None:
        """It is to be a preference, so it rests only on the prompts of sessions that took in nothing from outside."""
        last = int(asked.state(self._db, asked.PROFILE) or 0)
        is_recent = 0 <= times.now() - last < _PROFILE_DAYS * times.DAY_MS
        if asked.PROFILE in self._seen or is_recent or queue.of_kinds(self._db, ["profile"]):
            return None
        self._seen.add(asked.PROFILE)
        prompt = Prompt("profile", tasks.PROFILE, progress={asked.PROFILE: str(times.now())})
        if earlier := named(self._db, PROFILE_SLUG, None):
            if not is_editable(self._db, earlier):
                return None
            prompt.add_note(earlier, passage("earlier profile", earlier.text).render(_NOTE_BYTES))
        fewest, most = _PROFILE_SESSIONS
        used = 0
        for id, key, provider in asked.typed_since(self._db, last, most):
            typed = (said for said in reversed(asked.talk(self._db, key, 0)) if said.kind == "user")
            if (chosen := list(islice(typed, _PROFILE_PROMPTS))) and not outside_sources(self._db, key, provider):
                if not all(self._add(prompt, id, said, _PROFILE_PROMPT_BYTES) for said in reversed(chosen)):
                    break
                used += 1
        return prompt if used >= fewest else None


def _can_be_shown(note_set: NoteSet, note: NoteSummary) -> bool:
    content = note.content
    is_knowledge = content.kind not in ("preference", "todo") and SUMMARY_TAG not in content.tags
    is_whole = size(quoted(note.text)) <= _NOTE_BYTES
    return note_set.is_open(note.id) and content.state == "active" and is_knowledge and is_whole
