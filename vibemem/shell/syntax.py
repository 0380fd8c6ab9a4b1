"""From text to statements, with tree-sitter.

Its grammar nests `&&`, `|` and redirections as they come rather than by precedence, and puts all that follows a
here-document's mark inside it. So a tree is laid out flat, and grouped again as the shell would.
"""

import re
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_LONGEST_LINE = 1 << 20
_MOST_HEREDOCS = 100
_MOST_BARS = 1500  # a malformed pipeline takes quadratic memory: 50 MB at this length
_SECONDS = 0.5  # some malformed lines take quadratic time; real ones take a millisecond
_CHUNK = 4096

_MARK = rb"""<<-?[ \t]*(?:'\w+'|"\w+"|\w+\b)"""
# Valid shell that the grammar rejects, and the same or nearly so in a form that it takes.
_REPHRASINGS = (
    (re.compile(rb"(%s)((?:[ \t]+\d?>>?[ \t]*&?[^\s|;&]+)+)" % _MARK), rb"\2 \1"),
    (re.compile(rb"(%s)[ \t]*;(?=[ \t]*\S)" % _MARK), rb"\1 &&"),
)


@dataclass
class Stage:
    """A simple or a compound command in a pipeline."""

    node: "Node | None"
    redirects: "list[Node]" = field(default_factory=list)
    negated: bool = False


class Pipeline(NamedTuple):
    operator: str
    """The `&&` or `||` before it. Empty for a statement's first."""
    stages: list[Stage]


class Statement(NamedTuple):
    pipelines: list[Pipeline]
    detached: bool


def parse(line: str) -> "Node | None":
    """None if it is beyond the limits."""
    source = line.encode(errors="replace")
    if (
        len(source) > _LONGEST_LINE
        or source.count(b"|") > _MOST_BARS
        or len(re.findall(_MARK, source)) > _MOST_HEREDOCS
    ):
        return None
    root = tree_of(source, _bash())
    if root and root.has_error and b"<<" in source:
        for pattern, replacement in _REPHRASINGS:
            source = pattern.sub(replacement, source)
        if (second := tree_of(source, _bash())) and not second.has_error:
            return second
    return root


def tree_of(source: bytes, language: "Language") -> "Node | None":
    """None if it takes too long."""
    from tree_sitter import Parser  # noqa: PLC0415

    deadline, gave_up = time.thread_time() + _SECONDS, False

    def read(offset: int, _: object) -> bytes:
        nonlocal gave_up
        if parsing and time.thread_time() > deadline:
            gave_up = True
        return b"" if gave_up else source[offset : offset + _CHUNK]

    parsing = True
    tree = Parser(language).parse(read if len(source) > _CHUNK else source)
    parsing = False
    return None if gave_up else tree.root_node


@cache
def _bash() -> "Language":
    import tree_sitter_bash  # noqa: PLC0415
    from tree_sitter import Language  # noqa: PLC0415

    return Language(tree_sitter_bash.language())


def text_of(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def statements(nodes: "Iterable[Node]") -> list[Statement]:
    found: list[Statement] = []
    operator = ";"
    for item in (item for node in nodes for item in (*_flat(node), ";")):
        if isinstance(item, str):
            if item == "&" and found:
                found[-1] = found[-1]._replace(detached=True)
            operator = item
        elif found and operator in ("|", "|&"):
            found[-1].pipelines[-1].stages.append(item)
        elif found and operator in ("&&", "||"):
            found[-1].pipelines.append(Pipeline(operator, [item]))
        else:
            found.append(Statement([Pipeline("", [item])], False))
    return found


def _flat(node: "Node") -> list[Stage | str]:
    """Stages, and the operators between them."""
    if not node.is_named:
        return [node.type] if node.type in ("&&", "||", "|", "|&", "&") else []
    match node.type:
        case "comment":
            return []
        case "list" | "pipeline":
            return [item for child in node.children for item in _flat(child)]
        case "negated_command":
            items = [item for child in node.named_children for item in _flat(child)]
            if items and isinstance(items[0], Stage):
                items[0].negated = True
            return items
        case "redirected_statement":
            return _redirected(node)
    return [Stage(node)]


def _redirected(node: "Node") -> list[Stage | str]:
    body = node.child_by_field_name("body")
    items = (_flat(body) if body else []) or [Stage(None)]
    last = next(item for item in reversed(items) if isinstance(item, Stage))
    for redirect in (child for child in node.named_children if child != body):
        last.redirects.append(redirect)
        if redirect.type == "heredoc_redirect":
            last.redirects += redirect.children_by_field_name("redirect")
            following = (redirect.child_by_field_name("operator"), redirect.child_by_field_name("right"))
            for child in redirect.children:
                if child.type == "pipeline" or child in following:
                    items += _flat(child)
    return items
