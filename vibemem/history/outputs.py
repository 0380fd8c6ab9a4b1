"""What a command's output says of how it went."""

import re
from itertools import chain

from vibemem.text.clean import one_line

_READ = 20_000  # at each end

_FAILED = re.compile(
    r"""(?mx)
    ^[ \t]*(?:---[ ])?FAIL(?:ED)?\b
    | (?<![\w:.-])[1-9]\d*[ ](?:failed|failing|failures?|errors?|issues?:)(?=[,.)]|[ ]in[ ]|$)
    | ^(?:error|fatal)(?:\[\w+\])?:[ ] | \berror[ ]TS\d+ | ^Traceback[ ] | ^panic:[ ] | ^make(?:\[\d+\])?:[ ]\*\*\*
    | ^npm[ ](?:ERR!|error) | \bERROR[ ]task[ ]failed | \bBUILD[ ]FAIL | \bcommand[ ]not[ ]found"""
)
_TROUBLE = re.compile(
    r"""(?imx)
    (?<!\b0[ ])(?<!\bno[ ])(?<![/_-])
      (?:\b(?:errors?|fail(?:s|ed|ing|ures?)?|fatal|panic|denied|cannot|unable|invalid)\b
        | (?-i:[a-z](?:Error|Exception))\b) (?![/_-]|:[ ]0\b)
    | not[ ]found | no[ ]such | rejected | timed[ ]out | \bkilled\b | ^usage: | ^\S{1,300}:\d+:\d+:[ ] | ^CONFLICT
    | nothing[ ](?:added[ ])?to[ ]commit | no[ ]changes[ ]added | \b(?:exit|rc)[\w ]{0,16}?[=: ]+[1-9]"""
)
_PASSED = re.compile(
    r"(?m)^ok\s|^PASS$|^OK\b|\b\d+ pass(?:ed|ing)\b|\b0 issues\b|All checks passed|BUILD SUCCESS"
    r"|(?i:\b(?:exit|rc)(?: code| status)?[=: ]+0$)"
)
_STATUS_LINE = re.compile(r"(?i)\W*(?:command |process )?exit(?:ed with)?(?: exit)? (?:code|status)")


def ends_of(output: str) -> str:
    return output if len(output) <= 2 * _READ else f"{output[:_READ]}\n{output[-_READ:]}"


def reports_failure(output: str) -> bool:
    """In the set words of a test runner, a compiler or a shell."""
    return bool(_FAILED.search(output))


def hints_at_trouble(output: str) -> bool:
    return reports_failure(output) or bool(_TROUBLE.search(output))


def reports_success(output: str) -> bool:
    return bool(_PASSED.search(output))


def error_in(output: str) -> str:
    """The last line that tells of an error. Empty if none does, unless there is only one."""
    lines = [line[:500] for line in reversed(output.splitlines()) if line.strip() and not _STATUS_LINE.match(line)]
    telling = [line for line in lines if len(line.split()) > 2]
    found = chain(
        filter(reports_failure, telling), filter(hints_at_trouble, chain(telling, lines)), lines[: len(lines) == 1]
    )
    return one_line(next(found, ""), 160)
