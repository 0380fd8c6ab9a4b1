"""Every number that decides the order of hits. docs/ranking.md explains the formula and how it was measured."""

from vibemem.store.addresses import KIND_BITS, SLOT_MASK, TOOL_BIT

# The parts of a score, which are added. Each is multiplied by something from 0 to 1.
SESSION = 0.25
WINDOW = 1.0
ADJACENT = 0.5
NEAR = 0.375
PHRASE = 0.6
AS_TYPED = 1.0
TITLE = 0.2
EVERY_WORD = 0.3
"""Shared out among the words: it tells much of a query of two words, and little of a long question."""
TOGETHER = 0.25
"""Only picks the sessions to look into."""
MEANING = 1.0
WELL_WORDED = 1.1
"""The score on words below which the best hit is a weak one, so that meaning counts for more."""
MOST_MEANING = 6.0
SESSION_ID = 100.0

# The factors, by which the sum is multiplied.
AUTOMATED = 0.7
DATE = 2.0
RECENCY = 0.04
RECENCY_HALVES_DAYS = 60
REPEATED = 0.7
STARRED = 1.12
RESUMED = 1.08
READ = 1.05
"""Only the highest of these three counts."""

UNRELATED = 0.1
"""The cosine of two texts that have nothing in common."""
RELATED = 0.33
"""The cosine that is enough for a hit that shares no word with the query."""
NEAREST_TEXTS = 3
"""How many of a session's texts say how near it is, beside its gist. One alone favours long sessions."""
GIST_WORDS = 100
GIST_PROMPT = 3
"""In a session's gist a text counts by its words, up to `GIST_WORDS`, and a prompt so many times as much."""
ALIKE = 0.3
"""The share of the best score that a session needs to be listed as related to another."""

PLENTY_OF_SESSIONS = 200
"""More than are ever looked into. Where so many earn a bonus, weaker ones are not looked for."""

CORRECTED = 0.7
"""The share of its weight that a respelt or completed word keeps."""

# As in BM25: how soon repeats stop counting, and how much length counts against a text.
SESSION_SATURATION = 1.2
SESSION_LENGTH = 0.6
WINDOW_SATURATION = 0.8
MESSAGE_LENGTH = 0.4
TYPICAL_WORDS = 40

TOOL_SHARE = 0.1
"""What a tool message counts for in a session's totals, beside a turn of conversation."""
NEIGHBOURS = (1.0, 0.6, 0.3)
"""What a word counts for in a turn itself, and one and two turns away."""
NEAR_WORDS = 8

_KINDS = {"user": 1.0, "assistant": 0.95, "thinking": 0.7, "summary": 0.7, "tool_call": 0.5, "tool_result": 0.35}
KIND_MASK = TOOL_BIT | SLOT_MASK
BY_KIND = {KIND_BITS[kind]: weight for kind, weight in _KINDS.items()}
"""By `address & KIND_MASK`."""
PHRASE_IN_TOOL_TEXT = 0.7
"""More than the kind's own weight: a pasted error is looked for just there."""

# Which message of a hit is shown. These are added to the share of the query's words that it holds.
_SHOWN = {"assistant": 0.5, "user": 0.0, "thinking": 0.0, "summary": -0.2, "tool_call": -0.2, "tool_result": -0.1}
SHOWN_BY_KIND = {KIND_BITS[kind]: weight for kind, weight in _SHOWN.items()}
SHOWN_BRIEF = 0.5
"""What the shortest reply loses: it tells what the agent is about to do, and a full one what came of it."""
FULL_REPLY_WORDS = 160
SHOWN_PASSAGE = 0.6
SHOWN_OPENING = 0.25
SHOWN_AS_TYPED = 0.6
SHOWN_BONUS = 0.25
"""Its share of the bonuses for a phrase and for close words."""
