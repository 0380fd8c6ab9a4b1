"""Citations, and what becomes of them as the code moves on."""

import os
import shutil

import pytest

from support.systems import make_link
from support.transcripts import Chat

CODE = "import os\n\ndef refresh():\n    return token()\n\nprint(1)\n"


@pytest.fixture
def source(home):
    return home.write("code/shop-api/src/auth.py", CODE)


@pytest.mark.parametrize(
    ("path", "code", "expected"),
    [
        ("src/auth.py", CODE + "more()\n", ("valid", "src/auth.py:3-4")),
        ("src/auth.py", CODE.replace("\n", "\r\n").replace("    ", "\t"), ("valid", "src/auth.py:3-4")),
        ("src/auth.py", "# one\n# two\n" + CODE, ("moved", "src/auth.py:5-6")),
        ("lib/auth.py", CODE, ("moved", "lib/auth.py:3-4")),
        ("src/tokens.py", CODE, ("moved", "src/tokens.py:3-4")),
        ("src/auth.py", CODE.replace("token()", "None"), ("stale", "src/auth.py:3-4")),
        ("src/auth.py", "", ("stale", "src/auth.py:3-4")),
        ("src/other.py", "pass", ("stale", "src/auth.py:3-4")),
    ],
)
def test_validity_follows_the_code(home, notes, source, path, code, expected):
    note = notes.add("Tokens refresh in one place", cite=["src/auth.py:3-4"])

    source.unlink()
    home.write(f"code/shop-api/{path}", code)

    assert [(each.validity, each.place) for each in notes.get(note.id).evidence] == [expected]


def test_a_stale_note_leaves_the_briefing_and_sinks_until_it_is_cited_afresh(notes, source):
    weaker = notes.add("Many other words stand around the token in this note")
    note = notes.add("Token token", cite=["src/auth.py:3-4"], pinned=True)
    assert [hit.id for hit in notes.search("token")] == [note.id, weaker.id]

    source.write_text(CODE.replace("token()", "None"))

    assert [each.id for each in notes.briefing(1)] == [weaker.id]
    assert [hit.id for hit in notes.search("token")] == [weaker.id, note.id]
    assert [each.validity for each in notes.edit(note.id, cite=["src/auth.py:3-4"]).evidence] == ["valid"]


def test_evidence_is_checked_from_anywhere_and_is_unverifiable_without_the_project(home, notes, source, project):
    note = notes.add("Tokens refresh in one place", cite=["src/auth.py:3"], is_global=True)
    elsewhere = notes.seen_by(folder=home.path)
    assert elsewhere.get(note.id).evidence[0].validity == "valid"

    os.chdir(home.path)  # Windows does not remove the current folder
    shutil.rmtree(project)

    assert [each.evidence[0].validity for each in elsewhere.briefing()] == ["unverifiable"]


@pytest.mark.parametrize(
    ("place", "advice"),
    [
        ("../../outside.txt:1", "outside the project"),
        ("link.txt:1", "outside the project"),
        ("src/none.py:1", "no file"),
        ("src:1", "no file"),
        ("src/auth.py:4-99", "lines 1 to 6"),
        ("src/auth.py:4-3", "lines 1 to 6"),
        ("src/auth.py:2", "blank"),
    ],
)
def test_only_real_lines_inside_the_project_can_be_cited(home, project, source, place, advice):
    make_link(project / "link.txt", home.write("outside.txt", "text"))

    outcome = home.run("note", "add", "A fact", "--cite", place)

    assert (outcome.status, advice in outcome.err) == (2, True)


def test_the_notes_that_cite_a_path_are_found(notes, source):
    note = notes.seen_by(folder="src").add("Tokens refresh in one place", cite=["auth.py"])
    notes.add("Something else")

    for path in ("src/auth.py", "auth.py", "src", str(source)):
        assert [each.id for each in notes.list(file=path)] == [note.id]
    assert notes.list(file="th.py") == []


def test_a_message_is_cited_by_its_stable_id(home):
    chat = Chat(home).user("why?").assistant("the cache")
    note = home.json("note add", "The cache was the cause", "--from", f"{chat.native_id[:8]}:1")
    assert "Use 0 to 1" in home.run("note", "add", "x", "--from", f"{chat.id}:7").err

    def evidence():
        [cited] = home.json("note show", note["id"])["evidence"]
        return cited["validity"], cited["session"], cited["index"]

    assert evidence() == ("valid", chat.id, 1)
    later = chat.path.read_bytes()
    chat.path.unlink()
    chat.user("an earlier turn").append(later)
    home.run("reindex", "--full")
    assert evidence() == ("moved", chat.id, 2)
    home.run("delete", chat.id)
    assert evidence()[0] == "unverifiable"
