"""What the shell commands of a session came to: the ones that failed, and the commits that they made."""

import re
from collections.abc import Sequence
from itertools import chain

from vibemem.agents.tools import command_in, is_a
from vibemem.history.results import Commit, FailedCommand
from vibemem.history.turns import ToolCall
from vibemem.text.clean import one_line

_HINTS_AT_COMMITS = ("commit", "cherry-pick", "revert", "merge", "rebase", "release", "bump", "git am", "git ci")
_ERROR_TAIL = 2000

_LOOKS_AROUND = re.compile(r"(?:ls|cat|head|tail|sed -n|find|rg|grep|which|command -v|test) ")
_ERROR_LINE = re.compile(r"(?i)error|fail|fatal|panic|exception|denied|not found|no such|cannot|reject")
_EXIT_LINE = re.compile(r"(?i)\W*(?:command |process )?exit(?:ed with)?(?: exit)? (?:code|status)")
_GIT = r"""(?mx)
    (?: ^ | [;&|(] | \bbin/ | \b(?:then|do|sudo|env|time|\w+=\S{0,200}+)\s | (?:-l?c|\b(?:cmd|command)"?:)\s*["'`] )
    [ \t]*+  # so far, where a command can start
    git (?:\.exe)? (?: \s++-[Cc]\s++ (?:"[^"]*+"|'[^']*+'|\S)++ | \s++--\S++ )*+ \s++
"""
_COMMITS = re.compile(rf"{_GIT} commit (?![\w-]) (?![^\n;&|]*--(?:dry-run|help))")
_MAKES_COMMITS = re.compile(rf"{_GIT} (?:commit|cherry-pick|revert|merge|rebase|am) (?![\w-])")
_READS = re.compile(r"\b(?:cat|head|tail|less|sed|awk|grep|rg|jq|echo|printf|type|curl|gh|show|log|diff)\b")
_SUMMARY = re.compile(r"""(?mx)
    ^ (?:Output:[ ])? \[ [^\n\]]{1,200} [ ] (?P<hash>[0-9a-f]{7,64}) \] [ ] (?P<subject>.*)
    (?P<counts> \n (?:[ ]\w+:[ ].*\n)* [ ]\d+[ ]files?[ ]changed )?""")
_SHOWS_TIP = re.compile(rf"{_GIT} (?:rev-parse|log|show|push) \b")
_TIP = re.compile(r"(?m)^(?:commit | +[0-9a-f]+\.\.)?([0-9a-f]{7,64})(?: \(.*\)| +\S+ -> \S+)?$")
_MESSAGE = re.compile(r"""(?x)
    <<-? \s* ['"]?\w+['"]? [^\n]{0,500}+\n \s* (?P<heredoc>.+)
    | \s (?:-[a-zA-Z]*m|--message) [\s=]* (?!"\$\()
      (?: "(?P<double>(?:[^"\\\n]|\\.)+) | '(?P<single>[^'\n]+) | (?P<bare>[^\s"';&|]+) )""")


def is_shell(call: ToolCall) -> bool:
    return is_a("shell", call.tool)


def command_of(call: ToolCall) -> str:
    return command_in(call.text)


def failures(calls: Sequence[ToolCall]) -> list[FailedCommand]:
    """Each command once. Those that never passed come first and mere look-ups last; otherwise, the latest first."""
    failed: dict[str, list[ToolCall]] = {}
    passed = set()
    for command, outcome in _runs(calls) if any(call.failed for call in calls) else ():
        if outcome.failed:
            failed.setdefault(command, []).append(outcome)
            passed.discard(command)
        elif outcome.result is not None:
            passed.add(command)
    folded = [
        FailedCommand(one_line(command, 300), len(runs), runs[-1].index, _error_in(runs[-1].output), command in passed)
        for command, runs in failed.items()
        if runs[-1].output.strip() or not _LOOKS_AROUND.match(command)  # a search that finds nothing exits with 1
    ]
    return sorted(
        folded,
        key=lambda failure: (bool(_LOOKS_AROUND.match(failure.command)), failure.passed_later, -failure.index),
    )


def _runs(calls: Sequence[ToolCall]) -> list[tuple[str, ToolCall]]:
    """Each command with the call that tells how it ended, which for a slow one is the last look at its output."""
    runs: list[tuple[str, ToolCall]] = []
    running: dict[str, int | None] = {}
    for place, call in enumerate(calls):
        if is_shell(call):
            runs.append((" ".join(command_of(call).split()), call))
        elif is_a("poll", call.tool):
            # Nothing stored ties the two together, so only a command that ran alone just before is taken for it.
            before = calls[max(0, place - 2) : place]
            alone = bool(before) and is_shell(before[-1]) and before[-1].index - before[0].index != 1
            if (run := running.setdefault(call.text.partition("\n")[0], len(runs) - 1 if alone else None)) is not None:
                runs[run] = (runs[run][0], call)
    return runs


def _error_in(output: str) -> str:
    lines = output[-_ERROR_TAIL:].splitlines()[::-1]
    telling = (line for line in lines if _ERROR_LINE.search(line) and len(line.split()) > 2)
    said = (line for line in chain(telling, lines) if line.strip() and not _EXIT_LINE.match(line))
    return one_line(next(said, ""), 160)


def commits_made(call: ToolCall) -> list[Commit]:
    """Going by what git prints as it commits. A command that only lists commits, or shows an old log, made none."""
    polls = is_a("poll", call.tool)
    if not (polls or is_shell(call)):
        return []
    command = command_of(call)
    by_git = "git" in command and _MAKES_COMMITS.search(command)
    if not by_git and _READS.search(command.partition("|")[0]):
        return []
    # From a script or an alias, the line that counts the changed files has to follow.
    summaries = [found for found in _SUMMARY.finditer(call.output) if by_git or found["counts"]]
    printed = [Commit(found["hash"], found["subject"].strip()) for found in summaries]
    return printed or (_quiet_commit(command, call) if by_git else [])


def may_commit(call: ToolCall) -> bool:
    """Whether the output is worth unpacking, when there are many calls to go through."""
    return is_a("poll", call.tool) or (is_shell(call) and any(hint in call.text for hint in _HINTS_AT_COMMITS))


def _quiet_commit(command: str, call: ToolCall) -> list[Commit]:
    """With `-q` git prints nothing, but agents tend to follow it with a command that shows the new tip."""
    commit = _COMMITS.search(command)
    message = commit and _MESSAGE.search(command, commit.end())
    if (
        not commit
        or not message
        or call.failed
        or re.search("nothing (?:added )?to commit|no changes added", call.output)
    ):
        return []
    subject = re.sub(r'\\(["`$])', r"\1", message[message.lastgroup or 0]).strip()
    listed = re.search(rf"^([0-9a-f]{{7,64}}) (?:\(.*?\) )?{re.escape(subject)}$", call.output, re.MULTILINE)
    tips = set(_TIP.findall(call.output)) if _SHOWS_TIP.search(command, commit.end()) else set()
    return [Commit(listed[1] if listed else tips.pop() if len(tips) == 1 else None, subject)]
