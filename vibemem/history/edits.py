"""What one call's edits make of one file's text, forwards and backwards."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from vibemem.history import hunks
from vibemem.history.hunks import Hunk
from vibemem_providers.calls import Edit
from vibemem_providers.tools import made_by

_INDENTED_WITH_TABS = (".go", "go.mod", "Makefile", ".mk")


@dataclass(frozen=True)
class Change:
    asked: Sequence[Edit]
    recorded: Edit

    @property
    def created(self) -> bool:
        return (self.recorded.created or self.asked[0].created) and not self.asked[0].deleted

    @property
    def deleted(self) -> bool:
        return self.recorded.deleted or self.asked[-1].deleted

    @property
    def stands_alone(self) -> bool:
        """What it leaves does not depend on what came before."""
        gives_content = any(edit.content is not None or edit.created for edit in (self.recorded, *self.asked))
        return gives_content or self.original is not None

    @property
    def original(self) -> str | None:
        if self.deleted and hunks.are_numbered(self.hunks):
            return "".join(line for hunk in self.hunks for line in hunk.old)
        return self.recorded.original

    @cached_property
    def hunks(self) -> list[Hunk]:
        """As the agent recorded them, or else as it asked for them."""
        return hunks.parse(self.recorded.diff or (len(self.asked) == 1 and self.asked[0].diff) or "")

    def after(self, text: str | None) -> str | None:
        """None if it does not follow from `text`, which is None if it is not known."""
        if self.recorded.content is not None:
            return self.recorded.content
        as_asked = self._as_asked("" if self.created else text)
        if text is None or self.stands_alone or not hunks.are_numbered(self.hunks):
            return as_asked
        as_shown = hunks.apply(self.hunks, text, str.strip)
        if as_shown is None or (as_asked is not None and _bare(as_asked) == _bare(as_shown)):
            # A recorded diff knows of the last line break, and one without numbers does not.
            return (self.asked[0].diff and hunks.apply(self.hunks, text)) or as_asked
        # The tool, or the person, amended what was asked for.
        added = (line for hunk in self.hunks for line in hunk.lines if line.startswith("+  "))
        hides_tabs = self.recorded.tabs_as_spaces and "\n\t" in text and any(added)
        return None if hides_tabs or "\r" in text else as_shown

    def agrees_with(self, text: str) -> bool:
        """Whether the lines that the agent saw around it are in `text`, at the same numbers."""
        return not hunks.are_numbered(self.hunks) or hunks.apply(self.hunks, text, str.strip) is not None

    def before(self, text: str) -> str | None:
        """The text that it made `text` of, if only one can be that."""
        if all(edit.old and edit.new and not edit.everywhere for edit in self.asked):
            opposite = [replace(edit, old=edit.new, new=edit.old) for edit in reversed(self.asked)]
            earlier = Change(opposite, Edit(""))._as_asked(text)
            if earlier is not None and self.agrees_with(earlier) and self.after(earlier) == text:
                return earlier
        if not self.hunks or not (hunks.are_numbered(self.hunks) or all(hunk.new for hunk in self.hunks)):
            return None
        opposite_hunks = hunks.inverted(self._with_tabs(text))
        if not hunks.are_numbered(self.hunks) and any(text.count("".join(it.old)) > 1 for it in opposite_hunks):
            return None
        earlier = hunks.apply(opposite_hunks, text, str.strip if self.recorded.tabs_as_spaces else str)
        if earlier is not None and _is_crlf(text):
            earlier = re.sub(r"\r?\n", "\r\n", earlier)
        return earlier if earlier is not None and self.after(earlier) == text else None

    @property
    def texts(self) -> str:
        """Those of the call, which are exact."""
        return "\n".join(text for edit in self.asked for text in (edit.content, edit.old, edit.new) if text)

    def shown(self, sample: str = "") -> list[Hunk]:
        """Its hunks, from this call alone. `sample` is more of the file's text."""
        before = "" if self.created else self.original
        after = "" if self.deleted else self.after(before)
        if before is not None and after is not None:
            return hunks.between(before, after)
        if self.hunks:
            return self._with_tabs(sample)
        return [hunk for edit in self.asked for hunk in _as_hunks(edit)]

    def hides_tabs(self, sample: str) -> bool:
        """Its hunks have indented lines, and nothing shows that the file is indented with spaces."""
        known = f"\n{self.texts}\n{sample}"
        is_indented = any(line.startswith(("   ", "-  ")) for hunk in self.hunks for line in hunk.lines)
        return self.recorded.tabs_as_spaces and is_indented and ("\n\t" in known or "\n  " not in known)

    def _with_tabs(self, sample: str) -> list[Hunk]:
        """The hunks with the tabs that they show as spaces: by the lines that are known, or else by most of those."""
        known = f"\n{self.texts}\n{sample}" + "\n\t" * self.asked[0].path.endswith(_INDENTED_WITH_TABS)
        if not self.recorded.tabs_as_spaces or "\n\t" not in known:
            return self.hunks
        olds, others = _by_shown("\n".join(edit.old or "" for edit in self.asked)), _by_shown(sample)
        spellings = {"+": _by_shown(self.texts), "-": olds, " ": olds}
        has_tabs = known.count("\n\t") > known.count("\n  ")

        def restored(line: str) -> str:
            shown = line[1:].removesuffix("\n")
            likely = re.sub(r"^(?:  )+", lambda run: "\t" * (len(run[0]) // 2), shown) if has_tabs else shown
            return line[0] + spellings[line[0]].get(shown, others.get(shown, likely)) + line[1 + len(shown) :]

        return [hunk._replace(lines=list(map(restored, hunk.lines))) for hunk in self.hunks]

    def _as_asked(self, text: str | None) -> str | None:
        for edit in self.asked:
            text = "" if edit.created else text
            if edit.content is not None or text is None:
                text = edit.content
            elif edit.diff:
                text = hunks.apply(hunks.parse(edit.diff), text)
            elif edit.old and edit.new is not None:
                text = _replaced(edit, text)
            elif not (edit.created or edit.moved_to):
                return None
        return text


def _as_hunks(edit: Edit) -> list[Hunk]:
    """A replaced text may start and end in the middle of a line, so those two lines are no context."""
    if edit.diff:
        return hunks.parse(edit.diff)
    old, new = (hunks.lines_of(text or "") for text in (edit.old, edit.new if edit.content is None else edit.content))
    if old[:1] == new[:1] and old[1:2] == new[1:2] != []:
        old, new = old[1:], new[1:]
    if old[-1:] == new[-1:] != [] and not old[-1].endswith("\n"):
        old, new = old[:-1], new[:-1]
    before, after = ("".join(lines).removesuffix("\n") + "\n" * bool(lines) for lines in (old, new))
    return [hunk._replace(start=None) for hunk in hunks.between(before, after)]


def _replaced(edit: Edit, text: str) -> str | None:
    """Edit tools keep a file's line endings."""
    if _is_crlf(text) and "\r" not in f"{edit.old}{edit.new}":
        after = made_by(edit, text.replace("\r\n", "\n"))
        return after and after.replace("\n", "\r\n")
    return made_by(edit, text)


def _is_crlf(text: str) -> bool:
    return 0 < text.count("\r\n") == text.count("\n")


def _bare(text: str) -> list[str]:
    return [line.strip() for line in hunks.lines_of(text)]


@lru_cache(maxsize=4)
def _by_shown(text: str) -> dict[str, str]:
    """Its lines, by how they look with two spaces for each leading tab."""
    lines = ((line, line.lstrip("\t")) for line in text.split("\n"))
    return {"  " * (len(line) - len(rest)) + rest: line for line, rest in lines}
