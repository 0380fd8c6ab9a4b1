"""The commits that a session's commands made."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from vibemem.history.calls import Workplace
from vibemem.history.git import git as ask_git
from vibemem.history.repository import first_on_disk
from vibemem.history.results import Commit
from vibemem.history.runs import Run
from vibemem.projects import absolute, comparable, is_rooted, is_within, locate, same
from vibemem.shell.command import UNKNOWN, Command, is_known, path_in, split_options
from vibemem.shell.programs import Git, as_git, does_work, only_looks, purpose

_GIT_SECONDS = 2
_COMMITTING = ("commit", "cherry-pick", "revert", "merge", "rebase", "am", "pull")
_MOVING_HEAD = (*_COMMITTING, "checkout", "switch", "reset")
_ANNOUNCEMENT = re.compile(r"""(?mx)
    ^ \[ [^\n\]]{1,200} [ ] (?P<hash>[0-9a-f]{7,64}) \] [ ] (?P<subject>.*)
    (?P<counts> \n (?:[ ]\w+:[ ].*\n)* [ ]\d+[ ]files?[ ]changed )?""")
_COUNTS = re.compile(r"(?m)^ \d+ files? changed|^ (?:create|delete) mode \d+ ")
_TIP = re.compile(r"(?m)^(?:commit | +[0-9a-f]+\.\.)?([0-9a-f]{7,64})(?: \(.*\)| +\S+ -> \S+)?$")
_MESSAGE = re.compile(r"(?s)(?:-[anqsv]*m|--message=?)(.*)")


class MadeCommit(NamedTuple):
    commit: Commit
    """Its subject is empty if the record does not give it."""
    command: Command
    folder: str | None
    """None if a script made it, which may have gone anywhere."""


def announced(output: str, with_counts: bool = False) -> list[Commit]:
    """Going by the line that git prints as it commits, and if asked, the one that counts the changed files."""
    found = (each for each in _ANNOUNCEMENT.finditer(output) if each["counts"] or not with_counts)
    return [Commit(each["hash"], each["subject"].strip()) for each in found]


def commits_made(run: Run) -> list[MadeCommit]:
    """In any repository. A command that only lists commits, or shows an old log, made none."""
    gits = [(command, git) for command in run.commands if (git := as_git(command)) and git.verb in _COMMITTING]
    if not gits:
        scripts = [command for command in run.commands if does_work(command) and not purpose(command)]
        printed = announced(run.call.output, with_counts=True) if scripts and not _shows_files(run) else []
        return [MadeCommit(commit, scripts[0], _folder_if_git(scripts)) for commit in printed]
    made, printed = [], announced(run.call.output)
    unnamed = [(command, git) for command, git in gits if not _subject(command, git) and not _is_quiet(git)]
    for command, git in gits:
        subject = _subject(command, git)
        if commit := next((commit for commit in printed if subject and _agree(subject, commit.subject)), None):
            printed.remove(commit)
        if commit := commit or _unannounced(run, command, git, has_announced=bool(printed)):
            made.append(MadeCommit(commit, command, git.folder))
    claimants = unnamed or [each for each in gits if not _is_quiet(each[1]) and not made]  # a hook may reword
    if len({git.folder for _, git in claimants}) == 1 and (unnamed or not _shows_files(run)):
        made += [MadeCommit(commit, claimants[0][0], claimants[0][1].folder) for commit in printed]
    return sorted(made, key=lambda each: run.commands.index(each.command))


def _shows_files(run: Run) -> bool:
    return any(only_looks(command) and not (command.piped_from or as_git(command)) for command in run.commands)


def _folder_if_git(scripts: Sequence[Command]) -> str | None:
    """An alias such as `git ci`, or `git commit` behind a wrapper that is not known."""
    if len(scripts) != 1:
        return None
    git = as_git(scripts[0])
    return git.folder if git else scripts[0].folder if scripts[0].words[1:3] == ["git", "commit"] else None


def _is_quiet(git: Git) -> bool:
    return any(re.fullmatch(r"--quiet|-[ansv]*q[ansvmF]*", word) for word in git.arguments)


def _subject(command: Command, git: Git) -> str:
    """As git takes it: the message's first paragraph, on one line."""
    message, words = "", iter(git.arguments if git.verb == "commit" else ())
    for word in words:
        if given := _MESSAGE.fullmatch(word):
            message = given[1] or next(words, "")
            break
        # The grammar drops a `-` that stands just before a here-document.
        if re.fullmatch(r"-[anqsv]*F-?|--file(?:=-)?", word) and (word.endswith("-") or next(words, "-") == "-"):
            message = command.stdin or (command.piped_from.stdin if command.piped_from else "") or ""
    subject = " ".join(re.split(r"\n\s*\n", message.strip())[0].split())
    return subject if is_known(subject) else ""


def _agree(subject: str, printed: str) -> bool:
    return subject in " ".join(printed.split())


