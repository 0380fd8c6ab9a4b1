"""The queue as a person reads it: what dreams, agents and files proposed, candidate notes, and clashes."""

from collections.abc import Iterator
from dataclasses import replace

from vibemem.base import times
from vibemem.base.errors import NotFoundError
from vibemem.notes import revisions
from vibemem.notes.content import Content
from vibemem.notes.lineage import ProposedChange
from vibemem.notes.revisions import Revision
from vibemem.proposals import changes, findings
from vibemem.proposals.findings import ID_LENGTH, KEEP_BOTH, KEEP_FIRST, KEEP_SECOND, Finding, excerpt, mark, quote
from vibemem.proposals.models import Choice, Proposal, ProposalEvidence
from vibemem.proposals.sql.queue import AWAITS_A_PERSON, STANDS
from vibemem.store.bodies import unpack
from vibemem.store.database import Database

_SHORTEST_PREFIX = 4


def everything(db: Database) -> list[Proposal]:
    """Best first."""
    rows = db.rows(f"SELECT worth, body FROM proposal WHERE queued AND {STANDS} ORDER BY mark")
    ranked = [(worth, findings.decoded(body).proposal) for worth, body in rows]
    of_notes = [*_of_notes(db), *(proposal for proposal, _ in changes.waiting(db))]
    ranked += [(findings.worth_of(proposal.kind), proposal) for proposal in of_notes]
    return [proposal for _, proposal in sorted(ranked, key=lambda each: -each[0])]


def find(db: Database, id: str) -> tuple[Proposal, Finding | ProposedChange | None]:
    """The one entry whose id starts so, with what accepting it needs beyond its note."""
    prefix = id.strip().lower()
    found: list[tuple[Proposal, Finding | ProposedChange | None]] = []
    if len(prefix) >= _SHORTEST_PREFIX and prefix.isalnum():
        bodies = db.column(f"SELECT body FROM proposal WHERE queued AND id GLOB ? AND {STANDS}", f"{prefix}*")
        found += [(finding.proposal, finding) for finding in map(findings.decoded, bodies)]
        found += [(proposal, None) for proposal in _of_notes(db, prefix)]
        found += [(proposal, change) for proposal, change in changes.waiting(db) if proposal.id.startswith(prefix)]
    if len(found) > 1:
        raise NotFoundError(f"{len(found)} proposals start with {id!r}. Give more of the id.")
    if not found:
        raise NotFoundError(
            f"No proposal {id[:40]!r} is waiting. It may be decided, or what it rested on has changed. "
            "`vibemem review --list` shows the queue."
        )
    return found[0]


def versions(db: Database, note: str) -> list[Revision]:
    """The revision that is shown, and then those that clash with it."""
    [(shown, clashes)] = db.rows("SELECT revision, clashes FROM note WHERE id = ?", note)
    return [revisions.get(db, id) for id in (shown, *clashes.split())]


def _of_notes(db: Database, prefix: str = "") -> Iterator[Proposal]:
    select = f"SELECT id, slug, revision, clashes FROM note WHERE {AWAITS_A_PERSON} ORDER BY updated DESC, id"
    for note, slug, revision, clashes in db.rows(select, times.now()):
        if (id := mark(revision, clashes)[:ID_LENGTH]).startswith(prefix):
            shown, *others = versions(db, note)
            candidate = _candidate(db, id, slug, shown)
            yield _clash(candidate, slug, shown, others) if others else candidate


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
    select = """SELECT idx, body FROM message
                WHERE session = (SELECT key FROM active_session WHERE id = ?) AND idx NOT NULL AND id = ? LIMIT 1"""
    for cited in content.messages:
        for index, body in db.rows(select, cited.session, cited.message):
            yield ProposalEvidence(quote(unpack(body)), cited.session, index)
