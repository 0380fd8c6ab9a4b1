"""What a release offered keeps working, and what it stored keeps opening."""

import json
import tarfile

import pytest

from support import surface
from support.mcp_client import connected
from support.release import RELEASED, contents


def test_the_public_surface_only_grows(home):
    with connected(home) as agent:
        tools = agent.tools()
    offered = {*surface.commands(), *surface.python_names(), *surface.json_fields(home), *surface.mcp_tools(tools)}

    promised = set((RELEASED / "surface.txt").read_text().splitlines())

    assert sorted(promised - offered) == [], "these are promised, and must stay"
    assert sorted(offered - promised) == [], "add these to fixtures/released/surface.txt, if they are to be kept"


@pytest.fixture(params=sorted(RELEASED.glob("*.json")), ids=lambda path: path.stem)
def stored(request, home):
    """Unpacks a release's database, config, export and sync folder into the home, and gives what they held."""
    with tarfile.open(request.param.with_suffix(".tar.xz")) as archive:
        archive.extractall(home.path, filter="data")
    return json.loads(request.param.read_text())


def test_a_released_database_and_config_open_whole(home, stored):
    assert contents(home) == stored
    assert len(home.found("wombat")) == 1
    assert home.run("config").err == ""
    assert home.json("config")["settings"]["exclude"]["value"] == ["scratch"]
    assert len(home.json("note history", "cache")["revisions"]) == 2

    home.run("restore", *stored["deleted"])

    assert len(home.found("restore session")) == 1
    home.assert_sound()


@pytest.mark.parametrize(
    "command",
    [
        ("import", "export.vibemem"),
        ("import", ".local/share/vibemem/vibemem.db"),
        ("sync", "sync", "--no-encrypt"),
        ("sync", "sync", "--yes"),
    ],
)
def test_what_a_release_wrote_merges_whole(home, machine, stored, command):
    new = machine("new")

    assert new.run(command[0], home.path / command[1], *command[2:]).status == 0

    assert contents(new) == stored


def test_a_released_sync_folder_is_whole_once_it_is_sealed(home, machine, stored):
    folder, new = home.path / "sync", machine("new")
    home.json("sync", folder, "--yes")

    assert not any(file.read_bytes().startswith(b"SQLite") for file in folder.rglob("*.vibemem"))
    assert new.json("sync", folder)["warnings"] == []
    assert contents(new) == stored
