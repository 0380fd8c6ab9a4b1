"""A parsed query. It knows nothing of sessions, so it serves any FTS5 table that is filled with `indexed_words`."""

from collections.abc import Callable, Iterator, Set
from typing import NamedTuple, TypeAlias

from vibemem.search.terms import Term


class AnyOf(NamedTuple):
    choices: tuple["Node", ...]


class AllOf(NamedTuple):
    wanted: tuple["Node", ...]
    unwanted: tuple["Node", ...] = ()


Node: TypeAlias = Term | AnyOf | AllOf


class Slip(NamedTuple):
    """Text that may have been meant as a filter."""

    typed: str
    name: str
    value: str
    is_well_formed: bool
    """Then it is text only because its name or its value is unknown."""


class Query(NamedTuple):
    loose: tuple[Term, ...] = ()
    """Plain words. A partial match may lack some of them."""
    required: tuple[Node, ...] = ()
    """Quoted phrases and whatever an operator joins."""
    excluded: tuple[Node, ...] = ()
    filters: tuple[tuple[str, str], ...] = ()
    """Names and values, as in `project:shop`."""
    fragments: tuple[Term, ...] = ()
    """Pairs of characters from a long run of unspaced text. They stand in for it where it is nowhere found whole."""
    text: str = ""
    """What was typed, stop words and all, less filters, operators and exclusions."""
    optional: tuple[Term, ...] = ()
    """Words that add to a score, but neither make a match nor are missed."""
    negated_filters: tuple[tuple[str, str], ...] = ()
    """As in `-project:shop`."""
    slips: tuple[Slip, ...] = ()

    @property
    def terms(self) -> list[Term]:
        """All that counts towards a match, each once."""
        return list(dict.fromkeys([*terms_of(AllOf(self.required)), *self.loose]))

    def expression(self, *, strict: bool = False) -> str | None:
        """For FTS5's MATCH: the rows that hold any loose word, or with `strict` all. None if nothing is asked for."""
        if not self.terms:
            return None
        if strict:
            return _expression(AllOf((*self.required, *self.loose), self.excluded))
        # The second part changes no match where something is required, but lets bm25() count the loose words.
        return _expression(AllOf((*self.required, AnyOf((*self.terms, *self.fragments))), self.excluded))


def terms_of(node: Node) -> Iterator[Term]:
    """The terms that `node` asks for, as opposed to those it rules out."""
    if isinstance(node, Term):
        yield node
    else:
        for child in node.choices if isinstance(node, AnyOf) else node.wanted:
            yield from terms_of(child)


def every_term(node: Node) -> Iterator[Term]:
    """Those that it rules out too."""
    if isinstance(node, Term):
        yield node
    else:
        for child in node.choices if isinstance(node, AnyOf) else (*node.wanted, *node.unwanted):
            yield from every_term(child)


def satisfying(node: Node, holders: Callable[[Term], Set[int]]) -> set[int]:
    """The things that satisfy `node`, given those that hold each term."""
    if isinstance(node, Term):
        return set(holders(node))
    if isinstance(node, AnyOf):
        return set().union(*(satisfying(choice, holders) for choice in node.choices))
    found = set.intersection(*(satisfying(child, holders) for child in node.wanted))
    return found.difference(*(satisfying(child, holders) for child in node.unwanted))


def _expression(node: Node) -> str:
    if isinstance(node, Term):
        return node.expression
    if isinstance(node, AnyOf):
        return f"({' OR '.join(map(_expression, node.choices))})"
    wanted = f"({' AND '.join(map(_expression, node.wanted))})"
    return f"({wanted} NOT {_expression(AnyOf(node.unwanted))})" if node.unwanted else wanted
