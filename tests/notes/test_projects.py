"""A project is its git remote, else its real path, and never its name alone."""

import pytest

from support.mcp_client import connected
from support.systems import make_link
from support.transcripts import Chat

ACME, GLOBEX = "git@example.com:acme/api.git", "git@example.com:globex/api.git"


def briefed(notes, folder):
    return [note.text for note in notes.seen_by(folder=folder).briefing()]


@pytest.mark.parametrize("remotes", [(ACME, GLOBEX), (None, None), (ACME, None), (None, GLOBEX)])
def test_a_namesake_is_not_briefed_even_when_the_first_is_gone(home, notes, checkout, remotes):
    first, second = checkout(home, "acme/api", remotes[0]), checkout(home, "globex/api", remotes[1])
    notes.seen_by(folder=first).add("Of acme")
    first.rename(home.path / "gone")

    assert briefed(notes, second) == []
    assert [note.text for note in notes.list(project=str(first))] == ["Of acme"]


def test_another_repository_in_the_same_folder_is_another_project(home, notes, checkout):
    folder = checkout(home, "work/api")
    notes.seen_by(folder=folder).add("Before the remote")
    notes.seen_by(folder=checkout(home, "work/api", ACME)).add("Of acme")

    assert sorted(briefed(notes, checkout(home, "clone", ACME))) == ["Before the remote", "Of acme"]
    assert briefed(notes, checkout(home, "work/api", GLOBEX)) == []
    assert len(notes.list(project="acme/api")) == len(notes.list(project="*")) == 2


def test_one_folder_under_two_spellings_is_one_project(home, notes, checkout):
    folder = checkout(home, "old/api")
    notes.seen_by(folder=folder).add("Port 8080")
    folder.rename(moved := home.path / "api")
    make_link(folder, moved)

    assert briefed(notes, moved) == briefed(notes, folder) == ["Port 8080"]
    assert notes.seen_by(folder=folder).add("Port 8080").outcome == "repeat"


def test_a_wish_in_two_namesakes_is_not_put_down_to_one(home, checkout):
    for name, remote in (("acme", ACME), ("globex", GLOBEX)):
        Chat(home, name, checkout(home, f"{name}/api", remote)).user("Remember that releases go out on Tuesdays.")

    assert [each["project"] for each in home.json("dream")["proposals"]] == [None]


def test_outside_any_project_only_global_preferences_are_briefed(home, notes):
    notes.add("Port 8080")
    notes.add("Use tabs", kind="preference")
    notes.add("Be brief", kind="preference", is_global=True)

    text = home.run("brief", "--project", home.path).out

    assert ("in shop-api: Port 8080" in text, "Be brief" in text, "tabs" in text) == (True, True, False)


def test_no_default_answer_of_the_note_tools_shows_another_projects_note(home, notes, checkout, project):
    others = notes.seen_by(folder=checkout(home, "globex/shop-api", GLOBEX))
    secret = others.add("The zeppelin margin, see [[port]]", slug="zeppelin", aliases=["deal"])
    notes.add("Port 8080, see [[deal]]", slug="port")
    moved = notes.add("To be moved")
    cursor = notes.cursor()
    notes.edit(moved.id, "A zeppelin", project=secret.project_path)

    with connected(home, cwd=project) as agent:
        answers = [
            listing := agent.ask("read_notes"),
            agent.ask("read_notes", note="port"),
            agent.ask("read_notes", cursor=cursor),
            agent.ask("remember", text="The margin, see [[port]]"),
            agent.refusal("read_notes", note="deal"),
            agent.refusal("read_notes", note="deal", history=True),
            agent.refusal("read_notes", note=secret.id[:4]),
            agent.refusal("judge_note", note="deal", verdict="useful"),
            agent.refusal("remember", note="deal", text="Changed"),
        ]
        assert ("zeppelin" in "".join(answers), 'project="*"' in listing) == (False, True)
        for asked in ({"project": "*"}, {"project": secret.project_path}, {"note": secret.id[:8]}):
            assert "zeppelin" in agent.ask("read_notes", **asked)
        assert "Port 8080" not in agent.ask("read_notes", project="globex/api")
    with connected(home) as agent:
        assert "zeppelin" in agent.ask("read_notes")
