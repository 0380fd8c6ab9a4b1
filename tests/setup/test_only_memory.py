import json
import tomllib

import pytest

from vibemem_providers.claude.memory import key_of

CLAUDE, CODEX = ".claude/settings.json", ".codex/config.toml"

HANDBOOK = """# Task Group: Shop checkout

scope: the cart
applies_to: cwd={shop}; reuse_rule=this checkout only

## Task 1: Fix the total, success

### rollout_summary_files

- rollout_summaries/a.md (cwd={shop}, rollout_path=/x/a.jsonl, updated_at=2026-03-01T09:00:00Z)

### keywords

- cart, total

## User preferences

- when fixing, write the test first [Task 1]

## Reusable knowledge

- Prices are in cents [Task 1][Task 2]
  - even in the API

## Failures and how to do differently

- Rounding each line lost a cent [Task 1]

# Task Group: Blog

applies_to: cwd=`{blog}`; reuse_rule=any

## Reusable knowledge

- Drafts live in the attic
"""
SUMMARY = (
    "v1\n\n## User Profile\n\nWorks on Linux.\n\n## General Tips\n\n- Use rg\n\n## What's in Memory\n\n- an index\n"
)


@pytest.fixture
def projects(home):
    return {name: home.write(f"code/{name}/app.py", "").parent for name in ("shop", "my blog")}


def claude_remembers(home, folder, text="Deploy on Tuesdays"):
    return home.write(f".claude/projects/{key_of(str(folder))}/memory/deploys.md", text)


def codex_remembers(home, projects, encode=str.encode):
    home.write(".codex/memories/MEMORY.md", encode(HANDBOOK.format(shop=projects["shop"], blog=projects["my blog"])))
    home.write(".codex/memories/memory_summary.md", encode(SUMMARY))
    home.write(".codex/memories/raw_memories.md", "what the handbook was made from")


def install(home, *flags):
    return home.run("install", "claude", "codex", "--only-memory", "--yes", *flags)


def notes(home):
    listed = home.json("note list", "--project", "*")["notes"]
    assert {note["state"] for note in listed} <= {"candidate"}
    return {(note["project"], note["kind"], note["text"].partition("\n\n")[0]) for note in listed}


def switches(home):
    claude, codex = (path.read_text("utf-8-sig") if (path := home.path / it).exists() else "" for it in (CLAUDE, CODEX))
    return json.loads(claude or "{}").get("autoMemoryEnabled"), tomllib.loads(codex).get("features", {}).get("memories")


def agents_files(home):
    return {path: path.read_bytes() for path in home.path.glob(".c[lo][ad]*/*") if path.is_file()}


@pytest.mark.parametrize(
    "encode",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("# ", "#\xa0").encode(),
        lambda text: text.replace("lost a cent [Task 1]", "lost a cent\n\n```").encode(),
    ],
    ids=["plain", "windows", "no-break spaces", "open fence"],
)
def test_memories_become_candidates_of_their_projects_once(home, projects, encode):
    memory = claude_remembers(home, projects["shop"])
    memory.with_name("MEMORY.md").touch()
    codex_remembers(home, projects, encode)
    assert "+ 7 candidates" in install(home, "--dry-run").out
    assert (notes(home), switches(home)) == (set(), (None, None))
    assert install(home).status == 0
    assert notes(home) == {
        ("shop", "fact", "Deploy on Tuesdays"),
        ("shop", "preference", "when fixing, write the test first"),
        ("shop", "fact", "Prices are in cents\n  - even in the API"),
        ("shop", "failure", "Rounding each line lost a cent"),
        ("my blog", "fact", "Drafts live in the attic"),
        (None, "preference", "Works on Linux."),
        (None, "fact", "Use rg"),
    }
    assert switches(home) == (False, False)
    assert memory.read_text() == "Deploy on Tuesdays"
    assert "Already set up" in install(home).out


def test_what_is_excluded_or_deleted_stays_out_and_is_no_failure(home, projects):
    claude_remembers(home, projects["shop"])
    codex_remembers(home, projects)
    home.configure('exclude = ["shop"]')
    assert install(home).status == 0
    home.run("uninstall", "--yes")
    [tip] = home.json("note search", "rg")["notes"]
    home.run("note", "delete", tip["id"], "--yes")
    assert install(home).status == 0
    assert {text for *_, text in notes(home)} == {"Drafts live in the attic", "Works on Linux."}
    assert switches(home) == (False, False)
    assert b"cents" not in home.stored_bytes()


