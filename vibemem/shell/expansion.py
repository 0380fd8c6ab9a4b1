"""The values of words, as far as the line itself gives them."""

import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from vibemem.shell.command import UNKNOWN
from vibemem.shell.syntax import text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_LONGEST_VARIABLE = 4096  # a few assignments could double one beyond any memory


def expand(node: "Node", variables: Mapping[str, str], substitute: "Callable[[Node], str | None]") -> str:
    """`substitute` tells what a `$(…)` prints, if that is known."""
    text = text_of(node)
    match node.type:
        case "word" | "number" | "variable_name":
            # A backslash before a letter is kept, since it is a Windows path's far more often than an escape.
            return re.sub(r"\\([^\w.])|([*?{])", lambda found: found[1] or UNKNOWN + found[2], text)
        case "raw_string":
            return text[1:-1]
        case "ansi_c_string":
            return text[2:-1].replace("\\n", "\n").replace("\\'", "'")
        case "string":
            return _quoted(node, variables, substitute)
        case "concatenation" | "command_name" | "variable_assignment":
            return "".join(expand(child, variables, substitute) for child in node.children)
        case "simple_expansion" | "expansion":
            name = text.strip().removeprefix("$").removeprefix("{").removesuffix("}")
            if name in variables and len(variables[name]) <= _LONGEST_VARIABLE:
                return text[: len(text) - len(text.lstrip())] + variables[name]
        case "command_substitution" | "process_substitution":
            if (printed := substitute(node)) is not None:
                return printed
    return UNKNOWN + text if node.is_named else text


def _quoted(node: "Node", variables: Mapping[str, str], substitute: "Callable[[Node], str | None]") -> str:
    """The grammar leaves line breaks out of a string's parts, so the text between expansions is taken whole."""
    parts: list[str] = []
    source, done = node.text or b"", 1
    for child in node.named_children:
        if child.type != "string_content":
            parts += _unescaped(source[done : child.start_byte - node.start_byte]), expand(child, variables, substitute)
            done = child.end_byte - node.start_byte
    return "".join((*parts, _unescaped(source[done:-1])))


def _unescaped(quoted: bytes) -> str:
    return re.sub(r'\\(["$`\\])|\\\n', r"\1", quoted.decode(errors="replace"))
