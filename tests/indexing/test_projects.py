"""Where a session belongs."""

import shutil

import pytest

from support.databases import execute
from support.repositories import REMOTE, repository
from support.systems import make_link
from support.transcripts import Chat


def project_paths(home, *flags):
    return sorted(session["project_path"] for session in home.json("sessions", *flags)["sessions"])


def test_worktrees_and_subfolders_group_under_their_repository(home):
    top = home.write("code/api/.git/worktrees/fix/HEAD", "").parents[3]
    worktree = home.write("elsewhere/fix/.git", f"gitdir: {top}/.git/worktrees/fix\n").parent
    subfolder = home.write("code/api/docs/index.md", "").parent
    for number, folder in enumerate([top, worktree, subfolder, top / ".claude/worktrees/removed"]):
        Chat(home, f"chat{number}", cwd=folder).user("hello")

    assert project_paths(home) == [str(top)] * 4
    assert len(project_paths(home, "--project", worktree)) == 4
    shutil.rmtree(worktree)
    home.run("reindex", "--full")
    assert project_paths(home) == [str(top)] * 4


def test_a_folder_is_one_project_in_whatever_case_it_was_typed(home):
    folder, typed = home.write("Code/Shop/app.py", "").parent, home.path / "code/shop"
    if not typed.exists():
        pytest.skip("needs a file system that ignores case")
    for number, cwd in enumerate([folder, typed]):
        Chat(home, f"chat{number}", cwd=cwd).user("hello")

    assert project_paths(home, "--project", home.path / "CODE/SHOP") == [str(folder)] * 2


def test_a_repository_of_dotfiles_does_not_swallow_other_folders(home):
    home.write(".git/HEAD", "")
    folder = home.write("scratch/notes.txt", "").parent
    Chat(home, cwd=folder).user("hello")

    assert project_paths(home) == [str(folder)]


def test_namesakes_stay_apart_and_spellings_of_one_folder_do_not(home):
    for number, folder in enumerate(["/work/api", "/play/api", r"C:\dev\kiln", "/mnt/c/dev/kiln", "/x/café.v2"]):
        Chat(home, f"chat{number}", cwd=folder).user("hello")
    home.run("reindex")

    tallies = [(project["name"], project["sessions"]) for project in home.json("stats")["projects"]]

    assert tallies == [("kiln", 2), ("api", 1), ("api", 1), ("café.v2", 1)]
    assert project_paths(home, "--project", "API") == ["/play/api", "/work/api"]
    assert project_paths(home, "--project", "/work") == ["/work/api"]
    assert len(project_paths(home, "--project", "c:/dev/kiln")) == 2


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (r"C:\code\press", r"\\?\C:\code\press"),
        ("/srv/cellar", r"\\wsl.localhost\Ubuntu\srv\cellar"),
        ("/srv/cellar", r"\\wsl$\Debian\srv\cellar"),
        (r"\\nas\code\press", r"\\?\UNC\nas\code\press"),
        ("/srv/caf\u00e9", "/srv/cafe\u0301"),
    ],
)
def test_one_folder_under_two_spellings_is_one_project(home, first, second):
    Chat(home, "first", first).user("hello"), Chat(home, "second", second).user("hello")

    assert [len(project_paths(home, "--project", spelling)) for spelling in (first, second)] == [2, 2]
    assert len(home.json("stats")["projects"]) == 1


def test_a_link_leads_to_the_same_project_and_files_keep_their_place(home):
    top = repository(home, "disk/orchard")
    make_link(home.path / "code", home.path / "disk")
    Chat(home, "real", top).user("hello")
    linked = home.path / "code/orchard"
    chat = Chat(home, "linked", linked).user("plant").tool("Write", {"file_path": str(linked / "src/tree.py")})

    assert project_paths(home, "--project", linked) == [str(top)] * 2
    assert home.json("brief", "--project", top)["last_session"]["files_written"] == ["src/tree.py"]
    assert [each["session"] for each in home.json("why", top / "src/tree.py")["sessions"]] == [chat.id]


@pytest.mark.parametrize("typed", ["shop/", "code/shop", "./code/shop/src", "acme/shop-api", REMOTE, " shop "])
def test_a_project_is_found_as_people_type_it(home, typed):
    top = repository(home, "code/shop", REMOTE)
    (top / "src").mkdir()
    Chat(home, "ours", top).user("hello"), Chat(home, "other", "/srv/blog").user("hello")

    assert project_paths(home, "--project", typed) == [str(top)]
    assert len(project_paths(home, "--project", "*")) == 2


def briefed(home, folder):
    answer = home.json("brief", "--project", folder)
    return {each["session"] for each in (answer["last_session"], *answer["other_sessions"]) if each}


def test_a_project_is_its_remote_on_every_machine_and_never_its_name(home, machine):
    desktop = machine("desktop")
    clone = Chat(desktop, "clone", repository(desktop, "src/shop", "https://me:pw@example.com/Acme/shop-api")).user("a")
    Chat(desktop, "namesake", repository(desktop, "globex/api", "git@example.com:globex/api.git")).user("b")
    Chat(desktop, "no remote", repository(desktop, "hobby/api")).user("c")
    desktop.run("export", desktop.path / "all.vibemem")
    home.run("import", desktop.path / "all.vibemem", "--own")

    assert briefed(home, repository(home, "acme/api", REMOTE)) == {clone.id}
    assert briefed(home, repository(home, "mine/api")) == set()
    assert b"me:pw" not in home.stored_bytes()


def test_a_folder_keeps_its_history_when_it_gets_a_remote_but_not_when_it_gets_another(home):
    top = repository(home, "workspace")
    early = Chat(home, "early", top).user("hello")
    home.run("reindex")
    late = Chat(home, "late", repository(home, "workspace", REMOTE)).user("hello")
    assert briefed(home, top) == {early.id, late.id}

    repository(home, "workspace", "git@example.com:globex/web.git")
    home.run("reindex", "--full")
    assert briefed(home, top) == set()


def test_a_project_whose_name_is_redacted_is_still_briefed(home):
    home.configure("redact.patterns = ['acme']")
    chat = Chat(home, cwd=repository(home, "acme/api", REMOTE)).user("hello")

    assert briefed(home, chat.cwd) == {chat.id}


def test_the_upgrade_gives_stored_sessions_their_remote(home):
    chat = Chat(home, cwd=repository(home, "old", REMOTE)).user("hello")
    home.run("reindex")
    chat.path.unlink()
    execute(home.db, "UPDATE copy SET remote = NULL; INSERT INTO meta VALUES ('relocate', TRUE)")

    assert briefed(home, repository(home, "clone", REMOTE)) == {chat.id}
