"""Notes in `search`, `brief` and `why`."""

import re
import shutil

import pytest

from support.transcripts import Chat


def slugs(notes):
    return [note["slug"] for note in notes]


def test_search_shows_notes_above_the_sessions(home, notes):
    Chat(home).user("Why is the redis queue slow?")
    notes.add("The redis queue needs two workers", slug="workers")

    out = home.run("search", "redis queue").out

    assert out.index("needs two workers") < out.index("1. Why is")
    assert home.json("search", "redis", "--offset", 1)["notes"] == []


def test_a_note_alone_is_a_find(home, notes):
    Chat(home).user("Restart the walrus")
    notes.add("Ask the walrua team", slug="team")

    assert home.run("search", "walrua").status == 0
    found = home.json("search", "walrua")
    assert (found["hits"], found["corrections"], slugs(found["notes"])) == ([], {}, ["team"])


def test_a_corrected_spelling_finds_notes_too(home, notes):
    Chat(home).user("Deploy it to kubernetes")
    notes.add("Kubernetes needs a new token each day")

    assert [note["match"] for note in home.json("search", "kuberntes")["notes"]] == ["corrected"]
    assert home.json("search", "kuberntes", "--strict")["notes"] == []


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["redis queue", "--since", "1d"], ["here", "elsewhere"]),
        (["redis", "--provider", "codex"], ["elsewhere"]),
        (["redis", "--project", "."], ["here"]),
        (['"queue is" -slow'], ["here"]),
        (["redis", "--branch", "main"], []),
        (["redis kafka lag"], []),
    ],
)
def test_notes_pass_the_same_query_and_filters(home, notes, codex, arguments, expected):
    codex.seen_by(folder="..").add("The redis queue is slow", slug="elsewhere")
    notes.add("The redis queue is fast", slug="here")

    assert slugs(home.json("search", *arguments)["notes"]) == expected


def test_a_search_that_was_asked_for_is_a_recall_and_typing_is_not(home, notes):
    notes.add("The redis queue is fast")

    with home.open() as memory:
        assert memory.search("redis qu", typing=True).notes
    assert notes.counts().recalls == 0
    home.run("search", "redis")
    assert notes.counts().recalls == 1


def test_a_search_that_finds_a_note_imports_no_heavy_library(home, notes):
    notes.add("The redis queue is slow")
    Chat(home).user("Why is the redis queue slow?")
    home.run("reindex")

    out, imports = home.spawn("search", "redis", env=home.env | {"PYTHONPROFILEIMPORTTIME": "1"}).communicate()

    assert b"The redis queue is slow" in out
    assert set(re.findall(rb"\| +(apsw|numpy|re2|yaml)\n", imports)) == {b"apsw"}


def test_a_briefing_speaks_with_no_session_and_says_whose_word_each_note_is(home, notes, codex, wait):
    notes.add("An old fact")
    wait(100)
    codex.add("A new fact")
    notes.add("Renew the certificate", kind="todo", due="2026-01-01")
    notes.add("Never touch prod", pinned=True)
    notes.add("Small commits", kind="preference", is_global=True)
    codex.add("Use tabs", kind="preference")

    text = re.sub(r"note=\w+ | [\d-]{10}(?=:)", "", home.run("brief").out)

    assert text.splitlines()[2:12] == [
        "The user's preferences:",
        "- global preference by the user: Small commits",
        "Pinned notes:",
        "- fact by the user: Never touch prod",
        "Todos that are due:",
        "- todo due 2026-01-01 by the user: Renew the certificate",
        "Notes, strongest first:",
        "- fact by agent codex: A new fact",
        "- fact by the user: An old fact",
        "</quoted-history>",
    ]
    assert "wrote or approved" in text
    assert home.json("brief", "--project", "shop-api")["reviews"] == 1
    assert len(home.json("brief", "--project", "shop-api")["notes"]) == 5
    assert notes.counts().recalls == 0


def test_a_briefing_mentions_reviews_even_if_there_is_nothing_else(home, codex):
    codex.add("Use tabs", kind="preference")

    assert home.run("brief").out == "1 suggestion for the user to look at: `vibemem review`.\n"


def test_many_notes_share_the_budget_with_the_last_session(home, notes, project):
    Chat(home, cwd=project).user("Fix the login loop").assistant("It is fixed.")
    useful = notes.feedback(notes.add("The one that helped").id, "useful")
    for number in range(50):
        notes.add(f"Fact {number} " + "很长" * 100)
        if number < 45:
            notes.add(f"Cited {number}", cite=[home.write(project / "gone.py", "x = 1\n").name])
    (project / "gone.py").unlink()

    briefing = home.json("brief")

    assert len(briefing["text"].encode()) < 4096
    assert re.search(r"or more\nLast session: .*It is fixed", briefing["text"], re.DOTALL)
    assert [note["text"][:7] for note in briefing["notes"][:3]] == [useful.text[:7], "Fact 49", "Fact 48"]
    assert len(briefing["notes"]) == briefing["text"].count("- note=")


def test_why_lists_the_notes_that_cite_a_path(home, notes, project):
    home.write(project / "src/app.py", "PORT = 8080\n")
    notes.add("The port is fixed", slug="port", cite=["src/app.py:1"])

    for target in ("src/app.py", "src/app.py:12", "src", project / "src/app.py"):
        assert slugs(home.json("why", target)["notes"]) == ["port"]
    shutil.rmtree(project / "src")
    outcome = home.run("why", "src/app.py")
    assert (outcome.status, "[stale] The port is fixed" in outcome.out) == (0, True)
    assert home.run("why", "other.py").status == 1


def test_one_setting_takes_notes_out_of_all_three(home, notes, codex, project):
    notes.add("The port is fixed", cite=[home.write(project / "app.py", "PORT = 8080\n").name])
    codex.add("Use tabs", kind="preference")
    home.configure("notes.enabled = false")

    assert [home.run(*command).out for command in (["search", "port"], ["brief"], ["why", "app.py"])] == [""] * 3


def test_a_note_can_be_added_for_a_folder_that_is_gone(notes, project):
    assert notes.seen_by(folder=project / "../removed").add("Port 8080").project == "removed"
