"""Aider's histories, which lie in projects."""

import subprocess

import pytest

from support.adapters import messages_of
from support.home import FIXTURES, GIT
from support.shown import said, tokens
from support.transcripts import Chat
from vibemem_providers import Edit
from vibemem_providers.aider import Aider

HISTORY = (FIXTURES / "aider/current" / Aider.project_file).read_text()


def history_in(home, folder, text=HISTORY):
    return home.write(f"{folder}/{Aider.project_file}", text).parent


def folders(home):
    return {each["cwd"] for each in home.json("sessions", "--provider", "aider")["sessions"]}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_each_start_is_a_session_of_what_was_typed_said_and_done(home, line_end):
    history_in(home, ".", HISTORY.replace("\n", line_end))

    beds, names = (shown for _, shown in sorted(home.everything().items()))

    assert [(kind, text.partition("\n\nbeds.py")[0]) for kind, text in said(beds) if not kind.startswith("tool")] == [
        ("user", "Widen the beds\n\nand keep the paths"),
        ("thinking", "One constant sets the width."),
        ("assistant", "#### The plan\n\n> Beds were too narrow."),
        ("user", "Is gravel wise?"),
        ("assistant", "It drains well."),
    ]
    assert [each.tool for each in beds.messages if each.kind == "tool_call"] == [
        *("/add", "edit", "edit", "commit", "run", "run")
    ]
    assert (tokens(beds), beds.session.model, beds.session.started.hour) == ((2300, 115, 1000), "gpt-5", 9)
    assert [kind for kind, _ in said(names)] == ["user", "assistant", "assistant"]
    messages = messages_of(home, Aider())
    assert [each.command for each in messages if each.command] == ["pytest -q", "git status"]
    assert [edit for each in messages for edit in each.edits] == [
        Edit("beds.py", old="WIDTH = 1\n", new="WIDTH = 2\n"),
        Edit("paths.txt", content="gravel\n", created=True),
    ]


def test_a_history_whose_lines_were_trimmed_keeps_its_prompts(home):
    history_in(home, ".", HISTORY.replace("  \n", "\n"))

    assert home.found("keep the paths", "--kind", "user") == home.found("drains", "--kind", "assistant") != []


def test_it_is_found_in_known_configured_and_current_projects_and_nowhere_else(home, monkeypatch):
    known, configured, current = (history_in(home, folder) for folder in ("a/known", "code/listed", "a/current"))
    history_in(home, "a/unknown")
    history_in(home, "code/too/deep")
    Chat(home, cwd=str(known)).user("hello")
    home.configure("[roots]\naider = ['~/code']")

    home.run("reindex")
    assert len(home.found("gravel", "--no-refresh")) == 2
    with monkeypatch.context() as patch:
        patch.chdir(current)
        home.run("reindex")
    history_in(home, "a/current", f"{HISTORY}\n#### Add a pond  \n")

    assert home.found("pond")
    assert folders(home) == {str(known), str(configured), str(current)}
    assert f"{current / Aider.project_file} has 1 transcript" in home.run("doctor").out
    assert home.run("export", home.path / "code/memory.db").status == 0


@pytest.mark.skipif(not GIT, reason="needs git")
def test_a_history_that_came_with_a_clone_is_not_the_users(home, monkeypatch):
    monkeypatch.chdir(clone := history_in(home, "clone"))
    for command in (["init", "-q"], ["add", "."]):
        subprocess.run([GIT, *command], check=True)

    assert not home.found("gravel")
    home.configure(f"[roots]\naider = ['{clone}']")
    assert home.found("gravel")
