"""Crush's databases, which lie in projects."""

import json

from support.adapters import messages_of
from support.databases import execute, install_with_databases
from support.shown import endings, talk
from vibemem_providers import Edit
from vibemem_providers.crush import Crush

FILE = "/home/dev/code/kiln/fire.py"


def list_project(home):
    install_with_databases(home, "crush/project")
    home.configure("")
    home.write(".local/share/crush/projects.json", json.dumps({"projects": [{"path": str(home.path / "kiln")}]}))


def test_a_listed_projects_session_and_its_sub_agent(home):
    list_project(home)

    shown, scout = (each for _, each in sorted(home.everything().items()))

    assert talk(shown) == [
        ("user", "Fire the kiln hotter"),
        ("thinking", "One constant."),
        ("assistant", "Raising it."),
        ("summary", "It is hotter."),
    ]
    assert endings(shown) == [("edit", "ok", None), ("bash", "failed", 1), ("bash", "denied", None)]
    assert (shown.session.title, shown.session.model, shown.session.project) == ("Hotter firing", "gpt-5", "kiln")
    assert (scout.session.parent, talk(scout)) == ("crush:firing", [("assistant", "Four.")])
    assert [edit for each in messages_of(home, Crush()) for edit in each.edits] == [
        Edit(FILE, old="900", new="1200"),
        Edit(FILE, original="HEAT = 900\n"),
    ]


def test_a_reply_that_grows_within_a_second_is_read_again(home):
    install_with_databases(home, "crush/project")
    home.run("reindex")

    execute(
        home.path / "kiln/.crush/crush.db", "UPDATE messages SET parts = replace(parts, 'Four.', 'Four. No, five.')"
    )

    assert talk(home.everything()["crush:m2$$d"]) == [("assistant", "Four. No, five.")]


def test_a_prune_spares_a_project_that_is_out_of_reach(home):
    list_project(home)
    home.run("reindex")
    (home.path / "kiln").rename(home.path / "unmounted")

    assert home.json("reindex", "--prune", "--yes")["removed"] == 0
    assert len(home.everything()) == 2


def test_early_sub_agents_that_a_model_numbered_alike_stay_apart(home):
    projects = []
    for name in ("kiln", "forge"):
        install_with_databases(home, "crush/project")
        database = home.path / "kiln/.crush/crush.db"
        for table, column in (("sessions", "id"), ("sessions", "parent_session_id"), ("messages", "session_id")):
            execute(database, f"UPDATE {table} SET {column} = ? WHERE {column} = 'firing'", name)
            execute(database, f"UPDATE {table} SET {column} = 'call_0' WHERE {column} = 'm2$$d'")
        projects.append({"path": str((home.path / "kiln").rename(home.path / f"old-{name}"))})
    home.configure("")
    home.write(".local/share/crush/projects.json", json.dumps({"projects": projects}))

    parents = [each.session.parent for each in home.everything().values() if each.session.parent]

    assert sorted(parents) == ["crush:forge", "crush:kiln"]


def test_an_empty_parent_is_none(home):
    install_with_databases(home, "crush/project")
    execute(home.path / "kiln/.crush/crush.db", "UPDATE sessions SET parent_session_id = '' WHERE id = 'firing'")

    assert home.everything()["crush:firing"].session.parent is None
