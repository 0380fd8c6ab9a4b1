"""`diff` and `cat`, against what really became of the files, and with real git."""

import itertools
import os
import random
import shutil
import subprocess
from dataclasses import replace

import pytest

from support.home import GIT
from support.scripted import Scripted
from support.systems import WINDOWS
from vibemem import IncompleteError
from vibemem_providers import Edit, Message, Rewind, SessionInfo, WholeFile

NOON = 1_772_366_400_000
TEXT = "".join(f"line {number}\n" for number in range(1, 13))
TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dF3hJ5"
needs_git = pytest.mark.skipif(not GIT, reason="needs git")


class Agent:
    """A session in the project, each of whose calls comes a minute after the last of any."""

    def __init__(self, script, root, clock, id="one", **info):
        self.script, self.root, self.clock, self.id = script, root, clock, id
        self.log = script.logs[id] = [SessionInfo(id, **{"cwd": str(root), **info})]
        self.log.append(Message(id, f"{id}-task", "user", f"Work as {id}", next(clock)))

    def other(self, id, **info):
        return Agent(self.script, self.root, self.clock, id, **info)

    def call(self, text, outcome="ok", output="done", told=(), whole=None, **more):
        id = str(time := next(self.clock))
        self.log.append(Message(self.id, id, "tool_call", text, time, "tool", id, input={"it": text}, **more))
        if outcome:
            result = {"call": id, "outcome": outcome, "edits": told, "whole_file": whole}
            self.log.append(Message(self.id, f"{id}r", "tool_result", output, time, **result))
        return self

    def edit(self, path, outcome="ok", told=None, **asked):
        return self.call(path, outcome, edits=(Edit(path, **asked),), told=(Edit(path, **told),) if told else ())

    def create(self, path, content):
        return self.edit(path, content=content, told={"created": True})

    def read(self, path, text):
        numbered = "\n".join(f"{at:3}\t{line}" for at, line in enumerate(text.split("\n"), 1))
        ends = text.endswith("\n")
        return self.call(path, output=numbered, whole=WholeFile("", 0, int(ends), "\t", ends), reads=(path,))

    def shell(self, line, outcome="ok", output=""):
        return self.call(line, outcome, output, command=line)


@pytest.fixture
def agent(home, monkeypatch):
    root = home.write("shop/.git/HEAD", "").parents[1]
    monkeypatch.chdir(root)
    return Agent(Scripted(home, monkeypatch), root, itertools.count(NOON, 60_000))


def git(folder, *words, patch=None):
    env = {"HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1", "GIT_CEILING_DIRECTORIES": str(folder.parent)}
    return subprocess.run([GIT, *words], input=patch, cwd=folder, env=env, capture_output=True)


