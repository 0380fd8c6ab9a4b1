"""vibemem map"""

import os
import shlex
import sys

import pytest

from support.transcripts import Chat


@pytest.fixture
def shop(home, repository):
    top = repository("README.md", "docs/guide.md", "docs/old/faq.md", "src/shop/auth.py", "src/shop/cart.py")
    Chat(home, cwd=top).user("Fix the login").tool("Write", {"file_path": "src/shop/auth.py"})
    return top


def line_with(out, text):
    return next(" ".join(line.split()) for line in out.splitlines() if text in line)


def test_the_tree_says_it_all_without_colour(home, shop):
    home.run("note", "add", "Carts expire", "--cite", "src/shop/cart.py:1")
    (shop / "src/shop/cart.py").write_text("changed\n")

    out = home.run("map").out

    assert line_with(out, "docs/") == "· ├─ docs/ 0/2 0%"
    assert line_with(out, "src/shop/").startswith("▓ ├─ src/shop/ 2/2 100% 1 session · 1 note")
    assert line_with(out, "auth.py").startswith("░ │ ├─ auth.py 1 session")
    assert line_with(out, "cart.py").endswith("! 1 stale")
    assert "vibemem note show carts-expire" in out


@pytest.mark.parametrize(("folder", "flags"), [(".", []), ("docs", []), ("..", ["--project", "shop-api"])])
def test_the_why_command_that_it_offers_works(home, shop, monkeypatch, folder, flags):
    monkeypatch.chdir(shop / folder)

    offered = home.run("map", *flags).out.rpartition(": vibemem ")[2]

    assert "Fix the login" in home.run(*shlex.split(offered)).out


@pytest.mark.parametrize("lines", [20, 21, 33])
def test_a_large_tree_is_folded_to_the_screen_and_keeps_what_is_hot(home, repository, lines):
    top = repository(
        *(f"part{a}/sub{b}/file{c}.py" for a in range(4) for b in range(4) for c in range(3)), "part3/sub2/hot.py"
    )
    Chat(home, cwd=top).user("Look").tool("Read", {"file_path": "part3/sub2/hot.py"})
    home.env["LINES"] = str(lines)

    out = home.run("map").out

    assert lines - 8 <= len(out.splitlines()) < lines
    assert "1 session" in line_with(out, "hot.py")
    assert all(f"part{number}/" in out for number in range(4))
    assert "more" in line_with(out, "…")
    assert home.run("map", "--depth", "3").out.count(".py") == 49


def test_a_path_and_a_depth_narrow_it(home, shop, monkeypatch):
    root = home.json("map", "docs", "--depth", "1")["root"]
    assert [(child["path"], child["files"], child["children"]) for child in root["children"]] == [
        ("docs/old", 1, []),
        ("docs/guide.md", 1, []),
    ]
    monkeypatch.chdir(shop / "src")
    assert [home.json("map", path)["root"]["path"] for path in (".", "shop", "docs", "..")] == [
        "src",
        "src/shop",
        "docs",
        "",
    ]
    monkeypatch.chdir(home.path)
    assert home.json("map", shop / "src/shop/auth.py")["root"]["writes"] == 1
    assert home.json("map", "src", "--project", "shop-api")["root"]["files"] == 2


def test_a_path_that_is_not_on_the_map_is_an_error(home, shop):
    outcome = home.run("map", "nothing")

    assert outcome.status == 2
    assert "has no 'nothing'" in outcome.err


def test_unseen_lists_what_no_agent_looked_at(home, shop):
    assert home.run("map", "--unseen").out.split() == [
        "docs/old/faq.md",
        "docs/guide.md",
        "src/shop/cart.py",
        "README.md",
    ]
    assert home.run("map", "--unseen", "--depth", "1").out == "docs/  2 of 2 files\nsrc/  1 of 2 files\nREADME.md\n"
    assert home.json("map", "src", "--unseen")["unseen"] == [
        {"path": "src/shop/cart.py", "is_folder": False, "files": 1}
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse these names")
def test_odd_file_names_are_text(home, repository):
    top = repository("two\nlines", "red\x1b[31m", "back\u202eward", os.fsdecode(b"latin\xe9"), "-rf $(x)", "日本語.md")
    Chat(home, cwd=top).user("Write").tool("Write", {"file_path": "-rf $(x)"})
    names = ["-rf $(x)", r"back\u202eward", r"latin\xe9", r"red\x1b[31m", r"two\nlines", "日本語.md"]

    out = home.run("map").out

    assert [child["name"] for child in home.json("map")["root"]["children"]] == names
    assert all(f"─ {name}" in out for name in names)
    assert out.endswith("vibemem why './-rf $(x)'\n")


def test_an_empty_folder_says_so(home, monkeypatch):
    (home.path / "empty").mkdir()
    monkeypatch.chdir(home.path / "empty")

    outcome = home.run("map")

    assert (outcome.status, outcome.out) == (0, "")
    assert "no files to show" in outcome.err
