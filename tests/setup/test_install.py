import json
import os
import sys
import tomllib
from types import SimpleNamespace

import click
import pytest

AGENTS = ["claude", "codex", "gemini", "cursor", "opencode", "copilot"]
SERVER_FILES = {
    "claude": (".claude.json", "mcpServers"),
    "codex": (".codex/config.toml", "mcp_servers"),
    "gemini": (".gemini/settings.json", "mcpServers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
    "opencode": (".config/opencode/opencode.json", "mcp"),
    "copilot": (".copilot/mcp-config.json", "mcpServers"),
}


def files_of(home):
    """Those of the agents."""
    paths = [path for path in home.path.rglob("*") if path.is_file()]
    files = {path.relative_to(home.path).as_posix(): path.read_bytes() for path in paths}
    return {name: content for name, content in files.items() if not name.startswith(("bin/", "table", ".local/"))}


def parsed(path):
    return (tomllib if path.suffix == ".toml" else json).loads(path.read_text())


def server_of(home, agent):
    """The words and the environment that the agent would start it with."""
    file, table = SERVER_FILES[agent]
    entry = parsed(home.path / file)[table]["vibemem"]
    if agent == "opencode":
        return entry["command"], entry["environment"]
    return [entry["command"], *entry["args"]], entry["env"]


def test_only_the_agent_that_is_named_is_uninstalled(home):
    home.run("install", "claude", "codex", "--yes")
    home.run("uninstall", "codex", "--yes")
    assert list(files_of(home)) == [".claude.json"]


def test_every_agent_is_set_up_once_and_left_as_it_was(home):
    first = home.json("install", *AGENTS, "--hooks", "--yes")
    assert first["applied"]
    assert {change["action"] for change in first["changes"]} == {"create"}
    for agent in AGENTS:
        (program, *words), _ = server_of(home, agent)
        assert os.path.isabs(program) and os.access(program, os.X_OK) and "mcp" in words

    installed = files_of(home)
    assert "Already set up" in home.run("install", "--hooks").out
    assert files_of(home) == installed

    assert home.run("uninstall", "--yes").status == 0
    assert files_of(home) == {}
    assert "nothing" in home.run("uninstall").out


def test_by_default_it_takes_the_agents_that_are_here(home):
    assert "Name one" in home.run("install", "--yes").err
    home.write(".codex/auth.json", "{}")
    home.script("gemini")
    assert [change["agent"] for change in home.json("install", "--yes")["changes"]] == ["codex", "gemini"]
    assert not (home.path / ".codex/hooks.json").exists()


def test_what_the_person_has_to_know_is_said(home):
    told = home.run("install", "codex", "opencode", "--hooks", "--yes").err
    assert "trust" in told and "can brief a session: OpenCode" in told


@pytest.mark.parametrize(
    ("args", "status", "said"),
    [
        (["install", "claude", "--dry-run", "--yes"], 0, "+ mcpServers.vibemem"),
        (["install", "claude"], 2, "Add --yes"),
        (["install", "claude", "aider", "--yes"], 2, "claude, codex, gemini"),
        (["--demo", "install", "claude", "--yes"], 2, "Drop --demo"),
    ],
)
def test_nothing_is_written_without_consent_or_on_a_mistake(home, args, status, said):
    outcome = home.run(*args)
    assert outcome.status == status and said in outcome.out + outcome.err
    assert files_of(home) == {}


@pytest.mark.parametrize("agrees", [True, False])
def test_what_the_agent_writes_during_the_question_is_kept(home, monkeypatch, agrees):
    file = home.write(".claude.json", '{"numStartups": 1}')

    def answer(app, question, yes):
        file.write_text('{"numStartups": 2}')
        return agrees

    monkeypatch.setattr("vibemem.cli.app.App.consent", answer)
    assert home.run("install", "claude").status == 0
    assert parsed(file)["numStartups"] == 2
    assert ("mcpServers" in parsed(file)) == agrees


def test_no_secret_is_shown_even_from_a_file_of_one_line(home):
    ours = {"command": "old", "env": {"MINE": "hunter3"}}
    file = home.write(
        ".cursor/mcp.json", json.dumps({"mcpServers": {"db": {"env": {"KEY": "hunter2"}}, "vibemem": ours}})
    )
    outcome = home.run("install", "cursor", "--yes")
    assert '- mcpServers.vibemem: {"command": "old"}' in click.unstyle(outcome.out)
    assert file.read_text().count("hunter") == 2
    assert "hunter" not in str([outcome, home.json("uninstall", "--yes")])


def test_a_new_install_updates_the_command_and_keeps_the_persons_additions(home):
    home.env["CODEX_HOME"] = str(home.path / ".codex")
    home.run("install", "codex", "--hooks", "--yes")
    config = home.path / ".codex/config.toml"
    config.write_text(
        config.read_text() + 'startup_timeout_sec = 30\n\n[mcp_servers.vibemem.tools.why]\napproval_mode = "approve"\n'
    )
    del home.env["CODEX_HOME"]

    assert home.run("install", "codex", "--yes", "--db", "work.db").status == 0

    entry = parsed(config)["mcp_servers"]["vibemem"]
    assert entry["args"][-2:] == ["--db", str(home.path / "work.db")]
    assert "CODEX_HOME" not in entry["env"]
    assert entry["startup_timeout_sec"] == 30 and entry["tools"] == {"why": {"approval_mode": "approve"}}
    [group] = parsed(home.path / ".codex/hooks.json")["hooks"]["SessionStart"]
    assert "work.db" in group["hooks"][0]["command"]


def test_hooks_can_go_alone_and_other_hooks_stay(home):
    theirs = {"type": "command", "command": "vibemem reindex"}
    file = home.write(".gemini/settings.json", json.dumps({"hooks": {"SessionEnd": [{"hooks": [theirs]}]}}))
    home.run("install", "gemini", "--hooks", "--yes")
    settings = parsed(file)
    assert settings["hooks"]["SessionEnd"][0] == {"hooks": [theirs]}
    settings["hooks"]["BeforeAgent"][0]["hooks"].append(theirs)
    file.write_text(json.dumps(settings))

    home.run("uninstall", "--hooks", "--yes")

    assert parsed(file)["hooks"] == {"SessionEnd": [{"hooks": [theirs]}], "BeforeAgent": [{"hooks": [theirs]}]}
    assert "vibemem" in parsed(file)["mcpServers"]


@pytest.mark.parametrize(
    ("agent", "variable", "file"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", ".claude.json"),
        ("codex", "CODEX_HOME", "config.toml"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/opencode.json"),
        ("opencode", "OPENCODE_CONFIG_DIR", "opencode.json"),
        ("copilot", "COPILOT_HOME", "mcp-config.json"),
    ],
)
def test_the_agents_variables_are_followed(home, agent, variable, file):
    home.env[variable] = str(home.path / "moved")
    home.run("install", agent, "--hooks", "--yes")
    assert f"moved/{file}" in files_of(home)
    assert all(name.startswith("moved/") for name in files_of(home))


@pytest.mark.parametrize(("platform", "also"), [("linux", []), ("darwin", ["XDG_CONFIG_HOME", "XDG_DATA_HOME"])])
def test_the_server_gets_the_shells_settings_and_nothing_else(home, monkeypatch, platform, also):
    monkeypatch.setattr("vibemem.agents.roots.sys", SimpleNamespace(platform=platform))
    home.env |= {"APPDATA": str(home.path / "AppData/Roaming"), "LOCALAPPDATA": str(home.path / "AppData/Local")}
    home.env |= {"VIBEMEM_DB": "relative.db", "CLAUDE_CONFIG_DIR": "/srv/claude", "HF_TOKEN": "hunter2"}
    home.run("install", "codex", "--yes")
    words, env = server_of(home, "codex")
    assert words[-2:] == ["--db", str(home.path / "relative.db")]
    assert env == {name: home.env[name] for name in ("CLAUDE_CONFIG_DIR", "HOME", "VIBEMEM_HOST", *also)}


def test_an_entry_that_opencode_2_added_is_updated_and_removed_where_it_is(home):
    entry = {"type": "local", "command": ["old", "mcp"]}
    file = home.write(".config/opencode/opencode.json", json.dumps({"mcp": {"servers": {"vibemem": entry}}}))
    home.run("install", "opencode", "--yes")
    servers = json.loads(file.read_text())["mcp"]
    assert list(servers) == ["servers"] and servers["servers"]["vibemem"]["command"][0] != "old"
    home.run("uninstall", "opencode", "--yes")
    assert "vibemem" not in file.read_text()


def test_opencodes_jsonc_is_used_where_it_is(home):
    file = home.write(".config/opencode/opencode.jsonc", "// mine\n{}\n")
    home.run("install", "--yes")
    assert '"vibemem"' in file.read_text() and not file.with_suffix(".json").exists()


@pytest.mark.parametrize("marker", ["pipx/CACHEDIR.TAG", ".cache/uv/x"])
def test_a_path_in_a_cache_is_never_registered(home, monkeypatch, marker):
    monkeypatch.setattr(sys, "prefix", str(home.write(marker, "").parent / "environment"))
    refused = home.run("install", "cursor", "--yes")
    assert refused.status == 2 and "uv tool install" in refused.err

    lasting = home.script("vibemem")
    home.run("install", "cursor", "--yes")
    assert server_of(home, "cursor")[0][:2] == [str(lasting), "mcp"]


def test_a_dry_uninstall_only_shows_the_change(home):
    home.run("install", "claude", "--yes")
    before = files_of(home)
    assert "- mcpServers.vibemem" in home.run("uninstall", "--dry-run", "--yes").out
    assert files_of(home) == before
