"""The queue as a person reads it: what dreams, agents and files proposed, candidate notes, and clashes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from vibemem.base import times
from vibemem.base.errors import NotFoundError
from vibemem.notes import history, lineage, revisions
from vibemem.notes.content import Content
from vibemem.notes.lineage import ProposedChange
from vibemem.notes.revisions import Revision
from vibemem.notes.sql import rows
from vibemem.proposals import findings
from vibemem.proposals.findings import ID_LENGTH, KEEP_BOTH, KEEP_FIRST, KEEP_SECOND, Finding, excerpt, mark, quote
from vibemem.proposals.models import Choice, Proposal, ProposalEvidence
from vibemem.proposals.sql import queue, sessions
from vibemem.proposals.sql.notes import awaiting_a_person, with_proposed_changes
from vibemem.store.database import Database

_SHORTEST_PREFIX = 4
_VERBS = {"deleted": "Delete", "restored": "Restore", "stale": "Mark as stale"}


class Entry(NamedTuple):
    proposal: Proposal
    subject: Finding | ProposedChange | list[Revision]
    """What deciding needs. For a candidate or a clash, the revision that is shown and those that clash with it."""

    @property
    def worth(self) -> float:
        return self.subject.worth if isinstance(self.subject, Finding) else findings.worth_of(self.proposal.kind)


def everything(db: Database) -> list[Proposal]:
    """Best first."""
    return [entry.proposal for entry in sorted(_entries(db), key=lambda entry: -entry.worth)]


def find(db: Database, id: str) -> Entry:
    """The one whose id starts so."""
    prefix = id.strip().lower()
    entries = _entries(db, prefix) if len(prefix) >= _SHORTEST_PREFIX else ()
    found = [entry for entry in entries if entry.proposal.id.startswith(prefix)]
    if len(found) > 1:
        raise NotFoundError(f"{len(found)} proposals start with {id!r}. Give more of the id.")
    if not found:
        raise NotFoundError(
            f"No proposal {id[:40]!r} is waiting. It may be decided, or what it rested on has changed. "
            "`vibemem review --list` shows the queue."
        )
    return found[0]


def _entries(db: Database, prefix: str = "") -> Iterator[Entry]:
    """There may be thousands of candidates, so only those whose id starts with `prefix` are read."""
    yield from (Entry(finding.proposal, finding) for finding in queue.queued(db))
    for slug, revision, clashes in awaiting_a_person(db):
        if (id := mark(revision, clashes)[:ID_LENGTH]).startswith(prefix):
            shown, *others = versions = [revisions.get(db, each) for each in (revision, *clashes.split())]
            candidate = _candidate(db, id, slug, shown)
            yield Entry(_clash(candidate, slug, shown, others) if others else candidate, versions)
    yield from _changes(db)


def _candidate(db: Database, id: str, slug: str, shown: Revision) -> Proposal:
    content = shown.content
    origin = f" from {shown.source}" if shown.source else ""
    return Proposal(
        id=id,
        kind="candidate",
        text=f"Approve the {'pinned ' * content.pinned}{content.kind} {excerpt(content.text)}",
        reason=f"It was {shown.action} by {shown.editor.label}{origin}, and is not briefed until you approve it.",
        project=content.project.name if content.project else None,
        evidence=[ProposalEvidence(quote(content.text), note=shown.note, slug=slug), *_cited_messages(db, content)],
        notes=[shown.note],
        choices=findings.choices_of("candidate"),
        wording=content.text,
    )


def _clash(plain: Proposal, slug: str, shown: Revision, others: list[Revision]) -> Proposal:
    rivals = [shown, *others]
    further = [Choice(str(number), f"Keep version {number}", str(number)) for number in range(3, len(rivals) + 1)]
    same_words = len({each.content.text for each in rivals}) < len(rivals)
    differing = sorted({name for each in others for name in shown.content.differences(each.content)})
    keep_all = replace(KEEP_BOTH, label="Keep all") if further else KEEP_BOTH
    return replace(
        plain,
        kind="clash",
        text="Choose between " + " and ".join(_version(each.content, differing) for each in rivals),
        reason=f"{slug} was changed in two places at once. The versions differ in: {', '.join(differing)}.",
        evidence=[ProposalEvidence(quote(each.content.text), note=each.note, slug=slug) for each in rivals],
        choices=[KEEP_FIRST, KEEP_SECOND, *further, *([] if same_words else [keep_all])],
    )


def _version(content: Content, differing: list[str]) -> str:
    """Its words, and whatever else tells it from the others."""
    told = {
        "slug": content.slug,
        "kind": content.kind,
        "state": content.state,
        "project": content.project.name if content.project else "global",
        "pinned": "pinned" if content.pinned else "not pinned",
        "tags": f"tags: {' '.join(content.tags) or 'none'}",
        "aliases": f"aliases: {' '.join(content.aliases) or 'none'}",
        "due": f"due: {content.due or 'never'}",
        "expires": f"expires: {times.local_time(times.to_datetime(content.expires)) or 'never'}",
    }
    remarks = ", ".join(told[name] for name in differing if name in told)
    return excerpt(content.text) + (f" ({remarks})" if remarks else "")


def _cited_messages(db: Database, content: Content) -> Iterator[ProposalEvidence]:
    for cited in content.messages:
        if found := sessions.cited(db, cited.session, cited.message):
            index, text = found
            yield ProposalEvidence(quote(text), cited.session, index)


def _changes(db: Database) -> Iterator[Entry]:
    """Those that an agent, or someone else's file, proposed for the user's notes."""
    for note, slug, revision, deleted in with_proposed_changes(db):
        current = revisions.get(db, revision).content
        for change in lineage.proposals(revisions.of_note(db, note), deleted=bool(deleted)):
            proposed, after = change.revision, current._replace(**change.changes)
            wordings = dict.fromkeys([current.text, after.text])
            evidence = [ProposalEvidence(quote(text), note=note, slug=slug) for text in wordings]
            origin = "Someone else's file" if proposed.foreign or proposed.editor.kind == "import" else "An agent"
            proposal = Proposal(
                id=mark(revision, proposed.id)[:ID_LENGTH],
                kind="change",
                text=_told(proposed.action, current, after),
                reason=f"{origin} ({proposed.editor.label}) proposed this. {slug} stays as it is until you accept.",
                project=current.project.name if current.project else None,
                evidence=[*evidence, *_successor(db, change.changes.get("superseded_by"))],
                notes=[note],
                choices=findings.choices_of("change"),
                wording=change.changes.get("text"),
            )
            yield Entry(proposal, change)


def _told(action: str, before: Content, after: Content) -> str:
    note = f"your {before.kind} {excerpt(before.text)}"
    changed = before.differences(after).keys()
    if not changed:
        return f"{_VERBS[action]} {note}"
    if after.state == "archived" and changed <= {"state", "superseded_by"}:
        return f"Archive {note}" + (" in favour of another" if after.superseded_by else "")
    wording = f" to {excerpt(after.text)}" if "text" in changed else ""
    others = "; ".join(history.changes(before, after))
    return f"Change {note}{wording}" + (f" ({others})" if others else "")


def _successor(db: Database, note: str | None) -> Iterator[ProposalEvidence]:
    if note and (row := rows.find(db, note)) and not row.deleted:
        yield ProposalEvidence(quote(revisions.get(db, row.revision).content.text), note=note, slug=row.slug)
