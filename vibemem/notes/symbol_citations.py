"""Citing a function or a class, and following it."""

from vibemem.base.errors import InvalidInputError, NotFoundError
from vibemem.notes import symbols
from vibemem.notes.content import FileCitation, Project
from vibemem.notes.models import Evidence
from vibemem.notes.project_files import ProjectFiles
from vibemem.notes.symbols import Definition

_FILES_PARSED = 100  # for one that has left its file


def cite(project: Project, path: str, text: str, symbol: str) -> FileCitation:
    instead = f"or cite lines, as in {path}:10-20"
    if not symbols.suffixes_like(path):
        raise InvalidInputError(f"Symbols cannot be found in a file such as {path}. Cite the whole file, {instead}.")
    if (found := symbols.definitions(path, text, symbol)) is None:
        raise InvalidInputError(
            f"No function or class {symbol!r} was found in {path}, which cannot be parsed in full. "
            f"Check the name, the syntax, and that it is UTF-8 of at most 1 MiB, {instead}."
        )
    if not found:
        raise NotFoundError(f"{path} defines no function or class {symbol!r}. Check the name, {instead}.")
    name, first, last, hash = found[0]
    if found[1:] and not all(other.name.startswith(f"{name}.") for other in found[1:]) and name != symbol:
        raise InvalidInputError(f"{symbol!r} could be {', '.join(it.name for it in found[:5])}. Say which, {instead}.")
    return FileCitation(project, path, first, last, hash, symbol)


def check(cited: FileCitation, files: ProjectFiles) -> Evidence:
    def definitions(path: str) -> list[Definition] | None:
        text = files.text(path)
        return None if text is None else symbols.definitions(path, text, cited.symbol)

    def unchanged(path: str, found: list[Definition] | None) -> Evidence | None:
        it = next((each for each in found or () if each.hash == cited.hash), None)
        now = it and cited._replace(path=path, first=it.first, last=it.last)
        return now and now.as_evidence("valid" if (now.path, now.first) == (cited.path, cited.first) else "moved")

    here = definitions(cited.path) if files.exists(cited.path) else []
    if evidence := unchanged(cited.path, here):
        return evidence
    if here:
        return cited.as_evidence("stale")
    others, are_all = files.near(cited.path, symbols.suffixes_like(cited.path))
    naming = [path for path in others if symbols.mentions(files.text(path) or "", cited.symbol)]
    for path in naming[:_FILES_PARSED]:
        if evidence := unchanged(path, definitions(path)):
            return evidence
    is_certain = here is not None and are_all and len(naming) <= _FILES_PARSED
    return cited.as_evidence("stale" if is_certain else "unverifiable")
