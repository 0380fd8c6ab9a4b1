"""What `project_map` counts."""

import os
from datetime import UTC, datetime, timedelta

import pytest

import vibemem
from support.repositories import REMOTE, cloned_from
from support.systems import link_folder, remove_tree
from support.transcripts import START, Chat
from vibemem.reports import listing


def touching(home, name, cwd, *, reads=(), writes=(), **options):
    chat = Chat(home, name, cwd, **options).user(f"Work on {name}")
    for tool, paths in (("Read", reads), ("Write", writes)):
        for path in paths:
            chat.tool(tool, {"file_path": str(path)})
    return chat


def mapped(home, folder=None):
    with home.open() as memory:
        memory.reindex()
        return memory.project_map(folder)


def files(project):
    return [node.path for node in project.root.walk() if not node.is_folder]


def test_tracked_files_are_counted_up_the_tree(home, repository):
    top = repository("README.md", "src/a.py", "src/b.py", "src/deep/c.py")
    home.write("code/shop-api/untracked.py", "")
    touching(home, "one", top, reads=["src/a.py", "src/a.py", "src", "untracked.py"], writes=["src/b.py"])
    touching(home, "two", top, writes=[top / "src/a.py", "/etc/hosts"], at=START + timedelta(days=1))

    project = mapped(home, top / "src")

    assert (project.project, project.path, project.source, project.notices) == ("shop-api", str(top), "git", [])
    assert files(project) == ["src/deep/c.py", "src/a.py", "src/b.py", "README.md"]
    assert [
        (node.files, node.covered, node.sessions, node.reads, node.writes)
        for node in map(project.root.find, ("", "src", "src/a.py", "src/deep"))
    ] == [(4, 2, 2, 2, 2), (3, 2, 2, 2, 2), (1, 1, 2, 2, 1), (1, 0, 0, 0, 0)]
    assert project.root.last_touched.date() == (START + timedelta(days=1)).date()


def test_heat_is_how_much_and_how_lately(home, repository):
    order = ["busy", "written", "read", "old", "never"]
    top, now = repository(*order), datetime.now(UTC)
    touching(home, "one", top, reads=["read"] * 5, writes=["busy", "written"], at=now)
    touching(home, "two", top, writes=["busy"], at=now)
    touching(home, "three", top, reads=["old"], at=now - timedelta(days=900))

    root = mapped(home).root

    heats = [root.find(name).heat for name in order]
    assert heats == sorted(set(heats), reverse=True)
    assert (heats[-1], root.heat) == (0, heats[0])
    assert root.heat < 1


def test_touches_count_across_worktrees_and_machines(home, machine, repository):
    top = repository("src/a.py", "src/caf\u00e9.py")
    tree = home.write("code/feature/.git", f"gitdir: {top}/.git/worktrees/feature").parent
    namesake = home.write("other/shop-api/.git/HEAD", "").parents[1]
    touching(home, "worktree", tree, writes=[tree / "src/a.py"])
    touching(home, "removed", top, writes=[top / ".claude/worktrees/gone/src/a.py"])
    touching(home, "subfolder", top / "src", reads=["a.py", "cafe\u0301.py"])
    touching(home, "neighbour", top.parent, reads=["shop-api/src/a.py"])
    touching(home, "namesake", namesake, writes=["src/a.py"])
    desktop = machine("desktop")
    touching(desktop, "windows", r"C:\code\shop-api", writes=[r"c:\code\shop-api\SRC\a.py"])
    desktop.run("reindex")
    cloned_from(desktop, REMOTE)
    home.write("code/shop-api/.git/config", f'[remote "origin"]\n\turl = {REMOTE}\n')
    desktop.run("export", desktop.path / "all.vibemem")
    home.run("import", desktop.path / "all.vibemem")

    src = mapped(home).root.find("src")

    assert [(node.sessions, node.reads, node.writes) for node in src.children] == [(5, 2, 3), (1, 1, 0)]


def test_a_worktree_counts_by_its_repository_and_not_by_that_ones_name(home, repository):
    top = repository("a.py", "b.py")
    clone = home.write("other/second/.git/config", f'[remote "origin"]\n\turl = {REMOTE}\n').parents[1]
    home.write("code/shop-api/.git/config", (clone / ".git/config").read_text())
    namesake = home.write("other/shop-api/.git/HEAD", "").parents[1]
    touching(home, "one", top, writes=[clone / ".worktrees/x/a.py", namesake / ".worktrees/x/b.py"])

    assert [(node.name, node.writes) for node in mapped(home).root.children] == [("a.py", 1), ("b.py", 0)]


