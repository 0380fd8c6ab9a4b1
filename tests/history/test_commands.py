"""What a briefing and `why` make of a session's shell commands."""

import subprocess
import sys

import apsw
import pytest

from support.transcripts import Chat

PROJECT = "/home/dev/code/shop-api"
RED = "Exit code 1\n1 failed, 4 passed"
CONFLICT = "Exit code 1\nCONFLICT (content): a.py\nAutomatic merge failed; fix conflicts"
UNKNOWN = "tried again, outcome unknown"


def handoff(home, *steps):
    """A step is a command and its output. Claude Code flags one that starts with an exit status or an error's tag."""
    chat = Chat(home).user("Get on with it")
    for command, output in steps:
        chat.shell(command, output, failed=output.startswith(("Exit code", "<tool_use_error>", "The user")))
    return home.json("brief", "--project", PROJECT)["last_session"]


@pytest.mark.parametrize(
    ("failed", "later", "output", "fate"),
    [
        ("pytest tests/test_a.py::test_b -x --tb=short", "uv run python -m pytest -q tests", "5 passed", "passed"),
        ("go test ./api -run TestLoginTwice -count=1", "go test ./... -run 'TestLogin|TestB'", "ok  api", "passed"),
        ("npm run build", "npm run build 2>&1 | tail -20", "built in 2s", "passed"),
        ("cd web && npm test", "(cd web; npm run test)", "", "passed"),
        ("git push", "git push -u origin topic", "", "passed"),
        ("pytest", "pytest tests/test_a.py", "1 passed", None),
        ("pytest", "pytest -k login", "1 passed", None),
        ("pytest", "pytest --collect-only", "", None),
        ("go test -race ./...", "go test ./...", "ok  api", None),
        ("make", "make clean", "", None),
        ("cd web && npm test", "cd api && npm test", "", None),
        ("pytest", "pytest || true", "1 test failed | 4 passed", None),
        ("pytest", "pytest | head -1", "collected 5 items", UNKNOWN),
        ("pytest", "pytest | grep -c FAIL", "0", UNKNOWN),
        ("pytest", "pytest > log 2>&1; echo done", "done", UNKNOWN),
        ("pytest", "pytest &", "", UNKNOWN),
        ("pytest", "pytest", "Command running in background with ID: b1", UNKNOWN),
        ("pytest", "make test", "", "then `make test` succeeded"),
        ("./a.sh && ./b.sh", "./b.sh", "", "then `./b.sh` succeeded"),
    ],
)
def test_a_failure_is_settled_only_by_the_same_job_or_a_broader_one(home, failed, later, output, fate):
    [failure] = handoff(home, (failed, RED), (later, output))["failed_commands"]
    assert ("passed" if failure["passed_later"] else failure["since"]) == fate


def test_a_commit_settles_a_conflict(home):
    last = handoff(home, ("git fetch && git merge main", CONFLICT), ("git commit --no-edit", "[a abc1234] Merge"))
    assert [(it["command"], it["passed_later"]) for it in last["failed_commands"]] == [("git merge main", True)]


def test_the_command_that_failed_is_named(home):
    last = handoff(
        home,
        ("ruff check", "<tool_use_error>Sibling tool call errored</tool_use_error>"),
        ("rm -rf build && make", "The user doesn't want to proceed with this tool use."),
        ("echo looking; git diff --quiet && grep -r absent .", "Exit code 1\nlooking"),
        ("cd nowhere && make docs", "Exit code 1\nbash: cd: nowhere: No such file or directory"),
        ("git switch -c a && ls b", "Exit code 2\nls: b: No such file or directory"),
        ("make docs | tail; cat old.log", "1 failed"),
        ("cd web && ./gen && echo generated && ./ship", "Exit code 1\ngenerated"),
        ("make fmt && make lint", "Exit code 2\nmake: *** [Makefile:3: lint] Error 1"),
        ("go vet ./... && go test ./...", "Exit code 1\n--- FAIL: TestA (0.1s)"),
        ("cargo test 2>&1 | tail -3", "test result: FAILED. 1 passed; 1 failed; 0 ignored"),
        ("./a && ./b", "Exit code 1"),
    )
    named = [failure["command"] for failure in reversed(last["failed_commands"])]
    assert named == ["./ship", "make lint", "go test ./...", "cargo test", "one of: ./a; ./b"]


