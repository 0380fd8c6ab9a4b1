"""What agents may do to notes, and how they hear of each other's changes."""

import pytest

import vibemem
from vibemem.notes.models import Author, OutdatedError

NEEDING_APPROVAL = [{"kind": "preference"}, {"is_global": True}, {"pinned": True}]


def test_a_note_from_an_agents_shell_is_marked_as_the_agents(home):
    home.env |= {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "abc"}

    fact = home.json("note add", "Port 8080")
    preference = home.json("note add", "Use tabs", "--kind", "preference")

    assert (fact["state"], preference["state"]) == ("active", "candidate")
    assert fact["author"] == {"kind": "agent", "name": "claude", "session": "claude:abc"}
    assert "Only a person" in home.run("note", "approve", preference["id"]).err
    assert "Only a person" in home.run("note", "delete", fact["id"], "--purge", "--yes").err


@pytest.mark.parametrize("attributes", NEEDING_APPROVAL)
def test_a_candidate_is_searchable_but_not_briefed_until_approved(notes, codex, attributes):
    note = codex.add("Use tabs", **attributes)

    assert [hit.state for hit in notes.search("tabs")] == ["candidate"]
    assert notes.briefing() == []
    notes.approve(note.id)
    assert [each.author.name for each in notes.briefing()] == ["codex"]


@pytest.mark.parametrize("attributes", [*NEEDING_APPROVAL, {"project": "../.."}])
def test_an_agent_cannot_promote_its_note_by_editing(codex, attributes):
    note = codex.add("Use tabs")

    assert codex.edit(note.id, **attributes).state == "candidate"
    assert codex.edit(note.id, kind="fact", is_global=False, pinned=False).state == "candidate"
    assert codex.revert(note.id, note.revision).state == "candidate"


def test_an_agent_cannot_bring_back_what_a_person_put_away(notes, codex):
    guess, liking = codex.add("The cache is the cause"), codex.add("Use tabs")
    archived = notes.feedback(guess.id, "wrong")
    notes.delete(liking.id)

    assert codex.add("The cache is the cause!").state == "archived"
    assert codex.revert(guess.id, guess.revision, expect_revision=archived.revision).state == "candidate"
    assert codex.restore(liking.id).state == "candidate"
    assert notes.briefing() == []


def test_an_agent_cannot_approve_by_way_of_a_file(notes, codex, project):
    note = codex.add("Use tabs", kind="preference", slug="tabs")
    codex.export_files("out")
    file = project / "out/tabs.md"
    forged = file.read_text().replace("candidate", "active").replace("agent codex", "person")
    file.write_text(forged)
    (project / "new.md").write_text(forged.replace(note.id, "0" * 16).replace("tabs", "spaces"))

    codex.import_files("out", "new.md")

    assert [(each.state, each.author.name) for each in notes.list()] == [("candidate", "codex")] * 2


def test_another_writers_note_takes_its_revision(codex, claude):
    note = codex.add("Port 8080")
    note = codex.edit(note.id, "Port 8081")

    for change in (claude.delete, claude.archive, claude.revert, lambda id: claude.add("x", supersedes=id)):
        with pytest.raises(OutdatedError, match=note.revision):
            change(note.id)
    corrected = claude.edit(note.id, "Port 9090", expect_revision=note.revision)
    with pytest.raises(OutdatedError) as refusal:
        codex.edit(note.id, "Port 7070", expect_revision=note.revision)
    assert refusal.value.current == corrected.revision
    assert [each.author.session for each in codex.history(note.id)] == ["claude:two", "codex:one", "codex:one"]


def test_recalling_never_makes_a_note_or_a_revision(notes, codex):
    note = notes.add("Port 8080")

    for _ in range(3):
        codex.recalled(codex.search("port"))
        codex.add(codex.briefing()[0].text)

    assert [each.revision for each in notes.list(state="any")] == [note.revision]


def test_changes_are_paged_without_gaps_while_others_write(notes, codex, claude):
    cursor, heard = claude.cursor(), []
    ids = [codex.add(f"Fact {number}").id for number in range(5)]
    claude.add("My own fact")
    codex.seen_by(folder="..").add("Another project's fact")

    for late in (lambda: codex.edit(ids[0], "Fact zero"), lambda: codex.delete(ids[1]), lambda: None, lambda: None):
        page = claude.changes(cursor, limit=2)
        cursor, heard = page.cursor, heard + page.changes
        late()

    assert [(change.id, change.action) for change in heard] == [
        *((id, "added") for id in ids),
        (ids[0], "edited"),
        (ids[1], "deleted"),
    ]
    assert (heard[-2].note.text, heard[-1].note, page.more) == ("Fact zero", None, False)
    notes.delete(ids[2], purge=True)
    assert [(it.id, it.action, it.note) for it in claude.changes(cursor).changes] == [(ids[2], "purged", None)]


def test_an_author_of_no_known_kind_cannot_write(notes):
    with pytest.raises(vibemem.InvalidInputError, match="person, agent"):
        notes.seen_by(Author("admin")).add("Port 8080")


def test_each_agent_is_known_by_any_of_its_variables(home):
    marks = "CODEX_SANDBOX CODEX_SANDBOX_NETWORK_DISABLED CODEX_CI COPILOT_CLI GEMINI_CLI OPENCODE CURSOR_AGENT"
    ids = "CODEX_THREAD_ID COPILOT_AGENT_SESSION_ID GEMINI_SESSION_ID OPENCODE_SESSION_ID CURSOR_CONVERSATION_ID"

    for variable in f"{marks} {ids}".split():
        home.env[variable], name = "abc", variable.partition("_")[0].lower()
        session = f"{name}:abc" if variable.endswith("_ID") else None
        assert home.json("note add", variable)["author"] == {"kind": "agent", "name": name, "session": session}
        del home.env[variable]
