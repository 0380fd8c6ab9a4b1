"""One thing to look for: a word, a phrase, or the start of a word."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from vibemem.search import english
from vibemem.text import words

SEPARATORS = r"\x00-/:-@\[-`{-\x7f"
"""In folded text, all that is not part of a word."""

_WORD = re.compile(rf"[^{SEPARATORS}]+")
_SIGNED_NAME = re.compile(r"[cg]\+\+|[cf]#", re.IGNORECASE | re.ASCII)
_FLAG = re.compile(r"--[a-z][a-z0-9-]*", re.IGNORECASE | re.ASCII)
_POSSESSIVE = re.compile(r"(?<=\w\w)'s$", re.IGNORECASE)
_LONG_RUN = 4
_SHORT_PREFIX = 3


class Phrase(NamedTuple):
    """Folded words in lower case, which must follow one another."""

    words: tuple[str, ...]
    prefix: bool = False

    @property
    def expression(self) -> str:
        return '"' + " ".join(self.words) + ('"*' if self.prefix else '"')


class Term(NamedTuple):
    typed: str
    """As in the query, less quotes and the punctuation of the sentence around it."""
    spelt: tuple[str, ...]
    """Its words, folded and in lower case."""
    forms: tuple[Phrase, ...]
    """Any of these is a match."""
    quoted: bool = False
    prefix: bool = False
    starred: bool = False
    """The prefix was asked for, as opposed to being a word that seems unfinished."""
    sign: str | None = None
    """A word of the index that only text with the same punctuation holds."""

    @property
    def expression(self) -> str:
        """For FTS5's MATCH."""
        if self.sign and self.needs_sign:
            return f'("{self.sign}" AND {self.forms[0].expression})'
        return any_of(form.expression for form in self.forms)

    @property
    def needs_sign(self) -> bool:
        """`--force` finds `force` too, unless it is quoted. `C++` never finds `C`."""
        return bool(self.sign) and (self.quoted or not self.typed.startswith("--"))

    @property
    def is_stop_word(self) -> bool:
        is_acronym = len(self.typed) > 1 and self.typed.isupper() and self.typed not in ("AND", "OR", "NOT")
        return not (self.quoted or self.starred or is_acronym) and self.typed.lower() in english.STOP_WORDS

    @property
    def is_short_prefix(self) -> bool:
        return self.prefix and self.spelt[-1].isascii() and len(self.spelt[-1]) <= _SHORT_PREFIX

    @property
    def label(self) -> str:
        """As the reader would type it to get the same."""
        return f"{self.typed}*" if self.prefix else self.typed

    @property
    def is_literal(self) -> bool:
        """It is more than one plain word, so text that has it letter for letter is a better match."""
        is_marked = self.quoted or self.starred or not self.typed.isalnum()
        return not self.sign and (is_marked or bool(words.camel_parts(self.typed)))


def term(typed: str, *, quoted: bool = False, prefix: bool = False, starred: bool = False) -> Term | None:
    """None if there is no word in `typed`."""
    if not quoted:
        typed = _bare(typed)
    cased = _WORD.findall(words.spaced(words.fold(typed)))
    if not cased:
        return None
    whole = tuple(word.lower() for word in cased)
    forms = _prefix_forms(whole) if prefix else [Phrase(whole)]
    if not quoted and (parts := [part for word in cased for part in words.camel_parts(word) or [word]]) != cased:
        split = tuple(part.lower() for part in parts)
        forms += _prefix_forms(split) if prefix and len(split[-1]) > 2 else [Phrase(split)]
    if not quoted and not starred and len(whole) == 1:
        forms += [Phrase((other,)) for other in english.irregular_forms(whole[0])]
    is_signed = _SIGNED_NAME.fullmatch(typed) or (_FLAG.fullmatch(typed) and not prefix)
    if is_signed:
        return Term(typed, whole, (Phrase(whole),), quoted, sign=words.signed_words(typed.encode())[0].decode().lower())
    return Term(typed, whole, tuple(forms), quoted, prefix, starred)


def any_of(expressions: Iterable[str]) -> str:
    first, *others = expressions
    return f"({' OR '.join((first, *others))})" if others else first


def fragments(run: Term) -> list[Term]:
    """Each pair of neighbouring characters in a long run of unspaced text, and each ordinary word within it."""
    if run.typed.isascii():
        return []
    pieces = re.findall(rf"([{words.UNSPACED}]+)|([^{SEPARATORS}{words.UNSPACED}]+)", words.fold(run.typed))
    if sum(len(unspaced) for unspaced, _ in pieces) < _LONG_RUN:
        return []
    texts = [text for unspaced, word in pieces for text in ([word] if word else map("".join, pairwise(unspaced)))]
    return [found for text in texts if (found := term(text)) and not found.is_stop_word]


def _prefix_forms(phrase: tuple[str, ...]) -> list[Phrase]:
    *first, last = phrase
    whole_words = (Phrase((*first, word)) for word in english.completions(last))
    return [Phrase((*first, english.unstemmed(last)), prefix=True), *whole_words]


def _bare(typed: str) -> str:
    typed = typed.replace("’", "'").lstrip("\"'`“‘([{<¿¡").rstrip("\"'`”]}>,;:?!.…")
    while typed.endswith(")") and typed.count(")") > typed.count("("):
        typed = typed[:-1].rstrip("\"'`,;:?!.")
    return typed if typed.lower() in english.STOP_WORDS else _POSSESSIVE.sub("", typed)
