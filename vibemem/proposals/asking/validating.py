"""From a model's suggestions to findings. Nothing that it says is taken on trust."""

from collections import Counter
from dataclasses import replace
from itertools import combinations

from vibemem.base.errors import InvalidInputError
from vibemem.history.outside import outside_sources
from vibemem.notes import names, scopes
from vibemem.notes.content import Content
from vibemem.notes.models import NoteKind
from vibemem.notes.sanitizer import Sanitizer, check_content
from vibemem.proposals.asking.answers import Suggestion
from vibemem.proposals.asking.prompts import Prompt, ShownMessage
from vibemem.proposals.asking.targets import PROFILE_SLUG, SUMMARY_TAG, is_editable, most_changes, named
from vibemem.proposals.comparing import conflict, repeats
from vibemem.proposals.findings import Finding, NewNote, mark, pair_mark, quote
from vibemem.proposals.models import ProposalEvidence, ProposalKind
from vibemem.proposals.note_set import NoteSet, NoteSummary, eldest_first, revisions_of
from vibemem.proposals.observations import instruction_mark
from vibemem.proposals.sql import asked, queue
from vibemem.store.database import Database
from vibemem.text.clean import one_line
from vibemem_providers.calls import Category

# Each completes "Dropped 2 of the model's proposals, for ...".
MALFORMED = "not being in the form that was asked for"
UNSEEN = "citing what it was not shown"
USERS = "touching what you wrote"
OUTDATED = "resting on what has changed meanwhile"
SWEEPING = "changing over a fifth of the notes at once"
REFUSED = "a wording that no note may have"

_MOST_SUGGESTIONS = 10
_MOST_CHARACTERS = 2000
_MESSAGES_CITED = 5
_LESSONS: dict[str, NoteKind] = {"decision": "decision", "fact": "fact", "failure": "failure"}
_CHANGES = ("merge", "rewrite")
_OUTSIDE: dict[Category, str] = {
    "web": "fetched from the web",
    "mcp": "called an MCP server",
    "unknown": "called a tool that may reach outside",
}


class _Dropped(Exception):
    pass