def test_deleted_sessions_failed_calls_and_a_forks_copies_do_not_count(home, repository):
    top = repository("copied", "deleted", "failed", "own")
    original = touching(home, "original", top, writes=["copied"])
    original.tool("Write", {"file_path": "failed"}, "denied", failed=True)
    fork = Chat(home, "fork", top, at=START + timedelta(days=1))
    fork.append(original.path.read_bytes().replace(original.native_id.encode(), fork.native_id.encode()))
    fork.user("Try another way").tool("Write", {"file_path": "own"})
    deleted = touching(home, "deleted", top, writes=["deleted"])
    home.run("reindex")
    home.run("delete", deleted.id, "--yes")

    assert [node.writes for node in mapped(home).root.children] == [1, 0, 0, 1]


def test_notes_cover_files_and_stale_ones_are_named(home, repository):
    repository("src/a.py", folder="code/other")
    home.run("note", "add", "Of another project", "--global", "--cite", "src/a.py")
    top = repository("src/a.py", "src/b.py", "src/c.py", "lib/kept.py")
    gone = home.write("code/shop-api/lib/gone.py", "unique = 3\n")
    with home.open() as memory:
        memory.notes.add("Both", cite=["src/a.py:1", "src/a.py:2", "src/b.py"])
        memory.notes.add("Changed", cite=["src/b.py:2"], is_global=True)
        memory.notes.add("Gone", cite=["lib/gone.py:1"])
        memory.notes.archive(memory.notes.add("Archived", cite=["src/c.py"]).id)
    (top / "src/b.py").write_text("rewritten\n")
    gone.unlink()

    root = mapped(home).root

    assert [(node.covered, node.notes, node.stale_notes) for node in map(root.find, ("src/a.py", "src", "lib"))] == [
        (1, 1, ()),
        (2, 2, ("changed",)),
        (0, 1, ("gone",)),
    ]
    home.configure("notes.enabled = false")
    assert mapped(home).root.covered == 0


@pytest.mark.parametrize(("marker", "reason"), [(".hidden/x", "not a git repository"), (".git/HEAD", "could not list")])
def test_without_git_the_folder_is_walked(home, marker, reason):
    for file in ("src/a.py", ".env", "node_modules/x/index.js", "src/__pycache__/a.pyc", marker):
        home.write(f"plain/{file}", "")
    link_folder(home.path / "plain/linked", home.write("outside/b.py", "").parent)

    project = mapped(home, home.path / "plain")

    assert (project.source, files(project)) == ("walk", ["src/a.py"])
    assert reason in project.notices[0]


def test_a_walk_that_is_cut_short_says_so(home, monkeypatch):
    monkeypatch.setattr(listing, "MOST_WALKED", 3)
    for file in ("top", "deep/a", "deep/b"):
        home.write(f"plain/{file}", "")

    project = mapped(home, home.path / "plain")

    assert (project.root.files, files(project)[-1]) == (2, "top")
    assert "Only the 3 " in project.notices[1]


def test_a_project_that_is_not_here_has_the_files_that_were_touched(home, repository, monkeypatch):
    top = repository("cited.py", "unseen.py")
    with (top / ".git/config").open("a") as config:
        config.write('[remote "origin"]\n\turl = git@example.com:acme/shop-api.git\n')
    home.run("note", "add", "A fact", "--cite", "cited.py")
    touching(home, "one", top, reads=["src", "src/a.py", "deep/" * 2000 + "b.py"])
    assert mapped(home, "shop-api").source == "git"
    monkeypatch.chdir(home.path)
    remove_tree(top)

    for folder in ("shop-api", top):
        project = mapped(home, folder)
        assert (project.source, project.path, files(project)[1:]) == ("sessions", str(top), ["src/a.py", "cited.py"])
        assert "not on this machine" in project.notices[0]
    assert home.json("map", "--project", "shop-api")["root"]["files"] == 3


def test_a_project_that_is_not_here_has_nothing_of_a_namesake(home, repository, monkeypatch):
    tops = {}
    for day, owner in enumerate(("hobby", "work")):
        top = tops[owner] = repository(f"{owner}-cited.py", folder=f"{owner}/api")
        home.run("note", "add", f"A fact of {owner}", "--cite", f"{owner}-cited.py")
        touching(home, owner, top, reads=[f"{owner}-read.py"], at=START + timedelta(days=day))
    home.run("reindex")
    monkeypatch.chdir(home.path)
    for top in tops.values():
        remove_tree(top)

    assert files(mapped(home, tops["hobby"])) == ["hobby-cited.py", "hobby-read.py"]
    assert files(mapped(home, "api")) == ["work-cited.py", "work-read.py"]


def test_an_unknown_project_is_an_error(home):
    with pytest.raises(vibemem.NotFoundError, match="no project or folder 'nowhere'"):
        mapped(home, "nowhere")


def test_a_git_hooks_variables_do_not_choose_the_repository(home, repository):
    other = repository("other.py", folder="code/other")
    repository("own.py")
    with home.open() as memory:
        os.environ["GIT_DIR"] = str(other / ".git")
        assert files(memory.project_map()) == ["own.py"]
