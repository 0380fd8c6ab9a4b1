"""The rules of docs/architecture.md that the import linter cannot see."""

import ast
import re
from pathlib import Path

import grimp
import pytest

from vibemem.store.migrations import MIGRATIONS
from vibemem_providers.registry import installed

TOP = Path(__file__).parents[1]
CORE = {
    path.relative_to(TOP / "vibemem"): ast.parse(path.read_text("utf-8")) for path in (TOP / "vibemem").rglob("*.py")
}
PACKAGES = sorted({path.parts[0] for path in CORE} - {"demo"})  # the demo is sample text

SQL = re.compile(
    r"\b(SELECT|INSERT|UPDATE \S+ SET|DELETE FROM|FROM \w+ (WHERE|JOIN)|WHERE|PRAGMA|VACUUM|CREATE TABLE|ORDER BY"
    r"|NOT ?NULL|IS NULL|GLOB)\b|EXISTS \(|\bIN \(|[=<>] \?|json_each|\b(AND|OR|NOT) (deleted|hidden|s\.\w+)"
)
WRITE = re.compile(r"(?:INSERT(?: OR \w+)? INTO|UPDATE|DELETE FROM)\s+(\w+)")
OWNERS = {"notes": "note.*", "proposals": "proposal.*|decided|dreamt_.*|sighting", "search": "vector|embedded"}
TABLES = set(re.findall(r"CREATE (?:VIRTUAL )?TABLE (\w+)", " ".join(MIGRATIONS)))


def files_of(package):
    return {path: tree for path, tree in CORE.items() if path.parts[0] == package}


def strings(tree):
    """Not the docstrings."""
    docs = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docs)
    return [node.value for node in constants if isinstance(node.value, str)]


def owner_of(table):
    return next((package for package, tables in OWNERS.items() if re.fullmatch(tables, table)), "store")


@pytest.mark.parametrize("package", [name for name in PACKAGES if name not in ("store", "backup", "text")])
def test_sql_stands_in_one_place(package):
    stray = {
        str(path): text[:60]
        for path, tree in files_of(package).items()
        for text in strings(tree)
        if SQL.search(text) and path.with_suffix("").parts[1:2] != ("sql",)
    }
    assert stray == {}


@pytest.mark.parametrize("package", [name for name in PACKAGES if name != "backup"])
def test_only_its_owner_writes_a_table(package):
    trespasses = {
        (str(path), table)
        for path, tree in files_of(package).items()
        for text in strings(tree)
        for table in WRITE.findall(text)
        if table in TABLES and owner_of(table) != package and "migrations" not in path.parts
        if "exchange_file" not in path.stem  # its tables have the same names, in another database
    }
    assert trespasses == set()


@pytest.mark.parametrize("package", PACKAGES)
def test_no_core_file_names_an_agent(package):
    agents = installed().providers.values()
    names = "|".join(agent.name for agent in agents if not agent.name_is_a_word)
    words = [agent.name for agent in agents if agent.name_is_a_word]
    # An ordinary word counts as a name in the middle of a sentence, a variable, a dot folder, an id or a key.
    uses = (rf"""[a-z,] {it.title()}\b(?![(\[])|\b{it.upper()}_|["'/]\.{it}\b|["']{it}(?::|["']:)""" for it in words)
    naming = re.compile("|".join([rf"(?i:(?<![a-z])(?:{names}))(?![a-z]|(?<=[A-Z])[A-Z])", *uses]))
    texts = {str(path): (TOP / "vibemem" / path).read_text("utf-8") for path in files_of(package)}
    found = {path: naming.findall(text) for path, text in texts.items() if "migrations" not in path}
    assert {path: names for path, names in found.items() if names} == {}


def test_few_imports_are_deferred():
    adapters = [ast.parse(path.read_text("utf-8")) for path in (TOP / "providers").rglob("*.py")]
    nodes = (node for tree in (*CORE.values(), *adapters) for node in ast.walk(tree))
    functions = (node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    deferred = {node for each in functions for node in ast.walk(each) if isinstance(node, ast.Import | ast.ImportFrom)}
    assert 0 < len(deferred) < 150


def test_no_module_lies_in_an_import_cycle():
    graph = grimp.build_graph("vibemem", "vibemem_providers", cache_dir=None)
    in_cycles = {
        module
        for module in graph.modules
        if graph.find_upstream_modules(module) & graph.find_modules_that_directly_import(module)
    }
    assert in_cycles == set()
