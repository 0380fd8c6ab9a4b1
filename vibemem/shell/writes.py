"""The files that a command writes, moves or removes, as far as its words name them."""

import posixpath
import re
from collections.abc import Sequence

from vibemem.projects import is_rooted
from vibemem.shell.command import Command, is_known, path_in, split_options
from vibemem.shell.programs import as_git

# Each of these changes all its operands. The options are those that take a value.
_CHANGES_OPERANDS = {"tee": (), "touch": ("-d", "-r", "-t"), "truncate": ("-s", "-r"), "rm": (), "sponge": ()}
_COPIES = ("cp", "mv", "install", "ln")
_OUTPUT_OPTIONS = {"curl": ("-o", "--output"), "wget": ("-O", "--output-document"), "sort": ("-o", "--output")}
_REWRITES_IF_TOLD = ("gofmt", "gofumpt", "goimports", "prettier", "shfmt", "clang-format", "eslint", "ruff", "biome")
_REWRITES = ("black", "isort", "rustfmt")
_SCRIPT_OPTIONS = ("--expression", "--file")
_DOCUMENT = r"""(?<!<)<<(-)?[ \t]*(['"\\]?)([\w.-]+)['"]?(?![\w.-]).*\n((?:.*\n)*?)(?(1)\t*)\3(?=\n|\Z)"""


def written_by(command: Command) -> list[str]:
    """With those that it removes, and without those whose names have a wildcard or an unknown variable in them."""
    program, arguments, folder = _as_file_tool(command)
    return _known(
        *command.redirects, *(path_in(folder, word) for word in _named(program, arguments) if word.strip("-"))
    )


def named_by(command: Command) -> list[str]:
    """The same as words, also those with a wildcard or an unknown variable. Redirections are not among them."""
    program, arguments, folder = _as_file_tool(command)
    words = [word for word in _named(program, arguments) if word.strip("-")]
    return words if folder == command.folder else [word if is_rooted(word) else f"{folder}/{word}" for word in words]


def moved_by(command: Command) -> list[tuple[str, str]]:
    """Sources and targets, if it does nothing but move files whose names are known."""
    program, arguments, folder = _as_file_tool(command)
    if program != "mv" or command.redirects or not {*dict(split_options(arguments)[0])} <= {"-f", "-v"}:
        return []
    sources, targets = ([path_in(folder, word) for word in words] for words in _copied(arguments))
    are_files = all(is_known(path) and _has_suffix(path) for path in (*sources, *targets))
    return list(zip(sources, targets, strict=True)) if are_files else []


def document_written(command: Command, line: str) -> tuple[str, str, bool] | None:
    """The file that it copies a here-document to as it stands in `line`, that text, and whether it is appended."""
    if list(command.words) == ["cat"] and command.output:
        path, appends = command.output
    elif command.program == "tee" and len(files := [word for word in command.words[1:] if word != "-a"]) == 1:
        path, appends = path_in(command.folder, files[0]), "-a" in command.words
    else:
        return None
    if command.stdin is None or written_by(command) != [path]:
        return None
    # The parser drops the blanks that a document starts with.
    texts = set()
    for dash, quote, _, text in re.findall(_DOCUMENT, line):
        if text.strip() == command.stdin.strip() and (quote or not re.search(r"[$`\\]", text)):
            texts.add(re.sub(r"(?m)^\t+", "", text) if dash else text)
    return (path, texts.pop(), appends) if len(texts) == 1 else None


def removed_by(command: Command) -> list[str]:
    program, arguments, folder = _as_file_tool(command)
    gone = _named(program, arguments) if program == "rm" else _copied(arguments)[0] if program == "mv" else []
    return _known(*(path_in(folder, word) for word in gone))


def maybe_folders(command: Command) -> list[str]:
    """What it moves or copies to a name that does not look like a file's."""
    program, arguments, folder = _as_file_tool(command)
    copies = _copied(arguments)[1] if program in _COPIES else []
    return _known(*(path_in(folder, word) for word in copies if not _has_suffix(word)))


def _as_file_tool(command: Command) -> tuple[str, Sequence[str], str]:
    git = as_git(command)
    if git and git.verb in ("mv", "rm") and {"--cached", "-n", "--dry-run"}.isdisjoint(git.arguments):
        return git
    return command.program, command.words[1:], command.folder


def _known(*paths: str) -> list[str]:
    return [
        path for path in dict.fromkeys(paths) if is_known(path) and not re.match(r"/dev/(?!shm/)|.*/(?:nul|NUL)$", path)
    ]


def _named(program: str, arguments: Sequence[str]) -> list[str]:
    if program in _CHANGES_OPERANDS:
        return split_options(arguments, _CHANGES_OPERANDS[program])[1]
    if program in _COPIES:
        sources, copies = _copied(arguments)
        return [*copies, *sources] if program == "mv" else copies
    if program in ("sed", "gsed", "perl"):
        return _edited_in_place(program, arguments)
    if valued := _OUTPUT_OPTIONS.get(program):
        return [value for name, value in split_options(arguments, valued)[0] if name in valued]
    if program == "dd":
        return [word.removeprefix("of=") for word in arguments if word.startswith("of=")]
    return _formatted(program, arguments)


def _copied(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The sources, and what becomes of them."""
    options, sources = split_options(arguments, ("-t", "--target-directory", "-m", "-o", "-g", "-S"))
    folder = next((value for name, value in options if name in ("-t", "--target-directory")), None)
    if folder is None and len(sources) < 2:
        return [], []
    target = folder or sources.pop()
    # The disk may be another by now, so the names have to tell: `cp a.py lib` is taken for a copy into a folder.
    loses_suffix = _has_suffix(sources[0]) and not _has_suffix(target) if sources else False
    if folder or len(sources) > 1 or target.endswith("/") or posixpath.basename(target) in (".", "..") or loses_suffix:
        return sources, [posixpath.join(target, posixpath.basename(source.rstrip("/"))) for source in sources]
    return sources, [target]


def _has_suffix(path: str) -> bool:
    name = posixpath.basename(path)
    return "." in name or name.endswith("file")  # such as Makefile


def _edited_in_place(program: str, arguments: Sequence[str]) -> list[str]:
    is_perl = program == "perl"
    valued = [word for word in arguments if re.fullmatch(r"-[a-hj-zE\d]*e|-f|--expression|--file", word)]
    valued += [word for word in arguments if is_perl and re.fullmatch(r"-[pnl0]*E", word)]
    options, operands = split_options(arguments, valued)
    if not any(re.match(r"-[Eanlprsuwz\d]*i|--in-place", name) for name, _ in options):
        return []
    if "-i" in arguments and operands and re.fullmatch(r"|\.\w+", operands[0]):  # BSD's suffix for a backup
        del operands[0]
    has_script = any(name in valued or (value and name in _SCRIPT_OPTIONS) for name, value in options)
    return operands if has_script else operands[1:]


def _formatted(program: str, arguments: Sequence[str]) -> list[str]:
    options, operands = split_options(arguments, ("--config", "-c", "--ignore-path", "-local", "-r"))
    names = {name for name, _ in options}
    if program in _REWRITES_IF_TOLD:
        rewrites = bool(names & {"-w", "--write", "--fix", "-i"}) or (program, *operands[:1]) == ("ruff", "format")
    else:
        rewrites = program in _REWRITES
    if not rewrites or names & {"--check", "--check-only", "--diff"}:
        return []
    return [word for word in operands if re.search(r"[^./]\.[a-zA-Z]\w*$", word)]
