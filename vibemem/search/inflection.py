"""The other forms of a word in languages other than English, whose stemmer is the only one that the index has.

They are looked up for each query: the index's vocabulary gives the words that start alike, and Snowball's stemmers
say which of them are the same word.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from os.path import commonprefix

from vibemem.search.english import unstemmed
from vibemem.search.memo import until_changed
from vibemem.search.passage import Passage
from vibemem.search.sql import archive
from vibemem.search.sql.words import NOTES, TALK, TITLES, TOOL, first_rowids, stems_around
from vibemem.search.terms import Phrase, Term, any_of, term
from vibemem.search.texts import Texts
from vibemem.store.database import Database
from vibemem.text.words import fold

_BY_SCRIPT = {
    "ARABIC": ("arabic", "persian"),
    "ARMENIAN": ("armenian",),
    "CYRILLIC": ("russian",),
    "DEVANAGARI": ("hindi", "nepali"),
    "GREEK": ("greek",),
    "TAMIL": ("tamil",),
}
# The Latin alphabet does not tell the language, and another's stemmer would join English words that are unrelated.
# So a form counts only where a message has it beside one of its language's commonest words, given here folded.
_BY_COMMON_WORDS = {
    "catalan": "amb aquest aquesta perque tambe",
    "czech": "jsou jsem neni nebo prosim ktery pokud",
    "danish": "og ikke det til skal",
    "dutch": "het een niet zijn voor naar",
    "finnish": "ja ei etta ovat mutta miksi",
    "french": "le la une est sont dans pour avec pas du",
    "german": "der die das den dem und nicht ist sind ein fur auf bitte",
    "hungarian": "nem egy hogy vagy miert csak",
    "indonesian": "yang tidak untuk dengan dari",
    "italian": "il la le gli che sono della nel una",
    "norwegian": "og ikke det til skal av",
    "polish": "nie sie jest dla czy oraz prosze",
    "portuguese": "nao uma sao das que para pelo",
    "romanian": "nu sunt pentru cu din sau",
    "spanish": "el la los una que para por del esta",
    "swedish": "och det att jag av",
    "turkish": "bir icin bu ile degil neden",
}
# A language counts as the user's from these shares of all conversation. English has one such word by chance, not two.
_WITH_ONE_SIGN = 0.03
_WITH_TWO_SIGNS = 0.0003
_SHORTEST_STEM = 3
_LONGEST_ENDING = 8
_MOST_FORMS = 40
_MOST_WORDS = 24
_SHORT_I = re.compile("(?<=[аеиоуыэюя])и")  # folding has taken the breve from й


class Inflector:
    """Adds to the words of one query the forms that the archive holds."""

    def __init__(self, db: Database) -> None:
        self._db, self._texts = db, Texts(db)
        self._done: dict[Term, Term] = {}

    def __call__(self, word: Term) -> Term:
        is_one_word = len(word.spelt) == 1 and len(word.spelt[0]) >= _SHORTEST_STEM
        is_plain = is_one_word and not (word.starred or word.sign or word.is_stop_word)
        if is_plain and word not in self._done and len(self._done) < _MOST_WORDS:
            others = [Phrase((form,)) for form in dict.fromkeys(self._forms(word)) if form != word.spelt[0]]
            self._done[word] = word._replace(forms=(*word.forms, *others[:_MOST_FORMS]))
        return self._done.get(word, word)

    def _forms(self, word: Term) -> Iterator[str]:
        script = unicodedata.name(word.spelt[0][0], "").partition(" ")[0]
        for language in _spoken(self._db) if script == "LATIN" else _BY_SCRIPT.get(script, ()):
            stem = _stemmer(language)
            wanted = stem(word.typed)
            start = commonprefix([wanted, word.spelt[0]])  # noqa: RUF071 - they are not paths
            if len(start) < _SHORTEST_STEM:
                continue
            if script == "LATIN":
                written = self._written_in(language, start)
            else:
                kept = self._vocabulary(start, TALK, TOOL, TITLES, NOTES)
                written = (*kept, *(_SHORT_I.sub("й", each) for each in kept))
            yield from (fold(form.lower()) for form in written if stem(form) == wanted)

    def _vocabulary(self, start: str, *tables: str) -> list[str]:
        """The shortest first."""
        kept = {each for table in tables for each in stems_around(self._db, table, start, _LONGEST_ENDING)}
        return sorted(kept, key=lambda each: (len(each), each))

    def _written_in(self, language: str, start: str) -> tuple[str, ...]:
        """The index has dropped their accents and whatever looks like an English ending, so a message must tell."""
        written: list[str] = []
        for word in filter(None, (term(unstemmed(kept)) for kept in self._vocabulary(start, TALK)[:_MOST_FORMS])):
            for address in first_rowids(self._db, TALK, f"{word.expression} AND {_signs(language)}", 2):
                text = self._texts[address].text
                written += [text[first:end] for first, end in Passage(text).find(word, most=2)]
        return tuple(written)


@until_changed(most=1)
def _spoken(db: Database) -> tuple[str, ...]:
    """Of the languages that are written in the Latin alphabet."""
    talk = archive.totals(db).talk

    def is_common(expression: str, share: float) -> bool:
        enough = 1 + int(share * talk)
        return len(first_rowids(db, TALK, expression, enough)) == enough

    return tuple(
        language
        for language in _BY_COMMON_WORDS
        if is_common(_signs(language), _WITH_ONE_SIGN) or is_common(_two_signs(language), _WITH_TWO_SIGNS)
    )


def _signs(language: str) -> str:
    return any_of(_BY_COMMON_WORDS[language].split())


def _two_signs(language: str) -> str:
    signs = _BY_COMMON_WORDS[language].split()
    return f"{any_of(signs[::2])} AND {any_of(signs[1::2])}"


def _stemmer(language: str) -> Callable[[str], str]:
    """It takes a word as it is written, and gives a folded stem."""
    from Stemmer import Stemmer  # noqa: PLC0415 - an archive in English never needs it

    stem = Stemmer(language).stemWord
    return lambda word: fold(stem(unicodedata.normalize("NFC", word.lower())))
