"""Commands that failed in a session, and what was done before they passed."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from vibemem.history.calls import ToolCall
from vibemem.history.jobs import job_of
from vibemem.history.runs import Run
from vibemem.shell.command import Command
from vibemem.shell.programs import as_git, is_glue, only_looks, purpose
from vibemem.text.clean import one_line

_CALLS_TO_A_FIX = 12
_MOST_REMEDIES = 3
_OUTPUT_READ = 3000
_LONGEST_COMMAND = 200

_ERROR = re.compile(
    r"""(?:error|exception)\b|\bfatal|\bpanic|denied|not\ found|no\ such|cannot|can't|could\ ?n[o']t|unable\ to|refused
      | not\ permitted|already\ (?:in\ use|allocated|exists)|not\ (?:installed|set|defined|recognized|running)
      | \bmissing|does\ not\ exist|no\ (?:module|space)|failed\ to|unsupported|out\ of\ (?:memory|date|sync)|timed\ out
      | expired|is\ locked|(?-i:\bE[A-Z]{4,}\b|ERR[!_])|错误|錯誤|失[败敗]|找不到""",
    re.IGNORECASE | re.VERBOSE,
)
# The ordinary failures of work in progress, summaries, and lines of source.
_NO_LESSON = re.compile(
    r"""assert|\bexpected|(?<!port\ )\b(?:\d+|many)\ (?:errors?|fail(?:ed|ing|ures?)(?!:)|problems?|issues?)\b
      | exit(?:ed)?\ (?:with\ )?(?:code|status)
      | SyntaxError|NameError|undefined:|could\ not\ compile|not\ used|aborting\ due|\*\*\*|complete\ log
      | (?:command|tests?|build|task)\ failed|(?-i:PASSED|SKIPPED|FAIL)|for\ more\ info
      | ^[E\s]*(?:Traceback|raise\ |throw\ |at\ |File\ |[+>])
      | ^\s*\d+\ \||interrupted|command\ timed\ out""",
    re.IGNORECASE | re.VERBOSE,
)
_HEADING = re.compile(r"(?:\w+ )?error:?", re.IGNORECASE)
_VARYING = re.compile(
    r"(?<![\w.@])(?:[a-z]:)?[/\\~][^\s:'\"]*[/\\]|\b0x[0-9a-f]+|\b[0-9a-f]{7,}\b|\b\d+(?:\.\d+)*m?s?\b"
)
# What changes the state that a command runs in: packages, services, files and credentials.
_PREPARES = re.compile(
    r"""(?:un|re)?install|add|i|ci|sync|tidy|download|vendor|update|upgrade|fetch|pull|init|setup|bootstrap|venv|trust|use
      | allow|up|down|(?:re)?start|stop|p?kill(?:all)?|login|auth|migrate|generate|(?:re)?build|clean|prune|config
      | chmod|chown|mkdir|rm|ln|cp|createdb|ssh-add|stash|submodule""",
    re.VERBOSE,
)
_PROSE = (".md", ".rst")


class Remedy(NamedTuple):
    how: str
    """`run` a command first, run one `instead`, or `edit` a file."""
    what: str
    at: int


class FailedRun(NamedTuple):
    at: int
    error: str
    command: str
    remedies: list[Remedy]
    """Empty if it never passed, or passed with nothing done."""


def signature(error: str) -> str:
    """The same for one error in two sessions, whatever the folder, the line or the process."""
    return " ".join(re.findall(r"\w+", _VARYING.sub(" ", error.lower())))


def find(calls: Sequence[ToolCall]) -> Iterator[FailedRun]:
    """Each error once, with its remedies if any attempt led to them."""
    found: dict[str, FailedRun] = {}
    for place, call in enumerate(calls):
        if call.outcome != "failed" or not call.details.command:
            continue
        run = Run(call)
        # In a chain, it is not known which command the error is of.
        if len(run.culprits) == 1 and (error := _error_in(call.output)):
            [command] = run.culprits
            remedies = _remedies(command, error, calls[place + 1 : place + 1 + _CALLS_TO_A_FIX])
            if remedies or signature(error) not in found:
                found[signature(error)] = FailedRun(call.index, error, _as_typed(command), remedies)
    return iter(found.values())


def _error_in(output: str) -> str | None:
    """The last line that names a cause. A bare heading takes the line under it, and a lone line is the cause."""
    lines = [line.strip().removeprefix("E ") for line in output[-_OUTPUT_READ:].splitlines() if line.strip()]
    errors = [
        f"{line}: {below}" if _HEADING.fullmatch(line) else line
        for line, below in pairwise([*lines, ""])
        if _ERROR.search(line)
    ]
    said = [line for line in lines if not line.lower().startswith("exit")]
    for line in reversed(errors or (said if len(said) == 1 else [])):
        if not _NO_LESSON.search(line) and len(signature(line).split()) >= (2 if "Error: " in line else 3):
            return one_line(line, 200)
    return None


def _remedies(failed: Command, error: str, later: Sequence[ToolCall]) -> list[Remedy]:
    """What was done to some purpose between the failure and the job's first success."""
    done: dict[tuple[str, str], Remedy] = {}
    job = job_of(failed)
    for call in later:
        run = Run(call)
        for path in (*call.edited, *run.written):
            if _may_mend(name := posixpath.basename(path), error) and (call.edited or _is_rewritten(path, run)):
                done.setdefault(("edit", name), Remedy("edit", name, call.index))
        for command in run.commands:
            typed = _as_typed(command)
            is_retry = job_of(command).covers(job)
            if not run.passed(command) or error[:80] in call.output:
                if is_retry and command in run.culprits and error[:80] in call.output:
                    done.clear()  # what was tried so far did not help
            elif is_retry or _is_other_program(failed, command, error):
                if not done and _is_other_way(failed, command) and len(typed) <= _LONGEST_COMMAND:
                    return [Remedy("instead", typed, call.index)]
                return list(done.values()) if len(done) <= _MOST_REMEDIES else []
            elif _may_help(command, error):
                done.setdefault(("run", typed), Remedy("run", one_line(typed, _LONGEST_COMMAND), call.index))
    return []


