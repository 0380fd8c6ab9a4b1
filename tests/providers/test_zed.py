import zstandard

from support.adapters import outcomes_of
from support.databases import execute, install_with_databases
from support.shown import said, tokens
from vibemem_providers.zed import Zed

CWD = "/home/dev/code/kiln"


def test_a_compressed_thread_reads_as_it_was_said(home):
    install_with_databases(home, "zed/current")
    database = home.path / ".local/share/zed/threads/threads.db"
    [[data]] = execute(database, "SELECT data FROM threads WHERE id = 'main'")
    packed = zstandard.ZstdCompressor(write_content_size=False).compress(data.encode())
    execute(database, "UPDATE threads SET data_type = 'zstd', data = ? WHERE id = 'main'", packed)
    thread = home.everything()["zed:main"]

    assert [(kind, text.partition("\n")[0]) for kind, text in said(thread)] == [
        ("user", f"Why does the glaze crack? See @{CWD}/ramp.py"),
        ("thinking", "It cools too fast."),
        ("tool_call", "pytest -q"),
        ("tool_call", "kiln/ramp.py"),
        ("tool_call", "kiln/logs"),
        ("tool_result", 'Command "pytest -q" failed with exit code 1.'),
        ("tool_result", "Edited."),
        ("tool_result", "Permission to run tool denied by user"),
        ("assistant", "It now cools slowly."),
        ("summary", "The ramp was too steep."),
    ]
    assert (thread.session.title, thread.session.branch, tokens(thread)) == ("Cracked glaze", "ramp", (100, 20, 40))
    assert outcomes_of(home, Zed())[:3] == [("failed", 1), ("ok", None), ("denied", None)]
    assert "-rate = 200\n+rate = 60\n" in home.json("diff", "zed:main")["files"][0]["patch"]


def test_a_sub_agent_in_the_older_form(home):
    install_with_databases(home, "zed/current")
    thread = home.everything()["zed:helper"]

    assert said(thread) == [
        ("tool_call", "Find the logs"),
        ("assistant", "I will list them."),
        ("tool_call", "kiln"),
        ("tool_result", "cone6.log"),
    ]
    assert (thread.session.parent, thread.session.cwd, tokens(thread)) == ("zed:main", CWD, (7, 2, 0))
