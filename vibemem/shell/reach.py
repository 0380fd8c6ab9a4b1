"""The files that a command may change, also where its words do not name them. When in doubt, it may."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from glob import escape

from vibemem.projects import is_within
from vibemem.shell.command import UNKNOWN, Command, is_known, path_in, program_name, split_options
from vibemem.shell.programs import TASK_RUNNERS, Git, as_git, does_work, purpose, purposes
from vibemem.shell.writes import named_by

_BRINGS_COMMITS = ("checkout", "switch", "merge", "rebase", "pull", "cherry-pick", "bisect", "stash")
_REWRITES_TREE = (*_BRINGS_COMMITS, "restore", "reset", "revert", "apply", "am")
_ONLY_CHECKS = re.compile(r"[-:_](?:check|diff|dry-run|verify|list-different|help|version)\b")
_FIXES = re.compile(r"(?:--|.*[:_-])?(?:fix|autocorrect)|--write|--in-place|generate|codegen|pre-commit")
_REWRITE = ("black", "isort", "pyupgrade", "rustfmt", "swiftformat", "stylua", "pint", "csharpier")
_REWRITE_IF_TOLD = (
    *("gofmt", "gofumpt", "goimports", "prettier", "shfmt", "clang-format"),
    *("yapf", "autopep8", "autoflake", "rubocop", "ktlint"),
)
_TELLS = re.compile(r"-r?[wiaAF]r?|--(?:write|in-place|format|auto-?correct.*|fix.*)")
_FORMATS = re.compile(r"fmt|format|csharpier|spotless:?[aA]pply")
_LANGUAGES = {
    **dict.fromkeys(("go", "gofmt", "gofumpt", "goimports", "golangci-lint"), ("*.go",)),
    **dict.fromkeys(("ruff", "black", "isort", "yapf", "autopep8", "autoflake"), ("*.py", "*.pyi", "*.ipynb")),
    **dict.fromkeys(("cargo", "rustfmt"), ("*.rs",)),
    "eslint": ("*.*[jt]s", "*.[jt]sx", "*.vue", "*.svelte"),
}
_MANIFESTS = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), ("package.json", "*lock*")),
    **dict.fromkeys(("uv", "poetry"), ("pyproject.toml", "*.lock")),
    "cargo": ("Cargo.*",),
    "go": ("go.mod", "go.sum"),
}
_MANAGES = ("add", "get", "i", "install", "lock", "mod", "pkg", "remove", "uninstall", "update", "upgrade")
_INTERPRETERS = ("python", "node", "ruby", "perl", "php", "deno", "bun", "ed", "ex", "awk", "pwsh", "powershell")
_SCRIPT_WRITES = re.compile(
    r"(?i)write|dump\(|inplace|rename|unlink|shutil|(?:Set|Add)-Content|Out-File|['\"][wa]b?['\"]"
)
_FILE_NAME = re.compile(r"(?<![\w.-])[\w.-]*\.[a-zA-Z]\w*(?![\w.(])|\b[A-Z]\w*file\b")

# These two spare parsing most lines.
MAY_REACH = re.compile(
    rf"\b(?:git\s(?:-.{{0,500}}?\s)?\s*(?:{'|'.join(_REWRITES_TREE)})\b|(?:{'|'.join(_MANIFESTS)})\s+(?:{'|'.join(_MANAGES)})\b"
    rf"|(?:rm|mv|cp|patch|rsync|tar|unzip|generate|codegen|pre-commit|{'|'.join(_REWRITE + _REWRITE_IF_TOLD)})\b"
    r"|(?:g?sed|perl)\s(?:.{0,500}\s)?-\w*i|for\s)"
    r"|fmt\b(?!\.)|(?<!--)format\b|fix\b|lint\b|autocorrect|--write|in-place|spotless|pr checkout"
)
"""A line without this changes no file that it does not name."""
_MAY_NAME = re.compile(
    rf">(?![&>]| ?/dev/null)|\b(?:{'|'.join(_INTERPRETERS)}|tee|touch|truncate|sponge|install|ln|curl|wget|sort|dd"
    r"|eslint)[\d.]*\b|\s-[wi]\b"
)


def may_write(line: str) -> bool:
    return bool(MAY_REACH.search(line) or _MAY_NAME.search(line))


def reach(command: Command, checkout: str | None) -> list[str]:
    """Patterns for `fnmatch`. One that matches a folder stands for all that is in it."""
    folder = command.folder
    found = [*filter(None, (_pattern(folder, word) for word in named_by(command)))]
    found += (escape(path) for path in command.redirects if is_known(path))
    if git := _as_git(command):
        return found + _of_git(git, checkout)
    if is_known(folder) or checkout:
        found += _unnamed(command, folder if is_known(folder) else checkout or ".")
    return found


def brings_commits(command: Command) -> bool:
    """What it puts into the files is not the work of whoever runs it."""
    git = _as_git(command)
    return bool(git and git.verb in _BRINGS_COMMITS and {"--", "."}.isdisjoint(git.arguments))


def _as_git(command: Command) -> Git | None:
    is_checkout = command.program == "gh" and list(command.words[1:3]) == ["pr", "checkout"]
    return Git("checkout", command.words[3:], command.folder) if is_checkout else as_git(command)


def _pattern(folder: str, word: str) -> str | None:
    """None if it is all in a variable, which nearly always holds a temporary file."""
    if is_known(word):
        return escape(path) if is_known(path := path_in(folder, word)) else None
    start, _, rest = word.partition(UNKNOWN)
    ending = re.search(r"(?:/[\w.-]+|\.\w+)?$", rest[-300:])
    if not start and rest[:1] in "$`<":
        return f"*{ending[0]}" if ending and ending[0] else None
    known = path_in(folder, f"{start}_")
    return f"{escape(known[:-1])}*{ending[0] if ending else ''}" if is_known(known) else None


def _of_git(git: Git, checkout: str | None) -> list[str]:
    options, operands = split_options(git.arguments, ("-b", "-B", "-c", "-C", "-m", "-s", "--source"))
    names = {name for name, _ in options}
    match git.verb:
        case "checkout" | "switch" if not operands and names & {"-b", "-B", "-c", "-C"}:
            return []
        case "reset" if names.isdisjoint(("--hard", "--merge", "--keep")):
            return []
        case "restore" if names & {"--staged", "-S"} and names.isdisjoint(("--worktree", "-W")):
            return []
        case "stash" if operands[:1] in (["list"], ["show"], ["drop"], ["clear"]):
            return []
        case "checkout" | "restore" if git.verb == "restore" or "--" in git.arguments:
            return [_pattern(git.folder, word) or "*" for word in operands]
    if git.verb not in _REWRITES_TREE or names & {"--check", "--cached", "--stat", "--help"}:
        return []
    is_ours = checkout and (not is_known(git.folder) or is_within(git.folder, checkout))
    return [_everything(checkout if checkout and is_ours else git.folder)]


def _unnamed(command: Command, folder: str) -> Iterator[str]:
    program, arguments = command.program, command.words[1:]
    if program in ("xargs", "find", "fd"):
        for at, word in enumerate(arguments[:20]):
            inner = replace(command, words=[*arguments[at:], "any.file"], redirects=())
            if word.isalpha() and program_name(word) not in ("xargs", "find", "fd") and reach(inner, None):
                yield _everything(folder)
    elif program in ("patch", "rsync", "unzip") or (program == "tar" and re.match(r"-?\w*x", " ".join(arguments))):
        yield _everything(folder)
    elif _rewrites(command):
        for place in _places(folder, arguments):
            is_file = re.search(r"[^./]\.\w+$", place)
            yield from [place] if is_file else (f"{place}/{name}" for name in _LANGUAGES.get(program, "*"))
    elif program in ("sed", "gsed", "perl") and not all(_pattern(folder, word) for word in named_by(command)):
        yield _everything(folder)
    elif program in _MANIFESTS and arguments[:1] and arguments[0] in _MANAGES:
        yield from (f"{escape(folder)}/{name}" for name in _MANIFESTS[program])
    elif program in (*_INTERPRETERS, UNKNOWN):
        script = " ".join((*arguments, command.stdin or ""))
        if program in ("ed", "ex", UNKNOWN) or _SCRIPT_WRITES.search(script):
            yield from (pattern for name in _FILE_NAME.findall(script) for pattern in (name, f"*/{name}"))


def _rewrites(command: Command) -> bool:
    """It formats, fixes or generates code."""
    arguments = command.words[1:]
    if not does_work(command) or command.program == "gh" or any(map(_ONLY_CHECKS.search, arguments[:4])):
        return False
    if command.program in _REWRITE_IF_TOLD:
        return any(map(_TELLS.fullmatch, arguments))
    # A project's own task, or its settings for that linter, may well apply fixes.
    runs_tasks = command.program in (*TASK_RUNNERS, "tox", "nox", "golangci-lint")
    verb = next((word for word in arguments if not word.startswith("+")), "")  # after a toolchain such as +nightly
    return bool(
        (runs_tasks and {"lint", "format"} & set(purposes(command)))
        or command.program in _REWRITE
        or _FORMATS.fullmatch(verb)
        or purpose(command) == "format"
        or any(_FIXES.fullmatch(word[:100]) for word in (command.program, *arguments))
    )


def _places(folder: str, arguments: Sequence[str]) -> list[str]:
    """The files and folders among its arguments, or else where it runs."""
    operands = split_options(arguments, ("--config", "-c", "--ignore-path", "-local"))[1]
    paths = [word.removesuffix("...") for word in operands if re.search(r"[./\0]", word)]
    return [_pattern(folder, path) or escape(folder) for path in paths] or [escape(folder)]


def _everything(folder: str) -> str:
    return posixpath.normpath(f"{escape(folder)}/*")
