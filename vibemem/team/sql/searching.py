"""Searching on the server. A query's terms are numbered, and a passage's `terms` has a bit for each that it holds."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from vibemem.store.addresses import KIND_BITS, KINDS, SLOT_MASK, TOOL_BIT
from vibemem.store.filters import Selection
from vibemem.team.sql.server import Server
from vibemem.team.words import PASSAGE_CHARACTERS, any_of

MOST_TERMS = 62

_IS_TALK = f"address & {TOOL_BIT} = 0"
_FACTS = "s.key, s.talk, s.messages, s.started, s.updated, s.parent IS NOT NULL OR s.headless, s.id"
_NEAREST = 200  # texts
_SAMPLES = 20


class Counted(NamedTuple):
    """A session that holds a term."""

    facts: tuple[Any, ...]
    """Its key, and then the fields of `search.sql.archive.Facts`."""
    title: int
    """The terms in its title."""
    in_talk: Sequence[int]
    in_tools: Sequence[int]
    """For each term, how many passages hold it."""
    talk_terms: Sequence[int]
    tool_terms: Sequence[int]
    """Each set of terms that some passage holds."""


class Place(NamedTuple):
    """A passage."""

    session: int
    at: int
    start: int
    address: int
    terms: int


def prefer_the_index(server: Server) -> None:
    """The planner takes a common word, or many rare ones, for a reason to read every passage. That never pays."""
    server.rows("SET LOCAL enable_seqscan = off; SET LOCAL work_mem = '64MB'")


def totals(server: Server) -> tuple[int, int, int]:
    [row] = server.rows("SELECT count(*), coalesce(sum(talk), 0), coalesce(sum(messages), 0) FROM vibemem.session")
    return row  # type: ignore[no-any-return]


def count(server: Server, selection: Selection, terms: Sequence[str], wanted: int) -> list[Counted]:
    """One pass over the passages that hold any of the first `wanted` terms."""
    matching, values = _matching(selection, terms, any_of(terms[:wanted]))

    def sums(sort: str) -> str:
        each = (f"sum(n) FILTER (WHERE terms & {1 << number} > 0 AND {sort})" for number in range(len(terms)))
        return f"array_replace(ARRAY[{', '.join(each)}]::int[], NULL, 0)"

    rows = server.rows(
        f"""WITH found AS (
                SELECT session, {_IS_TALK} AS is_talk, terms, count(*)::int AS n FROM {matching} GROUP BY 1, 2, 3),
            counted AS MATERIALIZED (
                SELECT session, {sums("is_talk")} AS in_talk, {sums("NOT is_talk")} AS in_tools,
                       array_agg(terms) FILTER (WHERE is_talk) AS talk_terms,
                       array_agg(terms) FILTER (WHERE NOT is_talk) AS tool_terms
                FROM found GROUP BY session),
            titled AS MATERIALIZED (
                SELECT key AS session, {_bits(terms)} AS title FROM vibemem.session WHERE words @@ %s::tsquery AND %s)
            SELECT {_FACTS}, title_and_text.title, in_talk, in_tools, talk_terms, tool_terms
            FROM (counted FULL JOIN titled USING (session)) AS title_and_text
            JOIN vibemem.session s ON s.key = session WHERE {selection.where}""",
        *values,
        *terms,
        any_of(terms[:wanted]),
        len(selection.kinds) == len(KINDS),
        *selection.values,
    )
    none = [0] * len(terms)
    return [Counted(it[:7], it[7] or 0, it[8] or none, it[9] or none, it[10] or (), it[11] or ()) for it in rows]


def facts(server: Server, selection: Selection, keys: Collection[int] | None = None) -> list[tuple[Any, ...]]:
    """Of the selected sessions that have a message of a kind asked for, or of those among `keys`."""
    has_kind = "EXISTS (SELECT FROM vibemem.message WHERE session = s.key AND kind = ANY (%s) AND body IS NOT NULL)"
    narrowed = Selection([*selection.conditions], [*selection.values])
    if len(selection.kinds) < len(KINDS):
        narrowed.require(has_kind, list(selection.kinds))
    if keys is not None:
        narrowed.require("s.key = ANY (%s::int[])", list(keys))
    return server.rows(f"SELECT {_FACTS} FROM vibemem.session s WHERE {narrowed.where}", *narrowed.values)


def places(server: Server, selection: Selection, sessions: Collection[int], terms: Sequence[str]) -> list[Place]:
    matching, values = _matching(selection, terms, any_of(terms), sessions)
    return list(map(Place._make, server.rows(f"SELECT session, index, start, address, terms FROM {matching}", *values)))


def openings(server: Server, selection: Selection, sessions: Collection[int]) -> list[Place]:
    """Each one's first message that passes the filters, or failing that its first."""
    passes = _passes(selection)
    select = f"""SELECT DISTINCT ON (session) session, index, 0, address, 0 FROM vibemem.message
                 WHERE session = ANY (%s::int[]) ORDER BY session, body IS NULL, NOT ({passes.where}), address"""
    return list(map(Place._make, server.rows(select, list(sessions), *passes.values))) if sessions else []


