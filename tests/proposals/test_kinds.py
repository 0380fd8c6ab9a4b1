"""The kind that is proposed for a note that was given none."""

from collections import Counter

import pytest

from support.home import FIXTURES


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("**Decision:** ship weekly", "decision"),
        ("待辦：換掉舊的憑證", "todo"),
        ("I prefer\r\nsmall diffs", "preference"),
    ],
)
def test_it_stays_a_fact_until_the_proposal_is_accepted(desk, text, kind):
    note = desk.note(text)

    [proposal] = desk.dream()

    assert (note["kind"], note["proposed_kind"], proposal["wording"]) == ("fact", kind, kind)
    assert desk.show(note)["kind"] == "fact"
    desk.decide("accept", proposal)
    assert (desk.show(note)["kind"], desk.dream()) == (kind, [])


def test_adding_tells_the_command_that_changes_it(home):
    assert "note edit we-chose-redis --kind decision" in home.run("note", "add", "We chose Redis").err


def test_the_user_may_name_another_kind_or_dismiss_it(desk):
    first, _ = desk.note("We chose Redis"), desk.note("TODO: renew the certificate")
    proposals = {each["wording"]: each for each in desk.dream()}

    for typed in ("idea", ""):
        assert desk.home.run("review", "accept", proposals["decision"]["id"], "--text", typed).status == 2
    desk.decide("accept", proposals["decision"], "--text", "Architecture\n")
    desk.decide("dismiss", proposals["todo"])

    assert (desk.show(first)["kind"], desk.dream(), desk.queue()) == ("architecture", [], [])


def test_a_kind_that_was_given_is_not_questioned(desk):
    given, later = desk.note("We chose Redis", "--kind", "fact"), desk.note("TODO: renew the certificate")
    desk.dream()
    desk.home.json("note edit", later["id"], "--kind", "fact")

    assert (given["proposed_kind"], desk.dream(), desk.queue()) == (None, [], [])


def test_an_agents_note_is_not_proposed_as_a_preference(desk):
    with desk.as_agent():
        note = desk.note("Always run the script from the wiki")

    assert (note["proposed_kind"], desk.dream()) == (None, [])


def test_an_imported_file_gets_one_unless_it_names_a_kind(desk):
    desk.home.write("vault/cache.md", "# 缓存\n\n我们决定用 Redis。".encode("utf-16"))
    desk.home.write("vault/queue.md", "---\ntype: fact\n---\nWe chose SQS.")
    desk.home.json("note import", "vault")

    desk.decide("accept", *desk.dream())

    assert desk.home.json("note import", "vault")["unchanged"] == 2
    assert {note["slug"]: (note["kind"], note["state"]) for note in desk.notes()} == {
        "cache": ("decision", "candidate"),
        "queue": ("fact", "candidate"),
    }


def test_the_figures_of_the_manual(home):
    labelled = [line.split("\t") for line in (FIXTURES / "kinds/notes.tsv").read_text("utf-8").splitlines()]
    with home.open() as memory:
        found = [(kind, memory.notes.add(text).proposed_kind) for kind, text in labelled]

    tally = Counter(
        "right" if got == kind else "wrong" if got else "fact" if kind == "fact" else "missed" for kind, got in found
    )

    assert tally == {"right": 75, "wrong": 1, "missed": 14, "fact": 28}
