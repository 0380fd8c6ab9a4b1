"""Whether two commands do the same job, however each was typed."""

import re
from functools import lru_cache
from typing import NamedTuple

from vibemem.projects import is_within
from vibemem.shell.command import Command, is_known, path_in, split_options
from vibemem.shell.programs import TASK_RUNNERS, as_git, purpose

# They change what a check prints or when it stops, and not what it checks.
_PRESENTATION = re.compile(
    r"-(?:[vqxs]+|r[a-zA-Z]|count|timeout|n|j\d*|json|parallel|failfast)"
    r"|--(?:verbose|quiet|silent|tb|(?:no-)?colou?r|no-header|reporter|maxfail|durations|timeout|nocapture|bail|no-cache)"
)
_BY_NAME = ("-k", "-t", "-run", "-g", "--grep", "--testNamePattern")
_SELECTS = (*_BY_NAME, "-m", "--filter", "-p", "--package", "--test")
_SKIPS = ("-skip", "--skip", "--ignore", "--deselect", "--exclude")
_DOES_LESS = (
    *("-short", "--lib", "--doc", "--lf", "--last-failed", "--onlyChanged", "--changed", "--exit-zero"),
    *("--dry-run", "--collect-only", "--co", "--no-run", "--list", "-list", "--abort", "--quit"),
)
_VALUED = (
    *_SELECTS,
    *_SKIPS,
    "-count",
    "-timeout",
    "-n",
    "-parallel",
    "--tb",
    "--reporter",
    "--maxfail",
    "-tags",
    "-o",
)
# Once one of these has gone through, it does not matter with which arguments it first failed.
_ONE_GOAL = ("git commit", "git push", "git pull", "git rebase", "git merge", "git cherry-pick", "gh pr create")


class Job(NamedTuple):
    name: str
    """The program, with its verb or task."""
    folder: str
    targets: tuple[str, ...] = ()
    options: frozenset[tuple[str, str]] = frozenset()
    purpose: str | None = None

    def covers(self, other: "Job") -> bool:
        """Whether it does all that the other does."""
        if (self.name, self.folder) != (other.name, other.folder):
            return False
        if not all(map(other._has_limit, filter(_is_limit, self.options))):
            return False
        if not all(option in self.options or _is_limit(option) for option in other.options):
            return False
        if not self.purpose or self.targets == other.targets:
            return self.targets == other.targets
        if not self.targets:  # then most tools take everything, but Go only the package at hand
            return not self.name.startswith("go ")
        return all(any(self._includes(own, target) for own in self.targets) for target in other.targets or ["."])

    def _has_limit(self, limit: tuple[str, str]) -> bool:
        """`-run 'A|B'` takes in `-run A`, and `-run Apple` too."""
        name, value = limit
        wider = _choices(value) if name in _SELECTS else []

        def is_taken(choice: str) -> bool:
            return choice in wider or (name in _BY_NAME and choice.isidentifier() and any(it in choice for it in wider))

        return limit in self.options or any(
            name == own and all(map(is_taken, _choices(choice))) for own, choice in self.options
        )

    def _includes(self, target: str, other: str) -> bool:
        outer, inner = (path_in(self.folder, word.removesuffix("...")) for word in (target, other))
        if not (is_known(outer) and is_known(inner)):
            return target == other
        if self.name.startswith("go ") and not target.endswith("..."):
            return outer == inner and not other.endswith("...")
        return is_within(inner.replace("::", "/"), outer.replace("::", "/"))


@lru_cache(maxsize=1024)
def job_of(command: Command) -> Job:
    git, aim = as_git(command), purpose(command)
    words = ["git", git.verb, *git.arguments] if git else [command.program, *command.words[1:]]
    folder = git.folder if git else command.folder
    if goal := next((goal for goal in _ONE_GOAL if " ".join(words[: goal.count(" ") + 1]) == goal), None):
        return Job(goal, folder, options=frozenset((word, "") for word in words if word in _DOES_LESS))
    options, operands = split_options(
        [word for word in words[1:] if not (aim and word == "--")], _VALUED if aim else ()
    )
    if not aim:
        script = (command.stdin,) if command.stdin else ()
        name = path_in(folder, command.words[0]) if command.words[:1] and command.words[0].startswith(".") else words[0]
        return Job(name, folder, (*operands, *script), frozenset(options))
    if operands[:1] == ["run"]:
        del operands[0]
    # `pytest tests` names a folder, and `cargo test` or `python check.py` the job.
    is_named_by_program = purpose(Command(command.words[:1], (), "", folder, command.position))
    has_verb = not is_named_by_program or operands[:1] in (["check"], ["format"])
    kept = frozenset(option for option in options if not _PRESENTATION.fullmatch(option[0]))
    targets = () if command.program == "make" and len(operands) > 1 else tuple(operands[has_verb:])
    name = " ".join((words[0], *operands[: len(operands) - len(targets)]))
    return Job(name, folder, targets, kept, aim)


def may_cover(job: Job, other: Job) -> bool:
    """Whether its success is worth telling: `make test` may well run `pytest`, and an aborted merge is over."""
    is_task = job.name.partition(" ")[0] in TASK_RUNNERS and not job.targets and not any(map(_is_limit, job.options))
    is_alike = other.purpose and job.purpose in (other.purpose, "check") and is_within(other.folder, job.folder)
    is_part = job.name.startswith(other.name)  # as `lint:licenses` is of `lint`
    is_abort = (job.name, job.folder) == (other.name, other.folder) and ("--abort", "") in job.options
    return bool(is_task and is_alike and not is_part) or is_abort


def concludes(job: Job, stopped: Job) -> bool:
    """Whether it ends what stopped at a conflict."""
    ends = {"git commit": ("git merge", "git pull", "git cherry-pick"), "git rebase": ("git pull",)}.get(job.name, ())
    return stopped.name in ends and job.folder == stopped.folder and not job.options


def _choices(selection: str) -> list[str]:
    return re.split(r"\|| or ", selection)


def _is_limit(option: tuple[str, str]) -> bool:
    return option[0] in (*_SELECTS, *_SKIPS, *_DOES_LESS)
