"""Finding a function or a class in a file, by its name."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from xxhash import xxh32_hexdigest

from vibemem.notes.project_files import suffix_of
from vibemem.shell.syntax import tree_of

if TYPE_CHECKING:
    from tree_sitter import Language, Node

# suffix: the package of its grammar, and the function there. Two of them also read the language that theirs extends.
_GRAMMARS = {
    suffix: (package, function)
    for suffixes, package, function in (
        (".py .pyi", "python", "language"),
        (".ts .mts .cts", "typescript", "language_typescript"),
        (".tsx .js .jsx .mjs .cjs", "typescript", "language_tsx"),
        (".go", "go", "language"),
        (".rs", "rust", "language"),
        (".java", "java", "language"),
        (".kt .kts", "kotlin", "language"),
        (".swift", "swift", "language"),
        (".cs", "c_sharp", "language"),
        (".c .h .cc .cpp .cxx .hh .hpp .hxx", "cpp", "language"),
        (".rb .rake", "ruby", "language"),
        (".php", "php", "language_php"),
        (".sh .bash", "bash", "language"),
    )
    for suffix in suffixes.split()
}
# The grammars mostly agree on what they call a definition.
_DEFINITION = re.compile(r"""(?x)
    (?:\w+_)? (?:function|method|constructor|class|interface|struct|enum|record|object|trait|protocol|type_alias)
        _(?:definition|declaration)
    | (?:function|function_signature|struct|enum|union|trait|type|mod)_item | (?:abstract_)?method_signature
    | (?:type|macro)_definition | type_spec | method_elem | preproc_function_def | local_function_statement
    | (?:singleton_)?method | class | module | internal_module""")
_WITH_A_BODY = re.compile(r"(?:class|struct|union|enum)_specifier")  # without one it only names the type
_ASSIGNMENTS = ("variable_declarator", "public_field_definition", "pair", "assignment_expression")
_FUNCTIONS = ("arrow_function", "function_expression", "generator_function", "class")
_SCOPES = ("impl_item", "namespace_definition", "namespace_declaration")
_MAX_CHARACTERS = 1 << 20
_NAME = r"[\w$]+[?!]?"
_LAYOUT = re.compile(rb"""[\s,;'"]""")


class Definition(NamedTuple):
    """Overloads are one definition."""

    name: str
    """With those of the classes and functions around it."""
    first: int
    last: int
    hash: str
    """Of its code from the name on, without comments or what a formatter changes."""


def suffixes_like(path: str) -> list[str]:
    """Those of its language. It is empty if that is not known."""
    own, _ = _GRAMMARS.get(suffix_of(path), (None, None))
    return [suffix for suffix, (package, _) in _GRAMMARS.items() if package == own]


def mentions(text: str, symbol: str) -> bool:
    return symbol.rpartition(".")[2] in text and bool(_pattern(symbol).search(text.encode()))


def definitions(path: str, text: str, symbol: str) -> list[Definition] | None:
    """Those whose names end in `symbol`, outermost first. None if the file is too broken or too long to tell."""
    if len(text) > _MAX_CHARACTERS or "\0" in text or not suffixes_like(path):
        return None
    if not mentions(text, symbol):
        return []
    source = text.encode()
    if (root := tree_of(source, _language(*_GRAMMARS[suffix_of(path)]))) is None:
        return None
    overloads: dict[str, list[tuple[int, Node]]] = defaultdict(list)
    for match in _pattern(symbol).finditer(source):
        if node := _defined_at(root, *match.span()):
            name = ".".join(part for each in reversed([node, *_ancestors(node)]) for part in _names(source, each))
            if f".{name}".endswith(f".{symbol}"):
                overloads[name].append((match.start(), node))
    found = [
        Definition(
            name,
            source.count(b"\n", 0, nodes[0][1].start_byte) + 1,
            source.count(b"\n", 0, nodes[-1][1].end_byte - 1) + 1,
            xxh32_hexdigest(b"\n".join(sorted(_code(source, start, node) for start, node in nodes))),
        )
        for name, nodes in overloads.items()
    ]
    return sorted(found, key=lambda each: each.name.count(".")) if found or not root.has_error else None


def _pattern(symbol: str) -> re.Pattern[bytes]:
    name = re.escape(symbol.rpartition(".")[2].encode())
    return re.compile(rb"%s(?<![\w$]%s)(?![\w$])" % (name, name))


def _defined_at(root: "Node", start: int, end: int) -> "Node | None":
    """The definition that these bytes give its name."""
    leaf = root.descendant_for_byte_range(start, end)
    for node in _ancestors(leaf) if leaf else ():
        if _is_definition(node):
            label = _label(node)
            return node if label and label.start_byte <= start and label.end_byte == end else None
    return None


def _is_definition(node: "Node") -> bool:
    if node.type in _ASSIGNMENTS:
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        while value and value.type == "call_expression":  # as in `const Page = memo(() => ...)`
            arguments = value.child_by_field_name("arguments")
            value = arguments.named_child(0) if arguments and arguments.named_child_count else None
        return bool(value and value.type in _FUNCTIONS)
    if _WITH_A_BODY.fullmatch(node.type):
        return node.child_by_field_name("body") is not None
    return bool(_DEFINITION.fullmatch(node.type))


def _label(node: "Node") -> "Node | None":
    """Where its name stands. In C that is at the heart of the declarator."""
    if label := node.child_by_field_name("declarator"):
        while label.type.endswith("_declarator") and label.named_child_count:
            label = label.child_by_field_name("declarator") or label.named_children[-1]
        return label
    fields = ("type",) if node.type == "impl_item" else ("name", "key", "left")
    return next(filter(None, map(node.child_by_field_name, fields)), None)


def _names(source: bytes, node: "Node") -> list[str]:
    """Its part of a whole name."""
    if not (label := _label(node) if _is_definition(node) or node.type in _SCOPES else None):
        return []
    receiver = node.child_by_field_name("receiver")
    own, owner = (
        re.findall(_NAME, re.sub(r"<.*?>|\[.*?]", "", source[it.start_byte : it.end_byte].decode())) if it else []
        for it in (label, receiver)
    )
    return [*owner[-1:], *(name for name in own if name != "prototype")]


def _ancestors(node: "Node") -> Iterator["Node"]:
    parent = node.parent
    while parent:
        yield parent
        parent = parent.parent


def _code(source: bytes, start: int, node: "Node") -> bytes:
    kept, pending = [], [node]
    while pending:
        if "comment" not in (each := pending.pop()).type:
            pending += reversed(each.children)
        elif each.start_byte >= start:
            kept.append(source[start : each.start_byte])
            start = each.end_byte
    return _LAYOUT.sub(b"", b"".join([*kept, source[start : node.end_byte]]))


@cache
def _language(package: str, function: str) -> "Language":
    from tree_sitter import Language  # noqa: PLC0415

    return Language(getattr(import_module(f"tree_sitter_{package}"), function)())
