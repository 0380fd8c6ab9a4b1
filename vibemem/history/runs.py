"""A shell call, and what its status and its output show of each command in it."""

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property, lru_cache

from vibemem.history import outputs
from vibemem.history.calls import ToolCall
from vibemem.projects import absolute, is_rooted, place_in
from vibemem.shell.command import Command
from vibemem.shell.lines import commands_in
from vibemem.shell.programs import as_git, does_work, is_chore, is_glue, only_looks, purpose
from vibemem.shell.writes import maybe_folders, removed_by, written_by
from vibemem.store import flags

_NOT_UNDERSTOOD = re.compile(r"(?m)^(?:\S{0,40}sh|\(eval\)):.{0,40}(?:(?:parse|syntax) error|unexpected EOF|unmatched)")
_CANNOT_OPEN = re.compile(
    r"(?im)^(?:\S{0,40}sh|\(eval\)):.*(?:no such file|denied|read-only|file exists|not permitted).*"
)
_GIT_REFUSES = re.compile(
    r"(?m)^fatal: (?:pathspec|bad source|not under|destination|renaming|Unable to create|not a git)"
)
_GIT_SPEAKS = {
    "commit": re.compile(r"(?m)^\[.{1,200} [0-9a-f]{7,64}\] "),
    "merge": re.compile(r"(?m)^Automatic merge failed"),
    "rebase": re.compile(r"(?m)^error: (?:could not apply|cannot rebase)"),
    "push": re.compile(r"(?m)^To \S+$|^error: failed to push|has no upstream branch"),
}
_commands_in = lru_cache(maxsize=256)(commands_in)  # an agent runs the same tests again and again


