"""Options that many commands declare, and that each has to pass on by itself."""

import pytest

from support import surface
from support.transcripts import Chat

# filter: a value that lets the session in, and one that keeps it out
FILTERS = {
    "--provider": ("claude", "codex"),
    "--project": ("shop-api", "infra"),
    "--host": ("laptop", "desktop"),
    "--branch": ("main", "release"),
    "--kind": ("user", "thinking"),
    "--file": ("auth.py", "cart.py"),
    "--since": ("2026-02", "2026-04"),
    "--until": ("2026-04", "2026-02"),
}
# command: where its JSON has what passed
FILTERED = {
    "search walrus": "total",
    "sessions": "sessions",
    "stats": "sessions",
    "report": "projects",
    "export out.vibemem --yes": "sessions",
    "delete --dry-run": "ids",
}
# What a command needs before it gets as far as the database.
ARGUMENTS = {
    "context": "a 0",
    "rename": "a title",
    "star": "a",
    "cat": "a",
    "diff": "a",
    "tag": "a tag",
    "note feedback": "a useful",
    "review keep": "a first",
    **dict.fromkeys(("delete", "export", "import", "restore", "resume", "search", "show", "sync", "why"), "a"),
    **{f"note {name}": "a" for name in ("add", "approve", "archive", "delete", "edit", "export", "history")},
    **{f"note {name}": "a" for name in ("import", "resolve", "restore", "revert", "search", "show")},
    **{f"review {name}": "a" for name in ("accept", "dismiss")},
    **{f"team {name}": "a" for name in ("approve", "init", "join", "share")},
    **{f"team {name}": "a b" for name in ("admit", "dismiss")},
    "team leave": "--yes",
    "team unshare": "a --yes",
}
# These do not open it at once, and have tests of their own.
OTHERWISE = {"config", "install", "log", "mcp", "schedule", "schedule install", "schedule status", "tui"}
# There is one entry in the crontab and in each agent's settings, whichever database it names.
OF_ANY_DATABASE = {"schedule remove", "uninstall"}
WITH_DB = {" ".join(line.split()[2:-1]) for line in surface.commands() if line.endswith(" --db")} - {""}


@pytest.mark.parametrize("command", FILTERED)
def test_each_filter_narrows_each_command(home, command):
    Chat(home).user("the walrus").tool("Edit", {"file_path": "src/auth.py"})
    home.run("reindex")

    def passes(*flags):
        return bool(home.json(command, *flags)[FILTERED[command]])

    outcomes = {flag: [passes(flag, value) for value in values] for flag, values in FILTERS.items()}
    assert outcomes == {flag: [True, False] for flag in FILTERS}


def test_a_search_is_paged_by_limit_and_offset(home):
    for name in "abc":
        Chat(home, name).user(f"walrus {name}")

    assert home.found("walrus", "--limit", 1, "--offset", 1) == home.found("walrus")[1:2] != []


@pytest.mark.parametrize("command", sorted(WITH_DB - OTHERWISE - OF_ANY_DATABASE))
def test_db_counts_before_and_after_each_command(home, command):
    other = home.write("other.db", "a file of some other program's")
    words = [*command.split(), *ARGUMENTS.get(command, "").split()]

    for line in (["--db", other, *words], [*words, "--db", other]):
        assert f"{other} is not a vibemem database" in home.run(*line).err
    assert not home.db.exists()


@pytest.mark.parametrize("line", ["schedule --db other.db run", "review --db other.db dismiss a"])
def test_db_counts_between_a_group_and_its_command(home, line):
    home.write("other.db", "a file of some other program's")

    assert "other.db is not a vibemem database" in home.run(*line.split()).err


def test_the_logs_are_those_of_the_database_that_is_named(home):
    home.run("note", "add", "Ship on Fridays", "--db", "work/other.db")
    home.run("schedule", "run", "--db", "work/other.db")

    for command, part in (("log", "entries"), ("schedule status", "last_run")):
        assert home.json(command, "--db", "work/other.db")[part] and not home.json(command)[part]
