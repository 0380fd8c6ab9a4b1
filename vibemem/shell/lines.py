"""Following a command line as the shell would, to list its commands."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from vibemem.projects import is_within
from vibemem.shell import syntax
from vibemem.shell.command import UNKNOWN, Command, Position, is_known, path_in
from vibemem.shell.expansion import expand
from vibemem.shell.syntax import Pipeline, Stage, Statement, text_of
from vibemem.shell.wrappers import unwrap

if TYPE_CHECKING:
    from tree_sitter import Node

_MOST_STAGES = 1000
_MOST_WORDS = 2000
_MOST_TEXT = 4 << 20  # loops and functions go over the same text again
_SHELLS = ("sh", "bash", "zsh", "dash")
_GIVES_UP = re.compile(r"(?s)(?:\{.*\b)?(?:exit|return)(?: [1-9]\d*)?[;\s}]*")
_HOME = re.compile(r"/(?:home|Users)/[^/]+|/root(?![^/])|[a-zA-Z]:/Users/[^/]+")


def commands_in(line: str, folder: str = ".", checkout: str | None = None) -> list[Command]:
    """In the order in which they start. What cannot be parsed counts as one command of an unknown program."""
    home = found[0] if (found := _HOME.match(folder)) else "~"
    reader, scope = _Reader(checkout, home), _Scope(folder, {"HOME": home})
    try:
        reader.line(line.replace(UNKNOWN, ""), scope, Position())
    except (RecursionError, OverflowError):
        return [_unreadable(line, folder, Position())]
    return reader.commands


def _unreadable(source: str, folder: str, position: Position) -> Command:
    return Command([UNKNOWN, source], (), source, folder, position)


@dataclass
class _Scope:
    """The state of one shell."""

    folder: str
    variables: dict[str, str]
    functions: "dict[str, Node]" = field(default_factory=dict)
    earlier_folders: tuple[str, ...] = ()
    errexit: bool = False
    pipefail: bool = False
    may_have_exited: bool = False

    def subshell(self) -> "_Scope":
        return replace(self, variables=dict(self.variables), functions=dict(self.functions))


class _Reader:
    def __init__(self, checkout: str | None, home: str) -> None:
        self.commands: list[Command] = []
        self._checkout, self._home = checkout, home
        self._stages = self._text = 0

    def line(self, line: str, scope: _Scope, position: Position) -> None:
        if (root := syntax.parse(line)) and not root.is_error:
            self._block(root.children, scope, position)
        else:
            self.commands.append(_unreadable(line, scope.folder, position))

    def _block(self, nodes: "Iterable[Node]", scope: _Scope, position: Position) -> None:
        statements = syntax.statements(nodes)
        for statement in statements:
            pipelines, is_last = statement.pipelines, statement is statements[-1]
            if scope.may_have_exited:
                position = position._replace(conditional=True, proven=False)
            if statement.detached:
                hidden = position._replace(proven=False, blamable=False, detached=True)
                self._chain(pipelines, scope.subshell(), hidden)
            elif _is_guarded(statement):
                position = position._replace(needs=self._chain(pipelines[:-1], scope, position))
            elif is_last or (scope.errexit and len(pipelines) == 1):
                position = position._replace(needs=self._chain(pipelines, scope, position))
            else:
                blamable = position.blamable and scope.errexit
                self._chain(pipelines, scope, position._replace(proven=False, blamable=blamable))

    def _chain(self, pipelines: Sequence[Pipeline], scope: _Scope, position: Position) -> tuple[Command, ...]:
        """Returns the commands that have succeeded if it has."""
        last_or = max((at for at, pipeline in enumerate(pipelines) if pipeline.operator == "||"), default=-1)
        needs = position.needs
        for at, (operator, stages) in enumerate(pipelines):
            if operator == "||":
                needs = position.needs
            here = position._replace(
                needs=needs,
                conditional=position.conditional or operator == "||",
                proven=position.proven and at > last_or,
                blamable=position.blamable and at >= last_or,
            )
            deciding = self._pipeline(stages, scope, here)
            needs += tuple(deciding) if operator != "||" else ()
        return needs

    def _pipeline(self, stages: Sequence[Stage], scope: _Scope, position: Position) -> list[Command]:
        """Returns the simple commands whose status is its own."""
        deciding: list[Command] = []
        upstream: list[Command] = []
        for stage in stages:
            decides = not stages[0].negated and (stage is stages[-1] or scope.pipefail)
            here = position if decides else position._replace(proven=False, blamable=False)
            first = len(self.commands)
            command = self._stage(stage, scope.subshell() if len(stages) > 1 else scope, here)
            if command:
                command.piped_from = upstream[-1] if upstream else None
                deciding += [command] * decides
            added = self.commands[first:]
            for earlier in upstream:
                earlier.piped_to += [command] if command else added
            upstream += added
        return deciding

    def _stage(self, stage: Stage, scope: _Scope, position: Position) -> Command | None:
        node = stage.node
        self._stages += 1
        self._text += sum(part.end_byte - part.start_byte for part in (node, *stage.redirects) if part)
        if self._stages > _MOST_STAGES or self._text > _MOST_TEXT:
            raise OverflowError
        if node is None or node.type in ("command", "test_command"):
            return self._simple(stage, scope, position)
        if stage.redirects:
            position = self._simple(replace(stage, node=None), scope, position).position
        self._compound(node, scope, position)
        return None

    def _compound(self, node: "Node", scope: _Scope, position: Position) -> None:
        match node.type:
            case "subshell":
                self._block(node.children, scope.subshell(), position)
            case "compound_statement" | "do_group":
                self._block(node.children, scope, position)
            case "variable_assignment":
                name, _, value = self._value(node, scope, position).partition("=")
                scope.variables[name] = UNKNOWN if position.conditional else value
            case "variable_assignments" | "declaration_command":
                for child in node.named_children:
                    self._compound(child, scope, position)
            case "function_definition" if body := node.child_by_field_name("body"):
                scope.functions[text_of(node.child_by_field_name("name"))] = body
            case "for_statement" if body := node.child_by_field_name("body"):
                values = [self._value(value, scope, position) for value in node.children_by_field_name("value")]
                for value in values or [UNKNOWN]:
                    scope.variables[text_of(node.child_by_field_name("variable"))] = value
                    conditional = position.conditional or not is_known(value)
                    self._block(body.children, scope, position._replace(proven=False, conditional=conditional))
            case "if_statement" | "while_statement" | "case_statement" | "case_item" | "elif_clause" | "else_clause":
                self._block(node.children, scope, position._replace(proven=False, conditional=True))
            case "ERROR" | "c_style_for_statement":
                self.commands.append(_unreadable(text_of(node), scope.folder, position))
                scope.folder = UNKNOWN if re.search(r"\b(?:cd|pushd)\b", text_of(node)) else scope.folder

    def _simple(self, stage: Stage, scope: _Scope, position: Position) -> Command:
        parts = stage.node.named_children if stage.node else []
        if len(parts) + len(stage.redirects) > _MOST_WORDS:
            raise OverflowError
        redirects = [*(part for part in parts if part.type.endswith("_redirect")), *stage.redirects]
        parts = [part for part in parts if part not in redirects]
        files, stdin, output = [], None, None
        for redirect in redirects:
            targets = redirect.children_by_field_name("destination")
            parts += [*targets[1:], *redirect.children_by_field_name("argument")]
            operator = next((child.type for child in redirect.children if not child.is_named), "")
            if redirect.type == "heredoc_redirect":
                stdin = "".join(text_of(child) for child in redirect.children if child.type == "heredoc_body")
            elif targets and operator in (">", ">>", ">|", "&>", "&>>"):
                files.append(self._path(self._value(targets[0], scope, position), scope))
                if text_of(redirect.child_by_field_name("descriptor")) in ("", "1"):
                    output = files[-1], operator.endswith(">>")
        words = [self._at_home(self._value(part, scope, position)) for part in parts]
        if stage.node and stage.node.type == "test_command":
            words.insert(0, "test")
        start, moved = unwrap(words)
        source, position = " ".join(map(text_of, parts)), position._replace(captured=position.captured or bool(output))
        command = Command(
            words[start:], words[:start], source, self._path(moved, scope), position, files, stdin, output
        )
        self._run(command, scope)
        return command

    def _run(self, command: Command, scope: _Scope) -> None:
        program, arguments = command.program, command.words[1:]
        if program in scope.functions:
            scope.variables |= {str(number): word for number, word in enumerate(arguments[:9], 1)}
            self._block([scope.functions[program]], scope, command.position)
        elif program in _SHELLS and (script := _script_of(command)):
            self.commands += [replace(command, words=())] * bool(command.redirects)
            inner = _Scope(command.folder, {"HOME": self._home})
            _set_options(inner, arguments[:-1] if command.stdin is None else arguments)
            self.line(script.replace(UNKNOWN, ""), inner, command.position)
        else:
            self.commands.append(command)
        if program in ("cd", "pushd", "popd"):
            self._change_folder(command, scope)
        elif program == "set":
            _set_options(scope, arguments)
        elif program == "exit":
            scope.may_have_exited = True

    def _change_folder(self, command: Command, scope: _Scope) -> None:
        target = next((word for word in command.words[1:] if word == "-" or not word.startswith("-")), self._home)
        if command.program == "popd" or target == "-":
            *earlier, folder = scope.earlier_folders or (UNKNOWN,)
        else:
            earlier, folder = [*scope.earlier_folders, scope.folder], self._path(target, scope)
        scope.earlier_folders, scope.folder = tuple(earlier), UNKNOWN if command.position.conditional else folder

    def _path(self, word: str, scope: _Scope) -> str:
        return path_in(scope.folder, self._at_home(word))

    def _at_home(self, word: str) -> str:
        return self._home + word[1:] if word == "~" or word.startswith("~/") else word

    def _value(self, node: "Node", scope: _Scope, position: Position) -> str:
        def substitute(inner: "Node") -> str | None:
            first = len(self.commands)
            hidden = position._replace(proven=False, blamable=False, captured=True)
            self._block(inner.children, scope.subshell(), hidden)
            match [(list(command.words), command.stdin) for command in self.commands[first:]]:
                case [(["cat"], str(document))]:
                    return document.rstrip("\n")
                case [(["pwd"], _)]:
                    return scope.folder
                case [(["git", "rev-parse", "--show-toplevel"], _)] if self._checkout:
                    return self._checkout if is_within(scope.folder, self._checkout) else None
            return None

        scope.variables["PWD"] = scope.folder
        return expand(node, scope.variables, substitute)


def _is_guarded(statement: Statement) -> bool:
    """As in `cd api || exit 1`."""
    operator, stages = statement.pipelines[-1]
    return operator == "||" and bool(_GIVES_UP.fullmatch(text_of(stages[0].node)[:500]))


def _script_of(shell: Command) -> str | None:
    for option, script in zip(shell.words[1:], shell.words[2:], strict=False):
        if re.fullmatch(r"-[a-z]*c", option):
            return script
    return shell.stdin if all(word.startswith("-") for word in shell.words[1:]) else None


def _set_options(scope: _Scope, words: Sequence[str]) -> None:
    turns_on = True
    for word in words:
        if is_flags := bool(re.fullmatch(r"[-+][a-zA-Z]+", word)):
            turns_on = word[0] == "-"
        if word == "errexit" or (is_flags and "e" in word):
            scope.errexit = turns_on
        elif word == "pipefail":
            scope.pipefail = turns_on
