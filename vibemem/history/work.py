"""What one turn of a session left in the repository, as lines that can be looked for later."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from vibemem.history import hunks, sql
from vibemem.history.calls import ToolCall, Workplace, tool_calls
from vibemem.history.commits import commits_of
from vibemem.history.edits import Change
from vibemem.history.git import git
from vibemem.history.hunks import Hunk
from vibemem.history.repository import first_on_disk
from vibemem.history.results import Commit
from vibemem.history.runs import Run, runs_in
from vibemem.history.steps import Step, steps_of
from vibemem.projects import is_rooted, locate, place_in
from vibemem.shell.programs import purpose
from vibemem.shell.reach import reach
from vibemem.shell.writes import written_by
from vibemem.store.database import Database

_END = 1 << 62
_SILENCE_MS = 600_000  # after which a turn is taken to have been over
_TELLING = 12  # characters; a shorter line may be anywhere
_GIT_SECONDS = 2
_COMMITS_READ = 500
# No program of the repository's choosing is run, and a partial clone fetches nothing.
_PATCHES = """-c protocol.allow=never -c core.quotePath=false --literal-pathspecs log --patch --unified=0 --format=
    --root -m --no-renames --no-color --no-ext-diff --no-textconv --no-show-signature --src-prefix=a/ --dst-prefix=b/"""


@dataclass
class Trace:
    """The net change to one file."""

    added: set[str] = field(default_factory=set)
    removed: set[str] = field(default_factory=set)
    telling: set[str] = field(default_factory=set)
    """Of the lines that were ever added, those by which the change can be recognised."""
    created: bool = False
    deleted: bool = False
    is_known: bool = True
    """Otherwise a command wrote the file, and the record does not say how."""

    def take(self, changes: Sequence[Hunk], original: str = "") -> None:
        lines = [line for hunk in changes for line in hunk.lines]
        new, old = ({line[1:].strip() for line in lines if line[0] == sign} - {""} for sign in "+-")
        new, old = new - old, old - new
        self.added, self.removed = (self.added - old) | (new - self.removed), (self.removed - new) | (old - self.added)
        before = bare("".join([original, *(line for hunk in changes for line in hunk.old)]))
        fresh = sorted(line for line in new if bare(line) not in before and "[redacted:" not in line)
        longest_first = sorted(fresh, key=lambda line: -len(bare(line)))
        self.telling.update(longest_first[:1], (line for line in fresh if len(bare(line)) >= _TELLING))

    def edit(self, change: Change) -> None:
        self.created |= change.created and not self.removed
        self.deleted = change.deleted
        for edit in change.asked:
            if edit.old and (old := edit.old.strip()):  # it may be a part of a line that the turn had added
                for lines in (self.added, self.telling):
                    amended = {line for line in lines if old in line and old != line}
                    lines -= amended
                    lines |= {line.replace(old, (edit.new or "").strip()) for line in amended}
        self.take(change.shown(), change.original or "")

    @property
    def marks(self) -> list[str]:
        """The longest first."""
        return sorted(self.added & self.telling, key=lambda line: (-len(line), line))


class Turn(NamedTuple):
    session: int
    at: int
    """The index of its prompt."""
    message: str
    stop: int
    since: int
    until: int


class Work(NamedTuple):
    workplace: Workplace
    files: dict[str, Trace]
    """By their place in the repository."""
    commits: list[Commit]


def bare(text: str) -> str:
    """Without what a formatter may change."""
    return re.sub(r"""[\s,;'"()]+""", "", text)


def turn_at(db: Database, session: int, moment: int) -> Turn | None:
    """The turn that was under way, if the record shows that one was."""
    prompts = sql.prompt_times(db, session)
    begun = [number for number, (_, _, time) in enumerate(prompts) if time is not None and time <= moment]
    if not begun:
        return None
    (index, id, since), (stop, _, until) = [*prompts, (_END, "", _END)][begun[-1] : begun[-1] + 2]
    if since is None or until is None:
        return None
    family = (sql.time_of(db, key, stop - 1 if key == session else _END) for key, _ in sql.family(db, session))
    return Turn(session, index, id, stop, since, until) if max(family) >= moment - _SILENCE_MS else None


def work_of(db: Database, turn: Turn) -> Work:
    """That of its sub-agents too."""
    calls = tool_calls(db, turn.session, turn.at, turn.stop, sql.TAKEN_BACK)
    for key, started in sql.family(db, turn.session):
        if key != turn.session and started < turn.until and sql.time_of(db, key, _END) >= turn.since:
            theirs = tool_calls(db, key, skip=sql.TAKEN_BACK)
            calls = sorted([*calls, *(it for it in theirs if turn.since <= it.time < turn.until)], key=_time)
    traces: dict[str, Trace] = {}
    for call in calls:
        for step in steps_of(call) if call.edited or call.details.command else ():
            _follow(traces, step)
    workplace = Workplace(*sql.workplace(db, turn.session))
    files = {place: it for path, it in traces.items() if _changes(it) and (place := _place_of(path, workplace))}
    runs = runs_in(call for call in calls if "git" in (call.details.command or ""))
    return Work(workplace, files, [commit for _, commit in commits_of(runs)])


def committed(checkout: str, commit: Commit) -> dict[str, Trace] | None:
    """None if the repository does not have it."""
    subject = re.sub(r"[^ 0-9A-Za-z]+", ".+", commit.subject)
    by_subject = "--all", "--reflog", "--extended-regexp", f"--grep=^{subject}$"
    if not (patch := _patches(checkout, "-1", *([commit.hash] if commit.hash else by_subject), "--")):
        return None
    traces: dict[str, Trace] = {}
    for part in re.split(r"(?m)^diff --git a/", patch)[1:]:
        heading, _, rest = part.partition("\n")
        head, mark, changes = rest.partition("\n@@")
        trace = traces.setdefault(heading[: len(heading) // 2 - 1], Trace(deleted=head.startswith("deleted file")))
        trace.take(hunks.parse(mark.lstrip() + changes))
    return traces


def on_other_branches(checkout: str, places: Iterable[str]) -> str | None:
    """The headings and added lines of the commits and stashes that HEAD lacks, `bare`. None if git does not say."""
    stashes = git(checkout, "rev-list", "--walk-reflogs", "--ignore-missing", "refs/stash", timeout=_GIT_SECONDS) or b""
    commits = "--ignore-missing", "--all", *stashes.decode().split(), "--not", "HEAD"
    patch = _patches(checkout, f"-{_COMMITS_READ}", "--full-history", *commits, "--", *places)
    return patch and bare("".join(re.findall(r"(?m)^(?:\+|diff --git )(.*)", patch)))


def _patches(checkout: str, *arguments: str) -> str | None:
    output = git(checkout, *_PATCHES.split(), *arguments, timeout=_GIT_SECONDS)
    return None if output is None else output.decode(errors="replace")


def _follow(traces: dict[str, Trace], step: Step) -> None:
    if step.change:
        traces.setdefault(step.path, Trace()).edit(step.change)
    elif step.kind == "append":
        traces.setdefault(step.path, Trace()).take(hunks.between("", step.text))
    elif step.kind == "move":
        traces[step.text] = traces.pop(step.path, Trace(is_known=False))
    elif step.kind == "remove":
        for path in list(filter(step.covers, traces)):
            del traces[path]
    elif step.is_doubt and not _only_tidies(step.call):
        for path in list(filter(step.covers, traces)) if step.is_pattern else [step.path]:
            traces.setdefault(path, Trace()).is_known = False


def _place_of(path: str, workplace: Workplace) -> str | None:
    """What was done in a worktree that has since been removed can only be in the repository itself."""
    if not is_rooted(path):
        return path
    tree = locate(posixpath.dirname(path))
    removed = tree.checkout if tree.is_worktree and not first_on_disk(tree.checkout) else None
    return place_in(path, removed, workplace.checkout, workplace.project_path)


def _only_tidies(call: ToolCall) -> bool:
    """All that writes in it is a formatter, a linter or the like."""
    commands = Run(call).commands
    return bool(commands) and all(purpose(each) for each in commands if written_by(each) or reach(each, None))


def _changes(trace: Trace) -> bool:
    if trace.deleted:
        return not trace.created
    return bool(trace.added or trace.removed or not trace.is_known)


def _time(call: ToolCall) -> int:
    return call.time
