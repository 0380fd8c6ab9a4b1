"""Commands that failed in a session, and what was done before they passed."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from vibemem.history import shell
from vibemem.history.turns import ToolCall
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
# The ordinary failures of work in progress, summaries, lines of source, and a harness that refused the command.
_NO_LESSON = re.compile(
    r"""assert|\bexpected|(?<!port\ )\b(?:\d+|many)\ (?:errors?|fail(?:ed|ing|ures?)(?!:)|problems?|issues?)\b
      | exit(?:ed)?\ (?:with\ )?(?:code|status)
      | SyntaxError|NameError|undefined:|could\ not\ compile|not\ used|aborting\ due|\*\*\*|complete\ log
      | (?:command|tests?|build|task)\ failed|(?-i:PASSED|SKIPPED|FAIL)
      | ^[E\s]*(?:Traceback|raise\ |throw\ |at\ |File\ |[+>])
      | ^\s*\d+\ \||tool_use_error|user\ (?:doesn't|rejected|denied)|permission\ (?:to\ use|for\ this)
      | requires\ approval|interrupted|command\ timed\ out""",
    re.IGNORECASE | re.VERBOSE,
)
_HEADING = re.compile(r"(?:\w+ )?error:?", re.IGNORECASE)
_VARYING = re.compile(
    r"(?<![\w.@])(?:[a-z]:)?[/\\~][^\s:'\"]*[/\\]|\b0x[0-9a-f]+|\b[0-9a-f]{7,}\b|\b\d+(?:\.\d+)*m?s?\b"
)
_PLUMBING = re.compile(r"^(?:cd \S+ *(?:&&|;) *)+| *2>&1| *\| *(?:head|tail|tee)\b[^|;&]*$")
_ONLY_LOOKS = re.compile(
    r"""(?:sudo\ |env\ |\w+=\S*\ )*
        (?: ls|cat|head|tail|sed\ -n|find|rg|grep|which|command\ -v|test|echo|pwd|wc|ps|lsof|ss|netstat|nl|tree|stat
          | file|diff|env$|printenv|cd|sleep|df|du|type|awk|jq|curl|whoami|uname|date
          | git\ (?:status|diff|log|show|branch|blame|grep|add|commit|rev-parse|ls-files|remote\ -v)
          | (?:docker|kubectl)(?:\ compose)?\ (?:ps|logs|get|describe|inspect)
          | \S+\ (?:list|ls|show|doc|view|info|version|help)
        ) (?!\S) (?!.*(?:[^2]>\ ?[^&/\s]|\|\ ?xargs))
      | .*\ --(?:version|help)\b""",
    re.VERBOSE,
)
_NARROWS = ("-k", "-m", "-t", "-run", "--grep", "--filter", "--ignore", "--deselect", "||", "|")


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
        if not call.failed or call.result is None or not shell.is_shell(call):
            continue
        command = _command(call)
        if not _ONLY_LOOKS.match(command) and (error := _error_in(call.output)):
            remedies = _remedies(command, error, calls[place + 1 : place + 1 + _CALLS_TO_A_FIX])
            if remedies or signature(error) not in found:
                found[signature(error)] = FailedRun(call.index, error, command, remedies)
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


def _remedies(command: str, error: str, later: Sequence[ToolCall]) -> list[Remedy]:
    done: dict[tuple[str, str], Remedy] = {}
    for call in later:
        if not shell.is_shell(call):
            if call.written:
                name = posixpath.basename(call.written[-1].replace("\\", "/"))
                if not re.search(rf"{re.escape(name)}[:(]\d", error):  # mending the line that it names is no lesson
                    done.setdefault(("edit", name), Remedy("edit", name, call.index))
            continue
        tried = _command(call)
        # A pipe hides the exit status. A command that printed nothing has no result, and has passed.
        if call.failed or error[:80] in call.output:
            if tried == command:
                done.clear()  # what was tried so far did not help
        elif tried == command or (done and _is_variant(command, tried)):
            return list(done.values()) if len(done) <= _MOST_REMEDIES else []
        elif _is_variant(command, tried) and not _is_narrower(command, tried):
            return [Remedy("instead", tried, call.index)] if len(tried) <= _LONGEST_COMMAND else []
        elif not _ONLY_LOOKS.match(tried):
            done.setdefault(("run", tried), Remedy("run", one_line(tried, _LONGEST_COMMAND), call.index))
    return []


def _is_variant(command: str, tried: str) -> bool:
    """The same command with something added, or with another program at its head. Other arguments are another job."""
    before, after = command.split(), tried.split()
    if not before or _ONLY_LOOKS.match(tried) or re.search(r"\b(?:install|add)\b", tried.replace(command, "")):
        return f"&& {command}" in tried
    changes = [change for change in SequenceMatcher(None, before, after).get_opcodes() if change[0] != "equal"]
    return all(how == "insert" or (how == "replace" and stop == 1 < len(before)) for how, _, stop, _, _ in changes)


def _is_narrower(command: str, tried: str) -> bool:
    """It may pass only because it leaves out what failed."""
    added = [word for word in tried.split() if word not in command.split()]
    has_option = any(word.startswith("-") for word in added)
    return tried.startswith(command) and (not has_option or any(word in _NARROWS for word in added))


def _command(call: ToolCall) -> str:
    return _PLUMBING.sub("", " ".join(shell.command_of(call)[:1000].split()))