def applied(folder, files, patch):
    """The files after `git apply`."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text.encode())
    done = git(folder, "apply", "--allow-empty", patch=patch.encode())
    assert done.returncode == 0, f"{done.stderr.decode()}\n{patch}"
    return {it.relative_to(folder).as_posix(): it.read_bytes().decode() for it in folder.rglob("*") if it.is_file()}


def hunks_by_git(folder, before, after):
    (folder / "before").write_bytes(before.encode())
    (folder / "after").write_bytes(after.encode())
    shown = git(folder, "diff", "--no-index", "before", "after").stdout.decode()
    return shown[shown.index("@@") :]


def work_at_random(chance, agents, files, scratch):
    """Changes `files`, and has the agents record it in each of the ways that real ones do."""
    words = itertools.count()
    names = ["a.py", "src/b.go", "sp ace.md", "quo.txt" if WINDOWS else 'q"uo.txt', "ü/日本.txt", "-dash.c", "e.txt"]

    def text(newline):
        lines = [chance.choice([f"w{next(words)};", f"\tw{next(words)};", "", "}", "-- x"]) for _ in range(20)]
        return newline.join([f"w{next(words)};", *lines[: chance.randrange(20)]]) + chance.choice(
            [newline, newline, ""]
        )

    files |= {name: text(chance.choice(["\n", "\n", "\r\n"])) for name in chance.sample(names, 4)}
    yield dict(files)
    for _ in range(chance.randrange(4, 14)):
        agent, name = chance.choice(agents), chance.choice(names)
        before, deed = files.get(name), chance.choice("eeeeerwmdf")
        if before is None:
            agent.create(name, files.setdefault(name, text("\n")))
        elif deed == "e":
            old = chance.choice([word for word in before.split() if word.startswith("w")])
            new = f"w{next(words)};" + chance.choice(["", "\r\n" if "\r" in before else "\n"]) + f" w{next(words)};"
            files[name] = before.replace(old, new)
            told = chance.choice([{"original": before}, {"diff": hunks_by_git(scratch, before, files[name])}])
            agent.edit(name, old=old, new=new, told=told)
        elif deed == "r":
            agent.read(name, before)
        elif deed == "w":
            files[name] = text("\n")
            agent.edit(name, content=files[name], told={"diff": hunks_by_git(scratch, before, files[name])})
        elif deed == "m" and (target := chance.choice(names)) not in files:
            files[target] = files.pop(name)
            agent.shell(f"mv './{name}' './{target}'")
        elif deed == "d":
            agent.read(name, files.pop(name)).shell(f"rm './{name}'")
        else:
            agent.edit(name, "failed", content="never written")


@needs_git
@pytest.mark.parametrize("seed", range(3))
def test_random_work_is_replayed_by_git_and_no_file_is_given_wrongly(home, agent, tmp_path, seed):
    histories = []
    for number in range(12):
        root, files = home.write(f"p{number}/.git/HEAD", "").parents[1], {}
        main = agent.other(f"main{number}x", cwd=str(root))
        helper = agent.other(f"helper{number}x", cwd=str(root), parent=main.id)
        [before] = work_at_random(random.Random(f"{seed}/{number}"), [main, helper], files, tmp_path)
        histories.append((main.id, root, before, files))
    rebuilt = 0
    with home.open() as memory:
        memory.reindex()
        for id, root, before, after in histories:
            diff = memory.files.diff(id)
            assert applied(tmp_path / "tree", before, "".join(file.patch for file in diff.files)) == after
            assert diff.notices == []
            for name in (name for name in after if after[name] != before.get(name)):
                try:
                    assert memory.files.cat(name, folder=root).text == after[name]
                    rebuilt += 1
                except IncompleteError as error:
                    assert "never read or written whole" in str(error)
    assert rebuilt > len(histories)


@needs_git
def test_edits_of_a_known_text_make_one_net_diff(home, agent):
    agent.edit("a.txt", old="line 2\n", new="two\n", told={"original": TEXT})
    agent.edit("a.txt", old="two", new="deux", told={"as_left": True}).create("b/empty", "")
    agent.create("scratch.py", "gone again\n").shell("rm scratch.py").create("/etc/motd", "hello\n")
    patch = "diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n"
    patch += "@@ -1,5 +1,5 @@\n line 1\n-line 2\n+deux\n line 3\n line 4\n line 5\n"
    empty = "diff --git a/b/empty b/b/empty\nnew file mode 100644\n"
    assert home.run("diff", "one") == (0, patch + empty, "warning: Left out as outside the project: /etc/motd\n")
    assert home.json("diff", "last", "a.txt")["files"] == [{"path": "a.txt", "patch": patch, "exact": True}]
    assert home.run("diff", "one", agent.root / "b").out == empty
    assert home.run("diff", "one", "c.txt").status == 1


@needs_git
def test_what_git_could_not_take_does_not_spoil_the_rest(home, agent, tmp_path):
    agent.edit("patched", diff="@@\n line 4\n-line 5\n+five\n line 6\n", moved_to="moved")
    agent.edit("replaced", old="2\nline 3\nline 4\nline 5\nli", new="2\nline 3\nfour\nline 5\nli")
    agent.edit("bare", old="ne 7", new="ne seven").edit("unread", deleted=True)
    shown = "@@ -1,4 +1,4 @@\n if a {\n-  b()\n+  c()\n     d()\n }\n"
    agent.edit("tabs.go", old="\tb()", new="\tc()", told={"diff": shown, "tabs_as_spaces": True})
    before = {
        **dict.fromkeys(("patched", "replaced", "bare", "unread"), TEXT),
        "tabs.go": "if a {\n\tb()\n\t\td()\n}\n",
    }
    _, patch, warnings = home.run("diff", "one")
    assert applied(tmp_path / "tree", before, patch) == {
        "moved": TEXT.replace("line 5", "five"),
        "replaced": TEXT.replace("line 4", "four"),
        "bare": TEXT,
        "unread": TEXT,
        "tabs.go": "if a {\n\tc()\n\t\td()\n}\n",
    }
    assert "# -ne 7\n# +ne seven\n" in patch
    assert [line.rpartition(": ")[2] for line in warnings.splitlines()] == [
        "moved, replaced",
        "bare, unread",
        "tabs.go",
    ]


@needs_git
def test_a_formatters_work_is_in_the_diff_once_it_is_seen_and_other_peoples_commits_are_not(home, agent, tmp_path):
    for name in "a.py", "b.py", "c.py":
        agent.read(name, TEXT).edit(name, old="line 2\n", new="two\n")
    edited = TEXT.replace("line 2\n", "two\n")
    agent.shell("ruff format a.py b.py").read("a.py", edited.upper())
    agent.shell("git commit -am two && git pull --rebase").read("c.py", f"{edited}theirs\n")
    agent.edit("c.py", old="theirs", new="ours")
    _, patch, warnings = home.run("diff", "one")
    assert "# -theirs\n# +ours\n" in patch
    before = dict.fromkeys(("a.py", "b.py", "c.py"), TEXT)
    assert applied(tmp_path / "tree", before, patch) == {"a.py": edited.upper(), "b.py": edited, "c.py": edited}
    assert "`ruff format a.py b.py` may have changed it: b.py\n" in warnings


def test_a_worktrees_files_have_their_place_in_the_project(home, agent):
    tree = home.write("topic/.git", f"gitdir: {agent.root}/.git/worktrees/topic\n").parent
    agent.other("helper", cwd=str(tree), parent="one").create("src/a.py", "in the worktree\n")
    assert [file["path"] for file in home.json("diff", "one")["files"]] == ["src/a.py"]
    assert home.run("cat", "src/a.py").out == "in the worktree\n"
    agent.create("src/a.py", "here\n")
    assert home.run("cat", "src/a.py").out == "here\n"
    assert home.run("diff", "one").out.endswith("# +here\n")


def test_where_one_copy_was_never_whole_another_is_named(home, agent):
    tree = home.write("topic/.git", f"gitdir: {agent.root}/.git/worktrees/topic\n").parent
    agent.other("helper", cwd=str(tree)).create("a.py", "in the worktree\n")
    agent.edit("a.py", old="one", new="two")

    status, _, errors = home.run("cat", "a.py")

    assert status == 2 and "Another copy was last whole at" in errors and "`--session scripted:helper:1`" in errors
    assert home.run("cat", "a.py", "--session", "scripted:helper:1").out == "in the worktree\n"


def test_a_file_is_followed_across_sessions_and_back_in_time(home, agent):
    agent.create("a.py", "one\r\ntwo\r\n\x1b[0m")
    agent.other("two").edit("a.py", old="one\ntwo", new="1\n2").edit("a.py", "denied", content="no")
    agent.other("three").shell("git mv a.py b.py").shell("cat >> b.py <<'EOF'\n  $more\nEOF").shell("rm b.py")
    assert home.json("cat", "a.py", "--session", "one") == {
        "path": "a.py",
        "text": "one\r\ntwo\r\n\x1b[0m",
        "session": "scripted:one",
        "index": 1,
        "time": "2026-03-01T12:01:00Z",
        "redacted": False,
        "notices": [],
    }
    assert home.run("cat", "a.py", "--at", "2026-03-01T12:02").out == "one\r\ntwo\r\n\x1b[0m"
    status, text, warning = home.run("cat", "b.py")
    assert (status, text) == (0, "1\r\n2\r\n\x1b[0m  $more\n")
    assert "then deleted" in warning
    home.run("delete", "--yes", "two", "three")
    assert home.run("cat", "a.py") == (0, "one\r\ntwo\r\n\x1b[0m", "")
    assert [home.run("cat", *words).status for words in (["b.py"], ["a.py", "--session", "two"], [""])] == [1, 2, 2]


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("cat > a.py <<'EOF'\n\n  $x \\n\n\nEOF\necho done", "\n  $x \\n\n\n"),
        ('mkdir -p b && cat <<"END" > a.py\nEOF\nEND', "EOF\n"),
        ("tee a.py <<-EOF\n\tplain\n\tEOF", "plain\n"),
        ("cat > a.py <<EOF\n$HOME\nEOF", None),
        ("cat 2> a.py <<'EOF'\nx\nEOF", None),
        ("cat <<'EOF' | sort > a.py\nx\nEOF", None),
        ("test -f b && cat > a.py <<'EOF'\nx\nEOF\ntrue", None),
    ],
)
def test_a_here_document_is_a_write_if_it_is_certain(home, agent, line, text):
    agent.shell(line)
    status, out, _ = home.run("cat", "a.py")
    assert (out if status == 0 else None) == text


@pytest.mark.parametrize("folder", ["src", "src/", "src/auth", "."])
def test_a_folder_is_not_given_as_one_of_its_files(home, agent, folder):
    agent.create("src/auth/login.py", "a\n")

    status, text, error = home.run("cat", folder)

    assert (status, text, "is a folder" in error) == (2, "", True)


def test_a_command_that_may_have_changed_it_is_a_hole(home, agent):
    changing = [
        *("sed -i s/a/b/ src/a.py", "sed -i s/a/b/ src/*.py", "echo x >> src/a.py", "cp /tmp/b.py src/a.py"),
        *("cd src && black .", "uv run ruff check --fix", "make fmt", "npm run lint:fix", "pre-commit run -a"),
        *("git checkout -- src", "git stash", "git -C src reset --hard", "git switch main", "patch -p1 < /tmp/p"),
        *("grep -rl a . | xargs sed -i s/a/b/", "find . -name '*.py' -exec perl -pi -e s/a/b/ {} +"),
        *("gh pr checkout 7", "make lint", "ruff format .", "uv run ruff format src", "make test fmt", "tox -e format"),
        *("yapf -ir src", "autopep8 -i -r .", "pyupgrade src/a.py", "./gradlew spotlessApply", "black tests src"),
        *("for f in $(ls src); do sed -i s/a/b/ $f; done", "python3 -c \"open('src/a.py', 'w').write('')\""),
    ]
    harmless = [
        *("ruff check .", "pytest -k format", "yapf -r src", "cargo +nightly fmt"),
        *("sed -n 1,5p src/a.py", "pytest src/a.py > log.txt", "ruff format --check", "gofmt -w .", "black tests/"),
        *("git checkout -b topic", "git reset HEAD~", "git stash list", "git restore b.py", "git commit -am fix"),
        *("cd /tmp/other && git checkout .", "rm -f $scratch", "python src/a.py", "sed -i s/a/b/ src/*.md"),
    ]
    for number, line in enumerate(changing + harmless):
        agent.other(f"s{number}x").create("src/a.py", "a\n").shell(line)
    holes = []
    with home.open() as memory:
        memory.reindex()
        for number, line in enumerate(changing + harmless):
            try:
                memory.files.cat("src/a.py", session=f"s{number}x")
            except IncompleteError:
                holes.append(line)
    assert holes == changing


@pytest.mark.parametrize(
    ("deed", "reason"),
    [
        (lambda it: it.other("two").shell("make format"), "`make format` may have changed it"),
        (lambda it: it.edit("a.py", old="absent", new="x"), "does not fit"),
        (lambda it: it.edit("a.py", old="a", new="b", told={"diff": "@@ -2 +2 @@\n-a\n+b\n"}), "off the record"),
        (lambda it: it.edit("a.py", None, old="a", new="b"), "whether an edit went through"),
        (lambda it: it.edit("a.py", content="b\n[… 5,000 bytes left out …]\n"), "too long"),
        (
            lambda it: it.log.append(Message("one", "old", "tool_call", "x", NOON + 10**8, writes=("a.py",))),
            "without its",
        ),
    ],
)
def test_a_hole_is_refused_with_the_way_to_the_last_whole_text(home, agent, deed, reason):
    deed(agent.create("a.py", "a\n"))
    status, text, error = home.run("cat", "a.py")
    assert (status, text) == (2, "")
    assert reason in error
    assert "`--session scripted:one:1` fetches" in error
    assert home.run("cat", "a.py", "--session", "scripted:one:1") == (0, "a\n", "")


def test_the_last_whole_text_can_be_had_from_within_a_call_and_from_before_a_move(home, agent):
    agent.shell("cat > a.py <<'EOF'\nx=1\nEOF\nblack a.py").shell("mv a.py b.py")
    assert home.run("cat", "b.py").err.endswith(f"one:1` fetches. It was then called {agent.root.as_posix()}/a.py.\n")
    warning = "warning: Later in that call, `black a.py` may have changed it.\n"
    assert home.run("cat", "a.py", "--session", "one:1") == (0, "x=1\n", warning)


def test_a_whole_read_mends_a_hole_unless_storing_it_lost_something(home, agent):
    agent.shell("make fmt").read("crlf", "a\r\n\r\nb\r\n").read("mixed", "a\r\nb\n").read("escape", "a\x0cb\n")
    assert [home.run("cat", name)[:2] for name in ("crlf", "mixed", "escape")] == [
        (0, "a\r\n\r\nb\r\n"),
        (2, ""),
        (2, ""),
    ]


def test_a_redaction_is_told(home, agent):
    agent.create(".env", f"TOKEN={TOKEN}\n")
    assert home.json("cat", ".env")["redacted"]
    for command in ("cat", ".env"), ("diff", "one"):
        _, text, warning = home.run(*command)
        assert TOKEN not in text
        assert "holds a redaction" in warning


def test_a_change_that_a_redaction_hides_is_told(home, agent):
    agent.edit(".env", old=TOKEN, new=TOKEN.replace("aB3", "zY8"), told={"original": f"{TOKEN}\n"})
    _, patch, warning = home.run("diff", "one")
    assert (patch, "may hide a change" in warning) == ("", True)


def test_a_rewound_edit_may_or_may_not_have_stayed(home, agent):
    agent.create("a.py", "first\n").edit("a.py", old="first", new="second")
    agent.log.append(Rewind("one", agent.log[-2].id))
    _, patch, warning = home.run("diff", "one")
    assert patch.endswith("+first\n")
    assert "rewound" in warning
    assert "rewound" in home.run("cat", "a.py").err
    assert home.run("cat", "a.py").status == 2
    assert home.run("cat", "a.py", "--session", "one:3").out == "second\n"


def test_a_fork_does_not_repeat_the_edits_that_it_copied(home, agent):
    agent.log.append(SessionInfo("one", lineage=("root",)))
    agent.create("a.py", "a\n").edit("a.py", old="a", new="aa").create("b.py", "b\n")
    fork = agent.other("fork", lineage=("root",), copied_from="one")
    fork.log[1:1] = [replace(each, session="fork") for each in agent.log if isinstance(each, Message)]
    fork.edit("b.py", old="b", new="bb", told={"original": "b\n"})
    assert [home.run("cat", name, "--session", "fork").out for name in ("a.py", "b.py")] == ["aa\n", "bb\n"]
    _, patch, warning = home.run("diff", "fork")
    assert patch.endswith("+++ b/b.py\n@@ -1,1 +1,1 @@\n-b\n+bb\n")
    assert "a.py" not in patch
    assert "scripted:one" in warning


def test_each_call_has_a_diff_of_its_own(home, agent):
    agent.edit("a.py", "failed", old="x = 1", new="x = 2").shell("ls").create("b.py", "b\n")
    with home.open() as memory:
        memory.reindex()
        found = {
            index: [file.patch.partition("@@\n")[2] for file in files]
            for index, files in memory.files.edits("one").items()
        }
    assert found == {1: ["-x = 1\n+x = 2\n"], 5: ["+b\n"]}


def test_a_terminal_gets_colours_and_no_control_characters(home, agent, monkeypatch):
    agent.create("a.py", "safe\x1b]0;title\x07\n")
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda _: True)
    monkeypatch.setattr("vibemem.cli.output._colour", lambda: True)
    assert home.run("cat", "a.py").out == f"safe{os.linesep}"
    assert home.run("diff", "one").out.endswith(f"\x1b[32m+safe\x1b[0m{os.linesep}")
