"""Which repository git is asked about."""

import os
import subprocess

from support.home import GIT
from support.transcripts import Chat


def test_a_git_hooks_variables_do_not_choose_whose_head_it_is(home):
    home.allow_git()
    makers = {}
    for name in ("asked", "hooked"):
        (folder := home.path / name).mkdir()
        git = [GIT, "-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-C", folder]
        subprocess.run([*git, "init", "-q"], env=home.env, check=True)
        printed = subprocess.check_output([*git, "commit", "--allow-empty", "-m", name], env=home.env, text=True)
        makers[name] = Chat(home, name, folder).user("Commit").shell(f"git commit -m {name}", printed).id

    with home.open() as memory:
        memory.reindex()
        os.environ["GIT_DIR"] = str(home.path / "hooked/.git")
        [origin] = memory.why("HEAD", folder=home.path / "asked").sessions

    assert origin.session == makers["asked"]
