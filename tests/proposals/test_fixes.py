"""An error that recurs, together with what fixed it."""

import pytest

MISSING = (
    "Traceback (most recent call last):\n  File \"{}/app.py\", line 3\nModuleNotFoundError: No module named 'yaml'"
)


def fail(desk, folder="/srv"):
    return desk.chat().user("Run the tests").shell("make test", MISSING.format(folder), failed=True)


def test_it_is_proposed_when_it_recurs_and_saved_as_a_failure(desk):
    first = fail(desk).shell("ls").shell("uv sync --group dev").shell("make test 2>&1 | tail -5", "12 passed")
    assert desk.dream() == []
    second = fail(desk, "/opt").shell("git status").shell("uv sync --group dev").shell("make test", "14 passed")
    [proposal] = desk.dream()
    assert proposal["wording"] == (
        "When `make test` fails with “ModuleNotFoundError: No module named 'yaml'”, run `uv sync --group dev`."
    )
    desk.decide("accept", proposal)
    [note] = desk.notes()
    assert note["kind"] == "failure"
    assert {cited["session"] for cited in note["evidence"]} == {first.id, second.id}
    fail(desk).shell("uv sync --group dev").shell("make test")
    assert desk.dream() == []


@pytest.mark.parametrize(
    ("mend", "told"),
    [
        (lambda chat: chat.shell("PYTHONPATH=vendor make test"), "run `PYTHONPATH=vendor make test` instead"),
        (lambda chat: chat.tool("Edit", {"file_path": "/srv/tox.ini"}).shell("make test"), "edit `tox.ini`"),
    ],
)
def test_the_fix_may_be_another_command_or_an_edit(desk, mend, told):
    for _ in range(2):
        mend(fail(desk))
    [proposal] = desk.dream()
    assert told in proposal["text"]


@pytest.mark.parametrize(
    "then",
    [
        lambda chat: chat.shell("uv sync"),
        lambda chat: chat.shell("make test"),
        lambda chat: chat.shell("make test docs"),
        lambda chat: chat.shell("uv sync").shell("make test | tail", MISSING),
        lambda chat: chat.tool("Edit", {"file_path": f"/srv/{chat.native_id}.py"}).shell("make test"),
    ],
    ids=["never passed", "nothing done", "another job", "hidden by a pipe", "no common fix"],
)
def test_without_a_fix_that_worked_there_is_nothing_to_learn(desk, then):
    for _ in range(2):
        then(fail(desk))
    assert desk.dream() == []


def test_a_failing_assertion_is_ordinary_work(desk):
    for _ in range(3):
        chat = desk.chat().user("Go on").shell("pytest", "E  AssertionError: assert 1 == 2\n1 failed", failed=True)
        chat.tool("Edit", {"file_path": "/srv/cart.py"}).shell("pytest")
    assert desk.dream() == []


def test_commands_that_print_nothing_count(desk):
    for _ in range(2):
        fail(desk).shell("ln -s vendor/yaml yaml", "").shell("make test", "")
    [proposal] = desk.dream()
    assert "run `ln -s vendor/yaml yaml`" in proposal["text"]


@pytest.mark.parametrize("between", ["npm run lint:fix", "git push", "python scripts/report.py", "uv sync || true"])
def test_an_unrelated_or_failed_command_is_no_fix(desk, between):
    for _ in range(3):
        fail(desk).shell(between, "error: no lock" if "sync" in between else "Done").shell("make test", "12 passed")
    assert desk.dream() == []


def test_what_follows_the_first_success_is_no_part_of_the_fix(desk):
    for _ in range(2):
        chat = desk.chat().user("Test").shell("rtk bun test", "error: unrecognized subcommand 'bun'", failed=True)
        chat.shell("bun test", "9 passed").shell("bun install").shell("rtk bun test", "9 passed")
    [proposal] = desk.dream()
    assert proposal["wording"].endswith("run `bun test` instead.")