class Validator:
    """For one dream."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.dropped: Counter[str] = Counter()
        self._changed: set[str] = set()

    def findings(self, prompt: Prompt, suggestions: list[Suggestion | None], sanitizer: Sanitizer) -> list[Finding]:
        found: list[Finding] = []
        note_set, waiting = NoteSet(self._db), queue.of_kinds(self._db, ["lesson"])
        self.dropped[MALFORMED] += len(suggestions[_MOST_SUGGESTIONS:])
        for suggestion in suggestions[:_MOST_SUGGESTIONS]:
            try:
                finding = self._finding(prompt, suggestion, sanitizer)
            except _Dropped as why:
                self.dropped[str(why)] += 1
                continue
            if not queue.is_decided(self._db, finding.marks) and _is_news(note_set, finding, [*waiting, *found]):
                found.append(finding)
        changes = [finding for finding in found if finding.kind in _CHANGES]
        changed = self._changed.union(*(finding.revisions for finding in changes))
        if changes and len(changed) > most_changes(self._db):
            self.dropped[SWEEPING] += len(changes)
            return [finding for finding in found if finding not in changes]
        self._changed = changed
        return found

    def _finding(self, prompt: Prompt, suggestion: Suggestion | None, sanitizer: Sanitizer) -> Finding:
        if suggestion is None or not suggestion.cites or len(suggestion.text) > _MOST_CHARACTERS:
            raise _Dropped(MALFORMED)
        labels = list(dict.fromkeys(label.strip("[] ").lower() for label in suggestion.cites))
        if any(label not in prompt.messages and label not in prompt.notes for label in labels):
            raise _Dropped(UNSEEN)
        messages = [prompt.messages[label] for label in labels if label in prompt.messages][:_MESSAGES_CITED]
        notes = eldest_first([prompt.notes[label] for label in labels if label in prompt.notes])
        text, topic = sanitizer.text(suggestion.text).strip(), sanitizer.slug(suggestion.topic or "")
        try:
            check_content(Content(text, topic))
        except InvalidInputError:
            raise _Dropped(REFUSED) from None
        match prompt.about, suggestion.kind.strip().lower():
            case "session", kind if kind in _LESSONS:
                finding = _lesson(prompt, _LESSONS[kind], text, messages)
            case "notes", "summary" if topic and len(notes) > 1:
                finding = self._summary(prompt, topic, text, notes)
            case "notes", "merge" if len(notes) > 1:
                finding = self._change(prompt, "merge", text, notes)
            case "notes", "rewrite" if len(notes) == 1:
                finding = self._change(prompt, "rewrite", text, notes)
            case "profile", "profile" if messages:
                finding = self._profile(prompt, text, messages)
            case _:
                raise _Dropped(MALFORMED)
        outside = prompt.outside if prompt.about != "notes" else self._behind(notes)
        doubt = f" Check it: it comes from a session that {' and '.join(map(_OUTSIDE.__getitem__, outside))}."
        return replace(finding, reason=finding.reason + doubt * bool(outside), outside=outside, sources=prompt.sources)

    def _summary(self, prompt: Prompt, topic: str, text: str, notes: list[NoteSummary]) -> Finding:
        slug, scope = names.slugify(f"{SUMMARY_TAG} {topic}"), notes[0].scope
        earlier = self._editable(named(self._db, slug, prompt.project))
        return Finding(
            "summary",
            [mark("summary", scope, topic)],
            f"Sum up “{topic}”: {one_line(text)}",
            f"Your model wrote this from {len(notes)} notes." + _replacing(earlier),
            prompt.project,
            [note.evidence for note in (*earlier, *notes)],
            revisions_of([*earlier, *notes]),
            wording=f"{text}\n\nFrom {', '.join(f'[[{note.slug}]]' for note in notes)}.",
            weight=len(notes),
            marks_if_accepted=[instruction_mark(text, scope)],
            new_note=NewNote("fact", slug, [SUMMARY_TAG, topic], replaces=bool(earlier)),
        )

    def _change(self, prompt: Prompt, kind: ProposalKind, text: str, notes: list[NoteSummary]) -> Finding:
        self._editable(*notes)
        slugs, ids = ", ".join(note.slug for note in notes), [note.id for note in notes]
        merging = f" {notes[0].slug} takes this wording and the tags and evidence of the rest, which are archived."
        return Finding(
            kind,
            [pair_mark(kind, *ids), *(pair_mark("duplicate", *pair) for pair in combinations(ids, 2))],
            f"{kind.title()} {slugs} as: {one_line(text)}",
            "Your model wrote this." + merging * (kind == "merge"),
            prompt.project,
            [note.evidence for note in notes],
            revisions_of(notes),
            wording=text,
        )

    def _profile(self, prompt: Prompt, text: str, messages: list[ShownMessage]) -> Finding:
        earlier = list(prompt.notes.values())
        return Finding(
            "profile",
            [instruction_mark(text, "profile")],
            f"Remember, in every project: {one_line(text)}",
            "Your model read this from your prompts. It would lead every briefing." + _replacing(earlier),
            None,
            [*(note.evidence for note in earlier), *map(_evidence, messages)],
            revisions_of(earlier),
            [message.citation for message in messages],
            wording=text,
            new_note=NewNote("preference", PROFILE_SLUG, [], replaces=bool(earlier)),
        )

    def _editable(self, *notes: NoteSummary | None) -> list[NoteSummary]:
        if not all(is_editable(self._db, note) for note in notes if note):
            raise _Dropped(USERS)
        return [note for note in notes if note]

    def _behind(self, notes: list[NoteSummary]) -> list[Category]:
        """The outside sources of the sessions that they were saved in, or cite."""
        ids = {cited.session for note in notes for cited in note.content.messages}
        ids |= {note.content.author.session or "" for note in notes}
        sessions = filter(None, (asked.session(self._db, id) for id in ids))
        return sorted({each for it in sessions for each in outside_sources(self._db, it.key, it.provider)})


def _lesson(prompt: Prompt, kind: NoteKind, text: str, messages: list[ShownMessage]) -> Finding:
    place = prompt.project and (prompt.project.remote or prompt.project.path)
    return Finding(
        "lesson",
        [instruction_mark(text, "lesson", place or "")],
        f"Remember the {kind}: {one_line(text)}",
        "Your model read this from a session.",
        prompt.project,
        [_evidence(message) for message in messages],
        messages=[message.citation for message in messages],
        wording=text,
        new_note=NewNote(kind),
    )


def _is_news(note_set: NoteSet, finding: Finding, others: list[Finding]) -> bool:
    """Nothing says it already, and no pinned note says otherwise."""
    text, scope = finding.wording or "", scopes.encoded(finding.project)
    if finding.kind != "lesson":
        said = (note_set.get(id).text for id in list(finding.revisions)[:1] if note_set.is_open(id))
        is_again = any(
            other.marks[0] == finding.marks[0] or other.kind == finding.kind == "profile" for other in others
        )
        return not is_again and (finding.kind == "merge" or text not in said)
    near = [note for note in note_set.like(text) if not note.scope or note_set.same_scope(note.scope, scope)]
    wordings = [other.wording or "" for other in others if scopes.same_project(other.project, finding.project)]
    is_said = any(
        repeats(text, other) and not conflict(text, other) for other in (*wordings, *(it.text for it in near))
    )
    return not is_said and not any(note.content.pinned and conflict(text, note.text) for note in near)


def _evidence(message: ShownMessage) -> ProposalEvidence:
    return ProposalEvidence(quote(message.text), message.citation.session, message.citation.position)


def _replacing(earlier: list[NoteSummary]) -> str:
    return "".join(f" It replaces the text of {note.slug}." for note in earlier)
