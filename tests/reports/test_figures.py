"""Notes in `stats` and `log`, and the figures for Prometheus."""

import re
from datetime import timedelta

import pytest

from support.repositories import REMOTE, repository
from support.transcripts import START, Chat


@pytest.fixture
def used(home):
    for slug in ("helpful", "idle", "mistaken", "removed"):
        home.run("note", "add", f"The {slug} fact", "--slug", slug)
    for command in (
        "show helpful",
        "search idle",
        "feedback helpful useful",
        "feedback mistaken wrong",
        "delete removed",
    ):
        assert home.run("note", *command.split()).status == 0


def series(home):
    """Checks the form of the text on the way."""
    out, found, family = home.run("stats", "--prometheus").out, {}, None
    assert out.endswith("\n")
    lines = iter(out.splitlines())
    for line in lines:
        if heading := re.fullmatch(r"# HELP (\w+) .+", line):
            family = heading[1]
            assert next(lines) == f"# TYPE {family} gauge"
            continue
        name, value = re.fullmatch(rf'({family}(?:\{{(?:\w+="(?:[^"\\]|\\["\\n])*",?)+\}})?) (\d+)', line).groups()
        assert name not in found
        found[name] = int(value)
    return found


def test_stats_count_notes_by_state_and_use(home, used):
    notes, out = home.json("stats")["notes"], home.run("stats").out

    assert [notes[name] for name in ("active", "candidate", "archived", "deleted")] == [2, 0, 1, 1]
    assert "Notes: 2 active, 1 archived, 1 deleted" in out
    assert "Recalls: 2; 1 of 3 recalled notes proved useful (33%)" in out
    with home.open() as memory:
        assert memory.stats().notes == memory.notes.counts()
    figures = series(home)
    assert [
        figures[f"vibemem_{name}"] for name in ('notes{state="active"}', "notes_recalled", "notes_proved_useful")
    ] == [2, 3, 1]


def test_with_notes_off_stats_leave_them_out(home, used):
    home.configure("notes.enabled = false")

    assert home.json("stats")["notes"] is None
    assert "Notes:" not in home.run("stats").out
    assert [name for name in series(home) if name.startswith("vibemem_note")] == []


def test_labels_are_escaped_and_namesakes_make_no_duplicate(home, machine):
    namesake = machine("other")
    namesake.env["VIBEMEM_HOST"] = "laptop"
    Chat(namesake, "there", cwd=r"C:\code\api").user("Hello")
    namesake.run("reindex")
    namesake.run("export", namesake.path / "all.vibemem")
    Chat(home, "here", cwd="/code/api").user("Hello").assistant("Hi")
    Chat(home, "odd", cwd='/code/a"b\nc').user("Hello")
    home.run("reindex")
    home.run("import", namesake.path / "all.vibemem")

    figures = series(home)

    assert (figures["vibemem_sessions"], figures['vibemem_host_sessions{host="laptop"}']) == (3, 3)
    assert figures[r'vibemem_project_messages{project="api",path="C:\\code\\api"}'] == 1
    assert figures['vibemem_project_messages{project="api",path="/code/api"}'] == 2
    assert any(r'project="a\"b' in name for name in figures)


def test_recalls_feedback_and_changes_of_state_reach_the_log(home, used):
    for command in ("approve mistaken", "feedback idle stale", "archive idle", "restore removed"):
        home.run("note", *command.split())

    entries = home.json("log")["entries"][4:]

    assert [(entry["action"].removeprefix("note "), entry["detail"]) for entry in entries] == [
        ("recalled", ""),
        ("recalled", ""),
        ("useful", "helpful"),
        ("wrong", "mistaken"),
        ("archived", "mistaken"),
        ("deleted", "removed"),
        ("approved", "mistaken"),
        ("stale", "idle"),
        ("archived", "idle"),
        ("restored", "removed"),
    ]
    assert entries[0]["outcome"] == home.json("note show", "helpful")["id"][:8]


def test_clones_of_one_remote_are_one_project_and_namesakes_are_two(home):
    first = repository(home, "work/shop-api")
    Chat(home, "before it had a remote", first).user("Start")
    home.run("reindex")
    folders = [
        repository(home, "work/shop-api", REMOTE),
        repository(home, "scratch/second-clone", "https://example.com/acme/shop-api"),
        namesake := repository(home, "hobby/shop-api", "git@example.com:me/shop-api.git"),
    ]
    for number, folder in enumerate(folders, 1):
        Chat(home, f"chat {number}", folder, at=START + timedelta(days=number)).user("Go on").assistant("Done")
    home.run("reindex")

    assert home.json("stats")["projects"] == [
        {"name": "shop-api", "sessions": 3, "messages": 5, "path": str(first)},
        {"name": "shop-api", "sessions": 1, "messages": 2, "path": str(namesake)},
    ]


def test_a_folder_that_held_two_repositories_is_two_projects(home):
    for name in ("old", "new"):
        Chat(home, name, repository(home, "work/api", f"git@example.com:acme/{name}.git")).user("Start")
        home.run("reindex")

    assert [project["sessions"] for project in home.json("stats")["projects"]] == [1, 1]


def test_an_empty_answer_names_its_cause(home):
    Chat(home).user("hello")
    assert "vibemem reindex" in home.run("stats").err
    home.run("reindex")

    assert "No session passes" in home.run("stats", "--provider", "codex").err
    assert "search provider:document" in home.run("sessions", "--provider", "document").err
