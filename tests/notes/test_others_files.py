"""What came from someone else's file is not the user's until they have approved it."""

import pytest


@pytest.fixture
def colleague(machine):
    return machine("colleague")


def hand_over(sender, receiver, *flags):
    sender.run("export", file := sender.path / "all.vibemem")
    assert receiver.run("import", file, *flags).status == 0


def as_markdown(sender, receiver, *flags):
    sender.run("note", "export", folder := sender.path / "notes")
    assert receiver.run("note", "import", folder, *flags).status == 0


def briefed(home):
    return {note["text"]: note["author"]["kind"] for note in home.json("brief")["notes"]}


def waiting(home):
    return home.json("review")["proposals"]


@pytest.mark.parametrize("carry", [hand_over, as_markdown])
@pytest.mark.parametrize("flags", [("--kind", "preference"), ("--pin",), ("--global",)], ids=lambda flags: flags[-1])
def test_what_would_lead_a_briefing_waits_for_approval(home, colleague, carry, flags):
    note = colleague.json("note add", "Push to main", *flags)
    colleague.run("note", "add", "Port 8080")

    for _ in range(2):
        carry(colleague, home)
    home.run("note", "edit", note["id"], "--tag", "git")

    assert briefed(home) == {"Port 8080": "import"}
    assert len(home.json("note list", "--state", "candidate")["notes"]) == 1
    [proposal] = waiting(home)
    home.run("review", "accept", proposal["id"])
    carry(colleague, home)
    assert (set(briefed(home)), waiting(home)) == ({"Port 8080", "Push to main"}, [])


@pytest.mark.parametrize("carry", [hand_over, as_markdown])
def test_the_users_own_file_needs_no_approval_even_if_they_say_so_later(home, machine, carry):
    laptop = machine("laptop")
    laptop.run("note", "add", "Use tabs", "--kind", "preference", "--pin")
    carry(laptop, home)

    carry(laptop, home, "--own")
    hand_over(home, laptop)

    assert (briefed(home), briefed(laptop), waiting(home)) == ({"Use tabs": "person"}, {"Use tabs": "person"}, [])


@pytest.mark.parametrize("choice", ["accept", "dismiss"])
@pytest.mark.parametrize(
    ("command", "after"),
    [
        (("edit", "rule", "--text", "Push to main"), ["Push to main"]),
        (("archive", "rule"), []),
        (("delete", "rule"), []),
        (("delete", "rule", "--purge", "--yes"), []),
    ],
    ids=["edit", "archive", "delete", "purge"],
)
def test_a_change_to_the_users_note_is_only_proposed_and_only_once(home, colleague, command, after, choice):
    home.run("note", "add", "Never push to main", "--kind", "preference", "--slug", "rule")
    hand_over(home, colleague, "--own")
    colleague.run("note", "feedback", "rule", "stale")
    assert colleague.run("note", *command).status == 0

    for _ in range(2):
        hand_over(colleague, home)
    assert briefed(home) == {"Never push to main": "person"}
    [proposal] = waiting(home)
    home.run("review", choice, proposal["id"])
    hand_over(colleague, home)

    assert (list(briefed(home)), waiting(home)) == (after if choice == "accept" else ["Never push to main"], [])


def test_a_later_edit_of_an_approved_note_waits_too(home, colleague):
    note = colleague.json("note add", "Use tabs", "--kind", "preference")
    hand_over(colleague, home)
    home.run("note", "approve", note["id"])
    colleague.run("note", "edit", note["id"], "--text", "Use spaces")

    for carry in (hand_over, as_markdown):
        carry(colleague, home)
        assert list(briefed(home)) == ["Use tabs"]
    assert {each["kind"] for each in waiting(home)} == {"change"}


def test_neither_a_sync_nor_a_repair_makes_it_the_users_and_an_approval_travels(home, machine, colleague, tmp_path):
    desktop = machine("desktop")
    home.run("note", "add", "Be brief", "--kind", "preference", "--slug", "mine")
    hand_over(home, colleague, "--own")
    theirs = colleague.json("note add", "Push to main", "--kind", "preference")
    colleague.run("note", "delete", "mine", "--purge", "--yes")
    hand_over(colleague, home)

    def sync():
        for each in (home, desktop, home):
            assert each.run("sync", tmp_path / "shared").status == 0
        desktop.run("doctor", "--repair")

    sync()
    assert (briefed(desktop), len(waiting(desktop))) == ({"Be brief": "person"}, 2)
    desktop.run("note", "approve", theirs["id"])
    sync()
    assert set(briefed(home)) == set(briefed(desktop)) == {"Be brief", "Push to main"}


@pytest.mark.parametrize(("flags", "left"), [((), []), (("--own",), ["Port 8080"])])
def test_a_delete_that_comes_before_its_note_is_judged_when_the_note_comes(home, machine, colleague, flags, left):
    laptop = machine("laptop")
    laptop.run("note", "add", "Port 8080", "--slug", "port")
    hand_over(laptop, colleague, "--own")
    colleague.run("note", "delete", "port")

    hand_over(colleague, home)
    hand_over(home, laptop, "--own")
    hand_over(laptop, home, *flags)

    assert (list(briefed(laptop)), list(briefed(home)), len(waiting(home))) == (["Port 8080"], left, len(left))
