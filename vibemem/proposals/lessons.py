"""What the sessions taught, and no note says yet: requests, repeated corrections, and errors with their fixes."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import orjson

from vibemem.notes import guard
from vibemem.notes.content import MessageCitation, Project
from vibemem.notes.context import NoteContext
from vibemem.notes.scopes import of_session, same_project
from vibemem.proposals import failed_runs
from vibemem.proposals.claims import claim_of
from vibemem.proposals.comparing import conflict, repeats
from vibemem.proposals.failed_runs import Remedy
from vibemem.proposals.findings import Finding, quote
from vibemem.proposals.models import ProposalEvidence
from vibemem.proposals.note_set import NoteSet, NoteSummary
from vibemem.proposals.observations import instruction_mark
from vibemem.proposals.sql import queue, sessions
from vibemem.store.database import Database
from vibemem.text.phrases import counted

_SESSIONS_CITED = 5
_EVERYWHERE = re.compile(
    r"\b(?:(?:all|every|any)(?: of)?(?: my| our)? (?:projects?|repos?|repositories)|globally)\b"
    r"|所有的?[项項专專][目案]",
    re.IGNORECASE,
)


class _Occurrence(NamedTuple):
    session: str
    at: int
    sort: str
    occasion: str
    """The session, or the one that started this sub-agent."""
    project: Project | None
    facts: dict[str, Any]

    @property
    def citation(self) -> MessageCitation:
        return MessageCitation(self.session, self.facts["message"], self.at)

    @property
    def project_key(self) -> str:
        return (self.project.remote or self.project.path) if self.project else ""


def lessons(context: NoteContext, note_set: NoteSet) -> Iterator[Finding]:
    for theme, seen in _themes(context.db):
        is_error = seen[0].sort in ("fix", "error")
        finding = _fix(context.db, theme, seen) if is_error else _instruction(context.db, theme, seen)
        if finding and not guard.overriding(finding.wording or "") and not _is_noted(context, note_set, finding, seen):
            yield finding


def _themes(db: Database) -> Iterator[tuple[str, list[_Occurrence]]]:
    """Those that may be worth a proposal, each with its occurrences from the eldest on."""
    for theme, group in groupby(sessions.promising(db), key=lambda row: row[0]):
        seen: dict[object, _Occurrence] = {}
        for _, session, index, sort, occasion, path, remote, host, body in group:
            project = of_session(path, remote, host) if path else None
            facts = orjson.loads(body)
            # A copy that is not known to be a fork still has its original's id and time.
            moment = (facts["message"], facts["time"]) if facts["time"] else (session, index)
            seen.setdefault(moment, _Occurrence(session, index, sort, occasion, project, facts))
        yield theme, list(seen.values())


def _instruction(db: Database, theme: str, seen: list[_Occurrence]) -> Finding | None:
    marks = list(dict.fromkeys([theme, *(instruction_mark(each.facts["wording"]) for each in seen)]))
    in_project = [instruction_mark(each.facts["wording"], each.project_key) for each in seen]
    accepted_in = {each.project_key for each, it in zip(seen, in_project, strict=True) if queue.is_decided(db, [it])}
    seen = [each for each in seen if each.project_key not in accepted_in]
    requests, occasions = [each for each in seen if each.sort == "request"], _occasions(seen)
    if not requests and len(occasions) < 2:
        return None
    # The fullest wording, and of those the latest.
    best = max(reversed(requests or seen), key=lambda each: len(claim_of(each.facts["wording"]).words))
    wording, cited = best.facts["wording"], _occasions([best, *seen])[:_SESSIONS_CITED]
    project = None if _EVERYWHERE.search(best.facts["said"]) else _common_project(seen)
    count = counted(len(occasions), "session")
    asked = "You asked for this to be remembered" + (f", and said it in {count}" if len(occasions) > 1 else "")
    return Finding(
        "request" if requests else "correction",
        marks,
        f"Remember: {wording}",
        f"{asked}." if requests else f"You told an agent so in {count}.",
        project,
        [ProposalEvidence(quote(each.facts["said"]), each.session, each.at) for each in cited],
        messages=[each.citation for each in cited],
        wording=wording,
        weight=len(occasions),
        marks_if_accepted=list(dict.fromkeys(in_project)) if project else [],
    )


def _fix(db: Database, theme: str, seen: list[_Occurrence]) -> Finding | None:
    occasions, fixed = _occasions(seen), _occasions([each for each in seen if each.sort == "fix"])
    if len(occasions) < 2 or not (remedies := _agreed(fixed)):
        return None
    proofs = [each for each in fixed if remedies[0] in _remedies(each)]
    example, cited = proofs[-1], _occasions([*proofs, *seen])[:_SESSIONS_CITED]
    told = {"run": "run `{}`", "instead": "run `{}` instead", "edit": "edit `{}`"}
    steps = ", then ".join(told[how].format(what) for how, what in remedies)
    wording = f"When `{example.facts['command'][:200]}` fails with “{example.facts['error']}”, {steps}."
    index = _remedies(example)[remedies[0]].at
    if not (message := sessions.message_at(db, example.session, index)):
        return None  # it was read again meanwhile, which the next dream will notice
    id, call = message
    return Finding(
        "fix",
        [theme],
        f"Remember: {wording}",
        f"This error came up in {len(occasions)} sessions. In {len(proofs)}, the command passed after this fix.",
        _common_project(seen),
        [
            ProposalEvidence(quote(call), example.session, index),
            *(ProposalEvidence(each.facts["error"], each.session, each.at) for each in cited),
        ],
        messages=[*(each.citation for each in cited), MessageCitation(example.session, id, index)],
        wording=wording,
        weight=len(proofs) + len(occasions) / 2,
    )


def _agreed(fixed: list[_Occurrence]) -> list[tuple[str, str]]:
    """What most sessions did about it. One session is enough if it did just one thing, and that was no edit."""
    votes = Counter(remedy for each in fixed for remedy in _remedies(each))
    most = max(votes.values(), default=0)
    if most >= 2:
        return [remedy for remedy, count in votes.items() if count == most] if most * 2 >= len(fixed) else []
    alone = [list(_remedies(each)) for each in fixed if len(_remedies(each)) == 1]
    ways = {how for each in fixed for how, _ in _remedies(each)}
    return alone[-1] if alone and len(fixed) <= 3 and "edit" not in ways else []


def _remedies(seen: _Occurrence) -> dict[tuple[str, str], Remedy]:
    return {(how, what): Remedy(how, what, at) for how, what, at in seen.facts["remedies"]}


def _occasions(seen: list[_Occurrence]) -> list[_Occurrence]:
    """The first occurrence in each."""
    firsts: dict[str, _Occurrence] = {}
    for each in seen:
        firsts.setdefault(each.occasion, each)
    return list(firsts.values())


def _common_project(seen: list[_Occurrence]) -> Project | None:
    return seen[-1].project if all(same_project(each.project, seen[-1].project) for each in seen) else None


def _is_noted(context: NoteContext, note_set: NoteSet, finding: Finding, seen: list[_Occurrence]) -> bool:
    """A note says it, even an archived one, or a pinned note says otherwise."""
    wording = finding.wording or ""
    error = failed_runs.signature(seen[0].facts["error"]) if finding.kind == "fix" else None

    def settles(note: NoteSummary) -> bool:
        if error:
            return error in failed_runs.signature(note.text) or repeats(wording, note.text)
        if conflict(wording, note.text):
            return note.content.pinned
        return repeats(wording, note.text)

    places = {each.project for each in seen}
    noted = {note.content.project for note in note_set.like(wording) if settles(note)}
    return None in noted or all(any(it and place and context.means(it, place) for it in noted) for place in places)
