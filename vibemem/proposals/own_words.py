"""Telling the sentences that a person typed from what they pasted or quoted in the same prompt."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vibemem.proposals.cues import AGENT_NAMES

_HIDDEN = "\ufffc"
_LONGEST_PROMPT = 20_000
_LONGEST_SENTENCE = 400
_MANY_LINES = 25

# Each ends where it says, so what follows it is the person's again.
_ENCLOSED = re.compile(
    r"""^[ \t]*(?P<fence>`{3,}|~{3,}|"{3}).*?(?:^[ \t]*(?P=fence)[^\n]*|\Z)
      | ```.*?(?:```|\Z)
      | <(?P<tag>[a-zA-Z][\w-]{1,40})(?:\s[^<>]{0,300})?>.{0,20000}?</(?P=tag)>
      | <!--.*?(?:-->|\Z) | ^[ \t]*/\*.*?(?:\*/|\Z)
      | ^[ \t]*(?:>[^\n]*(?:\n|\Z))+""",
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)
_QUOTED = re.compile(
    r"""`[^`]*`|"[^"]*"|“[^”]*”|「[^」]*」|『[^』]*』|«[^»]*»|‘[^’]*’|(?<!\w)'(?=\w)[^\n]{0,400}?'(?!\w)"""
)
_MACHINE_LINE = re.compile(
    r"""^(?:\ {4}|\t)\s*\S | [{}]\s*$ | \);\s*$
      | ^\s*(?: [$%❯➜│|+⏺⎿●] | \#+[ !] | // | --\  | @@ | \[(?!Image)[^\]\n]*\] | [-=_*]{3} | \W*\d+[-:/]\d+[-:/]\d+
              | (?-i:ERROR|WARN|INFO|DEBUG|FAIL|PASS|FATAL|TRACE|NOTICE) | Traceback | npm\ (?:warn|err|notice)
              | (?:error|warning|hint|fatal|remote)\b[^:\n]{0,12}: | [\w./-]+:\d+: | (?:assistant|agent|user):\ )""",
    re.VERBOSE | re.IGNORECASE,
)
# What follows one of these to the end of the prompt is somebody else's prose.
_STARTS_A_DOCUMENT = re.compile(
    rf"\s*(?:#+ |(?:From|Subject): |(?:Dear|Hi|Hello|Hey) (?!(?i:{AGENT_NAMES})\b)[\w ]{{1,30}},\s*$)"
)
_POINTS_AHEAD = re.compile(
    r"""[:：]\s*$ | \b(?:this|these|following|here's|here\ is|got)\ (?:\w+\ ){0,2}
        (?:text|e?-?mail|message|doc|document|article|page|post|readme|logs?|output|thread|draft|notes|transcript)\b
      | \bbelow\b | \b(?:this|these)\ (?:is\ |came\ )?from\b | \b(?:got|found|sent\ me|read|at|of|about)\ this\W*$""",
    re.VERBOSE | re.IGNORECASE,
)
_REPORTS = re.compile(
    r"""\b(?:says?|(?<!I\ )(?<!I've\ )said|wrote|writes|reads|prints?|printed|replied|states|told\ (?:me|us)
        | translate|summari[sz]e|proofread|rewrite|rephrase|pasted
        | here(?:'s|\ is|\ are)|(?<!remember\ )(?<!remember\ that\ )the\ following)\b[^.:\n]{0,60}:
      | \b(?:says|(?<!I\ )(?<!I've\ )said|wrote),?\ (?=remember|keep|don|never|always)
      | (?<!我)(?:[说說写寫]道?|如下|翻[译譯][^:：\n]{0,12})[:：]""",
    re.VERBOSE | re.IGNORECASE,
)
_OPENS_A_LIST = re.compile(r"remember|in mind|from now on|going forward|\bthings:|[记記](?:住|一下)", re.IGNORECASE)
_BULLET = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)、])\s*")
_SENTENCE_END = re.compile(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<=[.!?])\s+|(?<=[。！？])")


class Sentence(NamedTuple):
    text: str
    bare: str
    """As long as `text`, with whatever is in quotes or backticks blotted out."""
    is_listed: bool = False


def typed_sentences(prompt: str) -> list[Sentence]:
    """In doubt, a sentence is taken to be pasted."""
    if len(prompt) > _LONGEST_PROMPT:
        prompt = prompt.partition("\n")[0][:_LONGEST_PROMPT]
    prompt = _ENCLOSED.sub(f"\n{_HIDDEN}\n\n", prompt.replace("\\\n", "\n"))
    bare = _QUOTED.sub(lambda quoted: re.sub(r"[^\n]", "x", quoted[0]), prompt).replace("’", "'")
    found = [
        sentence for start, stop in _typed_lines(bare) for sentence in _split(prompt[start:stop], bare[start:stop])
    ]
    return [sentence for sentence in found if len(sentence.text) <= _LONGEST_SENTENCE]


def _typed_lines(bare: str) -> Iterator[tuple[int, int]]:
    """Where each starts and stops."""
    is_long = bare.count("\n") > _MANY_LINES
    expects_paste = in_output = has_begun = False
    for found in re.finditer(r"^.*$", bare, re.MULTILINE):
        line, (start, stop) = found[0], found.span()
        if not line.strip():
            in_output = False
        elif _STARTS_A_DOCUMENT.match(line):
            return
        elif in_output or line == _HIDDEN or _MACHINE_LINE.search(line):
            expects_paste, in_output = False, True  # until a blank line
        elif expects_paste:
            return  # pasted prose has no end that could be told
        elif not (is_long and has_begun) or _is_afterword(bare, start):
            reported = _REPORTS.search(line)
            yield start, start + reported.start() if reported else stop
            is_closed = bool(reported and re.fullmatch(r"\W*x{8,}\W*", line[reported.end() :]))  # it was in quotes
            points_ahead = _POINTS_AHEAD.search(line) and not _OPENS_A_LIST.search(line)
            expects_paste = bool(reported or points_ahead) and not is_closed
        has_begun = has_begun or (start > 0 and not line.strip())


def _is_afterword(bare: str, start: int) -> bool:
    """The last line of a long prompt, where it follows something that was plainly pasted."""
    before = bare[:start].rstrip().rpartition("\n")[2]
    return "\n" not in bare[start:].strip() and (before == _HIDDEN or bool(_MACHINE_LINE.search(before)))


def _split(line: str, bare: str) -> Iterator[Sentence]:
    start = bullet.end() if (bullet := _BULLET.match(bare)) else 0
    for stop in [*(end.end() for end in _SENTENCE_END.finditer(bare, start)), len(bare)]:
        piece = bare[start:stop]
        if piece.strip():
            first, last = start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())
            yield Sentence(line[first:last], bare[first:last], bool(bullet))
        start = stop
