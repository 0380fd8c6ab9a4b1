"""The transcripts that Windsurf writes for a hook."""

import json

from support.adapters import messages_of
from support.shown import endings, talk
from vibemem_providers import Edit
from vibemem_providers.windsurf import Windsurf

FILE = "/home/dev/code/kiln/fire.py"


def test_each_step_is_a_turn_or_a_call_with_its_result(home):
    home.install("windsurf/hook")

    [shown] = home.everything().values()

    assert talk(shown) == [("user", "Fire the kiln hotter"), ("assistant", "Raising it.")]
    assert endings(shown) == [
        ("view_file", "ok", None),
        ("code_action", "ok", None),
        ("run_command", "failed", 1),
        ("run_command", "denied", None),
    ]
    assert shown.session.cwd == "/home/dev/code/kiln"
    edits = [edit for each in messages_of(home, Windsurf()) for edit in each.edits]
    assert edits == [Edit(FILE, content="HEAT = 1200\n"), Edit(FILE, original="HEAT = 900\n")]


def test_install_adds_the_hook_that_makes_it_write_transcripts(home):
    theirs = '{"hooks": {"pre_run_command": [{"command": "check"}]}}'
    file = home.write(".codeium/windsurf/hooks.json", theirs)

    home.run("install", "windsurf", "--yes", "--no-schedule")

    written = json.loads(file.read_text("utf-8"))
    [hook] = written["hooks"].pop("post_cascade_response_with_transcript")
    assert (written, list(hook), "windsurf" in hook["command"]) == (json.loads(theirs), ["command"], True)
    assert home.json("install", "windsurf", "--status")["agents"][0]["parts"] == {"server": "on"}
    home.run("uninstall", "--yes", "--no-schedule")
    assert file.read_text("utf-8") == theirs
