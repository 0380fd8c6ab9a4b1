"""Settings, and the database that they name."""

import re
import shutil

import apsw
import pytest

import vibemem
from support.systems import WINDOWS, posix_only
from support.transcripts import Chat


def setting(home, name, *flags):
    entry = home.json("config", *flags)["settings"][name]
    return entry["value"], entry["origin"]


def test_each_source_of_a_setting_beats_the_one_before(home):
    home.env.pop("VIBEMEM_DB", None)
    assert setting(home, "db") == (str(home.path / ".config/vibemem/vibemem.db" if WINDOWS else home.db), "default")
    home.configure('db = "~/from-file.db"')
    assert setting(home, "db") == (str(home.path / "from-file.db"), "config file")
    home.env["VIBEMEM_DB"] = "from-env.db"
    assert setting(home, "db") == (str(home.path / "from-env.db"), "$VIBEMEM_DB")
    assert setting(home, "db", "--db", "flag.db") == (str(home.path / "flag.db"), "--db")
    assert "flag.db" in home.run("--db", "flag.db", "stats").out


@pytest.mark.parametrize("path", [r"C:\Users\dev", r"D:\sync"])
def test_a_windows_path_in_double_quotes_is_explained(home, path):
    home.configure(f'sync.folder = "{path}"')
    assert "single quotes" in home.run("stats").err


@pytest.mark.skipif(WINDOWS, reason="Windows has its own folder")
def test_the_default_places_follow_home_and_the_xdg_variables(home):
    home.env |= {"XDG_DATA_HOME": str(home.path / "data"), "XDG_CONFIG_HOME": ""}

    assert setting(home, "db")[0] == str(home.path / "data/vibemem/vibemem.db")
    assert home.json("config")["file"].startswith(str(home.path))


def test_roots_come_from_the_defaults_the_agents_variables_and_the_config(home, machine):
    moved, extra = machine("moved"), machine("extra")
    chats = [Chat(place, name).user("hello") for place, name in ((moved, "moved"), (extra, "extra"))]
    home.env["CLAUDE_CONFIG_DIR"] = str(moved.path / ".claude")
    home.configure(f"[roots]\nclaude = ['{extra.path}/.claude']")

    assert sorted(home.found("hello")) == sorted(chat.id for chat in chats)
    origins = {root["path"]: root["origin"] for root in home.json("config")["roots"]}
    assert origins[str(moved.path / ".claude")] == "$CLAUDE_CONFIG_DIR"
    assert origins[str(extra.path / ".claude")] == "config file"
    assert origins[str(home.path / ".codex")] == "default"


def test_the_default_roots_can_be_turned_off(home):
    Chat(home).user("hello")
    home.configure("default_roots = false")

    assert home.json("reindex")["indexed"] == 0


@pytest.mark.parametrize(
    ("toml", "advice"),
    [("db = ", "not valid TOML"), ("exclude = 3", "a list of text"), ('[roots]\nclod = ["/x"]', "codex, ")],
)
def test_a_bad_config_is_explained(home, toml, advice):
    home.configure(toml)

    outcome = home.run("reindex")

    assert outcome.status == 2
    assert advice in outcome.err


@pytest.mark.parametrize(
    "toml",
    [
        "redact = ['ACME']",
        "[redact]\nregex = ['ACME']",
        "[redact]\nemail = true",
        "[redaction]\nrules = ['ACME']",
        "exclusions = ['shop-api']",
    ],
)
def test_nothing_is_stored_while_a_privacy_rule_has_the_wrong_name(home, toml):
    Chat(home).user("ACME is the client")
    home.configure(toml)

    outcome = home.run("reindex")

    assert (outcome.status, "If you mean `" in outcome.err, home.db.exists()) == (2, True, False)


def test_a_config_from_windows_is_read_and_a_misspelt_name_is_a_warning(home):
    del home.env["VIBEMEM_HOST"]
    home.configure('\ufeffhost = "desk"\r\njurnal = "wal"\r\n')

    assert setting(home, "host") == ("desk", "config file")
    assert re.search("`jurnal` .* If you mean `journal`", home.run("stats").err)


@pytest.mark.parametrize("table", ["[sync]", "[roots]\nclaude = ['~/work']", "[tui.keys]\ndelete = 'ctrl+d'"])
@pytest.mark.parametrize("line", ["images = true", "documents = ['~/vault']", "retention.sessions = '90d'"])
def test_a_line_at_the_end_of_the_file_is_told_where_to_go(home, table, line):
    home.configure(f"{table}\n{line}\n")
    remedy = f"To set `{line.split()[0]}`, move that line above the first [heading]"

    outcome = home.run("sessions")

    assert (outcome.status, remedy in outcome.err) == (0, True)
    assert remedy in home.run("doctor").out


@posix_only
def test_what_is_stored_is_for_its_owner_alone(home):
    Chat(home).user("hello")

    with home.open() as memory:
        memory.reindex()
        modes = {path.stat().st_mode & 0o077 for path in (home.db.parent, *home.db.parent.iterdir())}

    assert modes == {0}


def test_the_journal_mode_can_be_changed_for_a_network_folder(home):
    chat = Chat(home).user("hello")
    home.run("reindex")
    home.configure('journal = "delete"')

    with home.open() as memory:
        assert memory.session(chat.id).title == "hello"
        assert not home.db.with_name("vibemem.db-wal").exists()


def test_a_renamed_machine_keeps_its_sessions_and_a_copied_folder_is_another_machine(home, machine):
    Chat(home).user("hello")
    home.run("reindex")
    home.env["VIBEMEM_HOST"] = "renamed"
    home.run("reindex")
    clone = machine("clone")
    shutil.copytree(home.db.parent, clone.db.parent)
    Chat(clone, "second").user("hello")

    clone.run("reindex")

    assert {host["name"]: host["sessions"] for host in clone.json("stats")["hosts"]} == {"renamed": 1, "clone": 1}


@pytest.mark.parametrize(
    ("sql", "advice"),
    [
        ("PRAGMA user_version = 999", "newer vibemem"),
        ("PRAGMA application_id = 7; DROP VIEW any_session", "not a vibemem database"),
    ],
)
def test_a_newer_or_foreign_database_is_refused_and_left_alone(home, sql, advice):
    Chat(home).user("hello")
    home.run("stats")
    other = apsw.Connection(str(home.db))
    other.execute(sql)
    other.close()
    before = home.db.read_bytes()

    outcome = home.run("reindex")

    assert outcome.status == 2
    assert advice in outcome.err
    assert home.db.read_bytes() == before


def test_a_database_that_cannot_be_made_is_explained(home):
    blocked = home.write("file", "") / "vibemem.db"

    with pytest.raises(vibemem.StoreError, match="Check the path"):
        vibemem.open(blocked)


@pytest.mark.parametrize("line", [r'sync.folder = "D:\backup"', r'documents = ["C:\notes"]', r'roots.pi = ["C:\tmp"]'])
def test_a_windows_path_that_toml_has_unescaped_is_refused(home, line):
    home.configure(line)
    outcome = home.run("stats")
    assert (outcome.status, "single quotes" in outcome.err) == (2, True)


def test_a_config_that_an_editor_has_named_txt_is_not_passed_over(home):
    home.write(".config/vibemem/config.toml.txt", 'exclude = ["client"]')
    outcome = home.run("reindex")
    assert (outcome.status, "Rename it to config.toml" in outcome.err) == (2, True)
