"""`note mirror`. What it leaves is read with git itself."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.home import GIT
from support.systems import is_private

SECRET = "tangerine4711"
PATTERN = '[redact]\npatterns = ["tangerine[0-9]+"]\n'


class Mirror:
    def __init__(self, home):
        self.home, self.path = home, home.path / "mirror"

    def git(self, *arguments):
        identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]
        environment = {"HOME": "/nonexistent", "PATH": os.defpath, "GIT_CONFIG_NOSYSTEM": "1"}
        if not GIT:
            pytest.skip("needs git")
        output = subprocess.check_output([GIT, "-C", self.path, *identity, *arguments], env=environment)
        return output.decode(errors="replace")

    def update(self):
        return self.home.json("note mirror", self.path)

    @property
    def files(self):
        return sorted(path.name for path in self.path.glob("*.md"))

    @property
    def commits(self):
        return int(self.git("rev-list", "--all", "--count"))

    def holds(self, text):
        """In any object, reachable or not, or in the name or the bytes of any file."""
        self.git("fsck", "--strict", "--no-progress", "--no-dangling")
        paths = list(self.path.rglob("*"))
        raw = (path.read_bytes().decode(errors="replace") for path in paths if path.is_file())
        return any(
            text in each for each in (self.git("cat-file", "--batch-all-objects", "--batch"), *map(str, paths), *raw)
        )

    def edit(self, name, old, new):
        path = self.path / name
        path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def mirror(home):
    """With a note that stays, one to erase, and a second wording of each."""
    mirror = Mirror(home)
    home.run("note", "add", "Deploys go out on Tuesdays", "--slug", "deploys", "--global")
    mirror.secret = home.json("note add", f"Staging takes {SECRET}")["id"]
    mirror.update()
    home.run("note", "edit", "deploys", "--text", "Deploys go out on Thursdays")
    mirror.update()
    home.run("note", "edit", mirror.secret, "--text", f"Staging takes {SECRET} until May")
    mirror.update()
    return mirror


def step(home):
    steps = home.run("schedule", "run").out.splitlines()
    return next((line.removeprefix("mirror").strip() for line in steps if line.startswith("mirror")), None)


def test_the_active_notes_are_committed_only_when_they_change(home, mirror, wait):
    home.run("note", "add", "Put away", "--slug", "away")
    home.run("note", "archive", "away")
    home.run("note", "search", "deploys")
    assert (step(home), mirror.update()["committed"], mirror.commits) == (None, False, 3)

    home.run("note", "add", "Für eine Woche", "--slug", "週", "--ttl", "1w")
    home.run("note", "edit", "deploys", "--slug", "releases")
    home.run("note", "delete", mirror.secret)
    assert step(home) == "committed"
    assert mirror.files == ["releases.md", "週.md"]
    wait(8)
    assert "A commit was made" in home.run("note", "mirror").out

    assert all(map(is_private, (mirror.path, *mirror.path.rglob("*"))))
    assert mirror.files == mirror.git("ls-tree", "--name-only", "HEAD").split() == ["releases.md"]
    assert (mirror.git("status", "--porcelain"), mirror.commits) == ("", 5)
    assert "+Deploys go out on Thursdays" in mirror.git("log", "-p")


@pytest.mark.parametrize(
    ("how", "packed"),
    [
        *((how, False) for how in ("purge", "redact", "synced purge", "synced pattern")),
        *((how, True) for how in ("purge", "new pattern", "exclude")),
    ],
)
def test_erased_text_leaves_no_byte_and_the_rest_keeps_its_history(home, machine, mirror, tmp_path, how, packed):
    if packed:
        mirror.git("checkout", "-q", "-b", "mine")
        mirror.git("tag", "-a", "v1", "-m", "As of May")
        mirror.git("gc", "-q")
    assert mirror.holds(SECRET)
    acting = machine("desktop") if "synced" in how else home
    (shared := tmp_path / "shared").mkdir()
    for each in (home, acting) if "synced" in how else ():
        each.run("sync", shared)

    if "purge" in how:
        assert acting.run("note", "delete", mirror.secret, "--purge", "--yes").status == 0
    else:
        acting.configure('exclude = ["shop-api"]' if how == "exclude" else PATTERN)
        assert acting.run(*(["redact", "--yes"] if how == "redact" else ["stats"])).status == 0
    for each in (acting, home) if "synced" in how else ():
        assert each.run("sync", shared).status == 0

    assert not mirror.holds(SECRET)
    assert mirror.holds("Staging takes") == ("purge" not in how and how != "exclude")
    assert mirror.git("log", "--oneline", "deploys.md").count("\n") == 2
    assert mirror.git("status", "--porcelain") == ""
    assert mirror.git("tag", "-n").split(None, 1) == (["v1", "As of May\n"] if packed else [])
    assert mirror.git("branch", "--show-current") == ("mine\n" if packed else "main\n")
    assert (mirror.update()["rebuilt"], home.json("doctor")["healthy"]) == (False, True)


def test_a_purge_reaches_a_note_that_is_only_in_the_history_and_leaves_no_empty_commit(home, mirror):
    home.run("note", "delete", mirror.secret)
    mirror.update()
    assert mirror.holds(SECRET)

    home.run("note", "delete", mirror.secret, "--purge", "--yes")
    assert (mirror.holds(SECRET), mirror.commits) == (False, 2)

    home.run("note", "delete", "deploys", "--purge", "--yes")
    assert (mirror.holds("Deploys"), mirror.commits) == (False, 0)
    home.run("note", "add", "Afresh")
    assert (step(home), mirror.commits) == ("committed", 1)


def test_notes_return_when_the_exclude_rule_goes(home, mirror):
    home.configure('exclude = ["shop-api"]')
    assert mirror.update()["notes"] == 1
    home.configure("")
    assert mirror.update()["notes"] == 2


@pytest.mark.parametrize("committed", [False, True])
def test_an_edit_is_kept_and_named_until_it_is_imported(home, mirror, committed):
    mirror.edit("deploys.md", "Thursdays", "Fridays")
    if committed:
        mirror.git("commit", "-qam", "Fridays now")
    home.run("note", "edit", "deploys", "--tag", "ops")

    assert "1 edited file left alone" in step(home)
    assert "deploys.md was left as it is" in home.run("note", "mirror").err
    assert "Fridays" in (mirror.path / "deploys.md").read_text()
    assert "Thursdays" in mirror.git("show", "HEAD:deploys.md")

    home.run("note", "import", mirror.path)
    assert step(home) == "committed"
    assert all(word in mirror.git("show", "HEAD:deploys.md") for word in ("Fridays", "ops"))
    assert mirror.git("status", "--porcelain") == ""


def test_the_users_own_files_commits_and_stashes_outlive_a_rebuild(home, mirror):
    (mirror.path / "mine.md").write_text("My own page\n")
    (mirror.path / "picture.png").write_bytes(b"\x89PNG\xff")
    mirror.git("add", ".")
    mirror.git("commit", "-qm", f"Mine, not about {SECRET}")
    mirror.git("remote", "add", "backup", "/nowhere")
    [staging] = mirror.path.glob("staging*")
    for draft in ("first", "second"):
        (mirror.path / "mine.md").write_text(f"The {draft} draft\n", newline="")
        mirror.edit(staging.name, "until May", "until June")
        mirror.git("stash", "-q")
    (mirror.path / "untracked.md").write_text("Not added\n")

    home.configure(PATTERN)
    assert mirror.update()["skipped"] == []

    assert not mirror.holds(SECRET)
    assert "+Staging takes [redacted:custom] until June" in mirror.git("stash", "show", "-p")
    assert mirror.git("log", "--format=%an %s", "mine.md") == "Dev Mine, not about [redacted:custom]\n"
    assert [mirror.git("show", f"stash@{{{n}}}:mine.md") for n in (1, 0)] == ["The first draft\n", "The second draft\n"]
    assert (mirror.git("status", "--porcelain"), mirror.git("remote")) == ("?? untracked.md\n", "backup\n")


@pytest.mark.parametrize("how", ["purge", "redact"])
@pytest.mark.parametrize("touch", ["edited", "moved"])
def test_a_touched_file_with_erased_text_is_kept_and_holds_up_the_erasure(home, mirror, how, touch):
    [path] = mirror.path.glob("staging*")
    if touch == "edited":
        mirror.edit(path.name, "May", "June")
    else:
        (mirror.path / "old").mkdir()
        path = path.rename(mirror.path / "old" / path.name)

    home.configure(PATTERN * (how == "redact"))
    outcome = home.run(*(["redact"] if how == "redact" else ["note", "delete", mirror.secret, "--purge"]), "--yes")

    assert outcome.status == 2 and f"{path} was edited or moved" in outcome.out + outcome.err
    assert SECRET in path.read_text() and home.run("doctor").status == 2
    path.unlink()
    assert not mirror.holds(SECRET)
    assert (home.run("schedule", "run").status, home.run("doctor").status) == (0, 0)


@pytest.mark.parametrize("kind", ["repository", "folder with a file", "file", "another memory's", "clone"])
def test_what_it_did_not_make_is_refused_and_untouched(home, machine, mirror, kind):
    other = home.path / "other"
    if kind == "another memory's":
        machine("desktop").run("note", "mirror", other)
    elif kind in ("repository", "clone"):
        mirror.git(*(["init"] if kind == "repository" else ["clone", "."]), "-q", other)
    else:
        home.write("other" if kind == "file" else "other/page.md", "mine")
    before = sorted(other.rglob("*"))

    outcome = home.run("note", "mirror", other)

    assert outcome.status == 2 and "Name a new or an empty folder" in outcome.err
    assert sorted(other.rglob("*")) == before
    assert home.json("note mirror")["folder"] == str(mirror.path)


def test_the_sync_folder_and_an_agent_are_refused(home, tmp_path):
    home.configure(f"sync.folder = '{tmp_path}/shared'")
    assert "not encrypted" in home.run("note", "mirror", tmp_path / "shared/notes").err
    assert "no mirror yet" in home.run("note", "mirror").err
    home.env["CLAUDECODE"] = "1"
    assert "Only a person" in home.run("note", "mirror", "here").err


def test_hooks_signing_and_git_variables_play_no_part(home, mirror):
    trap = home.program("trap", f"touch {home.path}/ran; exit 1")
    for name in ("pre-commit", "commit-msg", "post-commit", "reference-transaction", "post-index-change"):
        shutil.copy(trap, mirror.path / ".git/hooks" / name)
    home.write(".gitconfig", f"[commit]\ngpgsign = true\n[gpg]\nprogram = {trap}\n[core]\nfsmonitor = {trap}\n")
    home.env |= {"GIT_DIR": str(home.path / "elsewhere"), "GIT_INDEX_FILE": str(home.path / "elsewhere")}

    home.run("note", "add", "One more")
    assert mirror.update()["committed"]
    assert home.run("note", "delete", mirror.secret, "--purge", "--yes").status == 0

    assert not (home.path / "ran").exists() and not (home.path / "elsewhere").exists()
    assert (mirror.path / ".git/hooks/pre-commit").exists()


def test_a_mirror_that_is_away_holds_up_a_purge_until_it_is_named_again(home, mirror):
    mirror.path = mirror.path.rename(home.path / "moved")

    outcome = home.run("note", "delete", mirror.secret, "--purge", "--yes")
    assert outcome.status == 2 and "no longer at" in outcome.out + outcome.err
    assert "no longer at" in step(home) and not (home.path / "mirror").exists()

    assert mirror.update()["rebuilt"] and not mirror.holds(SECRET)
    assert home.run("schedule", "run").status == 0


@pytest.mark.parametrize("renames", [0, 1])
def test_a_rebuild_that_is_cut_short_is_finished_later(home, mirror, monkeypatch, renames):
    real, done = Path.rename, []

    def rename(path, target):
        if len(done) == renames:
            raise OSError(28, "No space left on device")
        done.append(real(path, target))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", rename)
        assert home.run("note", "delete", mirror.secret, "--purge", "--yes").status == 2

    assert home.run("schedule", "run").status == 0
    assert (mirror.holds(SECRET), mirror.commits) == (False, 2)


def test_a_damaged_repository_is_named(home, mirror):
    for path in (mirror.path / ".git/objects").glob("??/*"):
        path.chmod(0o600)
        path.write_bytes(b"rubbish")

    outcome = home.run("note", "mirror")

    assert outcome.status == 2 and "is damaged. Remove the folder" in outcome.err


def test_notes_that_the_database_has_lost_stay_and_can_be_imported(home, mirror):
    shutil.rmtree(home.db.parent)

    assert len(mirror.update()["skipped"]) == 2
    home.run("note", "import", mirror.path, "--own")

    assert (mirror.update()["notes"], mirror.git("status", "--porcelain")) == (2, "")
    assert mirror.holds("Tuesdays")


def test_stopping_leaves_the_folder_and_says_so(home, mirror):
    assert "no purge or redaction will reach it" in home.run("note", "mirror", "--stop").err
    home.run("note", "add", "One more")

    assert (step(home), len(mirror.files)) == (None, 2)
