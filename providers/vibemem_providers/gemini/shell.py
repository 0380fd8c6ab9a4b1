"""Shell commands. A command that fails is a `success` to Gemini CLI, so only the text tells how it ended."""

import re
from dataclasses import replace

from vibemem_providers.model import Message
from vibemem_providers.tools import outcome_of

SHELL = "run_shell_command"

_HEAD = re.compile(r"(?:Command: .*?\nDirectory: [^\n]*\n)?(?:Output|Stdout): (?:\(empty\))?", re.DOTALL)
_STATUS = re.compile(r"(Stderr|Error|Exit Code|Signal|Background PIDs|Process Group PGID): (.*)")
_NUMBER = re.compile(r"-?\d{1,10}")
_SIGNAL = re.compile(r"[1-9]\d?|SIG[A-Z]+")
_IN_BACKGROUND = re.compile(r"Command (?:moved to|is running in) background\W+PID: (\d{1,10})")
_TYPED = re.compile(
    r"I ran the following shell command:\n```sh\n"
    r"(?>(.*?)\n```\s*This produced the following result:\n```\n)(.*?)\n?```",
    re.DOTALL,
)
_TYPED_EXIT = re.compile(r"Command exited with code (-?\d{1,10})\.")
_ESCAPED = re.compile(r"\\([\\`])")


def background_process(output: str) -> str | None:
    return started[1] if (started := _IN_BACKGROUND.match(output)) else None


def read_ending(result: Message, shown: str) -> None:
    """Take the output out of the form that it is set in, and judge a call that Gemini CLI found no fault with."""
    head = _HEAD.match(result.text)
    body = result.text[head.end() :] if head else result.text
    status: dict[str, str] = {}
    while "\n" in body:
        before, _, last = body.rpartition("\n")
        field = _STATUS.fullmatch(last)
        if not field or field[1] in status:
            break
        body, status[field[1]] = before, field[2]
    has_ended = status.pop("Process Group PGID", None) or head
    news = {name: value for name, value in reversed(status.items()) if value not in ("0", "(none)", "(empty)")}
    result.text = "\n".join([body, *(f"{name}: {value}" for name, value in news.items())]).strip("\n")
    if result.outcome != "ok":
        return
    if shown.strip() == result.text.strip():  # the screen had the output alone, so the command printed these lines
        status = {}
    if _SIGNAL.fullmatch(status.get("Signal", "")) or body.startswith("Command was automatically cancelled"):
        result.outcome = "failed"
    elif body.startswith("Command was cancelled by user"):
        result.outcome = "cancelled"
    else:
        code = status.get("Exit Code", "0" if has_ended else "")
        result.exit_status = int(code) if _NUMBER.fullmatch(code) else None
        result.outcome = outcome_of(result.exit_status)


def typed_command(text: str, blank: Message) -> list[Message]:
    """The call and the result, if the text tells the model of a `!` command."""
    if not (typed := _TYPED.fullmatch(text)):
        return []
    command, output = _ESCAPED.sub(r"\1", typed[1]), typed[2]
    call = replace(blank, kind="tool_call", text=typed[1], tool=SHELL, call=blank.id)
    call.input, call.command = {"command": command}, command
    result = replace(blank, id=f"{blank.id}r", kind="tool_result", text=output, call=blank.id)
    if output.startswith("WARNING: shell mode is stateless"):
        output = output.partition("\n\n")[2]
    if output.startswith("Command was cancelled."):
        result.outcome = "cancelled"
    elif output.startswith("Command terminated by signal"):
        result.outcome = "failed"
    elif background_process(output):
        result.outcome = "unknown"
    else:
        result.exit_status = int(exited[1]) if (exited := _TYPED_EXIT.match(output)) else 0
        result.outcome = outcome_of(result.exit_status)
    return [call, result]
