"""Another package adds an agent through an entry point. The example is the one in the manual."""

import json
import re
import shlex
from pathlib import Path

from support.cron import fake_crontab
from support.shells import run_line

MANUAL = Path(__file__).parents[2] / "docs/adapters.md"
READING, DECLARING = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)


def install(home, module, adapter="Parrot"):
    """For commands in processes of their own, since a process loads its adapters once."""
    home.write("site/parrot_adapter.py", module)
    home.write("site/parrot-1.dist-info/METADATA", "Name: parrot\nVersion: 1\n")
    home.write("site/parrot-1.dist-info/entry_points.txt", f"[vibemem.providers]\nparrot = parrot_adapter:{adapter}\n")
    home.env["PYTHONPATH"] = str(home.path / "site")


def printed(home, *args):
    process = home.spawn(*args)
    out, err = process.communicate()
    assert process.returncode == 0, err
    return out.decode()


def test_the_manuals_adapter_works(home):
    install(home, READING)
    home.write(".parrot/monday.txt", "user: where is the cracker\nassistant: on the shelf\n")

    out, err = home.spawn("search", "cracker", "--provider", "parrot", "--json").communicate()

    assert err == b""
    assert [(hit["session"], hit["kind"]) for hit in json.loads(out)["hits"]] == [("parrot:monday", "user")]
    assert b"`vibemem brief parrot:monday`" in home.spawn("resume", "monday", "--folder", home.path).communicate()[1]


def test_an_agent_that_declares_the_rest_is_indexed_installed_briefed_and_resumed(home):
    install(home, READING + DECLARING, "Macaw")
    crontab, cage = fake_crontab(home), home.path / "cage"
    home.env["PARROT_HOME"] = str(cage)
    home.script("parrot", "sys.stdout.buffer.write(' '.join(['parrot', *args]).encode() + b'\\n')")
    home.write("cage/monday.txt", "user: where is the cracker\nassistant: on the shelf\n")
    own_servers = home.write("cage/mcp.json", '{"mcpServers": {"seeds": {"command": "seeds"}}}').read_text()
    home.run("note", "add", "The crackers have moved", "--global", "--pin")

    assert "parrot:monday" in printed(home, "search", "shelf", "--json")
    assert printed(home, "resume", "parrot:monday") == "parrot --repeat monday\n"
    (cage / "monday.txt").rename(home.path / "monday.txt")
    assert "> where is the cracker" in printed(home, "resume", "parrot:monday", "--folder", home.path)
    (home.path / "monday.txt").rename(cage / "monday.txt")

    printed(home, "install", "--hooks", "--yes")
    server = json.loads((cage / "mcp.json").read_text())["mcpServers"]["vibemem"]
    assert "mcp" in server["args"] and server["env"]["PARROT_HOME"] == str(cage)
    assert f"PARROT_HOME={cage}" in shlex.split(crontab.read_text())

    [start] = json.loads((cage / "hooks.json").read_text())["hooks"]["SessionStart"][0]["hooks"]
    event = json.dumps({"session_id": "tuesday", "cwd": str(home.path)})
    answer = run_line(start["command"], home.env, input=event).stdout
    assert "The crackers have moved" in json.loads(answer)["hookSpecificOutput"]["additionalContext"]

    printed(home, "uninstall", "--yes")
    assert (cage / "mcp.json").read_text() == own_servers
    assert sorted(file.name for file in cage.iterdir()) == ["mcp.json", "monday.txt"]
    assert "vibemem" not in crontab.read_text()


def test_an_adapter_that_fails_to_load_is_a_warning(home):
    install(home, "raise RuntimeError('no perch')")
    home.install("claude/current")

    out, err = home.spawn("reindex", "--json").communicate()

    assert b"no perch" in err
    assert json.loads(out)["indexed"] > 0
