"""The hooks as they are written on Windows. PowerShell runs them wherever it is installed."""

import json
from types import SimpleNamespace

import pytest

from support.shells import run_line
from support.transcripts import Chat


@pytest.fixture(autouse=True)
def as_on_windows(monkeypatch):
    for module in ("setup.entries", "base.quoting", "agents.roots"):
        monkeypatch.setattr(f"vibemem.{module}.sys", SimpleNamespace(platform="win32"))


def start_hook(home, agent, file):
    home.run("install", agent, "--hooks", "--yes")
    listed = next(iter(json.loads((home.path / file).read_bytes())["hooks"].values()))
    return listed[0].get("hooks", listed)[0]


@pytest.mark.parametrize(
    ("agent", "file", "key", "shell"),
    [
        ("claude", ".claude/settings.json", "command", "powershell"),
        ("qwen", ".qwen/settings.json", "command", "powershell"),
        ("codex", ".codex/hooks.json", "command", None),
        ("gemini", ".gemini/settings.json", "command", None),
        ("cursor", ".cursor/hooks.json", "command", None),
        ("copilot", ".copilot/hooks/vibemem.json", "powershell", None),
    ],
)
def test_each_is_quoted_for_powershell_and_known_again(home, agent, file, key, shell):
    home.env["VIBEMEM_HOST"] = "Dev's, Dev’s"
    hook = start_hook(home, agent, file)
    assert "'VIBEMEM_HOST=Dev''s, Dev’’s'" in hook[key] and hook.get("shell") == shell
    assert "Already set up" in home.run("install", agent, "--hooks").out
    home.run("uninstall", "--yes")
    assert not (home.path / file).exists()


def test_a_hook_that_was_written_for_git_bash_is_brought_up_to_date(home):
    old = {"type": "command", "command": "'C:\\bin\\vibemem.exe' hook start claude", "timeout": 9}
    home.write(".claude/settings.json", json.dumps({"hooks": {"SessionStart": [{"hooks": [old]}]}}))
    hook = start_hook(home, "claude", ".claude/settings.json")
    assert (hook["shell"], hook["timeout"]) == ("powershell", 9) and "C:\\bin" not in hook["command"]


def test_powershell_runs_one_with_odd_paths_and_text(home):
    home.env["VIBEMEM_DB"] = str(home.path / "it's ‘100%’ $x; `y (é) @李" / "a.db")
    Chat(home, cwd=(project := home.path / "café")).user("修复 ✓ wombat")
    line = start_hook(home, "claude", ".claude/settings.json")["command"]
    event = json.dumps({"session_id": "new", "cwd": str(project)}, ensure_ascii=False)

    done = run_line(line, home.bare_env | {"HOME": str(home.path)}, powershell=True, input=f"\ufeff{event}")

    assert done.stdout.isascii() and done.stderr == ""
    assert "修复 ✓ wombat" in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
    assert home.found("wombat", "--no-refresh")
