"""Importing the data exports of ChatGPT and claude.ai."""

import io
import json
import zipfile

import pytest

from faults.mutations import SECRET
from support.home import FIXTURES
from support.shown import endings

CHATGPT, CLAUDE = ((FIXTURES / name / "conversations.json").read_text() for name in ("chatgpt", "claude-ai"))


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text, method)  # without the time, so the bytes are the same
    return data.getvalue()


def chat(id, *prompts, updated=0):
    messages = [{"uuid": prompt, "sender": "human", "text": prompt} for prompt in prompts]
    return {"uuid": id, "name": f"As of {updated}", "updated_at": 1767261600 + updated, "chat_messages": messages}


def take(home, *chats, options=()):
    report = home.json("import", home.write("conversations.json", json.dumps(chats)), *options)
    return report["added"], report["updated"]


def story(shown):
    return [(each.kind, each.text, *["rewound"] * each.rewound) for each in shown.messages]


@pytest.mark.parametrize("form", ["zip", "folder"])
def test_both_services_chats_are_read_as_they_were_had(home, form):
    files = {"conversations-000.json": CHATGPT, "conversations-001.json": f"\ufeff{CLAUDE}", "user.json": "{}"}
    files = {f"export/{name}": text for name, text in (files | {"uploads/conversations.json": "[oops"}).items()}
    for name, text in files.items():
        home.write(name, text)

    report = home.json("import", home.write("it.zip", zipped(files)) if form == "zip" else home.path / "export")

    assert (report["added"], report["warnings"]) == (2, [])
    loaf, fence = (shown for _, shown in sorted(home.everything().items()))
    assert story(loaf) == [
        ("user", "How much flour for this loaf?\n[image: unknown type]"),
        ("assistant", "A cupful.", "rewound"),
        ("thinking", "Scaling\nDouble it."),
        ("tool_call", "input: print(250 * 2)"),
        ("tool_result", "500"),
        ("assistant", "Use 500 grams."),
        ("user", "And the salt?"),
    ]
    assert (loaf.session.title, loaf.session.model, endings(loaf)) == ("Rye loaf", "gpt-5", [("python", "ok", None)])
    assert story(fence) == [
        ("user", "How many fence posts?"),
        ("tool_call", "name: plot.txt"),
        ("tool_result", "ten metres"),
        ("thinking", "Count them."),
        ("assistant", "Six posts."),
        ("user", "Of pine?", "rewound"),
        ("user", "Of larch?\n[image: unknown type]"),
        ("thinking", "Look it up."),
        ("tool_call", "larch rot"),
        ("tool_result", "No results"),
        ("assistant", "Larch lasts."),
    ]
    assert endings(fence)[1] == ("web_search", "failed", None)
    assert "https://claude.ai/chat/fence" in home.run("resume", "claude-ai:fence", "--print").err


@pytest.mark.parametrize("step", [1, -1], ids=["in order", "the later first"])
def test_the_later_export_counts_and_nothing_of_the_earlier_is_lost(home, step):
    earlier, later = (
        [chat("a", "one", "two"), chat("b", "only")],
        [chat("a", "one", "three", updated=9), chat("c", "new")],
    )
    first, second = (earlier, later)[::step]

    assert take(home, *first) == (2, 0)
    before = home.everything()
    assert take(home, *second, options=["--dry-run"]) == (1, 1)
    assert home.everything() == before
    assert take(home, *second) == (1, 1)

    after = home.everything()
    assert sorted(story(after["claude-ai:a"])) == [("user", "one"), ("user", "three"), ("user", "two", "rewound")]
    assert (after["claude-ai:a"].session.title, len(after)) == ("As of 9", 3)
    assert take(home, *earlier) == take(home, *later) == (0, 0)
    assert home.everything() == after
    home.assert_sound()