class Run:
    def __init__(self, call: ToolCall) -> None:
        self.call = call
        checkout = call.workplace.checkout
        line = call.details.command
        self.commands = _commands_in(line, call.folder, checkout and absolute(checkout, None)) if line else []

    @cached_property
    def output(self) -> str:
        """Less the middle, if it is long."""
        return outputs.ends_of(self.call.output)

    @cached_property
    def _reports_failure(self) -> bool:
        return outputs.reports_failure(self.output)

    def started(self, command: Command) -> bool:
        """Whether the record shows that its turn came."""
        return self._progress[command][0]

    def passed(self, command: Command) -> bool:
        """By the line's status, by what ran after it, or where a pipe or `|| true` hid its status, by its output."""
        return self._progress[command][1]

    @cached_property
    def culprits(self) -> list[Command]:
        """The commands of which one failed. A search that found nothing or a mistyped `cd` is not worth telling."""
        suspects = [each for each in self.commands if each.position.blamable and each not in self._shown_to_pass]
        if self.call.outcome == "failed":
            stopped = {each for each in suspects if not does_work(each) and self._complained(each)}
            working = [each for each in suspects if does_work(each) and stopped.isdisjoint(each.position.needs)]
            may_be_an_answer = any(only_looks(each) or each.program == "test" for each in suspects)
            if working and (not may_be_an_answer or outputs.hints_at_trouble(self.output)):
                return self._narrowed(working)
        return self._failed_unseen()

    @cached_property
    def written(self) -> list[str]:
        """The files that its commands name as those that they write, move or remove."""
        writers = [(command, paths) for command in self.commands if (paths := written_by(command))]
        return [path for command, paths in writers if self._wrote(command) for path in paths if self._opened(path)]

    def _wrote(self, command: Command) -> bool:
        if not self.call.endings:
            return not self.call.can_have_result and not command.position.conditional
        return self.started(command) and not self._complained(command)

    def _opened(self, path: str) -> bool:
        return not any(posixpath.basename(path) in line for line in _CANNOT_OPEN.findall(self.output))

    def _narrowed(self, suspects: list[Command]) -> list[Command]:
        """To the task that the output names, or else to those that failing tests or a refused push point to."""
        tasks = outputs.failed_tasks(self.output)
        if named := [each for each in suspects if not tasks.isdisjoint(each.words[1:])]:
            return named
        if outputs.reports_failed_tests(self.output) and (tests := [it for it in suspects if purpose(it) == "test"]):
            return tests
        pushed = _GIT_SPEAKS["push"].search(self.output) and not re.search("failed to push|no upstream", self.output)
        return [each for each in suspects if not (pushed and (git := as_git(each)) and git.verb == "push")] or suspects

    def _failed_unseen(self) -> list[Command]:
        """Checks whose status was hidden, if the output tells of a failure that can only be theirs."""
        if self.call.outcome not in ("ok", "failed"):
            return []
        hidden = [each for each in self.commands if does_work(each) and each not in self._shown_to_pass]
        if not hidden or not all(map(purpose, hidden)) or not self._reports_failure:
            return []
        others_print = any(only_looks(each) and not (each.piped_from or as_git(each)) for each in self.commands)
        is_plain = all(not each.position.conditional and not each.position.detached for each in hidden)
        return self._narrowed(hidden) if is_plain and not others_print else []

    @cached_property
    def _shown_to_pass(self) -> set[Command]:
        proven = [each for each in self.commands if each.position.proven and self.call.outcome == "ok"]
        witnesses = (*proven, *filter(self._spoke, self.commands))
        return {*proven, *(earlier for witness in witnesses for earlier in witness.position.needs)}

    def _spoke(self, command: Command) -> bool:
        """The output holds what only this command would print."""
        if not command.position.needs:
            return False
        if git := as_git(command):
            is_first = command is next(each for each in self.commands if (it := as_git(each)) and it.verb == git.verb)
            return is_first and git.verb in _GIT_SPEAKS and bool(_GIT_SPEAKS[git.verb].search(self.output))
        if only_looks(command) and self._complained(command):
            return sum(each.program == command.program for each in self.commands) == 1
        if command.program != "echo" or len(said := " ".join(command.words[1:]).strip()) < 2:
            return False
        return f"\n{said}\n" in f"\n{self.output}\n" and sum(each.words == command.words for each in self.commands) == 1

    @cached_property
    def _progress(self) -> dict[Command, tuple[bool, bool]]:
        """Whether each is known to have started, and to have passed."""
        began = self.call.endings and self.call.outcome in ("ok", "failed", "unknown")
        began = began and not _NOT_UNDERSTOOD.search(self.output)
        progress: dict[Command, tuple[bool, bool]] = {}
        for command in self.commands:
            position = command.position
            started = bool(began) and not position.conditional and all(progress[each][1] for each in position.needs)
            passed = command in self._shown_to_pass or (started and self._seems_to_pass(command))
            progress[command] = (started or passed, passed)
        return progress

    def _seems_to_pass(self, command: Command) -> bool:
        if command.program in ("test", "false") or command.position.detached or self._complained(command):
            return False
        if is_chore(command) or (
            purpose(command) in (None, "format") and set(written_by(command)) - {*command.redirects}
        ):
            return True
        if only_looks(command):
            return bool(command.redirects and command.program == "cat") or command.program in ("head", "tail")
        if self.call.outcome == "unknown" or (self.call.outcome == "failed" and command.position.blamable):
            return False
        return self._looks_well(command)

    def _looks_well(self, command: Command) -> bool:
        filters = command.piped_to
        if self._reports_failure or any(map(self._may_hide_a_failure, filters)):
            return False
        rivals = [each for each in self.commands if does_work(each) and each is not command]
        is_only_check = purpose(command) == "test" and not {"test", "lint", "check"} & set(map(purpose, rivals))
        if outputs.reports_success(self.output) and (not rivals or is_only_check):
            return True
        # A command in the background may have printed to a file, and not to the record.
        is_all_there = len(self.call.endings) == 1 and not any(each.position.captured for each in (command, *filters))
        is_all_there = is_all_there and "/dev/null" not in command.redirects
        is_all_there = is_all_there and not self.call.endings[0].flags & flags.PREVIEW
        return is_all_there and not outputs.hints_at_trouble(self.output)

    def _may_hide_a_failure(self, command: Command) -> bool:
        arguments = " ".join(command.words[1:])
        if command.program == "head":
            count = re.search(r"\d{1,9}", arguments)
            return "-c" in arguments or self.output.count("\n") + 1 >= (int(count[0]) if count else 10)
        if command.program in ("grep", "egrep", "rg"):
            is_about_failure = bool(re.search("(?i)fail|error", arguments))
            letters = "".join(word for word in command.words if re.fullmatch("-[a-zA-Z]+", word))
            if "c" in letters or "q" in letters:
                return True
            if "v" in letters:
                return is_about_failure
            return not (is_about_failure and outputs.reports_success(self.output))
        return command.program not in ("tail", "tee", "cat") and not is_glue(command)

    def _complained(self, command: Command) -> bool:
        if git := as_git(command):
            return git.verb in ("add", "mv", "rm") and bool(_GIT_REFUSES.search(self.output))
        return command.program in self._complainers

    @cached_property
    def _complainers(self) -> set[str]:
        """The programs that a line of the output starts with, as their errors do."""
        named = re.findall(r"(?m)^(?:(?:\S{0,40}sh|\(eval\)): ?(?:line \d+: )?)?([\w.-]+):", self.output)
        return {*named, *re.findall(r"command not found: (\S+)", self.output)}


def runs_in(calls: Iterable[ToolCall]) -> list[Run]:
    return [Run(call) for call in calls if call.details.command]


def _files_written(run: Run) -> list[str]:
    """By an edit tool or through the shell. Not those that it removed or moved away, nor folders."""
    call = run.call
    gone = {absolute(edit.path, call.folder) for edit in call.details.edits if edit.deleted or edit.moved_to}
    for command in run.commands:
        gone = gone - {*written_by(command)} | {*removed_by(command), *maybe_folders(command)}
    return [path for path in dict.fromkeys((*call.edited, *run.written)) if path not in gone]


def places_written(run: Run) -> list[str]:
    """By their place in the repository. Outside it, what a shell writes is mostly scratch, and is left out."""
    call = run.call
    tops = call.workplace.checkout, call.workplace.project_path
    places = ((place_in(path, *tops), path) for path in _files_written(run))
    return [place or path for place, path in places if place or path in call.edited or not is_rooted(path)]
