"""Tags and lists of names, as Obsidian and Logseq write them."""

import re

from vibemem.notes import names

_START = r"(?<![^\s*>|])#"
# Letters of any script with their marks, digits and emoji, but no script's punctuation.
_TAG = re.compile(_START + r"((?:[\w/-]|[^\x00-\xbf\s\u2000-\u206f\u3000-\u303f\uff00-\uff20])+)(;?)")
_LOGSEQ_TAG = re.compile(_START + r"""(?!\+)([^\s,;#*`"()\[\]{}，。]+)(;?)""")
_BRACKETED_TAG = re.compile(r"(?<!\S)#\[\[([^\[\]\n]+)\]\]")
_TAG_PROPERTY = re.compile(r"^[ \t-]*tags?::(.*)", re.MULTILINE | re.IGNORECASE)
_WIKILINK = re.compile(r"\[\[[^\[\]\n]*\]\]")
_ITEM = re.compile(r"\[\[([^\[\]]+)\]\]|((?:[^,，\[\]#]|(?<=\w)#)+)")
_HEX = re.compile(r"[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8}")
# Nearly any three or four hex digits could be a word or an abbreviation, such as cafe, e2e or 2fa.
_SURELY_COLOUR = re.compile(r"(.)\1+|[0f]+|(?=.*\d).{6,}|(?:(.)\2){3,}")


def in_text(text: str, tool: str) -> list[str]:
    text = names.without_code(text)
    listed = [item for line in _TAG_PROPERTY.findall(text) for item in items(line)]
    found = (_LOGSEQ_TAG if tool == "logseq" else _TAG).findall(_WIKILINK.sub(" ", text))
    words = [(word.rstrip(".:!?'"), ends_style) for word, ends_style in found]
    inline = [word for word, ends_style in words if not word.isdigit() and not _is_colour(word.lower(), ends_style)]
    return [*listed, *_BRACKETED_TAG.findall(text), *filter(None, inline)]


def items(value: str) -> list[str]:
    """People write `a, b`, `#a #b`, `[[a]] [[b]]` and `#[[two words]]`."""
    return [item for parts in _ITEM.findall(value) if (item := "".join(parts).strip(" \t\"'"))]


def _is_colour(word: str, ends_style: str) -> bool:
    return bool(_HEX.fullmatch(word) and (ends_style or _SURELY_COLOUR.fullmatch(word)))
