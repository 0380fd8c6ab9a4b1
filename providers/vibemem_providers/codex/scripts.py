"""Reading tool calls off the JavaScript of Codex's `exec` tool, as far as that is certain without running it."""

import json
import re
from typing import Any, NamedTuple

_STRING = re.compile(
    r"""(?xs) "[^"\\]*+(?:\\.[^"\\]*+)*+" | '[^'\\]*+(?:\\.[^'\\]*+)*+' | `[^`\\]*+(?:\\.[^`\\]*+)*+`
    | (?<![:\\])//[^\n]*+"""
)
_ESCAPE = re.compile(r"""(?s)\\(?:(["\\/bfnrt]|u[0-9a-fA-F]{4})|(.))|\"""")
_USE = re.compile(r"\btools\.(\w+)\s*\(")
_ARGUMENT = re.compile(r"([^()]*+)\)")
_CONSTANT = re.compile(r"\bconst\s+(\w+)\s*=\s*§(\d+)\s*(?:;|\n(?!\s*[.+]))")
_TOKEN = re.compile(r"(?:§(\d+))|\b([A-Za-z_]\w*+)(\s*:)?|,(?=\s*[}\]])")
_CONTROL = re.compile(r"\b(?:if|for|while|switch|try|function|return|exit)\b|=>|&&|\|\||\?")
_RESULT = re.compile(r"\b(\w+)\s*=\s*await\s+tools\.")
_RESULTS = re.compile(r"(?:\[([\w\s,]+)\]|\b(\w+))\s*=\s*await\s+Promise\.all\(\s*\[")
_MAX_CALLS = 40


class Script(NamedTuple):
    tools: list[str]
    """Once for each use."""
    arguments: list[Any] | None = None
    """Those of each use, if all are spelt out and, where there are several, none is in a loop or under a condition."""
    prints_each: bool = False
    """It prints one text for each use, in their order."""


def read_script(source: str) -> Script:
    strings: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        strings.append(found[0])
        return "" if found[0].startswith("//") else f"§{len(strings) - 1}"

    code = _STRING.sub(set_aside, source.replace("§", "\\u00a7"))
    uses = list(_USE.finditer(code))
    tools = [use[1] for use in uses]
    if not 0 < len(uses) <= _MAX_CALLS or (len(uses) > 1 and _CONTROL.search(code, 0, uses[-1].start())):
        return Script(tools)
    constants = {name: strings[int(number)] for name, number in _CONSTANT.findall(code)}
    try:
        arguments = [_value(code, use.end(), strings, constants) for use in uses]
    except (ValueError, RecursionError):
        return Script(tools)
    return Script(tools, arguments, _prints_each(code, len(uses)))


def _value(code: str, start: int, strings: list[str], constants: dict[str, str]) -> Any:
    """The argument at `start`, by way of JSON. A `ValueError` if it is computed."""

    def as_json(token: re.Match[str]) -> str:
        number, name, colon = token.groups()
        if number:
            return _json_string(strings[int(number)])
        if colon:
            return f'"{name}":'
        return _json_string(constants[name]) if name in constants else name or ""

    if not (argument := _ARGUMENT.match(code, start)):
        raise ValueError(start)
    return json.loads(_TOKEN.sub(as_json, argument[1]) or "{}", strict=False)


def _json_string(literal: str) -> str:
    def as_json(escape: re.Match[str]) -> str:
        if escape[2] and escape[2] in "0xuv\n":
            raise ValueError(escape[0])
        return escape[0] if escape[1] else escape[2] or '\\"'

    if literal.startswith("`") and re.search(r"(?<!\\)\$\{", literal):
        raise ValueError(literal)
    return f'"{_ESCAPE.sub(as_json, literal[1:-1])}"'


def _prints_each(code: str, count: int) -> bool:
    prints = re.split(r"\btext\(", code)[1:]
    if len(prints) == count and all(re.match(r"await\s+tools\.", each) for each in prints):
        return True
    names = _RESULT.findall(code)
    if not names and len(gathered := _RESULTS.findall(code)) == 1:
        [(several, array)] = gathered
        if array and len(prints) == 1:
            return bool(re.search(rf"[;\n]\s*(?:{array}\.forEach\(|for\s*\(const \w+ of {array}\))", code))
        names = re.findall(r"\w+", several) or [f"{array}[{number}]" for number in range(count)]
    if not len(names) == len(set(names)) == len(prints) == count:
        return False
    named = [set(re.findall(r"\w+(?:\[\d+\])?", re.split(r"[;\n]", each)[0])).intersection(names) for each in prints]
    return named == [{name} for name in names]
