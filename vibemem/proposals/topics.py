"""Topics, which are notes and sessions about one thing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import combinations, pairwise
from typing import NamedTuple

from vibemem.notes.content import Project
from vibemem.notes.sanitizer import MAX_ITEMS
from vibemem.projects import same
from vibemem.proposals.claims import NUMBER, Claim, Term, claim_of
from vibemem.proposals.findings import Finding, mark, quote
from vibemem.proposals.models import ProposalEvidence
from vibemem.proposals.neighbours import likeness
from vibemem.proposals.note_set import NoteSet, NoteSummary, eldest_first, revisions_of
from vibemem.proposals.sql.sessions import first_index, in_projects
from vibemem.proposals.vocabulary import GENERIC
from vibemem.search.english import stem
from vibemem.text.phrases import counted

_FEWEST_NOTES = 3
_MOST_NOTES = 20
_COMMON = 100  # notes in all projects: a word that more of them have is no topic
_SHORT_NOTE_TERMS = 10
_SESSIONS_CITED = 3


class _Titled(NamedTuple):
    path: str
    remote: str | None
    key: int
    id: str
    title: str


class Topics:
    def __init__(self, note_set: NoteSet) -> None:
        self._note_set = note_set
        self._sessions = cache(lambda: [_Titled(*row) for row in in_projects(note_set.db)])
        self._titles = cache(self._sessions_by_word)

    def around(self, notes: Iterable[NoteSummary], new_titles: Iterable[str]) -> Iterator[Finding]:
        """The topics that these notes, or the titles of new sessions, have a part in. A note joins one only."""
        texts = [*(note.text for note in notes), *(new_titles if self._note_set.index.words else ())]
        words = sorted({term.word for text in texts for term in claim_of(text).terms if _can_name_a_topic(term)})
        found = [topic for word in words for group in self._groups(word) if (topic := self._topic(word, group))]
        taken: set[str] = set()
        for topic in sorted(found, key=lambda topic: -topic.weight):
            if len(taken & topic.revisions.keys()) < 2:
                taken |= topic.revisions.keys()
                yield topic

    def _groups(self, word: str) -> list[list[NoteSummary]]:
        holders = self._note_set.index.holders.get(word, ())
        groups: dict[str, list[NoteSummary]] = defaultdict(list)
        open_holders = filter(self._note_set.is_open, holders if 2 <= len(holders) <= _COMMON else ())
        for note in map(self._note_set.get, open_holders):
            if note.content.state == "active" and len(note.content.tags) < MAX_ITEMS:
                scope = next((known for known in groups if self._note_set.same_scope(known, note.scope)), note.scope)
                groups[scope].append(note)
        return [eldest_first(group) for group in groups.values() if 2 <= len(group) <= _MOST_NOTES]

    def _topic(self, word: str, notes: list[NoteSummary]) -> Finding | None:
        project = notes[0].content.project
        if set.intersection(*(set(note.content.tags) for note in notes)) or (project and word == stem(project.name)):
            return None
        sessions = self._titles(project)[word] if project else []
        claims = [claim_of(note.text) for note in notes]
        subjects = sum(_is_about(claim, word) for claim in claims)
        tag_in_use = next((tag for note in notes for tag in note.content.tags if stem(tag) == word), None)
        in_one_phrase = bool(set.intersection(*(_beside(claim, word) for claim in claims)) - GENERIC)
        is_their_subject = subjects * 3 >= len(notes) * (1 if sessions else 2) or in_one_phrase
        if len(notes) + (len(sessions) > 1) < _FEWEST_NOTES or not (is_their_subject or tag_in_use):
            return None
        if any(likeness(one.words, other.words) >= 0.5 for one, other in combinations(claims, 2)):
            return None  # repeats and contradictions are to be settled first
        spellings = Counter(term.spelling.lower() for claim in claims for term in claim.terms if term.word == word)
        tag = tag_in_use or max(sorted(spellings, key=len), key=spellings.__getitem__)
        untagged = [note for note in notes if tag not in note.content.tags]
        also = f" and {counted(len(sessions), 'session')}" if sessions else ""
        pairs = (mark("topic", one.id, other.id) for one, other in combinations(notes, 2))
        return Finding(
            "topic",
            [mark("topic", notes[0].scope, word), *pairs],
            f"Tag as “{tag}”: {', '.join(note.slug for note in untagged)}",
            f"{len(notes)} notes{also} are about this.",
            project,
            [*(note.evidence for note in notes), *self._cited(sessions[:_SESSIONS_CITED])],
            revisions_of(notes),
            wording=tag,
            weight=len(notes) + subjects + min(len(sessions), _SESSIONS_CITED) + 3 * bool(tag_in_use),
        )

    def _sessions_by_word(self, project: Project) -> dict[str, list[_Titled]]:
        """The words are those of their titles. The newest first."""
        by_word = defaultdict(list)
        for session in self._sessions():
            if same(session.path, session.remote, project.path, project.remote):
                for word in claim_of(session.title).words:
                    by_word[word].append(session)
        return by_word

    def _cited(self, sessions: list[_Titled]) -> Iterator[ProposalEvidence]:
        for session in sessions:
            if (index := first_index(self._note_set.db, session.key)) is not None:
                yield ProposalEvidence(quote(session.title), session.id, index)


def _is_about(claim: Claim, word: str) -> bool:
    """It starts with the word, or is short and has it as a name, rather than happening to use it."""
    opening = [*claim.terms[:1], *(it for it in claim.terms[1:2] if it.after == claim.terms[0].spelling.lower())]
    named = [term for term in claim.terms if term.is_name and len(claim.terms) <= _SHORT_NOTE_TERMS]
    return any(term.word == word and not term.denied for term in (*opening, *named))


def _beside(claim: Claim, word: str) -> set[str]:
    """The words that stand right next to it."""
    phrases = ({one.word, two.word} for one, two in pairwise(claim.terms) if two.after == one.spelling.lower())
    return {other for phrase in phrases if word in phrase for other in phrase - {word}}


def _can_name_a_topic(term: Term) -> bool:
    spelling = term.spelling.lower()
    is_a_word = len(spelling) > 3 or (len(spelling) > 1 and term.is_name)
    is_no_noun = spelling.endswith(("ed", "ly")) or (term.family is not None and not term.is_name)
    return is_a_word and spelling.isalnum() and not is_no_noun and term.word not in GENERIC and term.family != NUMBER