def test_deletes_purges_and_redaction_hold(home):
    take(home, chat("a", "walrus"), chat("b", "narwhal"))
    home.run("delete", "claude-ai:a", "--yes")
    assert "conversations.json" in "".join(home.run("delete", "claude-ai:b", "--purge", "--yes")[1:])
    later = chat("a", "walrus", "tusk", updated=1), chat("b", "narwhal", "horn", updated=1), chat("c", f"key {SECRET}")

    assert take(home, *later) == (1, 0)

    assert list(home.everything()) == ["claude-ai:c"]
    assert not [word for word in ("narwhal", SECRET) if word.encode() in home.stored_bytes()]
    home.run("restore", "claude-ai:a", "claude-ai:b")
    take(home, *later)
    assert home.found("tusk") + home.found("horn") == ["claude-ai:a", "claude-ai:b"]


def test_chats_outlast_their_file_and_travel(home, machine):
    take(home, chat("a", "walrus"))
    (home.path / "conversations.json").unlink()

    pruned = home.run("reindex", "--full", "--prune", "--yes")
    home.run("export", export := home.path / "all.vibemem")
    (desk := machine("desk")).run("import", export)

    assert (pruned.status, "Spared" in pruned.err + pruned.out) == (0, False)
    assert "claude-ai: 1 session imported." in home.run("doctor").out
    assert home.found("walrus") == desk.found("walrus") == ["claude-ai:a"]


def test_a_bad_entry_or_a_new_kind_of_block_costs_only_itself(home):
    novel = chat("b", "narwhal")
    novel["chat_messages"].append({"sender": "assistant", "content": [{"type": "hologram"}]})
    text = json.dumps([chat("a", "walrus"), {"uuid": "odd"}, novel]).replace('"odd"', "odd")

    outcome = home.run("import", home.write("conversations.json", text))

    assert (outcome.status, len(home.everything())) == (2, 2)
    assert "not a JSON record" in outcome.err
    assert "hologram" in outcome.err


def claiming_to_be_huge():
    data = bytearray(zipped({"conversations.json": CLAUDE}))
    size = data.rindex(b"PK\1\2") + 24
    data[size : size + 4] = (1 << 30).to_bytes(4, "little")
    return bytes(data)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"conversations.json": CLAUDE})[:-30], "not a whole zip"),
        (zipped({"chat.html": ""}), "holds no conversations.json"),
        (zipped({"conversations.json": CLAUDE}, zipfile.ZIP_BZIP2), "unusual compression"),
        (claiming_to_be_huge(), "unpacks to over 512 MiB"),
        (CLAUDE[:-20], "not a whole JSON list"),
        ('{"email": "x"}', "not a whole JSON list"),
        ('[{"email": "x"}]', "not a chat of ChatGPT or claude.ai"),
        ("[1, 2]", "not a whole JSON list"),
    ],
    ids=range(8),
)
def test_a_file_that_is_no_export_is_refused_with_the_cause(home, content, cause):
    outcome = home.run("import", home.write("download.json", content))

    assert (outcome.status, cause in outcome.err) == (2, True), outcome.err
    assert home.everything() == {}


@pytest.mark.parametrize("rule", ["claude-ai", "Claude.ai", "claude-ai:*", "claude-ai:", "claude-ai:priv"])
def test_exclude_covers_a_services_chats_or_one_of_them(home, machine, tmp_path, rule):
    home.json("import", home.write("chatgpt/conversations.json", CHATGPT))
    take(home, chat("private-1", "wombat"))
    home.json("export", before := tmp_path / "before")
    desk = machine("desk")
    for each in (home, desk):
        each.configure(f'exclude = ["{rule}"]')

    report = home.json("import", home.write("conversations.json", json.dumps([chat("private-2", "quokka")])))

    assert (report["added"], report["excluded"], b"quokka" in home.stored_bytes()) == (0, 1, False)
    assert (home.found("wombat"), len(home.found("loaf")), home.json("export", tmp_path / "after")["sessions"]) == (
        [],
        1,
        1,
    )
    assert (desk.json("import", before)["excluded"], b"wombat" in desk.stored_bytes()) == (1, False)
    home.configure("")
    assert (take(home, chat("private-2", "quokka")), home.found("wombat")) == ((1, 0), ["claude-ai:private-1"])


@pytest.mark.parametrize("name", ["export\\conversations.json", "conversations (1).json"])
def test_an_export_that_was_zipped_again_is_read(home, name):
    file = home.write("again.zip", zipped({name: CHATGPT, "__MACOSX/._conversations.json": "\0"}))
    assert home.json("import", file)["added"] == 1