@pytest.mark.parametrize(
    ("command", "output", "made"),
    [
        ("rtk git commit -m 'Add it'", "ok", [None]),
        ("cat > a <<'EOF'; git commit -qam 'Add it'\ntimeout: 30\nEOF", "", [None]),
        ("bash -lc 'cd src && git commit -qm \"Add it\"'", "", [None]),
        ("git commit -m 'Add it' 2>&1 | tail -1", " 1 file changed", [None]),
        ("git commit -qm 'Add it' && git push", "Exit code 1\nTo host:a\nerror: failed to push some refs", [None]),
        ("git commit -m 'Add it' && make", "Exit code 2\n[main abc1234] Add it", ["abc1234"]),
        ("git worktree add ../b && git -C ../b commit -m 'Add it'", "[b abc1234] Add it", ["abc1234"]),
        ("(cd /tmp/a && git commit -m B); git commit -m 'Add it'", "[a 1111111] B\n[a abc1234] Add it", ["abc1234"]),
        ("git commit -qm A && git rebase main && git commit -q --amend -m 'Add it'", "", [None]),
        ("git commit -qm A && git reset --soft HEAD~1 && git commit -qm 'Add it'", "", [None]),
        ("git -C ../blog commit -m 'Add it'", "[main abc1234] Add it", []),
        ('T=$(mktemp -d); cd "$T"; git commit -m "Add it"', "[main abc1234] Add it", []),
        ("mkdir probe && cd probe && git init -q && git commit -m 'Add it'", "[main abc1234] Add it", []),
        ("pytest && git commit -qm 'Add it'; echo done", "1 failed\ndone", []),
        ("git commit -qm 'Add it' || true", "nothing to commit, working tree clean", []),
        ("git diff --quiet || git commit -qm 'Add it'", "", []),
        ("git commit --dry-run -m 'Add it'", "", []),
        ("cat > ship.sh <<'EOF'\ngit commit -m 'Add it'\nEOF", "", []),
        ("./try-in-a-temporary-folder.sh", "[main abc1234] Add it\n 1 file changed", []),
    ],
)
def test_a_commit_is_listed_only_if_it_was_made_here(home, command, output, made):
    assert handoff(home, (command, output))["commits"] == [{"hash": hash, "subject": "Add it"} for hash in made]


def test_files_written_through_the_shell_are_listed_and_found(home):
    last = handoff(
        home,
        ("cd src && cat <<'EOF' | tee a.py > b.py\necho > not-this.py\nEOF", ""),
        ("for f in c d; do sed -i '' -e s/x/y/ \"src/$f.py\"; done; sed s/x/y/ read.py", ""),
        ("perl -pi -e s/x/y/ 'my file.py' && make", "Exit code 2"),
        ("git mv old.py new.py; mv pkg api; cp source.py lib; rm gone.py; make > /tmp/log 2> /dev/null", ""),
        ("make && echo done > never.py", "Exit code 2"),
        ("echo x > missing/e.py", "Exit code 1\nbash: missing/e.py: No such file or directory"),
        ("sed -i s/x/y/ absent.py; true", "sed: can't read absent.py: No such file or directory"),
        ("echo x > refused.py", "The user doesn't want to proceed with this tool use."),
    )
    written = {"src/a.py", "src/b.py", "src/c.py", "src/d.py", "my file.py", "new.py", "lib/source.py"}
    assert set(last["files_written"]) == written
    found = ["src/a.py", "my file.py", "new.py", "old.py", "gone.py", "lib/source.py", "src/"]
    others = ["a.py", "src/not-this.py", "read.py", "source.py", "never.py", "missing/e.py", "absent.py", "refused.py"]
    with home.open() as memory:
        assert [path for path in (*found, *others) if memory.why(path, folder=PROJECT).sessions] == found


def test_an_edit_that_was_refused_or_never_answered_wrote_nothing(home):
    chat = Chat(home).user("Edit").tool("Write", {"file_path": "a.py"}, "The user doesn't want to proceed", failed=True)
    unanswered = {"type": "tool_use", "id": "toolu_last", "name": "Write", "input": {"file_path": "b.py"}}
    chat.append(chat.record("assistant", [unanswered]))
    assert home.json("brief", "--project", PROJECT)["last_session"]["files_written"] == []
    assert [home.run("why", name, "--project", PROJECT).status for name in ("a.py", "b.py")] == [1, 1]


def test_calls_that_were_stored_as_text_say_what_is_missing(home):
    chat = Chat(home).user("Ship").tool("Write", {"file_path": "a.py"}).shell("make", RED, failed=True)
    chat.shell("echo x > b.py").shell("git commit -m Ship", "[main abc1234] Ship\n 1 file changed")
    home.run("reindex")
    chat.path.unlink()
    apsw.Connection(str(home.db)).execute("UPDATE message SET details = NULL, flags = flags & 15")

    text = home.run("brief", "--project", PROJECT).out
    assert ("- a.py" in text, "are not known" in text, "Failed" in text, "Commits" in text) == (
        True,
        True,
        False,
        False,
    )
    commit, file = (home.json("why", target, "--project", PROJECT) for target in ("abc1234", "b.py"))
    assert (commit["total"], file["total"]) == (1, 0)
    assert all("without" in answer["notices"][-1] for answer in (commit, file))


def test_hostile_lines_are_taken_whole(home):
    lines = ["a|" * 50_000, "(" * 5000, "f() { f; f; }; f", "a=xx;" + "a=$a$a;" * 99 + "./$a", "make && " * 5000 + "b"]
    last = handoff(home, *((f"{line} # vibemem", "Exit code 1") for line in lines))
    assert len(last["failed_commands"]) == len(lines)


def test_search_does_not_load_the_parser(home):
    Chat(home).user("wombat").shell("make | tail")
    code = "import sys, vibemem; m = vibemem.open(); m.reindex(); m.search('wombat'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], env=home.env, text=True).split()
    assert ("vibemem.ingest.own_calls" in loaded, "tree_sitter" in loaded) == (True, False)
