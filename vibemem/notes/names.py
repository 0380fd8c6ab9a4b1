"""What is made from a note's words: its slug, its links, and the fingerprint that shows a repeat."""

import re
import unicodedata
from urllib.parse import unquote

from vibemem.notes.revisions import checksum
from vibemem.text.words import fold

_SLUG_LENGTH = 60  # at four bytes a character, still a legal file name
_SUGGESTED_LENGTH = 40
_SUGGESTED_WORDS = 5
_WEAK_ENDINGS = ("a", "an", "and", "are", "as", "at", "by", "for", "in", "is", "of", "on", "or", "the", "to", "with")
_WORD = re.compile(r"[^\x00-/:-@\[-`{-\x7f]+")
_MARK = re.compile(r"\[redacted:[a-z0-9-]+\]")
_CODE = re.compile(r"^[ \t>*-]*(```|~~~)[^`\n]*$.*?(?:^[ \t>]*\1|\Z)|`[^`\n]+`", re.MULTILINE | re.DOTALL)
_LINK = re.compile(r"(!?)\[\[(?!\s)([^\[\]|#\n]+)(?:[#|][^\[\]\n]*)?\]\]")
_MARKDOWN_LINK = re.compile(r"\]\(<?([^:#<>\[\]\n]{1,300}?\.md)(?=[#)>]| \")")
_ATTACHMENT = re.compile(r"\.(?!md$)[a-z][a-z0-9]{1,9}$", re.IGNORECASE)
# Punctuation that changes what is said: 1.5 and 15, -1 and 1, C# and C, != and =.
_TELLING = re.compile(r"(?<=\d)\W+(?=\d)|(?<!\S)-(?=\d)|(?<=\w)#|!(?==)")


def slugify(name: str) -> str:
    """Lower-case words of any script, parted by hyphens. It can hold no dot or slash."""
    return "-".join(_WORD.findall(fold(name.replace("'", "").replace("’", "")).lower()))[:_SLUG_LENGTH].strip("-")


def suggest_slug(text: str) -> str:
    first_line = next(filter(None, map(slugify, without_marks(text).splitlines())), "note")
    words = first_line.split("-")[:_SUGGESTED_WORDS]
    while len(words) > 1 and (len("-".join(words)) > _SUGGESTED_LENGTH or words[-1] in _WEAK_ENDINGS):
        words.pop()
    return "-".join(words)[:_SUGGESTED_LENGTH]


def numbered(slug: str, suffix: str) -> str:
    return f"{slug[: _SLUG_LENGTH - len(suffix) - 1].rstrip('-')}-{suffix}"


def without_marks(text: str) -> str:
    return _MARK.sub(" ", text)


def without_code(text: str) -> str:
    return _CODE.sub(" ", text)


def link_targets(text: str, *, is_file: bool = False) -> list[str]:
    """What `[[name]]`, `[[folder/name#heading]]`, `[[name|label]]` and `![[name]]` point to, each once.

    In a note that was a file, so does `[label](name.md)`.
    """
    text = without_code(text)
    found = [(embeds, target.rstrip("\\ ")) for embeds, target in _LINK.findall(text)]  # a table escapes the bar
    targets = [target for embeds, target in found if not (embeds and _ATTACHMENT.search(target))]
    targets += map(unquote, _MARKDOWN_LINK.findall(text) if is_file else ())
    return list(dict.fromkeys(target.removesuffix(".md") for target in targets if link_slug(target)))


def link_slug(target: str) -> str:
    return slugify(target.rpartition("/")[2].removesuffix(".md"))


def links(text: str, *, is_file: bool = False) -> set[str]:
    """The slugs by which a text's links may mean a note."""
    return {slug for target in link_targets(text, is_file=is_file) for slug in (link_slug(target), slugify(target))}


def essence(text: str) -> str:
    """`text` with case, spacing and punctuation aside."""
    text = _TELLING.sub(lambda _: "¤", unicodedata.normalize("NFKC", text).casefold())
    return "".join(each for each in text if unicodedata.category(each)[0] in "LNMS" and each != "`")


def fingerprint(text: str) -> str:
    return checksum(essence(text))
