"""The tutorial, followed step by step."""

import re
import shlex
from pathlib import Path

import pytest

from vibemem import demo

PAGE = (Path(__file__).parents[2] / "docs/tutorial.md").read_text("utf-8")
STEPS = re.findall(r"^\$ vibemem (.*)\n((?:(?!\$ |```).*\n)*)", PAGE, flags=re.MULTILINE)


def test_every_command_is_on_the_demo_and_shows_some_output():
    assert len(STEPS) == PAGE.count("$ vibemem --demo ") > 0
    assert all(shown.strip("…\n") for _, shown in STEPS)


@pytest.mark.parametrize(("command", "shown"), STEPS, ids=[command.split()[1] for command, _ in STEPS])
def test_a_command_prints_what_the_page_shows(home, command, shown):
    outcome = home.run(*shlex.split(command))

    pieces = [re.escape(" ".join(piece.split())) for piece in shown.split("…")]
    assert outcome.status == 0 and "warning" not in outcome.err
    assert re.match(".*".join(pieces), " ".join(outcome.out.split())), outcome.out


async def test_the_walk_through_the_search_ui(start, tmp_path):
    title = "Fix the login loop with two tabs open"
    async with start(settings=demo.build(tmp_path), demo=True, size=(124, 32)) as person:
        await person.type(re.search(r"1\. Type `(.*?)`", PAGE)[1])
        assert person.titles[0] == title

        await person.press("enter", "G", "m", "escape", "ctrl+x")
        assert title not in person.titles
        await person.press("ctrl+z")
        assert title in person.titles

        await person.press("ctrl+t")
        assert "Fixed. A JWT refresh now has" in person.screen
        await person.press("ctrl+t")
        assert "It was added by cursor, and is not briefed" in person.screen
        await person.press("a")
        assert "Approved no-sleeps-in-tests." in person.notices
