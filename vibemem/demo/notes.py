"""The demo's notes: what a person and their agents would have kept of its sessions."""

from typing import Unpack

from vibemem.api.memory import Memory
from vibemem.notes.models import PERSON, Author, Note, NoteAttributes


def write_notes(memory: Memory) -> None:
    sessions = {session.title: session for session in memory.sessions()}

    def note(text: str, title: str, index: int, by: Author = PERSON, **attributes: Unpack[NoteAttributes]) -> Note:
        """In the project of the session that has this title, and citing one of its messages."""
        attributes["project"], attributes["messages"] = sessions[title].project, [f"{sessions[title].session}:{index}"]
        return memory.notes.seen_by(by).add(text, **attributes)

    note(
        "Any query that locks several rows needs an `ORDER BY`. Without one, two similar carts can deadlock.",
        "Fix the flaky checkout test",
        16,
        Author("agent", "claude"),
        slug="lock-in-order",
        kind="failure",
        tags=["postgres"],
    )
    note(
        "Drop `orders.total` once no row lacks `total_cents`. Backfill in batches of 5,000, and [[lock-in-order]].",
        "Migrate order totals to integer cents",
        2,
        slug="drop-float-totals",
        kind="todo",
        tags=["postgres"],
    )
    note(
        "Make a flaky test wait for its condition. Never add a retry or a longer sleep.",
        "Make the cart drawer usable by keyboard",
        6,
        Author("agent", "cursor"),  # an agent's preference is a candidate, so Review has something to show
        slug="no-sleeps-in-tests",
        kind="preference",
    )
    note(
        "A JWT lasts 15 minutes, and each refresh rotates the refresh token.\n\n"
        "- Token families live in **Postgres**. Our Redis evicts, which would log people out at random.\n"
        "- Reusing a spent token revokes its family, after the [[grace-period]].",
        "Design JWT refresh token rotation",
        6,
        slug="token-rotation",
        kind="architecture",
        tags=["auth"],
        pinned=True,
    )
    rule = "A spent refresh token is accepted for 10 seconds after [[token-rotation]], because "
    grace = note(
        rule + "two tabs refresh at once. Remove this when the storefront takes a lock.",
        "Fix the login loop with two tabs open",
        17,
        Author("agent", "claude"),
        slug="grace-period",
        kind="decision",
        tags=["auth"],
    )
    memory.notes.seen_by(PERSON).edit(
        grace.id,
        rule + "a dropped connection makes the browser retry. Keep this even though the storefront takes a lock.",
        messages=[f"{sessions['Share one JWT refresh between browser tabs'].session}:7"],
    )
