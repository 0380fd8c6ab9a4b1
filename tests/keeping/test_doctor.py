import os
import shutil
from types import SimpleNamespace

import pytest

from support.databases import execute
from support.mishaps import findings, overwrite, posix_only
from support.transcripts import Chat
from vibemem.api.memory import doctor
from vibemem.base import paths, times
from vibemem.base.quoting import shell_line


def said(home, check):
    return "\n".join(
        " ".join([found["status"], found["summary"], found["remedy"] or "", *found["details"]])
        for found in findings(home, check)
    )


def test_a_new_home_is_healthy_and_is_told_where_vibemem_looked(home):
    assert home.json("doctor")["healthy"]
    assert "config --all" in home.run("doctor").out
    assert str(home.path / ".claude") in home.run("config", "--all").out
    assert "Never" in said(home, "last index")


@pytest.mark.parametrize("command", [["doctor"], ["config"], ["search", "wombat"]])
def test_agents_that_are_not_here_take_one_line(home, command):
    (home.path / ".codex").mkdir()

    lines = "".join(home.run(*command)[1:]).splitlines()

    assert any(str(home.path / ".codex") in line for line in lines)
    [absent] = [line for line in lines if "gemini" in line]
    assert "Not found here" in absent and "codex" not in absent


def test_each_root_says_what_it_gave(home):
    Chat(home, "one").user("hello")
    home.run("reindex")
    Chat(home, "two").user("hello")
    assert f"{home.path / '.claude'} has 2 transcripts (1 with news) and gave 1 session" in said(home, "roots")
    shutil.rmtree(home.path / ".claude")
    assert f"warning claude: {home.path / '.claude'} is not there; 1 session kept" in said(home, "roots")


def test_damaged_and_unknown_records_are_warnings(home):
    chat = Chat(home).user("hello").append(b'{"cut\n').append({"type": "hologram"}).user("again")
    home.run("reindex")
    assert f"{chat.path}:2" in said(home, "records")
    assert "claude record type 'hologram'" in said(home, "records")
    assert home.json("doctor")["healthy"]


def test_it_says_when_an_agent_deletes_transcripts_and_how_to_change_that(home):
    Chat(home).user("hello")
    assert "after 30 days" in said(home, "expiry")
    settings = home.write(".claude/settings.json", '{"cleanupPeriodDays": 365}')
    assert "after 365 days" in said(home, "expiry")
    assert f"`cleanupPeriodDays` in settings.json, under {settings.parent}" in said(home, "expiry")


def test_antigravitys_folder_is_no_sign_of_gemini_cli(home):
    def mentions():
        return ["Gemini CLI" in home.run(*args).out for args in (["doctor"], ["install", "--dry-run", "--no-schedule"])]

    home.write(".gemini/antigravity-cli/history.jsonl", "")
    assert mentions() == [False, False]
    (home.path / ".gemini/tmp").mkdir()
    assert mentions() == [True, True]


def test_the_last_index_and_sync(home):
    home.configure('sync.folder = "~/shared"')
    home.run("reindex")
    assert said(home, "last index").startswith("ok")
    assert "is not there" in said(home, "last sync")
    os.utime(paths.lock(home.db, "reindex"), (0, 0))
    execute(home.db, "INSERT INTO meta VALUES ('last_sync', ?)", times.now() - 2 * times.DAY_MS)
    assert said(home, "last index").startswith("warning 1970")
    assert "2d ago" in said(home, "last sync")


@pytest.mark.parametrize("marker", ["Dropbox/notes.txt", "shared/.stfolder"])
def test_a_synced_folder_is_warned_of(home, marker):
    assert "synced" not in said(home, "location")
    home.env["VIBEMEM_DB"] = str(home.write(marker, "").with_name("memory.db"))
    assert "synced folder" in said(home, "location")


@pytest.fixture(params=["linux", "darwin"])
def mount(request, home, monkeypatch):
    """Makes the home folder a mount of some kind, as each system tells of it."""

    def mount(kind):
        monkeypatch.setattr("vibemem.base.mounts.sys", SimpleNamespace(platform=request.param))
        if request.param == "linux":
            table = home.write("mounts", f"/dev/sda / ext4 rw 0 0\nnas:/home {home.path} {kind} rw 0 0\n")
            monkeypatch.setattr("vibemem.base.mounts.MOUNT_TABLE", table)
        else:
            partition = SimpleNamespace(mountpoint=str(home.path), fstype=kind)
            monkeypatch.setattr("os.path.ismount", lambda path: path == home.path)
            monkeypatch.setattr("psutil.disk_partitions", lambda all: [partition] * all)

    return mount


def test_a_network_file_system_is_warned_of(home, mount):
    mount("nfs4")
    assert "(nfs4)" in said(home, "location")


@pytest.mark.parametrize(
    ("kind", "setting", "has_wal"),
    [
        ("nfs4", "", False),
        ("smbfs", "", False),
        ("nfs4", 'journal = "wal"', True),
        ("9p", "", True),
        ("ext4", "", True),
    ],
)
def test_a_database_on_a_network_has_no_wal_unless_asked(home, mount, kind, setting, has_wal):
    chat = Chat(home).user("keep me")
    home.run("reindex")
    mount(kind)
    home.configure(setting)

    assert home.found("keep") == [chat.id]
    assert home.db.read_bytes()[18] == (2 if has_wal else 1)  # as SQLite's header has it


@posix_only
def test_a_repair_makes_the_files_private(home):
    home.run("doctor", "--repair")
    assert said(home, "permissions").startswith("ok")
    home.db.chmod(0o644)
    assert str(home.db) in said(home, "permissions")
    home.run("doctor", "--repair")
    assert home.db.stat().st_mode & 0o777 == 0o600


def test_a_bad_setting_does_not_stop_the_other_checks(home):
    home.configure('colour = "red"')
    assert "colour" in said(home, "settings")
    home.configure('redact.patterns = ["("]\nroots.clippy = ["/nowhere"]')
    assert said(home, "settings").startswith("error")
    assert "clippy" in said(home, "roots")
    assert said(home, "database").startswith("ok")


def test_python_can_repair_a_database_that_does_not_open(home):
    home.run("reindex")
    overwrite(home.db, 0, bytes(100))
    assert not doctor().healthy
    assert doctor(repair=True).healthy


def test_the_remedy_names_the_same_database(home):
    path = home.path / "other.db"
    home.run("reindex", "--db", path)
    overwrite(path, 0, bytes(100))
    assert shell_line(["vibemem", "--db", str(path), "doctor", "--repair"]) in home.run("doctor", "--db", path).err


def test_verbose_shows_the_details_that_are_left_out(home):
    for number in range(11):
        Chat(home, str(number)).user("hello").append(b'{"cut\n').user("again")
    home.run("reindex")
    assert [home.run("doctor", *flags).out.count(".jsonl:2") for flags in ([], ["--verbose"])] == [10, 11]
