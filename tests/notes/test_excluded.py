"""`exclude` covers notes, whenever they were stored."""

import pytest

from support.transcripts import Chat

RULE = "exclude = ['~/clients/acme']"


@pytest.fixture
def acme(home, checkout):
    return checkout(home, "clients/acme/api", "git@example.com:acme/api.git")


def test_nothing_is_saved_for_an_excluded_project_or_from_within_it(home, acme, project, monkeypatch):
    note = home.json("note add", "Port 8080")
    page = home.write("clients/acme/api/docs/deal.md", "The zeppelin deal")
    home.configure(RULE)
    attempts = [
        (project, "add", "The zeppelin deal", "--project", acme),
        (project, "edit", note["id"], "--project", acme),
        (project, "import", page, "--global"),
        (project, "import", home.write("deal.md", "The zeppelin deal"), "--project", acme),
        (page.parent, "add", "The zeppelin deal", "--global"),
        (acme, "edit", note["id"], "--text", "The zeppelin deal"),
    ]

    for folder, *command in attempts:
        monkeypatch.chdir(folder)
        outcome = home.run("note", *command)
        assert (outcome.status, "is excluded" in outcome.err) == (2, True), command

    assert b"zeppelin" not in home.stored_bytes()


def test_what_was_stored_is_kept_aside_until_the_rule_goes(home, acme, machine):
    secret = home.json("note add", "The zeppelin lands on pad 4, see [[port]]", "--project", acme, "--slug", "deal")
    home.run("note", "add", "The zeppelin lands on pad 7, see [[port]]", "--project", acme)
    home.run("note", "add", "Port 8080, see [[deal]]", "--slug", "port")
    Chat(home, "asked", acme).user("Remember that the zeppelin budget is secret.")
    assert {"request", "contradiction"} <= {each["kind"] for each in home.json("dream")["proposals"]}
    before = home.json("note list", "--all")
    home.configure(RULE)

    commands = [
        ("note", "list", "--all", "--state", "any"),
        ("note", "search", "--all", "lands"),
        ("note", "show", "port", "--json"),
        ("note", "history", secret["id"]),
        ("note", "graph", "--all", "--json"),
        ("search", "lands"),
        ("brief", "--project", acme),
        ("brief", "--project", "*"),
        ("review", "--list"),
        ("dream",),
    ]
    assert [command for command in commands if "zeppelin" in home.run(*command).out] == []
    assert "`exclude`" in home.run("note", "show", secret["id"]).err
    with home.open() as memory:
        assert (len(memory.notes.changes(all_projects=True).changes), memory.review_count()) == (1, 0)
    home.run("note", "export", home.path / "notes.jsonl")
    assert "zeppelin" not in (home.path / "notes.jsonl").read_text()
    home.run("export", home.path / "all.vibemem")
    assert secret["id"].encode() not in (home.path / "all.vibemem").read_bytes()
    assert home.run("doctor", "--repair").status == 0
    assert home.json("doctor")["healthy"]

    home.configure("")
    assert home.json("note list", "--all") == before
    assert {"request", "contradiction"} <= {each["kind"] for each in home.json("dream")["proposals"]}


@pytest.mark.parametrize("rule", ["~/clients/acme/api", "~/clients/acme/*", "~/clients/*/a*"])
def test_a_rule_covers_a_clone_on_another_machine(home, acme, machine, checkout, rule):
    desktop = machine("desktop")
    desktop.run("note", "add", "The zeppelin", "--project", checkout(desktop, "src/x", "https://example.com/acme/api"))
    desktop.run("export", file := desktop.path / "all.vibemem")
    home.configure(f"exclude = ['{rule}']")

    assert home.json("import", file)["notes"]["excluded"] == 1
    assert b"zeppelin" not in home.stored_bytes()
