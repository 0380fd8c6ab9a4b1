import subprocess
from datetime import timedelta

import pytest

from support.home import GIT
from support.repositories import REMOTE, cloned_from, repository
from support.transcripts import START, Chat

PROJECT = "/home/dev/code/shop-api"
HASH = "3f2a9ed5b7c1d0e4f6a8b9c0d1e2f3a4b5c6d7e8"


def origins(home, target, project=PROJECT):
    return home.json("why", target, "--project", project)["sessions"]


def who(home, target, project=PROJECT):
    return {origin["session"] for origin in origins(home, target, project)}


def writing(home, name, cwd, path, **options):
    return Chat(home, name, cwd, **options).user(f"Write it, in {name}").tool("Write", {"file_path": str(path)})


def test_a_file_leads_to_its_prompts_and_a_place_to_read_on(home):
    first = writing(home, "first", PROJECT, f"{PROJECT}/src/auth.py")
    chat = (
        Chat(home, at=START + timedelta(days=1)).user("Could the refresh be running twice?").assistant("Yes. Fix it?")
    )
    chat.user("yes please").tool("Edit", {"file_path": "src/auth.py"}).tool("Edit", {"file_path": "./src/auth.py"})
    chat.user("Now for something quite different")
    latest, oldest = origins(home, "src/auth.py")
    assert (latest["session"], latest["index"], latest["writes"], latest["prompt"]) == (chat.id, 5, 2, "yes please")
    assert latest["earlier_prompts"] == [{"index": 0, "text": "Could the refresh be running twice?"}]
    assert oldest["session"] == first.id
    outcome = home.run("why", f"{PROJECT}/src/auth.py:12", "--limit", 1)
    assert "you: yes please\n   2 writes to src/auth.py\n" in outcome.out
    assert f"vibemem context {chat.id[:15]} 5" in outcome.out
    assert "1 of 2 sessions" in outcome.err


def test_reads_failures_lookalikes_and_deleted_sessions_do_not_count(home):
    Chat(home, "reader").user("Read").tool("Read", {"file_path": f"{PROJECT}/auth.py"})
    Chat(home, "failed").user("Try").tool("Edit", {"file_path": f"{PROJECT}/auth.py"}, "No match", failed=True)
    writing(home, "deeper", PROJECT, "tests/auth.py")
    writing(home, "longer", PROJECT, "oauth.py")
    writing(home, "other", "/home/dev/code/blog", "auth.py")
    deleted = writing(home, "deleted", PROJECT, "auth.py")
    assert who(home, "auth.py") == {deleted.id}
    home.run("delete", deleted.id)
    outcome = home.run("why", "auth.py", "--project", PROJECT)
    assert (outcome.status, outcome.out) == (1, "")
    assert "No session is known" in outcome.err


def test_a_fork_did_not_make_what_it_copied(home):
    original = writing(home, "original", PROJECT, "a.py").shell("git commit -m A", "[main abc1234] A")
    fork = Chat(home, "fork", at=START + timedelta(days=1))
    fork.append(original.path.read_bytes().replace(original.native_id.encode(), fork.native_id.encode()))
    fork.user("Try another way").tool("Write", {"file_path": "b.py"})
    assert (who(home, "a.py"), who(home, "abc1234"), who(home, "b.py")) == ({original.id}, {original.id}, {fork.id})


def test_a_path_is_matched_by_its_place_in_the_repository(home, monkeypatch):
    main = home.write("work/api/.git/HEAD", "").parents[1]
    tree = home.write("work/feature/.git", f"gitdir: {main}/.git/worktrees/feature").parent
    source = home.write("work/api/src/a.py", "").parent
    chats = [
        writing(home, "worktree", tree, tree / "src/a.py"),
        writing(home, "subfolder", source, "a.py"),
        writing(home, "climbing", source, "../src/a.py"),
        writing(home, "removed-worktree", main, main / ".claude/worktrees/gone/src/a.py"),
        writing(home, "neighbour", home.path / "work/web", source / "a.py"),
    ]
    writing(home, "namesake", home.write("hobby/api/.git/HEAD", "").parents[1], "src/a.py")
    expected = {chat.id for chat in chats}
    assert who(home, "src/a.py", main) == who(home, "src/a.py", tree) == who(home, source / "a.py") == expected
    assert who(home, "src", main) == who(home, ".claude/worktrees/gone/src/a.py", main) == expected
    monkeypatch.chdir(source)
    assert {origin["session"] for origin in home.json("why", "a.py")["sessions"]} == expected


def test_a_path_is_matched_across_machines_and_systems(home, machine, tmp_path):
    desktop, top = machine("desktop"), repository(home, "api", REMOTE)
    chats = [
        writing(desktop, "windows", "C:\\code\\shop-api", "c:\\code\\shop-api\\Src\\Äuth.py"),
        writing(desktop, "mac", "/Users/dev/shop-api", "src/äuth.py"),
        writing(home, "here", top, "src/äuth.py"),
    ]
    desktop.run("reindex")
    cloned_from(desktop, REMOTE)
    desktop.run("export", tmp_path / "sessions")
    home.run("import", tmp_path / "sessions")
    assert who(home, "src/äuth.py", top) == {chat.id for chat in chats}


