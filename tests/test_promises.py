"""What a release offered keeps working, and what it stored keeps opening."""

import json
import tarfile

import pytest

from support import surface
from support.home import Home
from support.killing import Killer
from support.mcp_client import connected
from support.postgres import PASSWORD
from support.release import RELEASED, contents
from vibemem.base import paths


def test_the_public_surface_only_grows(home):
    with connected(home) as agent:
        tools = agent.tools()
    offered = {*surface.commands(), *surface.python_names(), *surface.json_fields(home), *surface.mcp_tools(tools)}

    promised = set((RELEASED / "surface.txt").read_text("utf-8").splitlines())

    assert sorted(promised - offered) == [], "these are promised, and must stay"
    assert sorted(offered - promised) == [], "add these to fixtures/released/surface.txt, if they are to be kept"


RELEASES = sorted(path.stem for path in RELEASED.glob("*.json"))
of_the_first = pytest.mark.parametrize("stored", RELEASES[:1], indirect=True)
of_later_ones = pytest.mark.parametrize("stored", RELEASES[1:], indirect=True)


@pytest.fixture(params=RELEASES)
def stored(request, home):
    """Unpacks a release's database, config, export and sync folder into the home, and gives what they held."""
    with tarfile.open(RELEASED / f"{request.param}.tar.xz") as archive:
        archive.extractall(home.path, filter="data")
    return json.loads((RELEASED / f"{request.param}.json").read_text("utf-8"))


def test_a_released_database_and_config_open_whole(home, stored):
    assert contents(home) == stored
    assert len(home.found("wombat")) == 1
    assert home.run("config").err == ""
    assert home.json("config")["settings"]["exclude"]["value"] == ["scratch"]
    assert len(home.json("note history", "cache")["revisions"]) == 2

    home.run("restore", *stored["deleted"])

    assert len(home.found("restore session")) == 1
    home.assert_sound()


def calls(home, session):
    shown = home.json("show", session)["messages"]
    return [(each["input"], each["outcome"]) for each in shown if each["kind"] == "tool_call"]


@of_the_first
def test_an_upgrade_reads_again_what_is_there_and_keeps_what_is_gone(home, machine, stored):
    fresh = machine("fresh")
    for each in (home, fresh):
        each.install("claude/current")
    expected, upgraded = fresh.everything(), home.everything()

    for id, transcript in expected.items():
        assert [message for message in upgraded[id].messages if not message.rewound] == [
            message for message in transcript.messages if not message.rewound
        ]
        assert upgraded[id].session.output_tokens == transcript.session.output_tokens
    [gone] = home.found("wombat")
    assert contents(home)["sessions"][gone] == stored["sessions"][gone]
    assert calls(home, gone) == [(None, "unknown")]


@of_the_first
def test_an_upgrade_that_is_killed_ends_as_a_clean_one(home, stored, effort):
    home.install("claude/current")  # the database comes from another machine, so its copies stay beside the new ones
    killer = Killer(home, "reindex")
    clean, snapshots = (contents(home), home.everything()), len(paths.snapshots(home.db))
    for step in killer.kills(5 * effort):
        home.json("reindex")
        assert (contents(home), home.everything()) == clean, step
        assert len(paths.snapshots(home.db)) == snapshots, step
        home.assert_sound()


@pytest.mark.parametrize(
    "command",
    [
        ("import", "export.vibemem"),
        ("import", ".local/share/vibemem/vibemem.db"),
        ("sync", "sync", "--yes"),
    ],
)
def test_what_a_release_wrote_merges_whole(home, machine, stored, command):
    new = machine("new")

    assert new.run(command[0], home.path / command[1], *command[2:]).status == 0

    assert contents(new) == stored


@of_the_first
def test_a_plain_sync_folder_merges_whole(home, machine, stored):
    new = machine("new")

    assert new.run("sync", home.path / "sync", "--no-encrypt").status == 0

    assert contents(new) == stored


def test_a_released_sync_folder_is_whole_once_it_is_sealed(home, machine, stored):
    folder, new = home.path / "sync", machine("new")
    home.json("sync", folder, "--yes")

    assert not any(file.read_bytes().startswith(b"SQLite") for file in folder.rglob("*.vibemem"))
    assert new.json("sync", folder)["warnings"] == []
    assert contents(new) == stored


@of_later_ones
def test_structured_calls_and_marks_stay(home, machine, stored):
    new = machine("new")
    new.json("sync", home.path / "sync")

    for each in (home, new):
        [hit] = each.json("search", "wombat")["hits"]
        assert (hit["starred"], hit["tags"]) == (True, ["build"])
        assert calls(each, hit["session"]) == [({"command": "make"}, "ok")]


@of_later_ones
def test_a_released_team_store_and_membership_open_whole(home, stored, empty):
    empty.sql((home.path / "team.sql").read_text("utf-8"), role="owner")
    empty.manage("init")
    member = Home(home.path / "member", "desktop")
    member.env["PGPASSWORD"] = PASSWORD
    member.json("team join", empty.url("dev1"))

    assert member.json("team sync")["removed"] == 0
    assert [project["project"] for project in member.json("team status")["projects"]] == ["shop"]
    found = member.json("search", "--team", "numbat")
    assert [note["text"] for note in found["notes"]] == ["The numbat builds twice"]
    [hit] = found["hits"]
    texts = ["Why is the numbat slow?", "[not shared]", "make", "[not shared]"]
    assert [text for _, text in member.turns(f"dev1@{hit['session']}")] == texts
