"""The query language. Any text is a valid query: what does not make sense as syntax is text."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from vibemem.search.query import AllOf, AnyOf, Node, Query, Slip, terms_of
from vibemem.search.terms import Term, fragments, term
from vibemem.text.clean import clean

MAX_CHARACTERS = 4096
_MAX_DEPTH = 8  # of brackets; FTS5's own parser has a short stack

_LEXEME = re.compile(
    r"""(?P<minus>-(?=[("“]))
      | (?P<open>\()
      | (?P<close>\))
      | ["“](?P<phrase>[^"“”]*)["”](?P<star>\*)?
      | (?P<word>\S+)""",
    re.VERBOSE,
)
_VALUE = r"""(?:["“](?P<value>[^"“”]+)["”]|['‘](?P<single>[^'‘’]+)['’]|(?P<bare>\S*[^\s),;]))"""
_FILTER = re.compile(rf"(?<![^\s(])(?P<negated>-|NOT\s+)?(?P<name>[A-Za-z]+):{_VALUE}")
_NEARLY_A_FILTER = re.compile(rf"(?<![^\s(])(?P<flag>--)?(?P<name>[A-Za-z]+)(?: ?[:=：] ?|(?(flag) |(?!))){_VALUE}")
_EXCLUSION = re.compile(r"-[^\W\d_](?:\w\w|\w?[^\w\s]\w)|-[^\x00-\u2fff]")  # `rm -rf` is text
_PASTED_AFTER_NOT = ("NULL", "EXISTS", "FOUND", "IN", "LIKE")  # as in `NOT NULL constraint failed`
_STARRED = {"is:starred": True, "starred:true": True, "starred:yes": True, "starred:false": False, "starred:no": False}
_OPERATORS = ("AND", "OR", "NOT")


class _Not(NamedTuple):
    node: Node


def parse(
    text: str,
    *,
    typing: bool = False,
    is_filter: Callable[[str, str], bool] = lambda *_: False,
    inflect: Callable[[Term], Term] = lambda word: word,
) -> Query:
    """With `typing`, the last word may be unfinished. `is_filter` says whether `name:value` is a filter or text.

    `inflect` may add forms to each word that is not in quotes.
    """
    lexer = _Lexer(clean(text[:MAX_CHARACTERS].replace("\0", " ")), typing, is_filter)
    lexemes = [inflect(each) if isinstance(each, Term) and not each.quoted else each for each in lexer.lexemes()]
    reader = _Reader(_with_paired_brackets(lexemes))
    wanted, unwanted = reader.sequence()
    loose = [] if reader.is_boolean else [node for node in wanted if isinstance(node, Term) and not node.quoted]
    required = [node for node in wanted if node not in loose]
    said = " ".join(each.typed for each in terms_of(AllOf(tuple(wanted))))
    loose = [word for word in loose if not word.is_stop_word] or ([] if required else loose)
    distinct = {(word.forms, word.sign): word for word in loose}.values()
    pairs = dict.fromkeys(fragment for word in distinct for fragment in fragments(word))
    query = Query(tuple(distinct), tuple(required), tuple(unwanted), tuple(lexer.filters), tuple(pairs), said)
    return query._replace(negated_filters=tuple(lexer.negated_filters), slips=tuple(lexer.slips))


class _Lexer:
    """Cuts the text into terms, operators and brackets, and sets the filters aside."""

    def __init__(self, text: str, typing: bool, is_filter: Callable[[str, str], bool]) -> None:
        self._text, self._typing, self._is_filter = text, typing, is_filter
        self.filters: list[tuple[str, str]] = []
        self.negated_filters: list[tuple[str, str]] = []
        self.slips: list[Slip] = []

    def lexemes(self) -> Iterator[Term | str]:
        position = 0
        while found := _LEXEME.search(self._text, position):
            position = found.end()
            if named := self._set_aside(found.start()):
                position = named.end()
            elif found["minus"]:
                yield "-"
            elif found["open"] or found["close"]:
                yield found[0]
            elif found["phrase"] is not None:
                yield from filter(None, [term(found["phrase"].strip(), quoted=True, prefix=bool(found["star"]))])
            else:
                word, closed = found[0], 0
                while word.endswith(")") and word.count(")") > word.count("("):
                    word, closed = word[:-1], closed + 1
                yield from self._word(word, self._text[found.start() + len(word) :])
                yield from ")" * closed

    def _set_aside(self, position: int) -> re.Match[str] | None:
        """The filter that starts here, if one does."""
        named = _FILTER.match(self._text, position) or _NEARLY_A_FILTER.match(self._text, position)
        if not named:
            return None
        name, value = named["name"].lower(), named["value"] or named["single"] or named["bare"]
        is_wanted = _STARRED.get(f"{name}:{value.lower()}")
        if is_wanted is not None:
            name, value = "starred", "true"
        if named.re is _FILTER and self._is_filter(name, value):
            (self.negated_filters if bool(named["negated"]) != (is_wanted is False) else self.filters).append(
                (name, value)
            )
            return named
        self.slips.append(Slip(named[0], name, value, is_well_formed=named.re is _FILTER))
        return None

    def _word(self, word: str, rest: str) -> Iterator[Term | str]:
        if word in _OPERATORS:
            if word != "NOT" or next(iter(rest.split()), "") not in _PASTED_AFTER_NOT:
                yield word
        elif _EXCLUSION.match(word):
            if unwanted := term(word[1:].rstrip("*"), prefix=word.endswith("*")):
                yield from ("-", unwanted)
        else:
            is_starred = word.endswith("*") and not word.startswith("*")
            is_unfinished = self._typing and not rest and word[-1].isalnum()
            yield from filter(None, [term(word.strip("*"), prefix=is_starred or is_unfinished, starred=is_starred)])


def _with_paired_brackets(lexemes: list[Term | str]) -> list[Term | str]:
    paired, opened = set[int](), []
    for place, lexeme in enumerate(lexemes):
        if lexeme == "(":
            opened.append(place)
        elif lexeme == ")" and opened:
            start = opened.pop()
            if len(opened) < _MAX_DEPTH:
                paired |= {start, place}
    return [lexeme for place, lexeme in enumerate(lexemes) if place in paired or lexeme not in ("(", ")")]


class _Reader:
    """OR binds more tightly than a space, as in a web search: `a b OR c` is `a (b OR c)`."""

    def __init__(self, lexemes: list[Term | str]) -> None:
        self._ahead = lexemes[::-1]
        self.is_boolean = False
        """AND or OR was used, so the query means exactly what it says."""

    def sequence(self) -> tuple[list[Node], list[Node]]:
        """What is wanted and what is not, up to a closing bracket or the end."""
        wanted: list[Node] = []
        unwanted: list[Node] = []
        while self._ahead and not self._take(")"):
            if (wanted or unwanted) and self._take_operator("AND"):
                self.is_boolean = True
            match self._choice():
                case _Not(node):
                    unwanted.append(node)
                case AllOf(inner, ruled_out):
                    wanted += inner
                    unwanted += ruled_out
                case Term() | AnyOf() as node:
                    wanted.append(node)
        return wanted, unwanted

    def _choice(self) -> Node | _Not | None:
        first = self._operand()
        if first is None or isinstance(first, _Not):
            return first
        choices = [first]
        while self._ahead[-2:-1] not in (["-"], ["NOT"]) and self._take_operator("OR"):
            if (choice := self._operand()) and not isinstance(choice, _Not):
                choices.append(choice)
                self.is_boolean = True
        return AnyOf(tuple(choices)) if len(choices) > 1 else first

    def _operand(self) -> Node | _Not | None:
        negated = False
        while self._take_operator("-") or self._take_operator("NOT"):
            negated = True
        node: Node | _Not | None
        lexeme = self._ahead.pop()
        if lexeme == "(":
            wanted, unwanted = self.sequence()
            node = (
                AllOf(tuple(wanted), tuple(unwanted)) if wanted else _Not(AnyOf(tuple(unwanted))) if unwanted else None
            )
        else:
            node = lexeme if isinstance(lexeme, Term) else term(lexeme)  # an operator with nothing to work on
        if negated and node is not None:
            return node.node if isinstance(node, _Not) else _Not(node)
        return node

    def _take(self, symbol: str) -> bool:
        return self._ahead[-1:] == [symbol] and bool(self._ahead.pop())

    def _take_operator(self, symbol: str) -> bool:
        """Only if an operand follows it."""
        return self._ahead[-2:-1] not in ([], [")"]) and self._take(symbol)
