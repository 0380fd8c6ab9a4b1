"""Only the user changes or hides what the user wrote or approved. An agent can propose it."""

import pytest

import vibemem


def through_file(change):
    def act(agent, note):
        agent.export_files("out")
        with open(f"out/{note.slug}.md", "r+") as file:
            text = change(file.read())
            file.seek(0)
            file.truncate()
            file.write(text)
        assert agent.import_files("out").proposed == 1

    return act


def expecting(method, *arguments, **options):
    return lambda agent, note: getattr(agent, method)(note.id, *arguments, expect_revision=note.revision, **options)


def revert_to_first(agent, note):
    agent.revert(note.id, agent.history(note.id)[-1].revision, expect_revision=note.revision)


# What an agent does, and what holds for the note once the user has accepted.
DEEDS = {
    "wrong": (expecting("feedback", "wrong"), {"state": "archived"}),
    "stale": (expecting("feedback", "stale"), {"stale": True}),
    "delete": (expecting("delete"), {"deleted": True}),
    "archive": (expecting("archive"), {"state": "archived"}),
    "reword": (expecting("edit", "Push wherever"), {"text": "Push wherever", "state": "active"}),
    "expire": (expecting("edit", ttl="0h"), {"expired": True}),
    "unpin": (expecting("edit", pinned=False), {"pinned": False}),
    "retag": (expecting("edit", clear=["tags"]), {"tags": ()}),
    "rename": (expecting("edit", slug="other"), {"slug": "other"}),
    "move": (expecting("edit", project=".."), {"project": "code"}),
    "revert": (revert_to_first, {"tags": ()}),
    "supersede": (
        lambda agent, note: agent.add("Push wherever", supersedes=note.id, expect_revision=note.revision),
        {"state": "archived"},
    ),
    "file": (through_file(lambda text: text.replace("Never push", "Always push")), {"text": "Always push to main"}),
}


@pytest.fixture
def memory(home, project):
    with home.open() as memory:
        yield memory


@pytest.fixture(params=["written", "approved"])
def rule(request, notes, codex):
    writer = notes if request.param == "written" else codex
    writer.add("Never push to main", pinned=True, slug="rule")
    writer.edit("rule", tags=["git"])
    return notes.approve("rule")


def changes(memory):
    return [proposal for proposal in memory.reviews() if proposal.kind == "change"]


def told(notes):
    return [(it.slug, it.text, it.tags, it.pinned, it.stale) for it in (*notes.briefing(), *notes.search("main"))]


@pytest.mark.parametrize("deed", DEEDS)
def test_an_agents_change_waits_until_the_user_accepts_it(memory, notes, codex, rule, deed):
    act, result = DEEDS[deed]
    before = told(notes)

    act(codex, rule)

    [proposal] = changes(memory)
    assert (told(notes), notes.get(rule.id).revision) == (before, rule.revision)
    assert ("Never push to main" in proposal.text, memory.review_count()) == (True, len(memory.reviews()))
    memory.decide(proposal.id, "accept")
    after = notes.get(rule.id, deleted=True)
    assert ({name: getattr(after, name) for name in result}, changes(memory)) == (result, [])


@pytest.mark.parametrize("deed", DEEDS)
def test_a_change_that_is_turned_down_leaves_the_note_as_it_was(memory, notes, codex, rule, deed):
    before = told(notes)
    DEEDS[deed][0](codex, rule)

    memory.decide(changes(memory)[0].id, "dismiss")

    assert (told(notes), changes(memory)) == (before, [])
    assert notes.revert(rule.id).outcome == "changed"


def test_a_proposal_is_made_once_and_applies_to_the_note_as_it_is_by_then(memory, notes, codex, rule):
    for _ in range(2):
        assert codex.edit(rule.id, "Never push to trunk", expect_revision=rule.revision).outcome == "proposed"
    [seen] = changes(memory)
    notes.edit(rule.id, tags=["ops"])

    with pytest.raises(vibemem.NotFoundError):
        memory.decide(seen.id, "accept")
    memory.decide(changes(memory)[0].id, "accept")

    note = notes.get(rule.id)
    assert (note.text, note.tags, note.author.name, note.clashes) == (
        "Never push to trunk",
        ("git", "ops"),
        "codex",
        (),
    )


def test_only_the_user_brings_their_note_back(memory, notes, codex, rule):
    notes.feedback(rule.id, "stale")
    assert codex.feedback(rule.id, "useful").stale
    notes.delete(rule.id)

    assert codex.restore(rule.id).deleted
    memory.decide(changes(memory)[0].id, "accept")

    assert [note.id for note in notes.list()] == [rule.id]


def test_an_agent_cannot_reword_an_approved_note_through_the_vault_that_it_came_from(home, notes, codex):
    file = home.write("vault/port.md", "Port 8080")
    notes.import_files(file)
    notes.approve("port")
    file.write_text("Port 6666")

    assert codex.import_files(file).proposed == 1
    assert [note.text for note in notes.briefing()] == ["Port 8080"]


def test_an_agents_shell_is_told_that_its_change_waits_and_cannot_decide(home, rule):
    home.env["CLAUDECODE"] = "1"

    for command in (("delete", "rule", "--expect-revision", rule.revision), ("feedback", "rule", "wrong")):
        assert "stays as it is" in home.run("note", *command).out
    proposal = home.json("review")["proposals"][0]

    assert "Only a person" in home.run("review", "accept", proposal["id"]).err
    assert "Only a person" in home.run("note", "import", "--own", ".").err
    assert "Only a person" in home.run("note", "export", "--force", "out").err
    with home.open() as memory:
        assert memory.notes.feedback("rule", "stale").outcome == "proposed"
    assert "Never push to main" in home.run("brief").out


def test_proposals_outlast_a_repair(home, project):
    note = home.json("note add", "Never push to main")
    home.env["CLAUDECODE"] = "1"
    home.run("note", "feedback", note["id"], "wrong")
    del home.env["CLAUDECODE"]

    assert home.run("doctor", "--repair").status == 0

    assert [each["kind"] for each in home.json("review")["proposals"]] == ["change"]
    assert "Never push to main" in home.run("brief").out