def _unannounced(run: Run, command: Command, git: Git, has_announced: bool) -> Commit | None:
    """With `-q` git prints nothing, and a pipe or a wrapper may swallow what it does print."""
    if git.verb != "commit" or not {"--dry-run", "--help", "-h", "--short", "--porcelain"}.isdisjoint(git.arguments):
        return None
    if (has_announced and not _is_quiet(git)) or re.search("nothing (?:added )?to commit,|no changes added", _own(run)):
        return None
    subject, later = _subject(command, git), run.commands[run.commands.index(command) + 1 :]
    listed = subject and re.search(rf"(?m)^(?:\* )?([0-9a-f]{{7,64}}) (?:\(.*?\) )?{re.escape(subject)}$", run.output)
    after = [each for each in map(as_git, later) if each]
    is_listed = listed and any(each.verb in ("log", "show") for each in after) and "--amend" not in git.arguments
    is_counted = command.piped_to and run.started(command) and not _is_quiet(git) and _COUNTS.search(run.output)
    if not (run.passed(command) or is_listed or is_counted):
        return None
    shows_tip = any(map(_shows_tip, after)) and not any(each.verb in _MOVING_HEAD for each in after)
    tips = set(_TIP.findall(run.output)) if shows_tip else set()
    return Commit(listed[1] if listed and after else tips.pop() if len(tips) == 1 else None, subject)


def _own(run: Run) -> str:
    """The output, unless `git status` is in it, which says "nothing to commit" after a commit too."""
    return "" if any((git := as_git(each)) and git.verb == "status" for each in run.commands) else run.output


def _shows_tip(git: Git) -> bool:
    named = split_options(git.arguments, ("-n",))[1]
    return git.verb == "push" or (git.verb in ("rev-parse", "log", "show") and named in ([], ["HEAD"]))


class Repositories:
    """Tells which folders are in a session's own repository, as its commands make clones and worktrees."""

    def __init__(self, workplace: Workplace) -> None:
        self._workplace = workplace
        tops = (absolute(top, None) for top in (workplace.cwd, workplace.checkout, workplace.project_path) if top)
        self._is_own = dict.fromkeys(tops, True)
        self._tops = frozenset(self._is_own)

    def notice(self, command: Command) -> None:
        if not (git := as_git(command)):
            return
        operands = split_options(git.arguments, ("-b", "-B", "--branch", "--depth", "--initial-branch"))[1]
        if git.verb == "worktree" and operands[:1] == ["add"] and operands[1:]:
            self._add(path_in(git.folder, operands[1]), self.holds(git.folder))
        elif git.verb == "init":
            self._add(path_in(git.folder, *operands[:1]), False)
        elif git.verb == "clone" and operands:
            name = operands[1] if operands[1:] else operands[0].rstrip("/").rpartition("/")[2].removesuffix(".git")
            self._add(path_in(git.folder, name), False)

    def _add(self, folder: str, is_own: bool) -> None:
        if folder != UNKNOWN and comparable(folder) not in map(comparable, self._tops):
            self._is_own[folder] = is_own

    def holds(self, folder: str) -> bool:
        if not is_rooted(folder):
            return is_known(folder) and folder.partition("/")[0] != ".." and self._is_own.get(folder, True)
        nearest = max((top for top in self._is_own if is_within(folder, top)), key=len, default=None)
        if nearest and not self._is_own[nearest]:
            return False
        place, own = locate(folder), self._workplace
        if first_on_disk(f"{place.checkout}/.git") or place.is_worktree or place.remote:
            is_above = nearest is not None and is_within(nearest, place.checkout)
            return is_above or same(place.project_path, place.remote, own.project_path or "", own.remote)
        return nearest is not None

    def has(self, made: MadeCommit) -> bool:
        """Where a script committed, only the repository itself can tell."""
        if made.folder is not None:
            return self.holds(made.folder)
        folder = first_on_disk(self._workplace.checkout, self._workplace.project_path)
        question = ("cat-file", "-e", f"{made.commit.hash}^{{commit}}")
        return folder is not None and ask_git(folder, *question, timeout=_GIT_SECONDS) is not None


def commits_of(runs: Iterable[Run]) -> Iterator[tuple[Run, Commit]]:
    """Those that one session made in its own repository and did not amend or take back, from the first on."""
    repositories = None
    made: list[tuple[Run, Commit]] = []
    at_tip: list[tuple[Run, Commit]] = []  # the last of those, as long as HEAD is known to be on them
    folder = None
    for run in runs:
        repositories = repositories or Repositories(run.call.workplace)
        news = commits_made(run)
        for command in run.commands:
            repositories.notice(command)
            git = as_git(command)
            own = [each.commit for each in news if each.command is command and repositories.has(each)]
            if git and git.verb in _MOVING_HEAD and repositories.holds(git.folder):
                undone = _undone(git) if own or (git.verb == "reset" and run.passed(command)) else 0
                gone: list[tuple[Run, Commit]] = at_tip[-undone:] if undone and git.folder == folder else []
                own = [Commit(each.hash, each.subject or _kept_subject(git, gone)) for each in own]
                made = [each for each in made if each not in gone]
                stays = git.folder == folder and (git.verb in ("commit", "rebase", "pull") or undone)
                at_tip, folder = at_tip[: len(at_tip) - len(gone)] if stays else [], git.folder
            made += [(run, commit) for commit in own]
            at_tip += [(run, commit) for commit in own]
    return (each for each in made if each[1].hash or each[1].subject)


def _undone(git: Git) -> int:
    """How many commits it takes off the branch."""
    if git.verb == "commit":
        return int("--amend" in git.arguments)
    back = re.fullmatch(r"HEAD(?:~(\d{0,3})|\^)", " ".join(split_options(git.arguments)[1]))
    return int(back[1] or 1) if back and git.verb == "reset" else 0


def _kept_subject(git: Git, amended: list[tuple[Run, Commit]]) -> str:
    return amended[-1][1].subject if amended and "--no-edit" in git.arguments else ""