def test_memories_that_were_moved_are_found_and_nothing_else_is_taken(home):
    home.env["CLAUDE_CONFIG_DIR"] = str(home.path / "work")
    home.write("work/CLAUDE.md", "Instructions, and no memory")
    home.write("work/settings.json", '{"autoMemoryDirectory": "~/kept"}')
    home.write("kept/tabs.md", "Indent with tabs")
    assert install(home).status == 0
    assert [(project, text) for project, _, text in notes(home)] == [(None, "Indent with tabs")]


@pytest.mark.parametrize("fault", ["no project", "no text", "notes are off"])
def test_nothing_is_switched_off_if_the_import_fails(home, projects, fault):
    folder = home.path / "gone" if fault == "no project" else projects["shop"]
    claude_remembers(home, folder, b"\0\1\2\xff" * 9 if fault == "no text" else "Deploy on Tuesdays")
    home.configure("[notes]\nenabled = false" if fault == "notes are off" else "")
    outcome = install(home)
    assert outcome.status == 2
    assert "no agent's own memory was switched off" in outcome.err
    assert ("deploys.md" in outcome.err) == (fault != "notes are off")
    assert switches(home) == (None, None)


def test_a_memory_that_was_placed_by_hand_no_longer_fails(home):
    home.run("note", "import", "--global", claude_remembers(home, home.path / "gone"))
    assert install(home).status == 0


def test_an_agent_that_did_not_get_the_server_keeps_its_memory(home):
    home.write(".claude.json", "{broken")
    assert install(home).status == 2
    assert switches(home) == (None, False)


SETTINGS = [
    pytest.param(None, None, id="no file"),
    pytest.param('{"model": "opus"}\n', 'model = "o"\n', id="absent"),
    pytest.param("{}", "[features]\n\n# mine\n[tui]\nx = 1\n", id="empty"),
    pytest.param('{"autoMemoryEnabled": true}', "[features]\nmemories = true # mine\nx = true\n", id="on"),
    pytest.param('{"autoMemoryEnabled": false}', "features.memories = false\n", id="off"),
    pytest.param('\ufeff{\r\n\t"autoMemoryEnabled": true\r\n}', "features = { x = true }\r\n", id="windows"),
    pytest.param("{}", "[features]\nmemory_tool = true\n", id="former name"),
]


@pytest.mark.parametrize(("claude", "codex"), SETTINGS)
@pytest.mark.parametrize("steps", [["--only-memory"], ["--hooks", "--only-memory", "--recall", "--only-memory"]])
def test_uninstall_gives_back_the_same_bytes(home, claude, codex, steps):
    if claude:
        home.write(CLAUDE, claude)
        home.write(CODEX, codex)
    before = agents_files(home)
    for step in steps:
        assert home.run("install", "claude", "codex", step, "--yes").status == 0
    assert switches(home) == (False, False)
    assert "memory_tool = true" not in (home.path / CODEX).read_text()
    assert home.run("uninstall", "--yes").status == 0
    assert agents_files(home) == before


@pytest.mark.parametrize(("claude", "codex"), SETTINGS[1:])
def test_the_setting_alone_is_put_back_in_a_file_that_has_changed(home, claude, codex):
    files = home.write(CLAUDE, claude), home.write(CODEX, codex)
    install(home)
    files[0].write_bytes(files[0].read_bytes().replace(b"{", b'{"later": 1, ', 1))
    files[1].write_bytes(b"later = 1\r\n" + files[1].read_bytes())
    assert home.run("uninstall", "--only-memory", "--yes").status == 0
    assert json.loads(files[0].read_bytes()) == json.loads(claude.encode()) | {"later": 1}
    settings = tomllib.loads(files[1].read_text())
    assert "vibemem" in settings.pop("mcp_servers")
    assert settings == tomllib.loads(codex) | {"later": 1}


def test_a_setting_that_the_user_has_changed_since_is_theirs(home):
    home.write(CODEX, "[features]\nmemories = true\n")
    install(home)
    home.write(CLAUDE, '{"autoMemoryEnabled": true}')
    home.write(CODEX, "[features]\n")
    home.run("install", "--yes")
    assert "You have changed it since" in home.run("uninstall", "--yes").out
    assert switches(home) == (True, None)
    home.write(CLAUDE, '{"autoMemoryEnabled": false}')
    home.run("uninstall", "--yes")
    assert switches(home) == (False, None)


def test_a_damaged_record_is_not_guessed_at(home):
    install(home)
    home.write(f"{CLAUDE}.vibemem-autoMemoryEnabled", "")
    outcome = home.run("uninstall", "--yes")
    assert (outcome.status, switches(home)) == (2, (False, None))
    assert "damaged" in outcome.err