def test_a_moved_repository_is_known_by_its_remote_and_not_by_its_name(home):
    old = repository(home, "old/api", REMOTE)
    chat = writing(home, "before-the-move", old, "src/a.py")
    writing(home, "namesake", "/gone/api", "src/a.py")
    home.run("reindex")
    assert who(home, "src/a.py", old.rename(home.path / "api")) == {chat.id}


def test_outside_any_project_the_end_of_a_path_is_enough(home):
    parent = Chat(home).user("Split the module")
    helper = Chat(home, "helper", parent=parent).user("Move the tax code").tool("Write", {"file_path": "src/tax.py"})
    [origin] = home.json("why", "tax.py")["sessions"]
    assert (origin["session"], origin["prompt"]) == (helper.id, "Move the tax code")


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("git add . && git commit -m 'Refresh once'", "[main 3f2a9ed] Refresh once\n 1 file changed"),
        ("git -C 'my api' commit -m 'Refresh once'", "hooks passed\n[detached HEAD 3f2a9ed5b] Refresh once"),
        ("git cherry-pick 1111111", "[main 3f2a9ed] Refresh once"),
        ("git commit -qm 'Refresh once' && git log --oneline -2", "3f2a9ed (HEAD -> main) Refresh once\n1111111 Old"),
        ("git commit -qm 'Refresh once'; git rev-parse HEAD", HASH),
        ("git commit -qF - <<'EOF' && git push\nRefresh once\nEOF", "   1111111..3f2a9ed  main -> main"),
        ("make release", "[main 3f2a9ed] Refresh once\n 2 files changed, 1 insertion(+)"),
    ],
)
def test_a_commit_leads_to_the_session_that_made_it(home, command, output):
    maker = Chat(home, "maker").user("Stop the double refresh").shell(command, output)
    bystander = Chat(home, "bystander").user(f"What is {HASH}?").shell("git log --oneline", "3f2a9ed Refresh once")
    bystander.shell("cat ci.log", "[main 3f2a9ed] Refresh once\n 1 file changed")
    bystander.shell(
        "git commit -m Next && git log --oneline", "[main 2222222] Next\n2222222 Next\n3f2a9ed Refresh once"
    )
    for target in (HASH, HASH[:7], HASH[:8].upper(), HASH[:5]):
        [origin] = origins(home, target)
        assert (origin["session"], origin["index"], origin["prompt"]) == (maker.id, 1, "Stop the double refresh")
        assert origin["commit"]["subject"] == "Refresh once"
    assert origins(home, "1111111") == origins(home, "3f2a9ee") == []


def test_local_git_resolves_names_and_finds_a_rebased_commit_by_its_subject(home):
    home.allow_git()
    repository = home.path / "api"

    def git(*arguments):
        identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]
        return subprocess.check_output([GIT, *identity, *arguments], cwd=repository, env=home.env, text=True)

    repository.mkdir()
    git("init", "-q", "-b", "main")
    git("commit", "--allow-empty", "-m", "Don't retry getUser twice (#12)")
    printed = git("commit", "--allow-empty", "-m", "Add a cache")
    direct = Chat(home, "direct", repository).user("Cache it").shell("git commit -m 'Add a cache'", printed)
    summary = "[topic 9999999] Don't retry getUser twice"
    rebased = Chat(home, "rebased", repository).user("Fix it").shell("git commit -F message", summary)
    Chat(home, "elsewhere", at=START + timedelta(days=1)).user("Fix it").shell("git commit -F message", summary)
    assert who(home, "HEAD", repository) == who(home, "main", repository) == {direct.id}
    answer = home.json("why", "HEAD~1", "--project", repository)
    assert [origin["session"] for origin in answer["sessions"]] == [rebased.id]
    assert "by its subject" in answer["notices"][0]


def test_head_is_that_of_the_project_that_is_named(home, monkeypatch):
    home.allow_git()
    makers = {}
    for name in ("api", "web"):
        (folder := home.path / name).mkdir()
        git = [GIT, "-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-C", folder]
        subprocess.run([*git, "init", "-q"], env=home.env, check=True)
        printed = subprocess.check_output([*git, "commit", "--allow-empty", "-m", name], env=home.env, text=True)
        makers[name] = {Chat(home, name, folder).user("Commit").shell(f"git commit -m {name}", printed).id}
    Chat(home, "remote").user("In a project that is not on this disk")
    monkeypatch.chdir(home.path / "web")

    assert {name: who(home, "HEAD", name) for name in makers} == makers
    assert who(home, "HEAD", "shop-api") == set()


def test_the_limit_keeps_the_latest(home):
    chats = [writing(home, f"day{day}", PROJECT, "a.py", at=START + timedelta(days=day)) for day in range(2)]
    answer = home.json("why", "a.py", "--project", PROJECT, "--limit", 1)
    assert ([origin["session"] for origin in answer["sessions"]], answer["total"]) == ([chats[1].id], 2)


@pytest.mark.parametrize("target", ["100%_[a]*.py", "--output=x", "../../../../../a.py", "a\nb", '"', "dead", "~"])
def test_an_odd_target_just_finds_nothing(home, target):
    writing(home, "chat", PROJECT, "a.py")
    assert home.run("why", "--project", PROJECT, "--", target).status == 1