def commonest(server: Server, stems: Collection[str]) -> str | None:
    """The one that the team uses most, by a sample."""
    found: str | None = server.value(
        """SELECT word FROM (SELECT words FROM vibemem.searchable WHERE words @@ %s::tsquery LIMIT 100) AS sample,
                            unnest(tsvector_to_array(words)) AS word
           WHERE word = ANY (%s) GROUP BY word ORDER BY count(*) DESC, word LIMIT 1""",
        any_of(f"'{stem}'" for stem in stems),
        list(stems),
    )
    return found


def samples(server: Server, selection: Selection, tsqueries: Sequence[str]) -> list[str]:
    """The text of a few passages that match each."""
    return server.column(
        f"""SELECT substr(body, start + 1, {PASSAGE_CHARACTERS}) FROM unnest(%s::text[]) AS term, LATERAL (
                SELECT session, index, start FROM vibemem.searchable
                WHERE words @@ term::tsquery AND session IN (SELECT key FROM vibemem.session s WHERE {selection.where})
                LIMIT {_SAMPLES}) AS sample
            JOIN vibemem.message USING (session, index) WHERE body IS NOT NULL""",
        list(tsqueries),
        *selection.values,
    )


def held(server: Server, terms: Sequence[str]) -> list[bool]:
    """Whether anything holds each, whatever the filters."""
    tables = ("searchable", "note", "session")
    anywhere = " OR ".join(f"EXISTS (SELECT FROM vibemem.{table} WHERE words @@ term::tsquery)" for table in tables)
    return server.column(f"SELECT {anywhere} FROM unnest(%s::text[]) AS term", list(terms)) if terms else []


def nearest_sessions(server: Server, selection: Selection, model: str, target: Sequence[float]) -> list[int]:
    select = f"""SELECT session FROM vibemem.vector
                 WHERE model = %s AND session IN (SELECT key FROM vibemem.session s WHERE {selection.where})
                 ORDER BY {_distance(server, len(target))} LIMIT {_NEAREST}"""
    return list(dict.fromkeys(server.column(select, model, *selection.values, str(list(target)))))


def cosines(
    server: Server, selection: Selection, sessions: Collection[int], model: str, target: Sequence[float]
) -> list[tuple[Place, float]]:
    passes = _passes(selection)
    rows = server.rows(
        f"""SELECT session, index, address, 1 - {_distance(server, len(target))}
            FROM vibemem.vector JOIN vibemem.message USING (session, index)
            WHERE vector.model = %s AND session = ANY (%s::int[]) AND {passes.where}""",
        str(list(target)),
        model,
        list(sessions),
        *passes.values,
    )
    return [(Place(session, at, 0, address, 0), cos) for session, at, address, cos in rows if cos and -2 < cos < 2]


def _distance(server: Server, dimensions: int) -> str:
    """One member's vector of another length must not fail everyone's search."""
    schema = server.pgvector
    cosine = f"embedding OPERATOR({schema}.<=>) %s::{schema}.vector"
    return f"CASE WHEN {schema}.vector_dims(embedding) = {dimensions} THEN {cosine} END"


def _matching(
    selection: Selection, terms: Sequence[str], tsquery: str, sessions: Collection[int] | None = None
) -> tuple[str, list[Any]]:
    """A table of the passages that match, each with its `terms`."""
    own = _passes(selection)
    own.require("words @@ %s::tsquery", tsquery)
    if sessions is not None:
        own.require("session = ANY (%s::int[])", list(sessions))
    columns, rows = "session, index, start, address", f"vibemem.searchable WHERE {own.where}"
    if len(terms) == 1:
        return f"(SELECT {columns}, 1::bigint AS terms FROM {rows}) AS matching", own.values
    # A long tsvector is kept out of line, and would be fetched again for each term. The copy is not.
    copied = f"(SELECT {columns}, words || ''::tsvector AS words FROM {rows} OFFSET 0) AS copied"
    return f"(SELECT {columns}, {_bits(terms)} AS terms FROM {copied}) AS matching", [*terms, *own.values]


def _bits(terms: Sequence[str]) -> str:
    return "(" + " | ".join(f"((words @@ %s::tsquery)::int::bigint << {number})" for number in range(len(terms))) + ")"


def _passes(selection: Selection) -> Selection:
    """What the filters ask of a single message."""
    own = Selection()
    if len(selection.kinds) < len(KINDS):
        own.require(f"address & {TOOL_BIT | SLOT_MASK} = ANY (%s::int[])", [KIND_BITS[it] for it in selection.kinds])
    if selection.since or selection.until:
        own.require("coalesce(time BETWEEN %s AND %s, TRUE)", selection.since or 0, selection.until or 1 << 62)
    return own
