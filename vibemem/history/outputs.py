"""What a command's output says of how it went."""

import re
from itertools import chain

from vibemem.text.clean import one_line

_READ = 20_000  # at each end

_FAILED = re.compile(
    r"""(?mx)
    ^(?:\[\S{1,40}\])?[ \t]*(?:---[ ])?FAIL(?:ED)?\b
    | (?<![\w:.-])[1-9]\d*[ ](?:(?:tests?[ ])?fail(?:ed|ing)\b
        | (?:failures?|errors?|issues?:)(?=[,.;)]|[ ]in[ ]|$))
    | ^(?:error|fatal)(?:\[\w+\])?:[ ] | \berror[ ]TS\d+ | ^Traceback[ ] | ^panic:[ ] | ^make(?:\[\d+\])?:[ ]\*\*\*
    | ^[\w.]{0,80}(?:Error|Exception):[ ]
    | ^npm[ ](?:ERR!|error) | \bERROR[ ]task[ ]failed | \bBUILD[ ]FAIL | \bcommand[ ]not[ ]found"""
)
_TROUBLE = re.compile(
    r"""(?imx)
    (?<!\b0[ ])(?<!\bno[ ])(?<![/_-])
      (?:\b(?:errors?|fail(?:s|ed|ing|ures?)?|fatal|panic|denied|cannot|unable|invalid)\b
        | (?-i:[a-z](?:Error|Exception))\b) (?![/_-]|:[ ]0\b)
    | not[ ]found | no[ ]such | rejected | timed[ ]out | \bkilled\b | ^usage: | ^\S{1,300}:\d+:\d+:[ ] | ^CONFLICT
    | nothing[ ](?:added[ ])?to[ ]commit | no[ ]changes[ ]added"""
)
_PASSED = re.compile(
    r"(?m)^(?:\[\S{1,40}\] )?ok\s|^PASS$|^OK\b|\b\d+ pass(?:ed|ing)\b|\b0 issues\b|All checks passed|BUILD SUCCESS"
    r"|(?i:\b(?:exit|rc)(?: code| status)?[=: ]+0$)"
)
_BAD_STATUS = re.compile(r"(?i)\b(?:exit|rc)[\w ]{0,16}?[=: ]{1,3}[1-9]")
_FAILED_TESTS = re.compile(r"(?m)^(?:--- )?FAIL(?:ED)?\b|\b[1-9]\d{0,5} fail(?:ed|ing)\b")
_FAILED_TASK = re.compile(r"(?m)^\[(\S+)\] ERROR task failed|^make: \*\*\* \[(?:\S+ )?(\S+)\]")
_SUMMING_UP = re.compile(r"FAIL\t|Traceback |\[\S+\] ERROR task failed|make\S* \*\*\*")
_STATUS_LINE = re.compile(r"(?i)\W*(?:command |process )?exit(?:ed with)?(?: exit)? (?:code|status)")


def ends_of(output: str) -> str:
    return output if len(output) <= 2 * _READ else f"{output[:_READ]}\n{output[-_READ:]}"


def reports_failure(output: str) -> bool:
    """In the set words of a test runner, a compiler or a shell."""
    return bool(_FAILED.search(output))


def hints_at_trouble(output: str) -> bool:
    return reports_failure(output) or bool(_TROUBLE.search(output) or _BAD_STATUS.search(output))


def reports_success(output: str) -> bool:
    return bool(_PASSED.search(output)) and not _BAD_STATUS.search(output)


def reports_failed_tests(output: str) -> bool:
    return bool(_FAILED_TESTS.search(output))


def failed_tasks(output: str) -> set[str]:
    """As mise and make name them, with `lint` for `lint:go`."""
    names = [name for found in _FAILED_TASK.findall(output) for name in found if name]
    return {*names, *(name.partition(":")[0] for name in names)}


def error_in(output: str) -> str:
    """The last line that tells of an error. Empty if none does, unless there is only one."""
    lines = [line[:500] for line in reversed(output.splitlines()) if line.strip() and not _STATUS_LINE.match(line)]
    telling = [line for line in lines if len(line.split()) > 2 and not _SUMMING_UP.match(line)]
    found = chain(
        filter(reports_failure, telling), filter(hints_at_trouble, chain(telling, lines)), lines[: len(lines) == 1]
    )
    return one_line(next(found, ""), 160)
