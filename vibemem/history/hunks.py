"""The hunks of a unified diff: reading, applying, making and writing them."""

import re
from collections.abc import Callable, Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

_CONTEXT = 3
_NUMBERS = re.compile(r"@@ -(\d{1,9})(,\d+)? \+\d")
_NO_NEWLINE = "\n\\ No newline at end of file\n"
_OPPOSITE = {"+": "-", "-": "+", " ": " "}


class Hunk(NamedTuple):
    lines: list[str]
    """Each with its sign, and with its line break if it has one."""
    start: int | None = None
    """How many of the old lines lie before it, if that is known."""
    below: tuple[str, ...] = ()
    """Otherwise it is at the first fitting place below these lines."""
    at_end: bool = False

    @property
    def old(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "+"]

    @property
    def new(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "-"]


def lines_of(text: str) -> list[str]:
    """Only a line feed ends a line, as in git."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def parse(diff: str) -> list[Hunk]:
    hunks = [Hunk([])]
    for line in (line.removesuffix("\n") for line in lines_of(diff)):
        last = hunks[-1]
        if numbers := _NUMBERS.match(line):
            hunks.append(Hunk([], max(0, int(numbers[1]) - (numbers[2] != ",0"))))
        elif line.startswith("@@"):
            hunks.append(Hunk([], below=(*(() if last.lines else last.below), *filter(None, [line[2:].strip()]))))
        elif line.startswith("\\") and last.lines:
            last.lines[-1] = last.lines[-1].removesuffix("\n")
        elif line.startswith("*** End of File"):
            hunks[-1] = last._replace(at_end=True)
        elif line[:1] in " +-":
            last.lines.append(f"{line or ' '}\n")
    return [hunk for hunk in hunks if hunk.lines]


def are_numbered(hunks: Sequence[Hunk]) -> bool:
    return bool(hunks) and all(hunk.start is not None for hunk in hunks)


def apply(hunks: Sequence[Hunk], text: str, likeness: Callable[[str], str] = str) -> str | None:
    """None if one does not fit just where it says. Lines are compared by their `likeness`."""
    if text and not are_numbered(hunks):  # such a patch cannot tell of a missing line break, and its tool adds one
        text = text.removesuffix("\n") + "\n"
    lines, result, done = lines_of(text), list[str](), 0
    likenesses = list(map(likeness, lines))
    for hunk in hunks:
        old = list(map(likeness, hunk.old))
        start = _place(hunk, old, likenesses, done)
        if start is None or not done <= start <= len(lines) or likenesses[start : start + len(old)] != old:
            return None
        result += lines[done:start]
        done = start
        for line in hunk.lines:
            if line[0] != "-":
                result.append(line[1:] if line[0] == "+" else lines[done])
            done += line[0] != "+"
    return "".join(result + lines[done:])


def _place(hunk: Hunk, old: list[str], lines: list[str], start: int) -> int | None:
    if hunk.start is not None:
        return hunk.start
    if hunk.at_end or not old:
        return len(lines) - len(old)
    for heading in hunk.below:
        start = next((at + 1 for at in range(start, len(lines)) if lines[at].strip() == heading), len(lines))
    return next((at for at in range(start, len(lines)) if lines[at : at + len(old)] == old), None)


def inverted(hunks: Iterable[Hunk]) -> list[Hunk]:
    opposite, growth = [], 0
    for hunk in hunks:
        start = None if hunk.start is None else hunk.start + growth
        opposite.append(hunk._replace(lines=[_OPPOSITE[line[0]] + line[1:] for line in hunk.lines], start=start))
        growth += len(hunk.new) - len(hunk.old)
    return opposite


def between(before: str, after: str) -> list[Hunk]:
    old, new = lines_of(before), lines_of(after)
    # Matching may take quadratic time, so it is spared what both start and end with.
    head = max(0, _shared(old, new) - _CONTEXT)
    old, new = old[head:], new[head:]
    first = _shared(old, new)
    foot = _shared(old[first:][::-1], new[first:][::-1])
    changes = SequenceMatcher(None, old[first : len(old) - foot], new[first : len(new) - foot]).get_opcodes()
    lines = [f" {line}" for line in old[:first]]
    for kind, start, stop, new_start, new_stop in changes:
        lines += [(" " if kind == "equal" else "-") + line for line in old[first + start : first + stop]]
        lines += [f"+{line}" for line in new[first + new_start : first + new_stop] if kind != "equal"]
    return _grouped(lines + [f" {line}" for line in old[len(old) - foot :][:_CONTEXT]], head)


def _shared(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(old), len(new)))


def _grouped(lines: list[str], start: int) -> list[Hunk]:
    """The changed lines, with those near them."""
    signs = "".join(line[0] for line in lines)
    hunks, done = [], 0
    for found in re.finditer(rf" {{0,{_CONTEXT}}}[-+](?: {{0,{2 * _CONTEXT}}}[-+])* {{0,{_CONTEXT}}}", signs):
        start += found.start() - done
        hunks.append(Hunk(lines[found.start() : found.end()], start))
        start, done = start + len(hunks[-1].old), found.end()
    return hunks


def written(hunks: Iterable[Hunk]) -> str:
    """One without a number gets the least that it can have. Not 1, for then git would look nowhere else."""
    parts, growth, done = [], 0, 1
    for hunk in hunks:
        start, old, new = done if hunk.start is None else hunk.start, len(hunk.old), len(hunk.new)
        parts.append(f"@@ -{start + bool(old)},{old} +{start + growth + bool(new)},{new} @@\n")
        parts += (line if line.endswith("\n") else line + _NO_NEWLINE for line in hunk.lines)
        growth, done = growth + new - old, start + old
    return "".join(parts)


def header(old: str | None, new: str | None, has_hunks: bool) -> str:
    """As git writes it. A name is None where there is no file."""
    lines = [f"diff --git {_quoted(f'a/{old or new}')} {_quoted(f'b/{new or old}')}"]
    if not (old and new):
        lines.append(f"{'new' if new else 'deleted'} file mode 100644")
    elif old != new:
        lines += f"rename from {_quoted(old)}", f"rename to {_quoted(new)}"
    if has_hunks:
        for mark, side, name in (("---", "a", old), ("+++", "b", new)):
            lines.append(f"{mark} {_quoted(f'{side}/{name}')}" + "\t" * (" " in name) if name else f"{mark} /dev/null")
    return "".join(f"{line}\n" for line in lines)


def _quoted(name: str) -> str:
    def escaped(letter: str) -> str:
        if letter.isprintable():
            return f"\\{letter}" if letter in '"\\' else letter
        return "".join(f"\\{byte:03o}" for byte in letter.encode())

    spelt = "".join(map(escaped, name))
    return name if spelt == name else f'"{spelt}"'