def _may_mend(name: str, error: str) -> bool:
    """Mending the line that an error names is no lesson, and prose mends nothing."""
    return not re.search(rf"{re.escape(name)}[:(]\d", error) and (name in error or not name.endswith(_PROSE))


def _is_rewritten(path: str, run: Run) -> bool:
    """As an edit tool would, rather than by a log, a copy or a formatter."""
    return any(
        each.program in ("sed", "perl") or ((only_looks(each) or is_glue(each)) and path in each.redirects)
        for each in run.commands
    )


def _may_help(command: Command, error: str) -> bool:
    """It prepares the ground, or the error names it or what it acts on."""
    git = as_git(command)
    if is_glue(command) or only_looks(command) or (git and git.verb in ("add", "commit", "push")):
        return False
    names = [command.program, *(word for word in command.words[1:] if not word.startswith("-"))]
    if purpose(command) in ("test", "lint", "format", "check"):
        return " ".join(names) in error
    prepares = any(_PREPARES.fullmatch(part) for name in names[:3] for part in (name, *name.split(":")))
    is_named = any(len(word) > 3 and word in signature(error).split() for word in signature(" ".join(names)).split())
    return is_named or (prepares and command.program not in ("mkdir", "rm", "cp"))


def _is_other_program(failed: Command, tried: Command, error: str) -> bool:
    """Such as `pnpm install` for `npm install`, where the error is about the program."""
    is_blamed = failed.program in error or tried.program in error
    return is_blamed and len(failed.words) > 1 and failed.words[1:] == tried.words[1:] and not only_looks(tried)


def _is_other_way(failed: Command, tried: Command) -> bool:
    """It differs by more than what it prints or how much it covers."""
    has_new_option = bool(job_of(tried).options - job_of(failed).options) or (
        failed.words[:2] == ["git", "push"] and failed.words != tried.words
    )
    return has_new_option or (failed.launcher, failed.words[0]) != (tried.launcher, tried.words[0])


def _as_typed(command: Command) -> str:
    return " ".join(command.source[:1000].split())
